// Views that are made for people to look at.
import { z } from 'zod'
import { Filters, Placing, Quality, Scale } from '../rankings.ts'
import { ENTRY_KINDS } from '../stored/entries.ts'
import { Count, Id, LogIndex, Score, Time } from '../values.ts'
import { EntryView } from './log.ts'
import { EVERYONE, Notes, nextCursor, OVERSEERS, paging, type Routes, Search } from './route.ts'

export const LeaderboardRow = Placing.omit({ lineage: true })
export type LeaderboardRow = z.infer<typeof LeaderboardRow>

export const GoodEnough = Score.nullable().describe(
  'The least trust at which a strategy looks at cost or latency. Null if no delegate has a trust score',
)

export const TrustPoint = z.object({
  at: Time,
  log_size: Count,
  quality: Quality.nullable().describe('Null while it was not ranked, or had no independent evidence'),
})
export type TrustPoint = z.infer<typeof TrustPoint>

export const TrustEvent = z.object({
  at: Time,
  log_index: LogIndex.describe('Its entry or, for an expiry, the attestation'),
  log_size: Count.describe('The size of the log just after it'),
  is_readable: z.boolean().describe('Whether the caller may read that entry'),
  kind: z.enum(['version', 'attestation', 'revocation', 'status', 'expiry', 'voiding', 'source', 'policy']),
  detail: z.string().describe('The new model version, the new status, or the party concerned'),
  summary: z.string().describe('What happened, in words'),
})
export type TrustEvent = z.infer<typeof TrustEvent>

export const consoleRoutes = {
  leaderboard: {
    method: 'GET',
    path: '/v1/leaderboard',
    summary: 'A ranking without its lineage. A search keeps the rank that each delegate has among all of them',
    roles: EVERYONE,
    input: Filters.omit({ delegates: true }).extend({
      search: Search.optional().describe('Part of the id, in any case'),
      delegate_id: Id.optional().describe('Only this delegate'),
      as_of: Time.optional(),
      offset: Count.optional(),
      limit: paging.limit,
    }),
    reply: z.object({
      as_of: Time,
      log_size: Count,
      total: Count.describe('How many pass the filters'),
      matches: Count.describe('How many of those the search finds'),
      good_enough: GoodEnough,
      scale: Scale.optional(),
      notes: Notes,
      delegates: z.array(LeaderboardRow),
    }),
  },
  trustHistory: {
    method: 'GET',
    path: '/v1/delegates/{id}/trust',
    summary: "A delegate's quality in a skill at a sample of past moments, and the latest events that moved it",
    roles: EVERYONE,
    input: z.strictObject({ id: Id, skill: Id, as_of: Time.optional() }),
    reply: z.object({ points: z.array(TrustPoint), events: z.array(TrustEvent) }),
  },
  searchLog: {
    method: 'GET',
    path: '/v1/feed',
    summary: 'Entries, newest first, without annexes or proofs. A search that finds little returns short pages',
    roles: OVERSEERS,
    input: z.strictObject({
      search: Search.optional().describe(
        'Part of any id in the entry, in any case. An entry whose number it is comes first',
      ),
      exact: z.boolean().optional().describe('Match only whole ids, in their own case'),
      kind: z.enum(ENTRY_KINDS).optional(),
      ...paging,
    }),
    reply: z.object({ entries: z.array(EntryView), ...nextCursor }),
  },
} as const satisfies Routes
