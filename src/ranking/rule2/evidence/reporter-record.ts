// What rule 2 keeps of one reporter's results for one model in one skill.
import type { Result } from '../../../protocol/stored/entries.ts'
import { WINDOW } from '../constants.ts'
import {
  amendResults,
  codeOf,
  countOf,
  FAILED,
  FULL_MARKS,
  secondAt,
  secondOf,
  UNAVAILABLE,
  UNGRADED,
} from './packed-results.ts'

/** Sums over the calls since a second. `timed` and `priced` count those with a latency and with a cost. */
export type Usage = readonly [since: number, timed: number, ms: number, priced: number, usd: number]

export interface ReporterRecord {
  reporter: string
  /** A `modelKey`. */
  model: string
  /** Its latest results, in the form of `packed-results.ts`. */
  results: string
  /** Its first attempts of all time, for people to read. `marks` sums the grades' codes. */
  graded: number
  marks: number
  ungraded: number
  failed: number
  /** Of the present period and the one before it, so that a change of price shows. */
  usage: Usage
  earlierUsage: Usage | null
  /** Its weight and mean when a step began, which the fit reads until that step ends. */
  settled: readonly [step: number, weight: number, mean: number] | null
}

export function emptyRecord(reporter: string, model: string): ReporterRecord {
  const totals = { graded: 0, marks: 0, ungraded: 0, failed: 0 }
  return { reporter, model, results: '', ...totals, usage: [0, 0, 0, 0, 0], earlierUsage: null, settled: null }
}

/** Takes `removed` out and puts `added` in: a new result, a correction or a retraction. */
export function amendRecord(
  old: ReporterRecord,
  settled: ReporterRecord['settled'],
  removed?: Result,
  added?: Result,
): ReporterRecord {
  // Written out in full: one fixed shape is several times quicker to build and to read than a spread.
  const record: ReporterRecord = {
    reporter: old.reporter,
    model: old.model,
    results: amendResults(old.results, removed, added),
    graded: old.graded,
    marks: old.marks,
    ungraded: old.ungraded,
    failed: old.failed,
    usage: old.usage,
    earlierUsage: old.earlierUsage,
    settled,
  }
  if (removed) account(record, removed, -1)
  if (added && startsPeriod(old, secondOf(added))) {
    record.earlierUsage = record.usage
    record.usage = [secondOf(added), 0, 0, 0, 0]
  }
  if (added) account(record, added, 1)
  return record
}

function startsPeriod({ usage, results }: ReporterRecord, second: number): boolean {
  const isFull = Math.max(usage[1], usage[3]) >= WINDOW / 2
  return isFull && results !== '' && second > secondAt(results, countOf(results) - 1)
}

function account(record: ReporterRecord, result: Result, sign: 1 | -1): void {
  const code = codeOf(result)
  if (code <= FULL_MARKS) {
    record.graded += sign
    record.marks += sign * code
  } else if (code === UNGRADED) record.ungraded += sign
  else if (code === FAILED) record.failed += sign

  if (code === UNAVAILABLE || (result.latency_ms === undefined && result.cost_usd === undefined)) return
  const { usage, earlierUsage } = record
  if (secondOf(result) >= usage[0]) record.usage = addUsage(usage, result, sign)
  else if (earlierUsage && secondOf(result) >= earlierUsage[0])
    record.earlierUsage = addUsage(earlierUsage, result, sign)
}

function addUsage(usage: Usage, { latency_ms, cost_usd }: Result, sign: 1 | -1): Usage {
  const timed = usage[1] + (latency_ms === undefined ? 0 : sign)
  const priced = usage[3] + (cost_usd === undefined ? 0 : sign)
  const ms = timed && Math.max(0, usage[2] + sign * (latency_ms ?? 0))
  return [usage[0], timed, ms, priced, priced && Math.max(0, usage[4] + sign * (cost_usd ?? 0))]
}
