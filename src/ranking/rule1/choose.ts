// Picks a delegate: usually the first in the ranking, and now and then one that may prove better.
import type { Assessment } from './assess.ts'
import { Contenders, type Field, guessOf } from './contenders.ts'
import { draw, drawOne } from './draw.ts'

/** Shares of decisions, for a question that a few tasks will settle and for a first trial. */
const BRISK = 0.25
const WELCOME = 0.1
/** The most that trials get within the budget, and the most where nobody reports. */
const MOST = { watched: 0.5, unwatched: 0.05 }
/** With less room than this above the leader, the budget shrinks: there is less to find. */
const ROOM = 0.15
/** Multiples of the budget. A gap between equals is mostly chance, so it costs less than it seems to. */
const FOR_EQUALS = 1.5
const FOR_CHECKS = 0.5
/** The weight, in tasks, up to which a leader holds no trial back; at a cold start, for each unit of room above it. */
const UNPROVEN = 15
const UNPROVEN_COLD = 300

export interface Picked {
  row: Assessment
  basis: 'best' | 'equal' | 'explore' | 'check' | 'retry' | 'even'
}

/** A reason to leave the leader, those that it applies to, and the share of decisions that it gives the one drawn. */
type Lane = [basis: Picked['basis'], rows: Assessment[], shareOf: (row: Assessment) => number]

export function pickFrom(field: Field, seed: Uint8Array): Picked {
  const { leader, ease, policy } = field
  const contenders = new Contenders(field)
  const { expected, equals, hopefuls, hopefulGuess } = contenders
  const fullBudget = policy.exploration_budget * expected
  const budget = fullBudget * Math.min(1, (1 - expected) / ROOM)
  const affordable = (allowance: number, guess: number): number =>
    expected - guess > allowance ? allowance / (expected - guess) : 1
  const lanes: Lane[] = [
    ['retry', contenders.lapsed, retryShare],
    ['check', contenders.doubted, () => BRISK],
    ['explore', contenders.unbeaten, () => BRISK],
    ['explore', contenders.newcomer, () => WELCOME],
    ['explore', hopefuls, (row) => trialShare(field, row, affordable(budget, hopefulGuess), expected)],
    [
      'equal',
      equals,
      (row) => (affordable(FOR_EQUALS * fullBudget, guessOf(row, ease)) * equals.length) / (equals.length + 1),
    ],
  ]
  let chance = draw(seed, 0)
  for (const [basis, rows, shareOf] of lanes) {
    const row = drawOne(rows, seed)
    const share = row ? shareOf(row) : 0
    if (row && chance < share) return { row, basis }
    chance = (chance - share) / (1 - share)
  }
  // What is left of the budget goes on spot checks, since even a sole issuer can be wrong.
  const checked = hopefuls.length === 0 && chance < budget * FOR_CHECKS && drawOne(contenders.unchecked(), seed)
  return checked ? { row: checked, basis: 'check' } : { row: leader, basis: 'best' }
}

/** Retries come at growing intervals, and quickly again after one goes well. */
function retryShare({ prospect: { lapse } }: Assessment): number {
  if (!lapse || lapse.isMending) return BRISK
  return 0.6 / ((lapse.strikes + 2) * (lapse.strikes + 2))
}

/** Trials keep to the budget, except while the leader is itself too little known to be worth protecting. */
function trialShare(field: Field, row: Assessment, affordable: number, expected: number): number {
  const { leader, runnerUp, isWatched, isColdStart } = field
  if (!isWatched) return Math.min(MOST.unwatched, affordable)
  const weight = Math.max(leader.prospect.weight, runnerUp.prospect.weight, 1)
  const doubt = UNPROVEN / weight
  const coldDoubt = isColdStart ? (UNPROVEN_COLD * (1 - expected)) / weight : 0
  return Math.max(
    Math.min(MOST.watched, affordable),
    doubt * doubt * doubt,
    Math.min(row.quality ? 1 : BRISK, coldDoubt * coldDoubt),
  )
}
