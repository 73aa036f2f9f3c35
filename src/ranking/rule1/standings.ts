// One reporter's results for one model in one skill: sums, and the last few.
import type { Result } from '../../protocol/stored/entries.ts'
import { DAY_MS, dayOf } from '../../protocol/values.ts'

const RECENT_RESULTS = 25
/** The score of a retryable error. */
export const UNANSWERED = -1
/** Scores are summed in millionths, so that taking one back leaves no rounding behind. */
export const SCORE_UNIT = 1e6
/** A standing is marked every so many results, or days if it has enough. Its record starts three marks back. */
const MARK_EVERY = { results: 200, days: 30 }
const MARKS = 3
const OUTAGE = { history: 10, chance: 1e-3, length: 4 }

/** Sums over scored results. `timed` and `priced` count those with a latency and with a cost. */
export interface Tally {
  count: number
  score: number
  days: number
  timed: number
  ms: number
  priced: number
  usd: number
}

/** The tally of the results first reported up to and including the entry `through`. */
interface Mark extends Tally {
  through: number
  day: number
}

/** The latest run of zeros that the results before it make implausible. */
type Outage = readonly [from: number, through: number, count: number]

interface Recent {
  first_index: number
  log_index: number
  score: number
}

export interface Standing extends Tally {
  reporter: string
  model: string
  /** The time of its latest result. */
  at: number
  /** Oldest first. */
  recent: readonly Recent[]
  /** The skill's step in which it last changed, and its record's count and score when that step began. */
  step: number
  count0: number
  score0: number
  marks?: readonly Mark[]
  outage?: Outage
}

export function emptyStanding(reporter: string, model: string): Standing {
  const sums = { count: 0, score: 0, days: 0, timed: 0, ms: 0, priced: 0, usd: 0 }
  return { reporter, model, at: 0, ...sums, recent: [], step: -1, count0: 0, score0: 0 }
}

const startOf = ({ marks }: Standing): Mark | undefined => (marks?.length === MARKS ? marks[0] : undefined)

/** An outage that began before the record did, or is the whole of it, is no exception any more. */
export function excusesOutage(standing: Standing): boolean {
  const { outage, count } = standing
  const start = startOf(standing)
  return !!outage && outage[0] > (start?.through ?? -1) && outage[2] < count - (start?.count ?? 0)
}

/** What counts towards quality: the results since the oldest mark, without the latest outage. */
export function recordOf(standing: Standing): Tally {
  const start = startOf(standing)
  const excused = excusesOutage(standing) ? (standing.outage as Outage)[2] : 0
  if (!start && !excused) return standing
  const since = (sum: keyof Tally): number => (start ? Math.max(0, standing[sum] - start[sum]) : standing[sum])
  const count = since('count') - excused
  return {
    count,
    score: since('score'),
    days: excused ? (since('days') * count) / since('count') : since('days'),
    timed: since('timed'),
    ms: since('ms'),
    priced: since('priced'),
    usd: since('usd'),
  }
}

/** The count and score of the record as it stood when `step` began. */
export function settledRecord(standing: Standing, step: number): readonly [count: number, score: number] {
  if (standing.step === step) return [standing.count0, standing.score0]
  const { count, score } = recordOf(standing)
  return [count, score]
}

export function amendStanding(old: Standing, step: number, removed?: Result, added?: Result): Standing {
  const [count0, score0] = settledRecord(old, step)
  const at = Math.max(old.at, added?.at ?? 0)
  const standing: Standing = { ...old, at, recent: amendRecent(old, removed, added), step, count0, score0 }
  if (removed) account(standing, removed, -1)
  if (added) account(standing, added, 1)
  if (removed || added?.score === undefined || added.first_index !== added.log_index) return standing

  if (added.score === 0) standing.outage = findOutage(standing) ?? standing.outage
  if (isMarkDue(standing)) {
    const { count, score, days, timed, ms, priced, usd, marks = [] } = standing
    const mark = { count, score, days, timed, ms, priced, usd, through: added.first_index, day: dayOf(at) }
    standing.marks = [...marks.slice(1 - MARKS), mark]
  }
  return standing
}

function isMarkDue({ count, days, marks, at }: Standing): boolean {
  const last = marks?.at(-1)
  const results = count - (last?.count ?? 0)
  const age = dayOf(at) - (last?.day ?? days / count)
  return results >= MARK_EVERY.results || (results >= RECENT_RESULTS && age >= MARK_EVERY.days)
}

function account(standing: Standing, result: Result, sign: 1 | -1): void {
  const { first_index, score } = result
  if (score === undefined) return
  const { marks, outage } = standing
  addTo(standing, result, score, sign)
  if (marks && first_index <= (marks.at(-1) as Mark).through) {
    standing.marks = marks.map((mark) => (first_index <= mark.through ? addTo({ ...mark }, result, score, sign) : mark))
  }
  if (outage && score === 0 && outage[0] <= first_index && first_index <= outage[1]) {
    standing.outage = outage[2] + sign > 0 ? [outage[0], outage[1], outage[2] + sign] : undefined
  }
}

function addTo<T extends Tally>(tally: T, { at, latency_ms, cost_usd }: Result, score: number, sign: 1 | -1): T {
  tally.count += sign
  tally.score += sign * Math.round(score * SCORE_UNIT)
  tally.days += sign * dayOf(at)
  if (latency_ms !== undefined) {
    tally.timed += sign
    tally.ms = tally.timed && Math.max(0, tally.ms + sign * latency_ms)
  }
  if (cost_usd !== undefined) {
    tally.priced += sign
    tally.usd = tally.priced && Math.max(0, tally.usd + sign * cost_usd)
  }
  return tally
}

function amendRecent({ recent, at }: Standing, removed?: Result, added?: Result): Recent[] {
  const { first_index, log_index, score = UNANSWERED } = (added ?? removed) as Result
  // A result that its sender dates well before the latest is history, whenever it arrives.
  const isHistory = !!added && added.at < at - DAY_MS
  const others = recent.filter((other) => other.first_index !== first_index)
  if (added && (!isHistory || others.length < recent.length)) others.push({ first_index, log_index, score })
  return others.sort((a, b) => a.first_index - b.first_index).slice(-RECENT_RESULTS)
}

/** The outage that the latest result, a zero, extends or reveals. */
function findOutage({ recent, count, score, outage }: Standing): Outage | undefined {
  const through = recent.at(-1)?.first_index as number
  let from = through
  let zeros = 0
  for (const result of recent.toReversed()) {
    if (result.score > 0) break
    if (result.score === UNANSWERED) continue
    from = result.first_index
    if (from === outage?.[1]) return [outage[0], through, outage[2] + zeros]
    zeros++
  }
  const before = count - zeros
  if (zeros < OUTAGE.length || before < OUTAGE.history) return undefined
  const failureRate = 1 - score / SCORE_UNIT / (before + 1)
  let chance = 1
  for (let zero = 0; zero < zeros; zero++) chance *= failureRate
  return failureRate < 0.5 && chance < OUTAGE.chance ? [from, through, zeros] : undefined
}
