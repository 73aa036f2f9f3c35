import { isAbsolute, resolve } from 'node:path'
import type { Command } from 'commander'
import { findLocalServer, homePath } from '../../../hosts/node/home.ts'
import { fail } from '../../../protocol/errors.ts'
import { addCommand, type JsonOption } from '../../command.ts'
import { plural, show, withProgress } from '../../output.ts'
import { databaseUrlFromEnv, dataFolder, keysFolder, secretFromEnv } from './storage.ts'

interface Folders extends JsonOption {
  data?: string
  keys?: string
}

async function backup(dir: string, options: Folders): Promise<void> {
  const { backUp } = await import('../../../store/sqlite/backup.ts')
  const server = options.data === undefined ? await findLocalServer() : undefined
  if (options.data === undefined && (server ? !isAbsolute(server.data) : databaseUrlFromEnv())) {
    fail('INVALID_REQUEST', 'this registry is on PostgreSQL: back it up with pg_dump, or with `vouchlog export`')
  }
  const data = dataFolder(options.data ?? server?.data)
  const keys = server?.keys ?? (options.data === undefined ? homePath('keys') : undefined)
  const result = { dir: resolve(dir), data, keys, log_size: await backUp(data, resolve(dir)) }
  show(options, result, () => [
    `Copied ${plural(result.log_size, 'entry', 'entries')} from ${data} to ${result.dir}.`,
    `Also keep the keys folder${keys ? `, ${keys}` : ''}, somewhere safer: without its secret the log cannot go on.`,
    'Run `vouchlog export` often. A restore needs an export for the entries that come after this copy.',
    `To try it beside the live server: vouchlog serve --read-only --port 0 --data ${result.dir}`,
  ])
}

async function restoreFrom(dir: string, options: Folders): Promise<void> {
  const { restore } = await import('../../../hosts/auditor/restore.ts')
  const request = {
    dir,
    data: dataFolder(options.data),
    keys: keysFolder(options.keys),
    databaseUrl: databaseUrlFromEnv(),
    secret: secretFromEnv(),
  }
  const result = await withProgress('Entries', (onProgress) => restore({ ...request, onProgress }))
  show(options, result, () => [
    `The export passed its audit. Added ${plural(result.added, 'entry', 'entries')}; the database now holds ${result.log_size}.`,
    'Start it with `vouchlog serve` and the same folders.',
  ])
}

async function copy(options: Folders): Promise<void> {
  const { copyToPostgres } = await import('../../../hosts/node/copy-to-postgres.ts')
  const databaseUrl =
    databaseUrlFromEnv() ?? fail('INVALID_REQUEST', 'set VOUCHLOG_DATABASE_URL to the PostgreSQL database to copy into')
  const result = await withProgress('Entries', (update) =>
    copyToPostgres(dataFolder(options.data), databaseUrl, update),
  )
  show(options, result, () => [
    `Copied ${result.copied} entries. ${result.database} now holds all ${result.log_size}, with the root ${result.root}`,
    'Serve it with the same VOUCHLOG_DATABASE_URL and keys folder. The SQLite folder can now be served only with --read-only.',
  ])
}

export function addBackupCommands(program: Command): void {
  addCommand(program, 'backup <dir>', "copy this machine's SQLite database into a new data folder, while it serves", [
    'vouchlog backup /backups/2027-01-02',
  ])
    .option('--data <dir>', "the folder of the database (default: the running server's, or $VOUCHLOG_HOME/data)")
    .action(backup)

  addCommand(program, 'restore <dir>', "fill a stopped registry's database from an export, once that passes an audit", [
    'vouchlog restore export --data /backups/2027-01-02',
  ])
    .option('--data <dir>', 'the folder of the database, which may be new (default: $VOUCHLOG_HOME/data)')
    .option('--keys <dir>', 'the folder of the secret (default: $VOUCHLOG_HOME/keys)')
    .action(restoreFrom)

  addCommand(program, 'copy', 'copy a stopped SQLite registry into PostgreSQL; run it again to resume', [
    'VOUCHLOG_DATABASE_URL=postgres://vouchlog@db.example.com/vouchlog vouchlog copy --data /var/lib/vouchlog',
  ])
    .option('--data <dir>', 'the folder of the SQLite database (default: $VOUCHLOG_HOME/data)')
    .action(copy)
}
