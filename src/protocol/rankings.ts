// Rankings and decisions: what is asked, and what is answered.
import { z } from 'zod'
import { LIMITS } from './limits.ts'
import { Amount, ClaimType, Count, Id, LogIndex, Score, VerificationStatus } from './values.ts'

export const STRATEGIES = ['quality', 'cost', 'latency', 'balanced'] as const

const Ids = z.array(Id).max(LIMITS.batchItems)

export const Filters = z.strictObject({
  skill: Id,
  min_claim_type: ClaimType.optional(),
  min_trust: Score.optional(),
  strategy: z.enum(STRATEGIES).optional(),
  max_cost_usd: Amount.optional(),
  max_latency_ms: Amount.optional(),
  trust_domain: Id.optional(),
  issuer: Id.optional(),
  benchmark: Id.optional(),
  delegates: Ids.optional(),
})
export type Filters = z.infer<typeof Filters>

export const DecisionQuery = Filters.extend({
  task_id: Id.optional(),
  exclude: Ids.optional(),
  explore: z.boolean().optional(),
  contract_id: Id.optional(),
  damage: Amount.optional(),
})
export type DecisionQuery = z.infer<typeof DecisionQuery>

export const WeighedAttestation = z.object({
  id: Id,
  issuer: Id,
  claim_type: ClaimType,
  benchmark: Id.nullable(),
  quality_score: Score,
  sample_size: Count,
  weight: Score,
  log_index: LogIndex,
})

export const Lineage = z.object({
  card: z.object({ log_index: LogIndex }),
  attestations: z.array(WeighedAttestation),
  observations: z.array(z.object({ source: Id, claim_type: ClaimType, count: Count, mean: Score, weight: Score })),
  excluded: z.array(z.object({ log_index: LogIndex, reason: z.string() })),
  recent_tasks: z.array(z.object({ log_index: LogIndex })),
})

/** A ranked delegate as the rule computes it, with log indexes where the registry adds what it reads from storage. */
export const Placing = z.object({
  rank: Count,
  delegate_id: Id,
  endpoint: z.string().nullable(),
  model_version: Id,
  trust_score: Score.nullable(),
  quality: z.object({ estimate: Score, low: Score, high: Score }).nullable(),
  claim_type: ClaimType,
  claimed_quality: Score.nullable(),
  cost_per_call_usd: Amount.nullable(),
  latency_ms: Amount.nullable(),
  flags: z.array(z.string()),
  lineage: Lineage,
})
export type Placing = z.infer<typeof Placing>

export const RankedDelegate = Placing.extend({
  lineage: Lineage.extend({
    attestations: z.array(WeighedAttestation.extend({ jws: z.string() })),
    recent_tasks: z
      .array(z.object({ task_id: Id, log_index: LogIndex, verification_status: VerificationStatus }))
      .optional(),
  }),
})
export type RankedDelegate = z.infer<typeof RankedDelegate>

/** How an issuer's or a router's word compares with everyone else's on the same delegates. */
export const TrackRecord = z.object({ id: Id })
export type TrackRecord = z.infer<typeof TrackRecord>
