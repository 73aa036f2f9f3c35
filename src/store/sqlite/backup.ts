// A consistent copy of the database, taken beside a running server.
import { existsSync, fsyncSync } from 'node:fs'
import Sqlite from 'better-sqlite3'
import { fail } from '../../protocol/errors.ts'
import { writeAtomically } from '../write-atomically.ts'
import { databasePath } from './file.ts'

const PAGES_PER_STEP = 2048

/** Makes `target` a data folder that holds the log as it is now. Returns the number of entries. */
export async function backUp(data: string, target: string): Promise<number> {
  const [source, copy] = [databasePath(data), databasePath(target)]
  if (!existsSync(source)) fail('NOT_FOUND', `${data} holds no database: point --data at the registry's data folder`)
  if (existsSync(copy) || existsSync(`${copy}-wal`)) {
    fail('CONFLICT', `${target} already holds a database, and a backup replaces nothing: choose a new folder`)
  }
  let size = 0
  await writeAtomically(copy, async (file, draft) => {
    size = await copyPages(source, draft, () => fsyncSync(file.fd))
  })
  return size
}

async function copyPages(source: string, target: string, flush: () => void): Promise<number> {
  const sqlite = new Sqlite(source, { readonly: true })
  try {
    // A reader sees one commit throughout and holds up no writer. Without it, each write would restart the copy.
    sqlite.exec('BEGIN')
    const size = sqlite.prepare('select coalesce(max(log_index) + 1, 0) from entries').pluck().get() as number
    await sqlite.backup(target, {
      progress() {
        // Gigabytes flushed at once would keep the server's own commits waiting for the disk.
        flush()
        return PAGES_PER_STEP
      },
    })
    return size
  } finally {
    sqlite.close()
  }
}
