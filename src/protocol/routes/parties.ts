import { z } from 'zod'
import { IdentityCard } from '../ldp/documents.ts'
import { LIMITS } from '../limits.ts'
import { TrackRecord } from '../rankings.ts'
import { PublicJwk } from '../stored/claims.ts'
import { Accreditation, PartyStatus, Skills } from '../stored/entries.ts'
import { ATTESTED_CLAIM_TYPES, Count, Id, LogIndex, Role, Text, Time } from '../values.ts'
import { OverlapSeconds } from './rotation.ts'
import {
  ADMIN,
  EVERYONE,
  NoInput,
  nextCursor,
  paging,
  type Routes,
  Search,
  Summary,
  WRITERS,
  Written,
} from './route.ts'

export const Principal = z.object({
  id: Id,
  role: Role,
  owner: Id,
  trust_domain: Id,
  status: PartyStatus,
  has_api_key: z.boolean(),
  api_key_expires_at: Time.optional().describe('When its newest API key stops. In `/v1/me`, the key that asked'),
  log_index: LogIndex,
  did: Id.optional(),
  accreditation: Accreditation.optional(),
  keys: z
    .array(
      z.object({
        did: Id,
        public_jwk: PublicJwk,
        hosted: z.boolean(),
        status: z.enum(['current', 'retired', 'compromised']),
        log_index: LogIndex,
        retired_at: Time.optional(),
        compromised_since: Time.optional(),
      }),
    )
    .optional(),
  skills: z.array(Id).optional().describe("A delegate's skills: those on its card, and those assigned"),
  assigned_skills: z.array(Id).optional(),
  model_version: Id.optional(),
  model_versions: z.array(Id).optional().describe('The latest 100 that it has declared, the current one last'),
  endpoint: z.string().optional(),
})
export type Principal = z.infer<typeof Principal>

export const PastedJwk = z.record(z.string(), z.unknown()).describe('A public JWK: Ed25519 or P-256')
const party = z.strictObject({ id: Id })
const AskedAccreditation = Accreditation.extend({
  claim_types: z.union(
    [z.array(z.enum([...ATTESTED_CLAIM_TYPES, '*'])).max(3), z.literal('*')],
    'must be a list of claim types, or "*" for both',
  ),
})
export type AskedAccreditation = z.infer<typeof AskedAccreditation>

const KeyLifetime = z.int().min(1).max(LIMITS.keyLifetimeSeconds, 'must be at most ten years')

const settings = {
  owner: Id.optional().describe('Who gains when it does well; by default itself'),
  trust_domain: Id.optional(),
  skills: Skills.optional().describe('For a delegate: skills that outlast a change of card'),
  accreditation: AskedAccreditation.optional().describe('For an issuer'),
}
const search = {
  status: PartyStatus.optional().describe('By default, any but `removed`'),
  search: Search.optional().describe('Part of the id, in any case'),
  ...paging,
}

export const partyRoutes = {
  enrol: {
    method: 'POST',
    path: '/v1/principals',
    summary: 'Enrol a party. Its API key is shown once',
    roles: ADMIN,
    input: party.extend({
      role: Role,
      ...settings,
      public_jwk: PastedJwk.optional(),
      expires_in_seconds: KeyLifetime.optional().describe("Its API key's lifetime"),
    }),
    reply: Written.extend({ id: Id, role: Role, api_key: z.string(), expires_at: Time.optional(), did: Id.optional() }),
    status: 201,
  },
  whoami: {
    method: 'GET',
    path: '/v1/me',
    summary: 'The party that holds this API key',
    roles: EVERYONE,
    input: NoInput,
    reply: Principal,
  },
  listPrincipals: {
    method: 'GET',
    path: '/v1/principals',
    summary: 'The parties that the caller may see, in order of enrolment',
    roles: EVERYONE,
    input: z.strictObject({ role: Role.optional(), ...search }),
    reply: z.object({ principals: z.array(Principal), ...nextCursor }),
  },
  getPrincipal: {
    method: 'GET',
    path: '/v1/principals/{id}',
    summary: 'One party',
    roles: EVERYONE,
    input: party,
    reply: Principal,
  },
  amend: {
    method: 'PATCH',
    path: '/v1/principals/{id}',
    summary: "Change a party's owner, trust domain, assigned skills or accreditation. It applies to past evidence too",
    roles: ADMIN,
    input: party.extend(settings),
    reply: Written.extend({ id: Id }),
  },
  replaceApiKey: {
    method: 'POST',
    path: '/v1/principals/{id}/api-key',
    summary: "Replace a party's API key. The old one stops at once, or after an overlap",
    roles: EVERYONE,
    input: party.extend({
      overlap_seconds: OverlapSeconds.optional().describe('How long the old key still works'),
      expires_in_seconds: z
        .union([KeyLifetime, z.literal('never')], 'must be from 1 second to ten years, or "never"')
        .optional()
        .describe("By default the old key's lifetime"),
    }),
    reply: Written.extend({ id: Id, api_key: z.string(), expires_at: Time.optional(), overlap_until: Time.optional() }),
    status: 201,
  },
  setStatus: {
    method: 'PUT',
    path: '/v1/principals/{id}/status',
    summary: 'Suspend, reinstate or withdraw a party. A party may withdraw itself. Its history stays',
    roles: WRITERS,
    input: party.extend({ status: PartyStatus.exclude(['removed']), reason: Text.optional() }),
    reply: Written.extend({ id: Id, status: PartyStatus }),
  },
  rotateKey: {
    method: 'POST',
    path: '/v1/principals/{id}/keys',
    summary: 'Give an issuer a new signing key. What the old one put in the log stays valid',
    roles: ['admin', 'issuer'],
    input: party.extend({
      public_jwk: PastedJwk.optional(),
      hosted: z.boolean().optional().describe('Have the registry host the key of an issuer that kept its own'),
    }),
    reply: Written.extend({ id: Id, did: Id }),
    status: 201,
  },
  declareCompromise: {
    method: 'POST',
    path: '/v1/principals/{id}/compromise',
    summary: "Void what an issuer's key put in the log from a time on. A hosted key is also rotated",
    roles: ['admin', 'issuer'],
    input: party.extend({
      did: Id.optional().describe('The key that leaked. Required if the issuer has had more than one in that period'),
      since: Time,
      reason: Text.optional(),
    }),
    reply: Written.extend({ id: Id, did: Id, attestations_voided: Count, new_did: Id.optional() }),
    status: 201,
  },
  voidObservations: {
    method: 'POST',
    path: '/v1/principals/{id}/voiding',
    summary: 'Void the observations that a reporter put in the log during a period',
    roles: ADMIN,
    input: party.extend({ since: Time, until: Time.optional(), reason: Text.optional() }),
    reply: Written.extend({ id: Id, voided: Count }),
    status: 201,
  },
  trackRecord: {
    method: 'GET',
    path: '/v1/principals/{id}/track-record',
    summary: "How an issuer's or a router's scores compare with everyone else's on the same delegates",
    roles: ['admin', 'issuer', 'router', 'auditor'],
    input: party,
    reply: TrackRecord.extend({ summary: Summary }),
  },
  putCard: {
    method: 'PUT',
    path: '/v1/delegates/{delegate_id}',
    summary: "Publish a delegate's LDP identity card. An admin may register a delegate this way",
    roles: ['admin', 'delegate'],
    input: IdentityCard.extend({ delegate_id: Id }),
    reply: IdentityCard.extend({ delegate_id: Id, log_index: LogIndex }),
  },
  getCard: {
    method: 'GET',
    path: '/v1/delegates/{id}',
    summary: "A delegate's card as it was published, with its own claims marked `self_claimed`",
    roles: EVERYONE,
    input: party,
    reply: IdentityCard.extend({ delegate_id: Id, log_index: LogIndex, status: PartyStatus }),
  },
  listDelegates: {
    method: 'GET',
    path: '/v1/delegates',
    summary: 'Delegates, in order of enrolment',
    roles: EVERYONE,
    input: z.strictObject({ skill: Id.optional(), ...search }),
    reply: z.object({ delegates: z.array(Principal), ...nextCursor }),
  },
  listSkills: {
    method: 'GET',
    path: '/v1/skills',
    summary: 'The skills that delegates have or have evidence in, with how many active delegates have each now',
    roles: EVERYONE,
    input: z.strictObject(paging),
    reply: z.object({ skills: z.array(z.object({ skill: Id, delegates: Count })), ...nextCursor }),
  },
} as const satisfies Routes
