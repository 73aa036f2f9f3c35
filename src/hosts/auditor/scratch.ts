// The auditor's scratch index, in a temporary SQLite file that the system removes however the process ends.

import Sqlite from 'better-sqlite3'
import type { Scratch, ScratchRow } from '../../audit/ports.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { keyedIndex } from '../../registry/search/index-keys.ts'
import type { LoggedDecision } from '../../state/observations/logged.ts'
import type { Contracts } from '../../state/rows.ts'

const COLUMNS = 5
const ROWS_PER_INSERT = 64
const SUSPECTS_PER_PAGE = 256

const insertOf = (rows: number): string => `insert into reports values ${Array(rows).fill('(?, ?, ?, ?, ?)')}`

export class SqliteScratch implements Scratch {
  readonly #keys = keyedIndex(crypto.randomUUID())
  readonly #db = new Sqlite('').exec(`
    pragma page_size = 32768;
    pragma journal_mode = off;
    pragma temp_store = file;
    pragma cache_size = -16384;
    pragma threads = 1;
    create table reports (log_index integer primary key, term integer, is_correction integer, is_decided integer, leaf text);
    create table decisions (log_index integer primary key, term integer, fallback_terms text, leaf text);
    create table contracts (id text primary key, contract text) without rowid;
    create table suspects (term integer);
    create table links (link text, log_index integer, leaf text);
    create index links_link on links (link);
    create table scored (reporter text, task text, unique (reporter, task));
    begin`)
  readonly #insertLink = this.#db.prepare('insert into links values (?, ?, ?)')
  readonly #selectLinked = this.#db.prepare<[string], ScratchRow>(
    'select log_index as "index", leaf from links where link = ?',
  )
  readonly #insertScored = this.#db.prepare('insert or ignore into scored values (?, ?)')
  readonly #insertDecision = this.#db.prepare('insert into decisions values (?, ?, ?, ?)')
  readonly #insertSuspect = this.#db.prepare('insert into suspects values (?)')
  readonly #selectDecision = this.#db
    .prepare<[number], string>('select leaf from decisions where log_index = ?')
    .pluck()
  readonly #selectTrail = this.#db.prepare<{ from: number; to: number; before: number }, ScratchRow>(
    ['reports', 'decisions']
      .map(
        (table) =>
          `select log_index as "index", leaf from ${table} where term >= :from and term < :to and +log_index < :before`,
      )
      .join(' union all '),
  )
  readonly #insertMany = this.#db.prepare(insertOf(ROWS_PER_INSERT))
  readonly #waiting: (string | number)[] = []
  readonly #insertContract = this.#db.prepare('insert into contracts values (?, ?)')
  readonly #selectContract = this.#db.prepare<[string], string>('select contract from contracts where id = ?').pluck()
  readonly contracts: Contracts = {
    get: (id) => JSON.parse(this.#selectContract.get(id) ?? 'null') ?? undefined,
    set: (id, contract) => void this.#insertContract.run(id, JSON.stringify(contract)),
  }

  add(index: number, entry: EntryOf<'observation'>, leaf: string): void {
    const isCorrection = entry.corrects !== undefined || entry.replaces !== undefined
    const isDecided = entry.decision_id !== undefined
    const key = this.#keys.report(entry.by, entry)
    this.#waiting.push(index, key, Number(isCorrection), Number(isDecided), leaf)
    if (this.#waiting.length === ROWS_PER_INSERT * COLUMNS) this.#insertMany.run(this.#waiting.splice(0))
  }

  addDecision(index: number, entry: EntryOf<'decision'>): void {
    const { by, query, delegate_id } = entry
    const term = query.task_id === undefined ? null : this.#keys.pick(by, query.task_id, delegate_id)
    this.#insertDecision.run(index, term, JSON.stringify(this.#keys.fallbacks(entry)), JSON.stringify(entry))
  }

  decisionAt(index: number): LoggedDecision | undefined {
    const leaf = this.#selectDecision.get(index)
    return leaf === undefined ? undefined : { index, entry: JSON.parse(leaf) }
  }

  newestFirst(member: 'by' | 'delegate_id', id: string, before: number): Iterable<ScratchRow> {
    const value = `leaf ->> '${member}'`
    // The index is made when first needed, so a log with no voiding and no computed attestation never pays for it.
    this.#db.exec(`create index if not exists reports_${member} on reports (${value})`)
    return this.#rows(`where ${value} = ? and log_index < ? order by log_index desc`, id, before)
  }

  repeatedTasks(): Iterable<ScratchRow> {
    // Terms can collide, so the order is by the task itself.
    return this.#rows(`
      where term in (select term from reports group by term having count(*) > 1 or max(is_correction))
      order by json_extract(leaf, '$.by', '$.task_id', '$.delegate_id', '$.skill'), log_index`)
  }

  suspect(entry: EntryOf<'observation'>): void {
    this.#insertSuspect.run(this.#keys.report(entry.by, entry))
  }

  *suspects(after: number): Iterable<ScratchRow> {
    this.#flush()
    const listed = 'select value from decisions, json_each(fallback_terms)'
    if (!this.#db.prepare(`select term from suspects union all ${listed} limit 1`).get()) return
    // The caller runs other queries between rows, so the suspects go in a table and are read a page at a time.
    this.#db.exec('drop table if exists suspected; create table suspected (log_index integer primary key)')
    const { changes } = this.#db
      .prepare(`
        insert into suspected select log_index from reports
        where log_index > ? and (term in (select term from suspects) or (not is_decided and term in (${listed})))`)
      .run(after)
    if (changes === 0) return
    this.#indexTrails()
    const page = this.#db.prepare<[number], ScratchRow>(`
      select suspected.log_index as "index", leaf from suspected cross join reports using (log_index)
      where suspected.log_index > ? order by 1 limit ${SUSPECTS_PER_PAGE}`)
    for (let rows = page.all(after); rows.length > 0; rows = page.all((rows.at(-1) as ScratchRow).index)) yield* rows
  }

  trail(reporter: string, taskId: string, before: number): ScratchRow[] {
    this.#flush()
    const [from, to] = this.#keys.task(taskId, reporter)
    return this.#selectTrail.all({ from, to, before })
  }

  addLink(link: string, index: number, leaf: string): void {
    this.#insertLink.run(link, index, leaf)
  }

  linked(link: string): ScratchRow[] {
    return this.#selectLinked.all(link)
  }

  noteScored(reporter: string, taskId: string): void {
    this.#insertScored.run(reporter, taskId)
  }

  *scoredTasks(): Iterable<[string, string]> {
    const row = this.#db.prepare<[number], [string, string]>('select reporter, task from scored where rowid = ?').raw()
    if (row.get(1)) this.#indexTrails()
    for (let at = 1, found = row.get(at); found; found = row.get(++at)) yield found
  }

  close(): void {
    this.#db.close()
  }

  /** `trail` needs these indexes. Making them late spares a log with no fallback and no late score their cost. */
  #indexTrails(): void {
    this.#flush()
    this.#db.exec(`
      create index if not exists reports_term on reports (term);
      create index if not exists decisions_term on decisions (term)`)
  }

  #flush(): void {
    const waiting = this.#waiting.splice(0)
    if (waiting.length > 0) this.#db.prepare(insertOf(waiting.length / COLUMNS)).run(waiting)
  }

  #rows(clauses: string, ...parameters: unknown[]): Iterable<ScratchRow> {
    this.#flush()
    const select = `select log_index as "index", leaf from reports ${clauses}`
    return this.#db.prepare<unknown[], ScratchRow>(select).iterate(...parameters)
  }
}
