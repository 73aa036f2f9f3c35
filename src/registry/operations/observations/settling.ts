// Gives late scores their effect, by correcting the reports of the calls that they belong to.

import type { NamedScore } from '../../../protocol/stored/entries.ts'
import { stemOf } from '../../../protocol/stored/retries.ts'
import { correctionOf } from '../../../state/observations/corrections.ts'
import { reportedScore, scoredWith } from '../../../state/observations/late-scores.ts'
import { linksTo, taskLink } from '../../../state/observations/links.ts'
import { isReport, type Logged, type LoggedReport } from '../../../state/observations/logged.ts'
import {
  reportsFor,
  type ScoreSources,
  type TaskCall,
  unsettledCalls,
} from '../../../state/observations/scored-task.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import { reportableDelegate } from '../../access/access.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { currentIndexKeys } from '../../search/index-keys.ts'
import { markFallback } from './fallback-marks.ts'
import { addFindings, requireRoomInTask } from './findings.ts'
import { limitStatuses } from './report-body.ts'

/** The scores and reports that one write has read from the log, together with those that it has appended. */
export class ScoreReader implements ScoreSources {
  readonly reporter: Party
  readonly #transaction: Transaction
  readonly #tasks = new Map<string, readonly Logged[]>()
  readonly #byKey = new Map<number, readonly Logged[]>()
  readonly #keys = new Map<string, number>()
  /** The write's own entries, by task id and by index key. */
  readonly #staged = new Map<string | number, Logged[]>()
  #stagedCount = 0

  constructor(transaction: Transaction) {
    this.#transaction = transaction
    this.reporter = requireParty(transaction.state, transaction.by)
  }

  ofTask = (taskId: string): readonly Logged[] => this.#withStaged(this.#tasks.get(taskId), taskId)

  linked = (link: string): readonly Logged[] => {
    const key = this.#keyOf(link)
    return this.#withStaged(this.#byKey.get(key), key)
  }

  /** Those whose keys the batch has looked up cost no further read. */
  async readLinks(links: string[]): Promise<void> {
    const unread = new Set<number>()
    for (const link of links) {
      const key = this.#keyOf(link)
      const known = this.#byKey.get(key) ?? this.#transaction.find(key)
      if (known) this.#byKey.set(key, known)
      else unread.add(key)
    }
    if (unread.size === 0) return
    for (const [key, found] of await this.#transaction.lookUp([...unread])) this.#byKey.set(key, found)
  }

  /** Reads all that `unsettledCalls` needs for these tasks. */
  async readTasks(taskIds: Iterable<string>): Promise<void> {
    const { id } = this.reporter
    const unread = [...new Set(taskIds)].filter((task) => !this.#tasks.has(task))
    if (unread.length === 0) return
    for (const [task, entries] of await this.#transaction.taskEntries(unread)) this.#tasks.set(task, entries)
    await this.readLinks([...new Set(unread.flatMap((task) => [task, stemOf(task)]))].map((task) => taskLink(id, task)))
    const reports = unread.flatMap((task) => reportsFor(this, task))
    await this.readLinks(reports.flatMap(({ entry }) => linksTo(id, { aliases: entry.aliases })))
  }

  #keyOf(link: string): number {
    const key = this.#keys.get(link) ?? currentIndexKeys(this.#transaction.state).link(link)
    this.#keys.set(link, key)
    return key
  }

  #withStaged(stored: readonly Logged[] = [], name: string | number): readonly Logged[] {
    const { staged } = this.#transaction
    for (const logged of staged.slice(this.#stagedCount)) {
      for (const key of isReport(logged) ? [logged.entry.task_id, ...logged.keys] : logged.keys) {
        const known = this.#staged.get(key)
        if (known) known.push(logged)
        else this.#staged.set(key, [logged])
      }
    }
    this.#stagedCount = staged.length
    const own = this.#staged.get(name)
    return own ? [...stored, ...own] : stored
  }
}

/** Repeats the call's report with other late scores. Everything else that the reporter stated is kept. */
function rescore(transaction: Transaction, reporter: Party, call: TaskCall, due: NamedScore[] | undefined): void {
  const { state, at } = transaction
  const { reports, counting } = call
  const latest = reports.at(-1) as LoggedReport
  const { annex: _annex, violations: _violations, outcome: _outcome, ...kept } = counting.entry
  reportableDelegate(state, reporter, kept.delegate_id, at)
  requireRoomInTask(kept, reports)
  const report = Object.assign(kept, scoredWith(reportedScore(kept), due), correctionOf(latest, counting))
  limitStatuses({ state, reporter }, report)
  addFindings(transaction, report)
  markFallback({ state, reporter }, report, reports, undefined)
  transaction.append(report)
}

export async function settle(transaction: Transaction, reader: ScoreReader, taskIds: Set<string>): Promise<void> {
  await reader.readTasks(taskIds)
  // All are found before any is corrected, which spares the reader the corrections.
  const calls = [...taskIds].flatMap((task) => unsettledCalls(reader, task))
  for (const call of calls) rescore(transaction, reader.reporter, call, call.due)
}
