// What a decision reads: its candidates, and the context in which it is made.
import exp from '@stdlib/math-base-special-exp'
import ln from '@stdlib/math-base-special-ln'
import type { PickQuery } from '../../../protocol/rankings.ts'
import type { Policy } from '../../../protocol/stored/policy.ts'
import type { ChoiceContext } from '../../rule.ts'
import { PATIENCE } from '../constants.ts'
import { progressOf, unscoredTrials } from '../evidence/projection.ts'
import type { SkillContext } from '../evidence/sources.ts'
import type { Assessment } from '../scores/assess.ts'
import type { Scoring } from '../scores/votes.ts'
import type { Belief, SourceSet } from './belief.ts'
import { draw } from './draws.ts'

/** The delegates that pass a decision's filters, or are readmitted to them. In each list, equals go by trust, then id. */
export interface Candidates {
  count: number
  /** How many have a trust score. */
  scored: number
  /** By trust, so those without a score come last. */
  at(place: number): Assessment
  /** The first `LEADERS` under the query's strategy, with the unavailable after all the others. */
  leaders: Assessment[]
  /** The `count` with the highest `optimistic`, among those that `isKept`. */
  mostPromising(count: number, isKept?: (row: Assessment) => boolean): Assessment[]
  /** The `count` with the highest `declared`. */
  newest(count: number): Assessment[]
  /** Those with a known cost that `isKept`, which is asked of each from the cheapest up. */
  cheapest(isKept: (row: Assessment) => boolean): Assessment[]
  /** Any delegate that is ranked in the skill. */
  find(delegateId: string): { row: Assessment; isCandidate: boolean } | undefined
}

export interface DecisionContext {
  query: PickQuery
  policy: Policy
  seed: Uint8Array
  askerId: string
  time: number
  /** The log index of the decision's own entry. */
  index: number
  /** Routers' reports in the skill so far, and the unattested delegates that they have tried. */
  reports: number
  unattestedTried: number
  /** With more unscored trials than this, the decision does not explore. */
  patience: number
  beliefOf(row: Assessment, sourceSet: SourceSet): Belief
  /** The asker's trials that await a score: of one delegate, or of any. */
  unscored(delegateId?: string): number
}

export const looksAtPrices = ({ strategy = 'quality' }: PickQuery): boolean => strategy !== 'quality'

export const mayExplore = ({ query, policy }: DecisionContext): boolean =>
  query.explore !== false && policy.exploration_budget > 0

/** Whether few enough of the delegate's own trials await a score for it to be tried again. */
export const mayTry = ({ delegate_id }: Assessment, { unscored, patience }: DecisionContext): boolean =>
  unscored(delegate_id) <= patience / 2

/** A later decision for a task, which leaves out the delegates that have failed it. */
export const isFallback = ({ task_id, exclude }: PickQuery): boolean => task_id !== undefined && !!exclude?.length

export function contextOf(
  { state, skill, policy, scales }: SkillContext & Scoring,
  query: PickQuery,
  { asker, seed, time, latest }: ChoiceContext,
  beliefOf: DecisionContext['beliefOf'],
): DecisionContext {
  return {
    query,
    policy,
    seed,
    askerId: asker.id,
    time,
    index: latest.size,
    reports: progressOf(state, skill).reports,
    unattestedTried: scales.coverage.unattestedTried,
    patience: PATIENCE * (exp(-ln(draw(seed, 'patience')) / 3) - 1),
    beliefOf,
    unscored: unscoredTrials(latest, skill, asker.id),
  }
}
