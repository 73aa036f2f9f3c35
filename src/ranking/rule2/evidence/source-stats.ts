// What one reporter's results say: the share of calls completed, times the mean of those that were graded.
import exp from '@stdlib/math-base-special-exp'
import ln from '@stdlib/math-base-special-ln'
import type { Policy } from '../../../protocol/stored/policy.ts'
import { highestRate } from '../arithmetic.ts'
import { RECENT, WINDOW } from '../constants.ts'
import { codeAt, countOf, dayAt, FAILED, FULL_MARKS, firstOfDay, UNAVAILABLE } from './packed-results.ts'

type Ageing = Pick<Policy, 'half_life_days' | 'age_floor'>

/** Counts are in tasks, after age. */
export interface SourceStats {
  /** Its grades, and as large a share of its failures as of its completed calls was graded. */
  weight: number
  plainMean: number
  /** `plainMean`, unless the latest results contradict it. */
  mean: number
  /** The rest of its failures, which say only that quality is no more than `completed` of what the grades show. */
  otherFailures: number
  completed: number
  /** The mean share of their weight that age leaves its results. */
  fade: number
  /** The day of its latest outage. */
  outageDay: number
}

export const fadeOf = ({ half_life_days, age_floor }: Ageing, days: number): number =>
  days <= 0 ? 1 : Math.max(age_floor, exp((-Math.LN2 * days) / half_life_days))

const term = (seen: number, expected: number): number => (seen > 0 ? seen * ln(seen / expected) : 0)

/** Whether `weight` results of this mean are over e^`limit` times likelier at their own rate than at a higher `rate`. */
function contradicts(weight: number, mean: number, rate: number, limit: number): boolean {
  // Pearson's statistic is never below the log-likelihood ratio, and spares most runs the logarithms.
  if (mean >= rate || weight * (rate - mean) * (rate - mean) <= limit * rate * (1 - rate)) return false
  return weight * (term(mean, rate) + term(1 - mean, 1 - rate)) > limit
}

/** A weighted mean of up to `WINDOW` values, which are added newest first. */
class Window {
  count = 0
  weight = 0
  sum = 0
  /** The weight and sum of each run of the latest values. */
  readonly #runs = new Float64Array(2 * RECENT)

  emptied(): this {
    this.count = this.weight = this.sum = 0
    return this
  }

  add(value: number, weight: number): void {
    this.weight += weight
    this.sum += weight * value
    if (++this.count > RECENT) return
    this.#runs[2 * this.count - 2] = this.weight
    this.#runs[2 * this.count - 1] = this.sum
  }

  get mean(): number {
    return this.count > 0 ? Math.min(1, this.sum / this.weight) : 1
  }

  /** The highest rate, up to the mean, that no run of the latest values contradicts. */
  ceiling(limit: number): number {
    let rate = this.mean
    for (let place = 0; place < 2 * Math.min(this.count, RECENT); place += 2) {
      const weight = this.#runs[place] as number
      const mean = (this.#runs[place + 1] as number) / weight
      if (contradicts(weight, mean, rate, limit))
        rate = highestRate(mean, rate, (other) => !contradicts(weight, mean, other, limit))
    }
    return rate
  }
}

// Reused, since a pass over a large skill reads hundreds of thousands of records.
const [GRADES, CALLS] = [new Window(), new Window()]

/** `limit` is the logarithm of the policy's `alarm_odds`. Fallback attempts and outages are no evidence of quality. */
export function statsOf(results: string, ageing: Ageing, today: number, limit = Number.POSITIVE_INFINITY): SourceStats {
  const grades = GRADES.emptied()
  const calls = CALLS.emptied()
  let gradedCalls = 0
  let outageDay = -1
  let fade = 1
  for (let place = countOf(results) - 1, day = today, first = place + 1; place >= 0; place--) {
    if (place < first) {
      day = dayAt(results, place)
      first = firstOfDay(results, day, place)
      fade = fadeOf(ageing, today - day)
    }
    const code = codeAt(results, place)
    if (code === UNAVAILABLE) outageDay = Math.max(outageDay, day)
    if (code >= UNAVAILABLE) continue
    if (code <= FULL_MARKS && grades.count < WINDOW) grades.add(code / FULL_MARKS, fade)
    if (calls.count === WINDOW) continue
    calls.add(code === FAILED ? 0 : 1, fade)
    if (code <= FULL_MARKS) gradedCalls += fade
  }
  const failures = calls.weight - calls.sum
  const gradedShare = calls.sum > 0 ? gradedCalls / calls.sum : 1
  const completed = failures > 0 ? calls.ceiling(limit) : 1
  return {
    weight: grades.weight + failures * gradedShare,
    plainMean: calls.mean * grades.mean,
    mean: completed * grades.ceiling(limit),
    otherFailures: failures * (1 - gradedShare),
    completed,
    fade: calls.count > 0 ? calls.weight / calls.count : 1,
    outageDay,
  }
}
