// What a decision reads besides its candidates.
import type { Policy } from '../../protocol/policy.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { ChoiceContext } from '../rule.ts'
import type { Assessment } from './assess.ts'
import type { Belief, Hearing } from './belief.ts'
import { LIVE } from './owners.ts'
import { progressOf, unscoredTrials } from './projection.ts'
import type { Setting } from './sources.ts'
import type { Scoring } from './votes.ts'

export interface Occasion {
  query: DecisionQuery
  policy: Policy
  seed: Uint8Array
  /** Of the decision's own entry. */
  index: number
  /** Routers' reports in the skill so far, and the unattested delegates that the asker's owner has tried. */
  reports: number
  unattestedTried: number
  /** Of the asker's work, against the scale of the scores. */
  oddsRatio: number
  beliefOf(row: Assessment, hearing: Hearing): Belief
  /** The asker's trials that await a score: of one delegate, or of any. */
  unscored(delegateId?: string): number
}

export function occasionOf(
  { state, skill, policy, owners, scales }: Setting & Scoring,
  query: DecisionQuery,
  { asker, seed, latest }: ChoiceContext,
  beliefOf: Occasion['beliefOf'],
): Occasion {
  const scale = owners.scale(LIVE, owners.ownerOf(asker))
  return {
    query,
    policy,
    seed,
    index: latest.size,
    reports: progressOf(state, skill).reports,
    unattestedTried: scales.census.unattestedTried,
    oddsRatio: scales.oddsRatioOf(scale),
    beliefOf,
    unscored: (delegateId) => unscoredTrials(latest, skill, asker.id, delegateId),
  }
}
