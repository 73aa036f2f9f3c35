// What a quality credential says, and the keys that sign one.
import { z } from 'zod'
import { Amount, AttestedClaimType, Count, Id, Instant, SampleSize, Score } from '../values.ts'
import { Digest } from './task-results.ts'

export const PublicJwk = z.union([
  z.object({ kty: z.literal('OKP'), crv: z.literal('Ed25519'), x: z.string() }),
  z.object({ kty: z.literal('EC'), crv: z.literal('P-256'), x: z.string(), y: z.string() }),
])
export type PublicJwk = z.infer<typeof PublicJwk>

/** The `credentialSubject` of a QualityAttestation. */
export const Subject = z.object({
  delegate_id: Id,
  model_version: Id,
  weights_fingerprint: Id.optional(),
  skill: Id,
  claim_type: AttestedClaimType,
  benchmark: Id.optional(),
  quality_score: Score,
  sample_size: SampleSize,
  latency_p50_ms: Amount.optional(),
  cost_per_call_usd: Amount.optional(),
  /** The digest of the tasks that were set. */
  task_set: Digest.optional(),
  /** The hash of its packed per-task results. */
  results_digest: Digest.optional(),
  /** Whoever may read the attestation may read those results too. */
  results_published: z.literal(true).optional(),
})
export type Subject = z.infer<typeof Subject>

/** The observations behind a computed attestation: the item of its `evidence` whose type is `ObservationSummary`. */
export const ObservationSummary = z.object({
  /** Observations were read from this prefix of the log. */
  log_size: Count,
  since: z.string().optional(),
  self_reported_share: Score,
  sources: z.array(z.object({ source: Id, count: Count, mean: Score, self_reported: z.boolean() })),
})
export type ObservationSummary = z.infer<typeof ObservationSummary>

/** Everything that the registry reads from a credential. */
export const Claim = Subject.extend({
  id: Id,
  valid_from: Instant,
  /** The earlier of `validUntil` and `exp`. */
  valid_until: Instant.optional(),
  observed: ObservationSummary.optional(),
})
export type Claim = z.infer<typeof Claim>
