// What the database grows by for each observation and each routed task, with its indexes and free space.
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { databasePath } from '../src/store/sqlite/file.ts'
import { postgresFolder, query, startPostgres } from '../test/support/postgres.ts'
import { reportAmount } from './report.ts'
import { newFolder, startVouchlog, type Vouchlog } from './stage.ts'
import { enrolParties, type Keys, observations, oneOf, populate, routeTasks, sendAll } from './workload.ts'

const POOL = { skill: 'code', size: 1000 }

const WORK: [name: string, count: number, load: (server: Vouchlog, keys: Keys, count: number) => Promise<void>][] = [
  [
    'an observation',
    200_000,
    (server, keys, count) => sendAll(server, count / 100, () => observations(POOL, keys, 100)),
  ],
  [
    'a routed task',
    30_000,
    (server, keys, count) => routeTasks(server, oneOf(keys.routers), POOL, count, { strategy: undefined }),
  ],
]

/** The size is taken while the server is stopped, when SQLite has emptied its write-ahead log. */
async function growth(
  host: string,
  env: Record<string, string>,
  sizeOf: (home: string) => Promise<number>,
): Promise<void> {
  const home = newFolder()
  async function sizeAfter(work: (server: Vouchlog) => Promise<void>): Promise<number> {
    const server = await startVouchlog(home, env)
    await work(server)
    await server.stop()
    return sizeOf(home)
  }
  let keys: Keys
  let size = await sizeAfter(async (server) => {
    keys = await enrolParties(server)
    await populate(server, keys, POOL, 1)
  })
  for (const [name, count, load] of WORK) {
    const before = size
    size = await sizeAfter((server) => load(server, keys, count))
    const target = host === 'SQLite' && name === 'a routed task' ? 800 : undefined
    reportAmount(`${host}: ${name}`, (size - before) / count, 'bytes', target)
  }
}

export async function disk(): Promise<void> {
  await growth('SQLite', {}, async (home) => statSync(databasePath(join(home, 'data'))).size)
  if (!postgresFolder) return
  const postgres = await startPostgres()
  try {
    const url = await postgres.createDatabase()
    await growth('PostgreSQL', { VOUCHLOG_DATABASE_URL: url }, async () => {
      // The rows that went into bundles leave their space to later ones, so that table does not grow with the log.
      const size = "pg_database_size(current_database()) - pg_total_relation_size('vouchlog.entries')"
      return Number((await query(url, `select ${size} as size`))[0].size)
    })
  } finally {
    await postgres.close()
  }
}
