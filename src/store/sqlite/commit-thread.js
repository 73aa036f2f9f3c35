// @ts-check
// The writer's thread. JavaScript, because a thread loads this file as it is and Node 20 cannot load TypeScript.
import Sqlite from 'better-sqlite3'
import { workerData } from 'piscina'

/** @typedef {{ statements: [sql: string, rows: unknown[][]][], erases: boolean }} Commit */

/** @type {Sqlite.Database | undefined} */
let database
/** @type {Map<string, Sqlite.Statement>} */
const prepared = new Map()

/** @returns {Sqlite.Database} */
function open() {
  const opened = new Sqlite(workerData.path, { fileMustExist: true })
  for (const pragma of workerData.pragmas) opened.pragma(pragma)
  return opened
}

/** @type {(db: Sqlite.Database, statements: Commit['statements']) => void} */
function runAll(db, statements) {
  for (const [sql, rows] of statements) {
    const statement = prepared.get(sql) ?? db.prepare(sql)
    prepared.set(sql, statement)
    for (const row of rows) statement.run(row)
  }
}

/**
 * @param {Commit | 'close'} task
 * @returns {boolean} Whether a reader kept erased text in the write-ahead log.
 */
export default function run(task) {
  try {
    if (task === 'close') {
      database?.close()
      return false
    }
    database ??= open()
    database.transaction(runAll).immediate(database, task.statements)
    return task.erases && database.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) !== 0
  } catch (error) {
    // The driver's own errors lose their message between threads.
    throw new Error(String(error))
  }
}
