// Corrects others' evidence by the asker's own results. Those shift each delegate's ability, and two offsets that all
// share: one for the asker's work, and one for later steps. It is a normal model, fitted by Fisher scoring.
import { clamp } from '../arithmetic.ts'
import { STEP_SD } from '../constants.ts'
import type { StepRecord } from '../evidence/step-history.ts'
import { ALL_TASKS, type Curve, chancesOf, passedOn, slopeOf, solvedOf, totalOf } from './difficulty.ts'
import type { StepEvidence } from './step-evidence.ts'

export interface Measured {
  delegate_id: string
  evidence: StepEvidence
  record: StepRecord | undefined
}

export interface Abilities {
  /** For each delegate, as a first step on the asker's work. */
  means: number[]
  sds: number[]
  /** What a later step adds to an ability. */
  later: number
}

export interface StepBelief {
  ability: number
  sd: number
  laterOffset: number
  /** What its falls and outages leave of its chances. */
  share: number
}

/** A delegate's chances as the first step and as a later one, and the share of tasks that it solves alone. */
export interface Chances {
  first: Curve
  later: Curve
  success: number
}

/** At so many standard deviations from the mean of its ability. */
export function chancesAt({ ability, sd, laterOffset, share }: StepBelief, deviations: number): Chances {
  const first = chancesOf(ability + deviations * sd, share)
  const later = laterOffset === 0 ? first : chancesOf(ability + deviations * sd + laterOffset, share)
  return { first, later, success: solvedOf(ALL_TASKS, first) }
}

/** Results as a normal measurement of a shift in ability: its precision, and its value times that. */
interface Reading {
  weight: number
  weighted: number
}

type Results = Pick<StepEvidence, 'count' | 'sum'>

const ROUNDS = 4
/** In log-odds: the furthest that one round looks, so that a surprising result cannot make it diverge. */
const REACH = 3

/** Adds results on `tasks` to a reading. `chances` are the delegate's at the present `shift`. */
function addResults(
  reading: Reading,
  { count, sum }: Results,
  tasks: Curve,
  chances: Curve,
  shift: number,
  missRate: number,
): void {
  const scale = (1 - missRate) / totalOf(tasks)
  const passRate = missRate + scale * solvedOf(tasks, chances)
  const slope = scale * slopeOf(tasks, chances)
  if (!(count > 0 && slope > 0 && passRate < 1)) return
  const weight = (count * slope * slope) / (passRate * (1 - passRate))
  reading.weight += weight
  reading.weighted += weight * (shift + clamp((sum / count - passRate) / slope, -REACH, REACH))
}

/** Part marks for a rejected output solve nothing, since the next step is called and paid for all the same. */
function firstResults({ evidence: { count, sum }, record }: Measured): Results {
  return { count, sum: record?.rejected ? sum * (1 - record.rejected / record.scores) : sum }
}

/**
 * A check passes at least as much as it misses. If it has clearly passed less, the stated rate is too high, and would
 * leave weak delegates no ability to tell them apart by. At most half of the best one's passes then count as misses.
 */
function credibleMissRate(results: Results[], stated: number): number {
  const scored = results.filter(({ count }) => count > 0)
  const isRefuted = scored.some(({ count, sum }) => sum < count * stated - 2 * Math.sqrt(count * stated * (1 - stated)))
  return isRefuted ? Math.min(stated, Math.max(...scored.map(({ count, sum }) => sum / count)) / 2) : stated
}

export function fitAbilities(delegates: readonly Measured[], statedMissRate: number): Abilities {
  const tried = delegates.filter(({ evidence, record }) => evidence.isTried || record)
  const firsts = tried.map(firstResults)
  const missRate = credibleMissRate(firsts, statedMissRate)
  const places = new Map(tried.map(({ delegate_id }, place) => [delegate_id, place]))
  const fallen = tried.filter(({ evidence }) => evidence.share < 1).map(({ delegate_id }) => delegate_id)
  let shifts = tried.map(() => 0)
  let precisions = tried.map(({ evidence }) => evidence.precision)
  let [work, later] = [0, 0]
  for (let round = 0; round < ROUNDS && tried.length > 0; round++) {
    const chances = tried.map(({ evidence }, place) => chancesOf(evidence.ability + (shifts[place] as number)))
    const readings = tried.map(({ evidence, record }, place) => {
      const shift = shifts[place] as number
      const [first, rest] = [
        { weight: 0, weighted: 0 },
        { weight: 0, weighted: 0 },
      ]
      addResults(first, firsts[place] as Results, ALL_TASKS, chances[place] as Curve, shift, missRate)
      const laterChances = record?.later.length ? chancesOf(evidence.ability + shift + later) : []
      for (const results of record?.later ?? []) {
        const before = results.after.map((id) => chances[places.get(id) ?? -1])
        // Which tasks a step left while it had fallen is not known.
        if (before.includes(undefined) || results.after.some((id) => fallen.includes(id))) continue
        const tasks = (before as Curve[]).reduce((left, failed) => passedOn(left, failed), ALL_TASKS)
        addResults(rest, results, tasks, laterChances, shift + later, missRate)
      }
      return { prior: evidence.precision, first, rest }
    })
    precisions = readings.map(({ prior, first, rest }) => prior + first.weight + rest.weight)
    ;[work, later] = sharedOffsets(readings)
    shifts = readings.map(
      ({ prior, first, rest }, place) =>
        (prior * work + first.weighted + rest.weighted - rest.weight * later) / (precisions[place] as number),
    )
  }
  return {
    means: delegates.map(
      ({ delegate_id, evidence }) => evidence.ability + (shifts[places.get(delegate_id) ?? -1] ?? work),
    ),
    sds: delegates.map(
      ({ delegate_id, evidence }) => 1 / Math.sqrt(precisions[places.get(delegate_id) ?? -1] ?? evidence.precision),
    ),
    later,
  }
}

/**
 * Each delegate's own shift is integrated out. The offset for the work is fitted to first steps alone. Otherwise failures
 * that coincide more than was assumed would pass for hard work, and lower the mark that an uncalled leader sets.
 */
function sharedOffsets(readings: { prior: number; first: Reading; rest: Reading }[]): [work: number, later: number] {
  const work = { weight: 1 / (STEP_SD.work * STEP_SD.work), weighted: 0 }
  for (const { prior, first } of readings) {
    const kept = prior / (prior + first.weight)
    work.weight += kept * first.weight
    work.weighted += kept * first.weighted
  }
  const workOffset = work.weighted / work.weight
  const later = { weight: 1 / (STEP_SD.later * STEP_SD.later), weighted: 0 }
  for (const { prior, first, rest } of readings) {
    const shift = (prior * workOffset + first.weighted) / (prior + first.weight)
    const kept = (prior + first.weight) / (prior + first.weight + rest.weight)
    later.weight += kept * rest.weight
    later.weighted += kept * (rest.weighted - rest.weight * shift)
  }
  return [workOffset, later.weighted / later.weight]
}
