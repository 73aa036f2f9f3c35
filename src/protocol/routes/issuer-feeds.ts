// What a registry shows to those that follow it.
import { z } from 'zod'
import { LIMITS } from '../limits.ts'
import { PublicJwk } from '../stored/claims.ts'
import { Accreditation, PartyStatus } from '../stored/entries.ts'
import { Count, Id, LogIndex } from '../values.ts'
import { PackedResults } from './evidence.ts'
import { nextCursor, paging, type Routes } from './route.ts'

const FOLLOWERS = ['admin', 'issuer', 'router', 'auditor', 'reader'] as const

export const ListedIssuer = z.object({
  id: Id,
  owner: Id,
  status: PartyStatus,
  did: Id.describe('Its current key'),
  public_jwk: PublicJwk,
  accreditation: Accreditation,
})
export type ListedIssuer = z.infer<typeof ListedIssuer>

/** Revocations have a place of their own, so that they never wait behind a backlog of credentials. */
export const FeedPosition = z.object({
  from: LogIndex.describe('The first log index at which to look for credentials'),
  revocations_from: LogIndex.describe('The same for revocations'),
})
export type FeedPosition = z.infer<typeof FeedPosition>

export const ProvenLeaf = z.object({
  log_index: LogIndex,
  leaf: z.string().describe('The entry as it was hashed into the tree'),
  proof: z.array(z.string()).max(63).describe("Inclusion proof against the page's checkpoint, in base64"),
})
export type ProvenLeaf = z.infer<typeof ProvenLeaf>

const WithheldRevocation = z.object({ log_index: LogIndex, attestation_index: LogIndex })

export const FeedPage = z.object({
  checkpoint: z.string(),
  status: PartyStatus.describe("The issuer's"),
  keys: z.array(ProvenLeaf).describe('Every entry that gave the issuer a key, and the latest compromise of each key'),
  clock_corrections: z.array(ProvenLeaf),
  credentials: z
    .array(
      ProvenLeaf.extend({
        revocation: ProvenLeaf.optional().describe('However much later it was logged'),
        self_claimed: z.literal(true).optional().describe("The issuer has the delegate's owner"),
        task_results: PackedResults.optional().describe('If they are published'),
      }),
    )
    .max(LIMITS.pageItems),
  revocations: z.array(ProvenLeaf).max(LIMITS.pageItems),
  withheld_revocations: z
    .array(WithheldRevocation)
    .max(LIMITS.pageItems)
    .describe('Those about delegates that the caller may not see, and may once have seen'),
  first_withheld: LogIndex.optional().describe('The first credential in this stretch that the caller may not see'),
  view: z.string().max(64).describe('It changes when the caller may be shown credentials that were withheld'),
  next: FeedPosition,
  more: z.boolean().describe('False once `next` is the end of the log'),
})
export type FeedPage = z.infer<typeof FeedPage>

export const issuerFeedRoutes = {
  listIssuers: {
    method: 'GET',
    path: '/v1/issuers',
    summary: 'The issuers that can be followed, by name and key',
    roles: FOLLOWERS,
    input: z.strictObject(paging),
    reply: z.object({ issuers: z.array(ListedIssuer).max(LIMITS.pageItems), ...nextCursor }),
  },
  issuerFeed: {
    method: 'GET',
    path: '/v1/issuers/{id}/feed',
    summary: "An issuer's keys, credentials and revocations, with proofs, for a registry that mirrors them",
    roles: FOLLOWERS,
    input: z.strictObject({
      id: Id,
      ...FeedPosition.partial().shape,
      limit: Count.min(1).max(LIMITS.pageItems).optional(),
    }),
    reply: FeedPage,
  },
} as const satisfies Routes
