// Identity cards in the exact shape of LDP's SDKs, which refuse a card with a missing or mistyped field.
import { z } from 'zod'
import { Amount, ClaimType, Count, Id, Score } from '../values.ts'
import { EVERYONE, nextCursor, paging, type Routes } from './route.ts'

/** What a published card holds here is unchecked, so anything that the SDKs would refuse gives way to a default. */
const optional = <S extends z.ZodType>(schema: S): z.ZodCatch<z.ZodNullable<S>> => schema.nullable().catch(null)
const words = optional(z.string())
const jsonSchema = optional(z.record(z.string(), z.unknown()))

const PayloadMode = z.enum(['text', 'semantic_frame', 'embedding_hints', 'semantic_graph'])

export const LdpIdentity = z.object({
  delegate_id: Id,
  name: z.string(),
  description: words,
  model_family: z.string().catch('unspecified'),
  model_version: Id,
  weights_fingerprint: words,
  trust_domain: z.object({ name: Id, allow_cross_domain: z.boolean(), trusted_peers: z.array(Id) }),
  context_window: Count.catch(0),
  reasoning_profile: words,
  cost_profile: words,
  latency_profile: words,
  jurisdiction: words,
  capabilities: z.array(
    z.object({
      name: Id,
      description: words,
      input_schema: jsonSchema,
      output_schema: jsonSchema,
      quality: z.object({
        quality_score: Score.nullable().describe('Its trust score; null without independent evidence'),
        latency_p50_ms: Count.nullable(),
        latency_p99_ms: z.null(),
        cost_per_call_usd: Amount.nullable(),
        max_tokens: optional(Count),
        supports_streaming: z.boolean().catch(false),
        claim_type: ClaimType,
      }),
      domains: z.array(z.string()).catch([]),
    }),
  ),
  supported_payload_modes: z.array(PayloadMode).catch(['semantic_frame', 'text']),
  endpoint: z.string().catch(''),
  metadata: z.record(z.string(), z.string()).catch({}),
})
export type LdpIdentity = z.infer<typeof LdpIdentity>

export const identityRoutes = {
  ldpIdentity: {
    method: 'GET',
    path: '/v1/delegates/{id}/ldp/identity',
    summary: "A delegate's LDP identity card, with attested figures and their true `claim_type` in place of its own",
    roles: EVERYONE,
    input: z.strictObject({ id: Id }),
    reply: LdpIdentity,
  },
  ldpIdentities: {
    method: 'GET',
    path: '/v1/ldp/identities',
    summary: "The same for a skill's delegates, most trusted first, each with that capability alone",
    roles: EVERYONE,
    input: z.strictObject({ skill: Id, trust_domain: Id.optional(), ...paging }),
    reply: z.object({ cards: z.array(LdpIdentity), ...nextCursor }),
  },
} as const satisfies Routes
