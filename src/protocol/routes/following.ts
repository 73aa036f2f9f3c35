// How the relay mirrors another registry into this one, and how that is going.
import { z } from 'zod'
import { LIMITS } from '../limits.ts'
import { PartyStatus } from '../stored/entries.ts'
import { Count, Id, Instant, LogIndex, Text, Time } from '../values.ts'
import { PackedResults } from './evidence.ts'
import { FeedPage, FeedPosition } from './issuer-feeds.ts'
import { RelayJob } from './relay.ts'
import { ADMIN, OVERSEERS, type Routes } from './route.ts'

export const FOLLOW_LIMITS = { sources: 100, issuers: 100, aliases: 2000, url: 290, problems: 200 }

export const followJobName = (url: string): string => `follow ${url}`

const LogKey = z.string().max(400).describe("The source's pinned verifier key")
const Names = (most: number): z.ZodArray<z.ZodObject<{ name: typeof Id; id: typeof Id }>> =>
  z.array(z.object({ name: Id.describe('At the source'), id: Id.describe('Here') })).max(most)

export const FollowedSource = z.strictObject({
  url: z.string().max(FOLLOW_LIMITS.url),
  log_key: LogKey,
  issuers: Names(FOLLOW_LIMITS.issuers),
  aliases: Names(FOLLOW_LIMITS.aliases),
})
export type FollowedSource = z.infer<typeof FollowedSource>

export const SourceCheckpoint = z.object({
  size: Count,
  root: z.string().max(44).describe('In base64'),
  note: z.string().max(65_536).describe('As it was signed'),
  log_key: LogKey.optional().describe(
    'The key that signed it. Successions move it on from the pinned one, and never back',
  ),
})
export type SourceCheckpoint = z.infer<typeof SourceCheckpoint>

const Conflict = z
  .object({ kind: z.enum(['fork', 'rollback']), found_at: Time, checkpoint: SourceCheckpoint })
  .describe('A checkpoint that does not extend the one held. Nothing more is mirrored under this log key')

export const FollowProblem = z.object({
  reason: z.enum([
    'unknown_issuer',
    'hosted_issuer',
    'inactive_at_source',
    'issuer_inactive',
    'not_accredited',
    'unknown_delegate',
    'unknown_skill',
    'trust_domain',
    'self_claimed',
    'clock',
    'other_model',
    'refused',
    'withheld',
    'overflow',
  ]),
  issuer: Id.describe('Its id here'),
  delegate_id: Id.optional(),
  credentials: Count.optional().describe('How many wait for this'),
  message: z.string(),
  command: z.string().optional().describe('What mends it, for a POSIX shell'),
})
export type FollowProblem = z.infer<typeof FollowProblem>

export const SourceStatus = FollowedSource.extend({
  origin: Id,
  issuers: z.array(
    z.object({
      name: Id,
      id: Id,
      synced_at: Time.nullable().describe('When the relay last reached the end of its feed'),
    }),
  ),
  checkpoint: SourceCheckpoint.nullable().describe('The latest, which extends all that the relay has seen'),
  conflict: Conflict.nullable(),
  job: RelayJob.nullable(),
  unplaced: Count.describe('How many credentials wait to be placed'),
  problems: z.array(FollowProblem),
  omitted: Count.describe('Problems that are left out of the list'),
})
export type SourceStatus = z.infer<typeof SourceStatus>

/** An entry of the source's log, and its time there. */
const place = { log_index: LogIndex, at: Instant }

export const MirroredPage = z.strictObject({
  log_key: LogKey,
  issuer: Id.describe('Its name at the source'),
  asked: FeedPosition.describe('Where the page began. A page from another position than the saved one is passed over'),
  status: PartyStatus,
  keys: z
    .array(z.strictObject({ ...place, did: Id, compromise: z.strictObject({ ...place, since: Instant }).optional() }))
    .describe('Oldest first'),
  credentials: z
    .array(
      z.strictObject({
        ...place,
        jws: z.string(),
        did: Id,
        revoked: z.strictObject(place).optional(),
        self_claimed: z.literal(true).optional(),
        task_results: PackedResults.optional(),
      }),
    )
    .max(LIMITS.batchItems),
  revocations: z.array(z.strictObject({ ...place, attestation_id: Id })).max(LIMITS.batchItems),
  ...FeedPage.pick({ withheld_revocations: true, first_withheld: true, view: true, next: true, more: true }).shape,
})
export type MirroredPage = z.infer<typeof MirroredPage>

export const followingRoutes = {
  listSources: {
    method: 'GET',
    path: '/v1/sources',
    summary: 'The registries that are followed, how fresh each issuer is, and what could not be placed',
    roles: OVERSEERS,
    input: z.strictObject({ log_key: Text.optional().describe('Only the source with this pinned key') }),
    reply: z.object({ sources: z.array(SourceStatus) }),
  },
  followSource: {
    method: 'PUT',
    path: '/v1/sources',
    summary:
      'For the relay: say what is followed, and learn where to go on. That is earlier if something can now be placed',
    roles: ADMIN,
    input: FollowedSource,
    reply: SourceStatus.pick({ checkpoint: true, conflict: true }).extend({
      feeds: z.array(z.object({ issuer: Id, position: FeedPosition })),
    }),
  },
  noteSource: {
    method: 'POST',
    path: '/v1/sources/checkpoints',
    summary: "For the relay: keep a source's checkpoint, as its latest or as evidence of a conflict. Nothing is logged",
    roles: ADMIN,
    input: z.strictObject({
      log_key: LogKey,
      checkpoint: SourceCheckpoint,
      compared_with: Count.describe('The size of the checkpoint that was held, or 0'),
      conflict: Conflict.shape.kind.optional(),
      synced: z
        .array(Id)
        .max(FOLLOW_LIMITS.issuers)
        .optional()
        .describe('Issuers whose feeds have been read to the end'),
    }),
    reply: z.object({}),
  },
  mirror: {
    method: 'POST',
    path: '/v1/sources/entries',
    summary: "For the relay: log a page of an issuer's feed whose proofs it has checked. Nothing is logged twice",
    roles: ADMIN,
    input: MirroredPage,
    reply: z.object({ logged: Count.describe('New entries'), position: FeedPosition }),
  },
} as const satisfies Routes
