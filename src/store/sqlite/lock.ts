import Sqlite from 'better-sqlite3'
import { fail } from '../../protocol/errors.ts'

/** Holds a lock on a file until it is closed. The system releases it however the process ends. */
export function lockFile(path: string, timeout: number, refusal: string): { close(): void } {
  const lock = new Sqlite(path, { timeout })
  try {
    return lock.exec('BEGIN EXCLUSIVE')
  } catch (error) {
    lock.close()
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error
    return fail('CONFLICT', refusal)
  }
}
