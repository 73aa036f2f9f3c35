// What a decision reads besides its candidates.
import type { Policy } from '../../protocol/policy.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { ChoiceContext } from '../rule.ts'
import type { Assessment } from './assess.ts'
import type { Belief, Hearing } from './belief.ts'
import { patienceOf } from './patience.ts'
import { progressOf, unscoredTrials } from './projection.ts'
import type { Setting } from './sources.ts'
import type { Scoring } from './votes.ts'

export interface Occasion {
  query: DecisionQuery
  policy: Policy
  seed: Uint8Array
  askerId: string
  time: number
  /** Of the decision's own entry. */
  index: number
  /** Routers' reports in the skill so far, and the unattested delegates that they have tried. */
  reports: number
  unattestedTried: number
  /** How many unscored trials it puts up with. */
  patience: number
  beliefOf(row: Assessment, hearing: Hearing): Belief
  /** The asker's trials that await a score: of one delegate, or of any. */
  unscored(delegateId?: string): number
}

export const looksAtPrices = ({ strategy = 'quality' }: DecisionQuery): boolean => strategy !== 'quality'

export const mayExplore = ({ query, policy }: Occasion): boolean =>
  query.explore !== false && policy.exploration_budget > 0

/** A later decision for a task, which leaves out the delegates that have failed it. */
export const isFallback = ({ task_id, exclude }: DecisionQuery): boolean => task_id !== undefined && !!exclude?.length

export function occasionOf(
  { state, skill, policy, scales }: Setting & Scoring,
  query: DecisionQuery,
  { asker, seed, time, latest }: ChoiceContext,
  beliefOf: Occasion['beliefOf'],
): Occasion {
  return {
    query,
    policy,
    seed,
    askerId: asker.id,
    time,
    index: latest.size,
    reports: progressOf(state, skill).reports,
    unattestedTried: scales.census.unattestedTried,
    patience: patienceOf(seed),
    beliefOf,
    unscored: unscoredTrials(latest, skill, asker.id),
  }
}
