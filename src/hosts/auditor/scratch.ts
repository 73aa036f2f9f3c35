// The auditor's scratch index, in a temporary SQLite file that the system removes however the process ends.
import Sqlite from 'better-sqlite3'
import type { Scratch, ScratchRow } from '../../audit/ports.ts'
import type { EntryOf } from '../../protocol/entries.ts'
import { reportTerm } from '../../registry/ledger/terms.ts'
import type { DecisionTerms } from '../../state/reports.ts'

const COLUMNS = 4
const ROWS_PER_INSERT = 64

const insertOf = (rows: number): string => `insert into reports values ${Array(rows).fill('(?, ?, ?, ?)')}`

export class SqliteScratch implements Scratch {
  readonly #db = new Sqlite('').exec(`
    pragma page_size = 32768;
    pragma journal_mode = off;
    pragma temp_store = file;
    pragma cache_size = -16384;
    pragma threads = 1;
    create table reports (log_index integer primary key, term integer, is_correction integer, leaf text);
    create table decisions (log_index integer primary key, router text, contract_id text);
    begin`)
  readonly #insertDecision = this.#db.prepare('insert into decisions values (?, ?, ?)')
  readonly #selectDecision = this.#db.prepare<[number], { router: string; contract_id: string | null }>(
    'select router, contract_id from decisions where log_index = ?',
  )
  readonly #insertMany = this.#db.prepare(insertOf(ROWS_PER_INSERT))
  readonly #waiting: (string | number)[] = []

  add(index: number, entry: EntryOf<'observation'>, leaf: string): void {
    const isCorrection = entry.corrects !== undefined || entry.replaces !== undefined
    const length = this.#waiting.push(index, reportTerm(entry.by, entry), Number(isCorrection), leaf)
    if (length === ROWS_PER_INSERT * COLUMNS) this.#insertMany.run(this.#waiting.splice(0))
  }

  addDecision(index: number, { by, contract_id }: DecisionTerms): void {
    this.#insertDecision.run(index, by, contract_id ?? null)
  }

  decisionAt(index: number): DecisionTerms | undefined {
    const row = this.#selectDecision.get(index)
    return row && { by: row.router, contract_id: row.contract_id ?? undefined }
  }

  newestFirst(member: 'by' | 'delegate_id', id: string, before: number): Iterable<ScratchRow> {
    const value = `leaf ->> '${member}'`
    // Made when first needed: a log with no voiding and no computed attestation never pays for it.
    this.#db.exec(`create index if not exists reports_${member} on reports (${value})`)
    return this.#rows(`where ${value} = ? and log_index < ? order by log_index desc`, id, before)
  }

  repeatedTasks(): Iterable<ScratchRow> {
    // Terms can collide, so the order is by the task itself.
    return this.#rows(`
      where term in (select term from reports group by term having count(*) > 1 or max(is_correction))
      order by json_extract(leaf, '$.by', '$.task_id', '$.delegate_id', '$.skill'), log_index`)
  }

  close(): void {
    this.#db.close()
  }

  #rows(clauses: string, ...parameters: unknown[]): Iterable<ScratchRow> {
    const waiting = this.#waiting.splice(0)
    if (waiting.length > 0) this.#db.prepare(insertOf(waiting.length / COLUMNS)).run(waiting)
    const select = `select log_index as "index", leaf from reports ${clauses}`
    return this.#db.prepare<unknown[], ScratchRow>(select).iterate(...parameters)
  }
}
