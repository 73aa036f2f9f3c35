// One reporter's results for one model in one skill: sums, and the last few.
import type { Result } from '../protocol/entries.ts'

export const DAY_MS = 86_400_000
export const dayOf = (time: number): number => Math.floor(time / DAY_MS)

/** Scores are summed in millionths, so that taking one back leaves no rounding behind. */
export const SCORE_UNIT = 1e6
const RECENT_RESULTS = 25
/** A standing is marked every so many results, or days if it has enough. Its record starts three marks back. */
const MARK_EVERY = { results: 200, days: 30 }
const MARKS = 3
const OUTAGE = { history: 10, chance: 1e-3, length: 4 }

export type Tally = readonly [
  count: number,
  score: number,
  days: number,
  timed: number,
  latency_ms: number,
  priced: number,
  cost_usd: number,
]
const NOTHING: Tally = [0, 0, 0, 0, 0, 0, 0]

/** The tally of the results first reported up to and including the entry `through`. */
type Mark = readonly [through: number, tally: Tally, day: number]
/** The latest run of zeros that the results before it make implausible. */
type Outage = readonly [from: number, through: number, count: number]

/** `recent` is flat, to keep snapshots small. Each result takes `STRIDE` numbers, the first its `first_index`. */
export const STRIDE = 3
/** Where a result holds the distance from its first report to the one that counts. */
export const CORRECTION = 1
export const SCORE = 2
/** The score of a retryable error. */
export const UNANSWERED = -1

export interface Standing {
  reporter: string
  model: string
  /** The time of its latest result. */
  at: number
  tally: Tally
  /** Oldest first. */
  recent: readonly number[]
  marks?: readonly Mark[]
  outage?: Outage
  /** The skill's step in which it last changed, and its record's count and score when that step began. */
  settled: readonly [step: number, count: number, score: number]
}

export function emptyStanding(reporter: string, model: string): Standing {
  return { reporter, model, at: 0, tally: NOTHING, recent: [], settled: [-1, 0, 0] }
}

const startOf = ({ marks }: Standing): Mark | undefined => (marks?.length === MARKS ? marks[0] : undefined)

/** An outage that began before the record did, or is the whole of it, is no exception any more. */
export function excusesOutage(standing: Standing): standing is Standing & { outage: Outage } {
  const { outage, tally } = standing
  const start = startOf(standing)
  return !!outage && outage[0] > (start?.[0] ?? -1) && outage[2] < tally[0] - (start?.[1][0] ?? 0)
}

/** What counts towards quality: the results since the oldest mark, without the latest outage. */
export function recordOf(standing: Standing): Tally {
  const { tally } = standing
  const before = startOf(standing)?.[1]
  const record = before ? (tally.map((sum, place) => Math.max(0, sum - (before[place] as number))) as never) : tally
  if (!excusesOutage(standing)) return record
  const [all, score, days, ...usage] = record
  const count = all - standing.outage[2]
  return [count, score, (days * count) / all, ...usage]
}

/** The count and score of the record as it stood when `step` began. */
export function settledRecord(standing: Standing, step: number): readonly [number, number, ...number[]] {
  const { settled } = standing
  return settled[0] === step ? [settled[1], settled[2]] : recordOf(standing)
}

export function amendStanding(old: Standing, step: number, removed?: Result, added?: Result): Standing {
  const record = old.settled[0] === step ? undefined : recordOf(old)
  const standing: Standing = {
    reporter: old.reporter,
    model: old.model,
    at: Math.max(old.at, added?.at ?? 0),
    tally: old.tally,
    recent: amendRecent(old, removed, added),
    marks: old.marks,
    outage: old.outage,
    settled: record ? [step, record[0], record[1]] : old.settled,
  }
  if (removed) count(standing, removed, -1)
  if (added) count(standing, added, 1)
  if (added?.score === undefined || added.first_index !== added.log_index) return standing

  if (added.score === 0) standing.outage = findOutage(standing) ?? standing.outage
  if (isMarkDue(standing)) {
    standing.marks = [
      ...(standing.marks?.slice(1 - MARKS) ?? []),
      [added.first_index, standing.tally, dayOf(standing.at)],
    ]
  }
  return standing
}

function isMarkDue({ tally, marks, at }: Standing): boolean {
  const last = marks?.at(-1)
  const results = tally[0] - (last?.[1][0] ?? 0)
  const days = dayOf(at) - (last?.[2] ?? tally[2] / tally[0])
  return results >= MARK_EVERY.results || (results >= RECENT_RESULTS && days >= MARK_EVERY.days)
}

function count(standing: Standing, result: Result, sign: 1 | -1): void {
  const { first_index, score } = result
  if (score === undefined) return
  const { marks, outage } = standing
  standing.tally = plus(standing.tally, result, score, sign)
  if (marks && first_index <= (marks.at(-1) as Mark)[0]) {
    standing.marks = marks.map((mark) =>
      first_index <= mark[0] ? [mark[0], plus(mark[1], result, score, sign), mark[2]] : mark,
    )
  }
  if (outage && score === 0 && outage[0] <= first_index && first_index <= outage[1]) {
    standing.outage = outage[2] + sign > 0 ? [outage[0], outage[1], outage[2] + sign] : undefined
  }
}

function plus(tally: Tally, { at, latency_ms, cost_usd }: Result, score: number, sign: 1 | -1): Tally {
  const timed = tally[3] + (latency_ms === undefined ? 0 : sign)
  const priced = tally[5] + (cost_usd === undefined ? 0 : sign)
  return [
    tally[0] + sign,
    tally[1] + sign * Math.round(score * SCORE_UNIT),
    tally[2] + sign * dayOf(at),
    timed,
    timed && Math.max(0, tally[4] + sign * (latency_ms ?? 0)),
    priced,
    priced && Math.max(0, tally[6] + sign * (cost_usd ?? 0)),
  ]
}

function amendRecent({ recent, at }: Standing, removed?: Result, added?: Result): readonly number[] {
  const task = ((added ?? removed) as Result).first_index
  let place = recent.length
  while (place > 0 && (recent[place - STRIDE] as number) >= task) place -= STRIDE
  const held = recent[place] === task ? STRIDE : 0
  // A result that its sender dates well before the latest is history, whenever it arrives.
  if (!added || (!held && added.at < at - DAY_MS)) return held ? recent.toSpliced(place, held) : recent
  const amended = recent.toSpliced(place, held, task, added.log_index - task, added.score ?? UNANSWERED)
  return amended.length > RECENT_RESULTS * STRIDE ? amended.slice(STRIDE) : amended
}

/** The outage that the latest result, a zero, extends or reveals. */
function findOutage({ recent, tally, outage }: Standing): Outage | undefined {
  const through = recent.at(-STRIDE) as number
  let from = through
  let zeros = 0
  for (let place = recent.length - STRIDE; place >= 0 && (recent[place + SCORE] as number) <= 0; place -= STRIDE) {
    if (recent[place + SCORE] === UNANSWERED) continue
    from = recent[place] as number
    if (from === outage?.[1]) return [outage[0], through, outage[2] + zeros]
    zeros++
  }
  const before = tally[0] - zeros
  if (zeros < OUTAGE.length || before < OUTAGE.history) return undefined
  const failureRate = 1 - tally[1] / SCORE_UNIT / (before + 1)
  let chance = 1
  for (let zero = 0; zero < zeros; zero++) chance *= failureRate
  return failureRate < 0.5 && chance < OUTAGE.chance ? [from, through, zeros] : undefined
}
