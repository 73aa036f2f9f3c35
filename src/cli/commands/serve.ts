import { resolve } from 'node:path'
import type { Command } from 'commander'
import { adminKeyPath, announce, homePath, withdrawAnnouncement } from '../../hosts/node/home.ts'
import { addCommand, asNumber, type JsonOption } from '../command.ts'
import { print, show } from '../output.ts'

interface ServeOptions extends JsonOption {
  host: string
  port: number
  data?: string
  keys?: string
  public?: boolean
}

export function untilStopped(): Promise<void> {
  return new Promise((stop) => {
    process.once('SIGINT', stop).once('SIGTERM', stop)
  })
}

async function serve(options: ServeOptions): Promise<void> {
  const { startServer } = await import('../../hosts/node/server.ts')
  const { env } = process
  const data = resolve(options.data ?? homePath('data'))
  const keys = resolve(options.keys ?? homePath('keys'))
  const stopped = untilStopped()
  const { url, registry, close } = await startServer({
    ...options,
    data,
    keys,
    secret: env.VOUCHLOG_SECRET || undefined,
    adminKey: env.VOUCHLOG_ADMIN_KEY || undefined,
    publicUrl: env.VOUCHLOG_PUBLIC_URL || undefined,
    onError: (error) => console.error(error),
  })
  await announce({ url, data, keys })
  const { log_key } = registry.state.settings
  show(options, { url, data, keys, log_key }, () =>
    print(
      `Vouchlog is listening on ${url}`,
      `  data       ${data}`,
      `  admin key  ${adminKeyPath(keys)}`,
      `  log key    ${log_key}`,
    ),
  )
  await stopped
  await withdrawAnnouncement()
  await close()
}

export function addServeCommands(program: Command): void {
  addCommand(program, 'serve', 'run the registry; the first start makes its database, secret and admin key', [
    'vouchlog serve',
    'vouchlog serve --host 0.0.0.0 --data /var/lib/vouchlog --keys /etc/vouchlog',
  ])
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <number>', 'the port; 0 takes a free one', asNumber, 8787)
    .option('--data <dir>', 'the folder of the database (default: $VOUCHLOG_HOME/data)')
    .option('--keys <dir>', 'the folder of the secret (default: $VOUCHLOG_HOME/keys)')
    .option('--public', 'let anyone read rankings and cards, and verify credentials, without a key')
    .action(serve)
}
