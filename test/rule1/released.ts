// Databases as release 0.1.0 left them, holding the committed log.
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import Sqlite from 'better-sqlite3'
import { drizzle } from 'drizzle-orm/node-postgres'
import { migrate } from 'drizzle-orm/node-postgres/migrator'
import pg from 'pg'
import { migrationsFolder } from '../../src/store/migrations-folder.ts'
import { FIXTURE } from '../audit/fixture.ts'
import { scratchFolder } from '../support/registry.ts'

export const RELEASED_MIGRATIONS = 2

/** What the release answered at the end of that log. */
export const rankings = JSON.parse(readFileSync(join(FIXTURE, 'rankings.json'), 'utf8'))

/** A data folder. */
export function releasedSqlite() {
  const data = scratchFolder()
  writeFileSync(join(data, 'vouchlog.db'), gunzipSync(readFileSync(join(FIXTURE, 'vouchlog.db.gz'))))
  return data
}

export function onSqlite(path, work) {
  const database = new Sqlite(path)
  try {
    return work(database)
  } finally {
    database.close()
  }
}

/** The URL of a database with the release's own migrations. */
export async function releasedPostgres(postgres) {
  const folder = scratchFolder()
  cpSync(migrationsFolder('postgres'), folder, { recursive: true })
  const journalPath = join(folder, 'meta/_journal.json')
  const journal = JSON.parse(readFileSync(journalPath, 'utf8'))
  writeFileSync(journalPath, JSON.stringify({ ...journal, entries: journal.entries.slice(0, RELEASED_MIGRATIONS) }))

  const url = await postgres.createDatabase()
  const client = new pg.Client(url)
  await client.connect()
  await migrate(drizzle(client), { migrationsFolder: folder, migrationsSchema: 'vouchlog' })
  const path = join(releasedSqlite(), 'vouchlog.db')
  for (const table of ['entries', 'annexes', 'postings', 'recent_postings', 'snapshots', 'snapshot_parts']) {
    for (const row of onSqlite(path, (database) => database.prepare(`select * from ${table}`).raw().all())) {
      const places = row.map((_, place) => `$${place + 1}`)
      await client.query(`insert into vouchlog.${table.replace('recent_', '')} values (${places})`, row)
    }
  }
  await client.end()
  return url
}
