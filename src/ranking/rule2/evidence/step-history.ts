// What a router's own cascades have shown: what each delegate cost, how it did after others had failed, and the overspend.
import exp from '@stdlib/math-base-special-exp'
import type { Result } from '../../../protocol/stored/entries.ts'
import type { State } from '../../../state/state.ts'
import type { Table } from '../../../state/table.ts'
import { clamp } from '../arithmetic.ts'
import { ACCEPT, BUDGET, STEP_MEMORY } from '../constants.ts'

/** Results on the tasks that the delegates in `after` had failed. */
export interface LaterResults {
  after: readonly string[]
  count: number
  sum: number
}

/** The sums have faded up to `clock`, which counts the router's reports in the skill. */
export interface StepRecord {
  delegate_id: string
  /** A `modelKey`. */
  model: string
  clock: number
  priced: number
  usd: number
  /** As a first step: the sum of its scores, and the part of that from outputs which were rejected. */
  scores: number
  rejected: number
  /** The latest first. */
  later: readonly LaterResults[]
}

export interface StepHistory {
  /** What its tasks have cost beyond their budgets, in dollars. */
  overspend: number
  /** Its tasks whose next step is yet to be reported. One that it gives up only lets it keep more of its savings. */
  unfinished: number
  /** The latest first. */
  records: readonly StepRecord[]
}

const NO_HISTORY: StepHistory = { overspend: 0, unfinished: 0, records: [] }

const historiesOf = (state: State, skill: string): Table<StepHistory> => state.skillTable('step history', skill)

export const stepHistoryOf = (state: State, skill: string, router: string): StepHistory =>
  historiesOf(state, skill).get(router) ?? NO_HISTORY

export function fadedTo(record: StepRecord, clock: number): StepRecord {
  const kept = (halfLife: number): number => exp((Math.LN2 * (record.clock - clock)) / halfLife)
  const [ofCosts, ofResults] = [kept(STEP_MEMORY.costs), kept(STEP_MEMORY.results)]
  return {
    delegate_id: record.delegate_id,
    model: record.model,
    clock,
    priced: record.priced * ofCosts,
    usd: record.usd * ofCosts,
    scores: record.scores * ofResults,
    rejected: record.rejected * ofResults,
    later: record.later.map(({ after, count, sum }) => ({ after, count: count * ofResults, sum: sum * ofResults })),
  }
}

/** A task's budget comes in with its first answer, so that tasks which are still running earn nothing. */
function overspendOf({ step, cost_usd = 0, fallback, outcome }: Result): number {
  if (step?.budget_usd === undefined) return 0
  return fallback || outcome === 'unavailable' ? cost_usd : cost_usd - step.budget_usd
}

/** A rejected output leaves its task waiting for the next step, and a later step's answer ends that wait. */
function unfinishedBy({ step, score = 0, fallback, outcome }: Result): number {
  if (!step || outcome === 'unavailable') return 0
  return Number(step.has_next === true && score < ACCEPT) - Number(fallback === true)
}

/** A result is taken out at its full weight, although it has faded since. The sums are therefore kept in range. */
function account(record: StepRecord, { step, score, cost_usd, outcome, fallback }: Result, sign: 1 | -1): void {
  if (!step || outcome === 'unavailable') return
  if (cost_usd !== undefined) {
    record.priced += sign
    record.usd += sign * cost_usd
  }
  if (score === undefined) return
  const solved = score < ACCEPT ? 0 : score
  if (!fallback) {
    record.scores += sign * score
    record.rejected += sign * (score - solved)
  }
  if (step.after.length === 0) return
  const key = step.after.join('\n')
  const old = record.later.find(({ after }) => after.join('\n') === key)
  const results = { after: step.after, count: (old?.count ?? 0) + sign, sum: (old?.sum ?? 0) + sign * solved }
  record.later = [results, ...record.later.filter((other) => other !== old)].slice(0, STEP_MEMORY.orders)
}

function inRange(record: StepRecord): StepRecord {
  const later = record.later
    .filter(({ count }) => count > 0)
    .map(({ after, count, sum }) => ({ after, count, sum: clamp(sum, 0, count) }))
  const isPriced = record.priced > 0 && record.usd >= 0
  const scores = Math.max(0, record.scores)
  const rejected = clamp(record.rejected, 0, scores)
  return { ...record, priced: isPriced ? record.priced : 0, usd: isPriced ? record.usd : 0, scores, rejected, later }
}

interface Change extends Pick<StepRecord, 'delegate_id' | 'model' | 'clock'> {
  skill: string
  router: string
  removed?: Result
  added?: Result
}

export function amendStepHistory(state: State, { skill, router, removed, added, ...subject }: Change): void {
  const history = stepHistoryOf(state, skill, router)
  const old = history.records.find(
    ({ delegate_id, model }) => delegate_id === subject.delegate_id && model === subject.model,
  )
  const record = old
    ? fadedTo(old, subject.clock)
    : { ...subject, priced: 0, usd: 0, scores: 0, rejected: 0, later: [] }
  if (removed && old) account(record, removed, -1)
  if (added) account(record, added, 1)
  const records = [inRange(record), ...history.records.filter((other) => other !== old)]

  const spent = removed ? overspendOf(removed) : 0
  // A voided task's savings may never have been kept, so taking them back would make up an overspend.
  const change = added ? overspendOf(added) - spent : -Math.max(0, spent)
  const budget = (added ?? removed)?.step?.budget_usd
  const opened = (added ? unfinishedBy(added) : 0) - (removed ? unfinishedBy(removed) : 0)
  const unfinished = Math.max(0, history.unfinished + opened)
  // Savings are not hoarded, or they would hide a later overspend for a long time. But when many tasks run at once, their
  // cheap steps are all reported before their dear ones, which those savings must pay for.
  const savedTasks = BUDGET.savedTasks * (1 + unfinished)
  const overspend =
    budget === undefined ? history.overspend : Math.max(history.overspend + change, -savedTasks * budget)
  historiesOf(state, skill).set(router, { overspend, unfinished, records: records.slice(0, STEP_MEMORY.delegates) })
}
