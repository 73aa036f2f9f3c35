import { resolve } from 'node:path'
import type { Command } from 'commander'
import { adminKeyPath, announce, homePath, withdrawAnnouncement } from '../../hosts/node/home.ts'
import { fail } from '../../protocol/errors.ts'
import { addCommand, asNumber, type JsonOption } from '../command.ts'
import { print, progress, show } from '../output.ts'

interface ServeOptions extends JsonOption {
  host: string
  port: number
  data?: string
  keys?: string
  public?: boolean
}

const databaseUrlFromEnv = (): string | undefined => process.env.VOUCHLOG_DATABASE_URL?.trim() || undefined

const ENVIRONMENT = `
Environment:
  VOUCHLOG_DATABASE_URL  a PostgreSQL database to use instead of --data
  VOUCHLOG_SECRET        64 hex digits, instead of the secret in --keys
  VOUCHLOG_ADMIN_KEY     the admin's API key; at least 24 characters, unless on loopback
  VOUCHLOG_PUBLIC_URL    the address written into credentials
  VOUCHLOG_LOG_LEVEL     off, error, warn, info (the default), or debug for every request`

export function untilStopped(): Promise<void> {
  return new Promise((stop) => {
    process.once('SIGINT', stop).once('SIGTERM', stop)
  })
}

async function serve(options: ServeOptions): Promise<void> {
  const [{ startServer }, { stderrLogger }, { describeStore }] = await Promise.all([
    import('../../hosts/node/server.ts'),
    import('../../hosts/node/stderr-logger.ts'),
    import('../../hosts/node/open-store.ts'),
  ])
  const { env } = process
  const data = resolve(options.data ?? homePath('data'))
  const keys = resolve(options.keys ?? homePath('keys'))
  const databaseUrl = databaseUrlFromEnv()
  const database = await describeStore({ data, databaseUrl })
  const logger = stderrLogger(env.VOUCHLOG_LOG_LEVEL)
  const stopped = untilStopped()
  const { url, registry, close } = await startServer({
    ...options,
    data,
    databaseUrl,
    keys,
    secret: env.VOUCHLOG_SECRET || undefined,
    adminKey: env.VOUCHLOG_ADMIN_KEY || undefined,
    publicUrl: env.VOUCHLOG_PUBLIC_URL || undefined,
    logger,
  })
  await announce({ url, data: database, keys }).catch(({ message }) =>
    logger.log('warn', 'VOUCHLOG_HOME is not writable, so commands here need VOUCHLOG_URL', () => ({ error: message })),
  )
  const { log_key } = registry.state.settings
  show(options, { url, data: database, keys, log_key }, () =>
    print(
      `Vouchlog is listening on ${url}`,
      `  data       ${database}`,
      `  admin key  ${adminKeyPath(keys)}`,
      `  log key    ${log_key}`,
    ),
  )
  await stopped
  logger.log('info', 'stopping')
  await withdrawAnnouncement().catch(() => {})
  await close()
  logger.log('info', 'stopped', () => ({ log_size: registry.state.size }))
  // Everything is durable by now. Output that nobody reads must not keep the process.
  setTimeout(() => process.exit(), 2000).unref()
}

async function copy(options: JsonOption & { data?: string }): Promise<void> {
  const { copyToPostgres } = await import('../../hosts/node/copy.ts')
  const databaseUrl =
    databaseUrlFromEnv() ?? fail('INVALID_REQUEST', 'set VOUCHLOG_DATABASE_URL to the PostgreSQL database to copy into')
  const bar = progress('entries')
  const result = await copyToPostgres(resolve(options.data ?? homePath('data')), databaseUrl, bar.update).finally(
    bar.done,
  )
  show(options, result, () =>
    print(
      `Copied ${result.copied} entries. ${result.database} now holds all ${result.log_size}, with the root ${result.root}`,
      'Serve it with the same VOUCHLOG_DATABASE_URL and keys folder. Do not serve the SQLite folder again: the log would fork.',
    ),
  )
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
    .addHelpText('after', ENVIRONMENT)
    .action(serve)

  addCommand(program, 'copy', 'copy a stopped SQLite registry into PostgreSQL; run it again to resume', [
    'VOUCHLOG_DATABASE_URL=postgres://vouchlog@db.example.com/vouchlog vouchlog copy --data /var/lib/vouchlog',
  ])
    .option('--data <dir>', 'the folder of the SQLite database (default: $VOUCHLOG_HOME/data)')
    .action(copy)
}
