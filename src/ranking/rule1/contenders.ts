// Sorts a decision's candidates by the reason, if any, to pick one of them instead of the leader.
import type { Rule1Policy } from '../../protocol/stored/policy.ts'
import type { Assessment } from './assess.ts'
import type { Reading } from './dossier.ts'
import { shift, THIN } from './statistics.ts'

/** The share by which a delegate may seem worse than the leader, and still count as its equal. */
const EQUAL = 0.04
/** From this weight on, in tasks, a delegate is known well enough to share load, and is no longer on trial. */
const KNOWN = 20
/** What a score weighs, in tasks, on a scale that nothing links to the leader's. */
const UNLINKED_WEIGHT = 3

export interface Field {
  /** In order of trust. */
  candidates: Assessment[]
  leader: Assessment
  /** The second in the ranking, or the leader if it is alone. */
  runnerUp: Assessment
  /** No issuer has attested those two. */
  isColdStart: boolean
  /** What the asker's owner has observed of a delegate. */
  ownResults: (row: Assessment) => Reading | undefined
  /** The ease of that owner's work, on which everything here is measured. */
  ease: number
  /** Under a strategy that looks at prices: whether a candidate is as good a bargain as the leader. */
  isAsThrifty: ((row: Assessment) => boolean) | undefined
  /** If some scales are not linked to the leader's: whether this family is one. */
  isUnlinked: ((family: string) => boolean) | undefined
  /** Whether any router reports outcomes: without that, a trial teaches nothing. */
  isWatched: boolean
  policy: Rule1Policy
}

/** The score to expect of a candidate: its mean, with two tasks' worth of what was believed of it beforehand. */
export function guessOf({ prospect, uptime }: Assessment, ease: number, weight = prospect.weight): number {
  const prior = prospect.prior === undefined ? 0.5 : shift(prospect.prior, ease)
  return (uptime * (shift(prospect.mean, ease) * weight + 2 * prior)) / (weight + 2)
}

export class Contenders {
  /** The score to expect of the leader. */
  readonly expected: number
  /** Flagged, with a record that would lead. */
  readonly lapsed: Assessment[] = []
  /** As good as the leader, for all the evidence can tell. */
  readonly equals: Assessment[] = []
  /** Of those that a run of successes would put first, the most promising, and the score to expect of them. */
  hopefuls: Assessment[] = []
  hopefulGuess = 0
  /** On trial, and doing well so far. */
  readonly unbeaten: Assessment[] = []
  /** The latest arrival, until it has been tried. */
  readonly newcomer: Assessment[] = []
  /** Ruled out by doubtful votes, and not by the asker's own results. */
  readonly doubted: Assessment[] = []
  readonly #field: Field
  /** The leader's hope, which a contender's must pass. */
  readonly #bar: number
  /** A price strategy wants any delegate that is good enough, not only a better one. */
  readonly #slack: number
  readonly #askerReports: boolean
  #highestPromise = 0

  constructor(field: Field) {
    const { candidates, leader, ease, policy } = field
    this.#field = field
    this.expected = guessOf(leader, ease)
    this.#bar = leader.uptime * this.#hope(shift(leader.prospect.mean, ease), leader.prospect.weight)
    this.#slack = field.isAsThrifty ? policy.near_best : 0
    this.#askerReports = !!field.ownResults(leader)

    for (const row of candidates) this.#consider(row)

    // Those with no evidence come last, if there are any.
    if (!this.#askerReports || candidates.at(-1)?.quality) return
    const newest = candidates.reduce((a, b) => (b.prospect.declared > a.prospect.declared ? b : a))
    if (!newest.quality && newest.prospect.weight <= 1) this.newcomer.push(newest)
  }

  /** Those that others' word rules out and the asker's own few results do not; only the unbeaten, if there are any. */
  unchecked(): Assessment[] {
    const { candidates, leader, isAsThrifty, ownResults } = this.#field
    const open: Assessment[] = []
    const unbeaten: Assessment[] = []
    for (const row of this.#askerReports && !isAsThrifty ? candidates : []) {
      const own = ownResults(row)
      if (row === leader || (own && own.count >= THIN) || !this.#leavesHope(own)) continue
      open.push(row)
      if (own && own.mean > this.#bar) unbeaten.push(row)
    }
    return unbeaten.length > 0 ? unbeaten : open
  }

  /** A mean after a run of successes. */
  #hope(mean: number, weight: number): number {
    const { optimism } = this.#field.policy
    return (mean * weight + optimism) / (weight + optimism)
  }

  #leavesHope(own: Reading | undefined): boolean {
    return !own || this.#hope(own.mean, own.count) > this.#bar
  }

  #consider(row: Assessment): void {
    const { leader, isAsThrifty, isUnlinked, isColdStart } = this.#field
    const { lapse, mean, ceiling, family, isUnbeaten } = row.prospect
    if (row === leader) return
    if (lapse) {
      if (shift(lapse.record, this.#field.ease) > this.expected - this.#slack) this.lapsed.push(row)
      return
    }
    const isApart = family !== undefined && isUnlinked?.(family)
    const ease = isApart ? 1 : this.#field.ease
    const weight = isApart ? Math.min(UNLINKED_WEIGHT, row.prospect.weight) : row.prospect.weight
    const guess = guessOf(row, ease, weight)
    const hope = this.#hope(shift(mean, ease), weight)
    const isKnown = weight >= KNOWN
    if (isKnown && !row.disputed && guess > this.expected * (1 - EQUAL) && isAsThrifty?.(row) !== false)
      this.equals.push(row)
    if (isKnown && isAsThrifty) return

    if (hope > this.#bar - this.#slack) {
      if (this.#askerReports && !isKnown && isUnbeaten) this.unbeaten.push(row)
      // At a cold start the optimistic estimate decides. Later, trials that are likely to cost little come first.
      this.#addHopeful(row, hope + (isColdStart ? guess / 20 : guess), guess)
    } else if (
      this.#askerReports &&
      shift(ceiling, ease) > this.expected &&
      this.#leavesHope(this.#field.ownResults(row))
    ) {
      this.doubted.push(row)
    }
  }

  #addHopeful(row: Assessment, promise: number, guess: number): void {
    if (promise < this.#highestPromise) return
    if (promise > this.#highestPromise) this.hopefuls = []
    this.#highestPromise = promise
    this.hopefulGuess = this.hopefuls.length > 0 ? Math.min(guess, this.hopefulGuess) : guess
    this.hopefuls.push(row)
  }
}
