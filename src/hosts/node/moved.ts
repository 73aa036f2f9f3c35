// A data folder whose log has been copied to PostgreSQL says so, since going on in both would fork the log.
import { join } from 'node:path'
import { fail } from '../../protocol/errors.ts'
import { readIfPresent, writePrivately } from './files.ts'

const markIn = (data: string): string => join(data, 'moved-to')

export const markMoved = (data: string, database: string): Promise<void> => writePrivately(markIn(data), database)

/** Refuses a folder that has moved, unless to `allowed`. */
export async function requireNotMoved(data: string, allowed?: string): Promise<void> {
  const database = await readIfPresent(markIn(data))
  if (database === undefined || database === allowed) return
  fail(
    'CONFLICT',
    `the log in ${data} has moved to ${database}, and going on elsewhere would fork it: set VOUCHLOG_DATABASE_URL to that database. ` +
      `To call the move off before that has served, drop it and delete ${markIn(data)}`,
  )
}
