// What the registry and an auditor ask of a ranking rule, whichever version was in force.

import type { Filters, PickQuery, Placing, Scale } from '../protocol/rankings.ts'
import type { ObservationSummary } from '../protocol/stored/claims.ts'
import type { Expected } from '../protocol/stored/query.ts'
import type { Delegate, Party } from '../state/rows.ts'
import type { State } from '../state/state.ts'

/** A query's filters, and the registry's own: only the delegates in one trust domain. Rule 1 does not know it. */
export type Scope = Filters & { member_of?: string }

export interface RankContext {
  time: number
  asker: Party
  offset: number
  limit: number
}

export interface Ranking {
  delegates: Placing[]
  total: number
  /** Rule 1 names none. */
  scale?: Scale
  notes: string[]
  /** The first time at which the answer could change with no new entry. */
  valid_until: number
}

export interface Leaderboard extends Pick<Ranking, 'total' | 'scale' | 'notes'> {
  matches: number
  delegates: Omit<Placing, 'lineage'>[]
}

/** What a contract's bounds read of a delegate. */
export interface Candidate {
  delegate_id: string
  quality: { low: number } | null
  cost_per_call_usd: number | null
  latency_ms: number | null
}

/** The most that a task may take if it goes through every step of a plan. */
export interface PlanLimits {
  max_cost_usd: number
  max_latency_ms: number
}

export interface ChoiceContext {
  time: number
  asker: Party
  /** 32 bytes. */
  seed: Uint8Array
  /** The state just before the decision's entry, which holds the earlier decisions of its batch too. */
  latest: State
  /** The contract's bound that rules a candidate out, if one does. */
  excludes?: (candidate: Candidate) => string | undefined
  /** Asks for a plan, within these limits. Rule 1 makes none. */
  cascade?: PlanLimits
}

export interface Choice {
  delegate_id: string
  fallbacks: string[]
  basis: string
  /** The pick's trust score, or 0 if it has none. */
  low: number
  expected?: Expected
}

/** Rankings and decisions over a state that may keep growing. What it keeps between calls never changes an answer. */
export interface Ranker {
  /**
   * Does a slice of the work that would stall the asker's next answer, and returns the rest if there is more. Between
   * slices the state may change and anything may be asked.
   */
  prepare(skill: string, time: number, asker: Party): Generator<void, unknown> | undefined
  rank(filters: Filters, context: RankContext): Ranking
  /** A page of those that `isFound` keeps, each with the rank that it has among all. */
  search(filters: Filters, context: RankContext, isFound?: (id: string) => boolean): Leaderboard
  /** All that pass the filters, in order. It spares the flags that `search` works out for each. Rule 1 lacks it. */
  candidates?(filters: Filters, context: Pick<RankContext, 'time' | 'asker'>): Candidate[]
  /** Throws `EMPTY_POOL`, naming the filter or bound that emptied it. */
  choose(query: PickQuery, context: ChoiceContext): Choice
}

export interface SummaryRequest {
  delegate: Delegate
  /** Each reporter's scored results, and the sum of their scores. */
  sources: { reporter: string; count: number; sum: number }[]
  includeSelfReported: boolean
}

/** The figures of an attestation that is computed from observations. */
export interface Summary extends Pick<ObservationSummary, 'self_reported_share' | 'sources'> {
  quality_score: number
  /** Tasks, counting no owner's beyond its cap. */
  sample_size: number
}

export type Summarise = (state: State, request: SummaryRequest) => Summary
