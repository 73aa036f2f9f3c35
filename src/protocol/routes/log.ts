import { z } from 'zod'
import { PublicJwk } from '../stored/claims.ts'
import { ENTRY_KINDS } from '../stored/entries.ts'
import { Count, Id, LogIndex, Text, Time } from '../values.ts'
import { ADMIN, EVERYONE, NoInput, nextCursor, OVERSEERS, paging, type Routes, TEXT, Written } from './route.ts'

/** An entry for reading: its members with times as RFC 3339, beside the exact text that was hashed. */
export const EntryView = z.looseObject({
  log_index: LogIndex,
  kind: z.enum(ENTRY_KINDS),
  at: Time,
  by: Id,
  leaf: z.string().describe('The entry as it was hashed into the tree'),
  annex: z.record(z.string(), z.unknown()).optional().describe('Its free text, where the caller may read it'),
  erased: z.literal(true).optional(),
  proof: z.array(z.string()).optional().describe("Inclusion proof against the page's checkpoint, in base64"),
})
export type EntryView = z.infer<typeof EntryView>

export const HistoryPage = z.object({ entries: z.array(EntryView), checkpoint: z.string().optional(), ...nextCursor })
export type HistoryPage = z.infer<typeof HistoryPage>

export const HistoryQuery = z.strictObject({
  skill: Id.optional(),
  kind: z.enum(ENTRY_KINDS).optional(),
  since: Time.optional(),
  until: Time.optional(),
  order: z.enum(['oldest', 'newest']).optional(),
  proofs: z.boolean().optional().describe('True by default'),
  ...paging,
})
export type HistoryQuery = z.infer<typeof HistoryQuery>

export const MAX_WITNESSES = 32

const WitnessKey = z.string().max(512)

const entry = z.strictObject({ index: LogIndex })

export const logRoutes = {
  health: {
    method: 'GET',
    path: '/healthz',
    summary: 'Readiness: 200 while the registry can read and write its database, and its log is not ahead of its clock',
    roles: 'public',
    input: NoInput,
    reply: z.object({ status: z.literal('ready'), log_size: Count }),
  },
  delegateHistory: {
    method: 'GET',
    path: '/v1/delegates/{id}/history',
    summary: 'Every entry about a delegate, or by it',
    roles: EVERYONE,
    input: HistoryQuery.extend({ id: Id }),
    reply: HistoryPage,
  },
  principalHistory: {
    method: 'GET',
    path: '/v1/principals/{id}/history',
    summary: 'Every entry about any party, or by it',
    roles: EVERYONE,
    input: HistoryQuery.extend({ id: Id }),
    reply: HistoryPage,
  },
  history: {
    method: 'GET',
    path: '/v1/history',
    summary: "The whole registry's entries",
    roles: OVERSEERS,
    input: HistoryQuery,
    reply: HistoryPage,
  },
  getEntry: {
    method: 'GET',
    path: '/v1/entries/{index}',
    summary: 'One entry',
    roles: EVERYONE,
    input: entry,
    reply: EntryView,
  },
  getProof: {
    method: 'GET',
    path: '/v1/entries/{index}/proof',
    summary: 'A C2SP `.tlog-proof`, whose `extra` line holds the entry. It carries cosignatures once the entry has any',
    roles: EVERYONE,
    input: entry.extend({
      witness: z
        .array(WitnessKey)
        .max(MAX_WITNESSES)
        .optional()
        .describe('The names or keys of witnesses that must all have cosigned its checkpoint'),
    }),
    reply: z.string(),
    media: TEXT,
  },
  erase: {
    method: 'POST',
    path: '/v1/entries/{index}/erasure',
    summary: "Erase an entry's annex. The entry and its proofs stay",
    roles: ADMIN,
    input: entry.extend({ reason: Text.optional() }),
    reply: Written.extend({ erased_index: LogIndex }),
  },
  checkpoint: {
    method: 'GET',
    path: '/log/checkpoint',
    summary: 'A signed C2SP checkpoint that covers every acknowledged write, with any cosignatures that it has yet',
    roles: 'public',
    input: NoInput,
    reply: z.string(),
    media: TEXT,
  },
  cosignedCheckpoints: {
    method: 'GET',
    path: '/log/cosigned',
    summary: 'The latest checkpoint that each set of witnesses has cosigned, newest first',
    roles: EVERYONE,
    visitors: true,
    input: NoInput,
    reply: z.object({
      log_size: Count,
      checkpoints: z.array(
        z.object({
          size: Count,
          checkpoint: z.string().describe("The signed note, with the log's signature and the cosignatures"),
          witnesses: z.array(z.object({ name: z.string(), key: z.string(), cosigned_at: Time })),
        }),
      ),
    }),
  },
  addCosignature: {
    method: 'POST',
    path: '/v1/relay/cosignatures',
    summary: "Keep a witness's cosignature of a checkpoint of this log, if it verifies. Nothing is logged",
    roles: ADMIN,
    input: z.strictObject({
      checkpoint: z.string().max(65_536).describe("The signed note, with the witness's line after the log's"),
      witness_key: WitnessKey,
    }),
    reply: z.object({ size: Count }),
  },
  logKey: {
    method: 'GET',
    path: '/log/key',
    summary: "The log's verifier key",
    roles: 'public',
    input: NoInput,
    reply: z.string(),
    media: TEXT,
  },
  tile: {
    method: 'GET',
    path: '/log/tile/{path}',
    summary:
      'A C2SP tile of hashes (`0/000`) or bundle of entries (`entries/000.p/7`). Only admins and auditors may read entries',
    roles: EVERYONE,
    visitors: true,
    input: z.strictObject({ path: z.string().max(64) }),
    reply: z.custom<Uint8Array>(),
    media: 'application/octet-stream',
  },
  annexes: {
    method: 'GET',
    path: '/log/annexes',
    summary:
      'The annexes of a run of entries, as they were hashed. A run that is too large is cut short: go on from `to`',
    roles: OVERSEERS,
    input: z.strictObject({ from: LogIndex, to: LogIndex.describe('Exclusive') }),
    reply: z.object({ annexes: z.array(z.object({ log_index: LogIndex, annex: z.string() })), to: LogIndex }),
  },
  consistency: {
    method: 'GET',
    path: '/log/consistency',
    summary: 'The proof that the log at `size` extends the log at `old_size`',
    roles: EVERYONE,
    visitors: true,
    input: z.strictObject({ old_size: Count.min(1), size: Count.min(1) }),
    reply: z.object({ old_size: Count, size: Count, proof: z.array(z.string()) }),
  },
  statusList: {
    method: 'GET',
    path: '/v1/status-lists/{list}',
    summary: 'A W3C Bitstring Status List: set for hosted credentials that are revoked or void',
    roles: 'public',
    input: z.strictObject({
      list: Count,
      issuer: Id.optional().describe('The DID of the hosted key that is to sign it'),
    }),
    reply: z.string(),
    media: 'application/vc+jwt',
  },
  jwks: {
    method: 'GET',
    path: '/.well-known/jwks.json',
    summary: "The registry's key, and every issuer key that is not compromised",
    roles: 'public',
    input: NoInput,
    reply: z.object({ keys: z.array(z.intersection(PublicJwk, z.object({ kid: z.string(), use: z.literal('sig') }))) }),
  },
} as const satisfies Routes
