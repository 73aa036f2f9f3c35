// The auditor's scratch index, in a temporary SQLite file that the system removes however the process ends.
import Sqlite from 'better-sqlite3'
import type { Scratch, ScratchReport, ScratchRow } from '../../audit/ports.ts'

const COLUMNS = 6
const ROWS_PER_INSERT = 64

const insertOf = (rows: number): string => `insert into reports values ${Array(rows).fill('(?, ?, ?, ?, ?, ?)')}`

export class SqliteScratch implements Scratch {
  readonly #db = new Sqlite('').exec(`
    pragma page_size = 32768;
    pragma journal_mode = off;
    pragma temp_store = file;
    pragma cache_size = -16384;
    pragma threads = 1;
    create table reports (
      log_index integer primary key, task text, is_correction integer, reporter text, delegate text, leaf text
    );
    begin`)
  readonly #insertMany = this.#db.prepare(insertOf(ROWS_PER_INSERT))
  readonly #waiting: (string | number)[] = []

  add({ index, task, isCorrection, reporter, delegate, leaf }: ScratchReport): void {
    if (this.#waiting.push(index, task, Number(isCorrection), reporter, delegate, leaf) < ROWS_PER_INSERT * COLUMNS)
      return
    this.#insertMany.run(this.#waiting.splice(0))
  }

  newestFirst(side: 'reporter' | 'delegate', id: string, before: number): Iterable<ScratchRow> {
    // Made when first needed: a log with no voiding and no computed attestation never pays for it.
    this.#db.exec(`create index if not exists by_${side} on reports (${side})`)
    return this.#rows(`where ${side} = ? and log_index < ? order by log_index desc`, id, before)
  }

  repeatedTasks(): Iterable<ScratchRow> {
    return this.#rows(`
      where task in (select task from reports group by task having count(*) > 1 or max(is_correction))
      order by task, log_index`)
  }

  close(): void {
    this.#db.close()
  }

  #rows(clauses: string, ...parameters: unknown[]): Iterable<ScratchRow> {
    const waiting = this.#waiting.splice(0)
    if (waiting.length > 0) this.#db.prepare(insertOf(waiting.length / COLUMNS)).run(waiting)
    const select = `select log_index as "index", task, leaf from reports ${clauses}`
    return this.#db.prepare<unknown[], ScratchRow>(select).iterate(...parameters)
  }
}
