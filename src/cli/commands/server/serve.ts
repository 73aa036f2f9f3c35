import type { Command } from 'commander'
import { adminKeyPath, announce, withdrawAnnouncement } from '../../../hosts/node/home.ts'
import type { Logger } from '../../../http/logger.ts'
import { fail } from '../../../protocol/errors.ts'
import type { Registry } from '../../../registry/registry.ts'
import type { RelayConfig } from '../../../relay/config.ts'
import type { Relay } from '../../../relay/relay.ts'
import { addCommand, asPort, type JsonOption } from '../../command.ts'
import { untilStopped } from '../../node/stopping.ts'
import { plural, show } from '../../output.ts'
import { loadRelayConfig } from './relay.ts'
import { databaseUrlFromEnv, dataFolder, keysFolder, secretFromEnv } from './storage.ts'

interface ServeOptions extends JsonOption {
  host: string
  port: number
  data?: string
  keys?: string
  public?: boolean
  readOnly?: boolean
  relay?: string
}

const ENVIRONMENT = `
Environment:
  VOUCHLOG_DATABASE_URL  a PostgreSQL database to use instead of --data
  VOUCHLOG_SECRET        64 hex digits, instead of the secret in --keys; NEW,OLD for a rotation
  VOUCHLOG_ADMIN_KEY     the admin's API key; at least 24 characters, unless on loopback
  VOUCHLOG_PUBLIC_URL    the address written into credentials
  VOUCHLOG_LOG_LEVEL     off, error, warn, info (the default), or debug for every request`

/** The admin's key is read for each request, so that replacing it does not stop the relay. */
async function startRelayBeside(config: RelayConfig, url: string, registry: Registry, logger: Logger): Promise<Relay> {
  const [{ startRelay }, { createClient }] = await Promise.all([
    import('../../../relay/relay.ts'),
    import('../../../client/client.ts'),
  ])
  const asAdmin = (target: string, init: RequestInit): Promise<Response> =>
    fetch(target, { ...init, headers: { ...init.headers, authorization: `Bearer ${registry.adminKey}` } })
  if (registry.adminKey === undefined) fail('UNAUTHENTICATED', '--relay needs the admin key: set VOUCHLOG_ADMIN_KEY')
  return startRelay(config, createClient({ url, fetch: asAdmin }), logger)
}

async function serve(options: ServeOptions): Promise<void> {
  const [{ startServer }, { stderrLogger }, { describeStore }, { tuneLargeHeap }] = await Promise.all([
    import('../../../hosts/node/server.ts'),
    import('../../../hosts/node/stderr-logger.ts'),
    import('../../../hosts/node/open-store.ts'),
    import('../../../hosts/node/heap.ts'),
  ])
  tuneLargeHeap()
  const { env } = process
  const data = dataFolder(options.data)
  const keys = keysFolder(options.keys)
  // A backup named by --data is opened even on a machine whose live database is PostgreSQL.
  const databaseUrl = options.readOnly && options.data ? undefined : databaseUrlFromEnv()
  const database = await describeStore({ data, databaseUrl })
  const logger = stderrLogger(env.VOUCHLOG_LOG_LEVEL)
  if (options.readOnly && options.relay) fail('INVALID_REQUEST', 'a read-only server cannot run a relay')
  const relayConfig = options.relay === undefined ? undefined : await loadRelayConfig(options.relay)
  const stopped = untilStopped()
  const { url, registry, close } = await startServer({
    ...options,
    data,
    databaseUrl,
    keys,
    secret: secretFromEnv(),
    adminKey: env.VOUCHLOG_ADMIN_KEY || undefined,
    publicUrl: env.VOUCHLOG_PUBLIC_URL || undefined,
    logger,
  })
  const stop = (): Promise<void> => withdrawAnnouncement().then(close, close)
  // A read-only server is not announced, so that local commands keep reaching the live one.
  if (!options.readOnly)
    await announce({ url, data: database, keys }).catch(({ message }) =>
      logger.log('warn', 'VOUCHLOG_HOME is not writable, so commands here need VOUCHLOG_URL', () => ({
        error: message,
      })),
    )
  const relay =
    relayConfig &&
    (await startRelayBeside(relayConfig, url, registry, logger).catch(async (error) => {
      await stop()
      throw error
    }))
  const { size, at, settings } = registry.state
  const { log_key } = settings
  show(options, { url, data: database, keys, log_key }, () => [
    `Vouchlog is listening on ${url}`,
    `  data       ${database}`,
    `  admin key  ${adminKeyPath(keys)}`,
    `  log key    ${log_key}`,
    options.readOnly &&
      `  read-only  ${plural(size, 'entry', 'entries')}, as of ${new Date(at).toISOString()}; reach it with VOUCHLOG_URL=${url}`,
  ])
  await stopped
  logger.log('info', 'stopping')
  await relay?.close()
  await stop()
  logger.log('info', 'stopped', () => ({ log_size: registry.state.size }))
  // Everything is durable by now. Output that nobody reads must not keep the process.
  setTimeout(() => process.exit(), 2000).unref()
}

export function addServeCommand(program: Command): void {
  addCommand(program, 'serve', 'run the registry; the first start makes its database, secret and admin key', [
    'vouchlog serve',
    'vouchlog serve --host 0.0.0.0 --data /var/lib/vouchlog --keys /etc/vouchlog',
    'vouchlog serve --read-only --data /backups/2027-01-02 --port 8788',
  ])
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <number>', 'the port; 0 takes a free one', asPort, 8787)
    .option('--data <dir>', 'the folder of the database (default: $VOUCHLOG_HOME/data)')
    .option('--keys <dir>', 'the folder of the secret (default: $VOUCHLOG_HOME/keys)')
    .option('--public', 'let anyone read rankings and cards, and verify credentials, without a key')
    .option('--relay <file>', 'also run a relay with this configuration')
    .option('--read-only', 'try a backup beside the live server: answer as of its last entry, and log nothing')
    .addHelpText('after', ENVIRONMENT)
    .action(serve)
}
