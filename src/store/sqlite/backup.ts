// A consistent copy of the database, taken beside a running server.
import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs'
import Sqlite from 'better-sqlite3'
import { fail } from '../../protocol/errors.ts'
import { databasePath } from './file.ts'

const PAGES_PER_STEP = 2048

/** Makes `target` a data folder that holds the log as it is now. Returns the number of entries. */
export async function backUp(data: string, target: string): Promise<number> {
  const [source, copy] = [databasePath(data), databasePath(target)]
  if (!existsSync(source)) fail('NOT_FOUND', `${data} holds no database: point --data at the registry's data folder`)
  if (existsSync(copy) || existsSync(`${copy}-wal`)) {
    fail('CONFLICT', `${target} already holds a database, and a backup replaces nothing: choose a new folder`)
  }
  mkdirSync(target, { recursive: true, mode: 0o700 })
  const draft = `${copy}.${crypto.randomUUID()}.tmp`
  const file = openSync(draft, 'wx', 0o600)
  try {
    const size = await copyPages(source, draft, () => fsyncSync(file))
    fsyncSync(file)
    renameSync(draft, copy)
    flushFolder(target)
    return size
  } finally {
    closeSync(file)
    rmSync(draft, { force: true })
  }
}

/** Until then, a power cut could lose the copy's name. Windows cannot open a folder to flush it. */
function flushFolder(path: string): void {
  if (process.platform === 'win32') return
  const folder = openSync(path, 'r')
  try {
    fsyncSync(folder)
  } finally {
    closeSync(folder)
  }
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
