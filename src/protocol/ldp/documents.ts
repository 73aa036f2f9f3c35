// LDP's documents as its SDKs send them. They come from other systems, so unknown fields are kept.
import { z } from 'zod'
import { utf8 } from '#platform'
import { ERROR_CATEGORIES, SEVERITIES } from '../errors.ts'
import { LIMITS } from '../limits.ts'
import { Amount, ClaimType, Count, Id, IdOrEmpty, Score, Text, VerificationStatus } from '../values.ts'

export const Quality = z.looseObject({
  quality_score: Score.optional(),
  latency_p50_ms: Amount.optional(),
  cost_per_call_usd: Amount.optional(),
  claim_type: ClaimType.optional(),
})

export const Capability = z.looseObject({
  name: Id,
  quality: Quality.optional(),
  // The spelling of LDP's RFC.
  quality_hint: Score.optional(),
  latency_hint_ms_p50: Amount.optional(),
})

const TrustDomain = z.looseObject({
  name: Id,
  allow_cross_domain: z.boolean().optional(),
  trusted_peers: z.array(Id).max(100).optional(),
})

export const IdentityCard = z.looseObject({
  delegate_id: Id.optional(),
  name: Text.optional(),
  model_version: Id,
  weights_fingerprint: IdOrEmpty.optional(),
  trust_domain: TrustDomain.optional(),
  capabilities: z.array(Capability).max(LIMITS.skillsPerDelegate),
  endpoint: z.string().max(2048).optional(),
})
export type IdentityCard = z.infer<typeof IdentityCard>

export const LineageHop = z.looseObject({
  delegate_id: Id,
  model_version: Id.optional(),
  step: Text.optional(),
  verification_status: VerificationStatus.optional(),
})

/** Drops model versions if the hops would fill over half of an entry. Depth and cycles need only the ids. */
export function fitLineage<H extends { model_version?: string }>(hops: H[]): H[] {
  const fits = utf8(JSON.stringify(hops)).length <= LIMITS.entryBytes / 2
  return fits ? hops : hops.map((hop) => ({ ...hop, model_version: undefined }))
}

export const Provenance = z.looseObject({
  produced_by: Id.optional(),
  model_version: Id.optional(),
  verified: z.boolean().optional(),
  tokens_used: Count.optional(),
  cost_usd: Amount.optional(),
  contract_id: Id.optional(),
  contract_violations: z.array(Text).max(100).optional(),
  verification_status: VerificationStatus.optional(),
  evidence: z
    .array(z.looseObject({ source: Text, kind: Text, uri: Text.optional(), summary: Text.optional() }))
    .max(100)
    .optional(),
  lineage: z.array(LineageHop).max(LIMITS.lineageHops).optional(),
})
export type Provenance = z.infer<typeof Provenance>

/** As much as fits in an annex beside an error's message, so that no provenance makes its report too large to log. */
export function freeTextIn({ evidence, lineage }: Provenance): { evidence?: object[]; steps?: string[] } {
  // In JSON a character of the message can take six bytes.
  let room = LIMITS.annexBytes - 7 * LIMITS.textLength
  const fitting = <T>(items?: T[]): T[] | undefined =>
    items?.filter((item) => {
      room -= utf8(JSON.stringify(item)).length + 1
      return room >= 0
    })
  const steps = fitting(lineage?.map(({ step }) => step ?? ''))
  return {
    evidence: fitting(evidence?.map(({ source, kind, uri, summary }) => ({ source, kind, uri, summary }))),
    steps,
  }
}

/** An LdpError that a delegate or a router reports. What it leaves out follows its category's defaults. */
export const ErrorReport = z.looseObject({
  code: Id.optional(),
  category: z.enum(ERROR_CATEGORIES).optional(),
  message: z.string().optional(),
  severity: z.enum(SEVERITIES).optional(),
  retryable: z.boolean().optional(),
  partial_output: z.unknown().optional(),
})
export type ErrorReport = z.infer<typeof ErrorReport>
