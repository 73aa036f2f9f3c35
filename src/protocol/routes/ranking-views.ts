// What a reader of a ranking asks next: what is worth its cost, what else can be asked, and what was left out.
import { z } from 'zod'
import { LIMITS } from '../limits.ts'
import { Filters, Scale } from '../rankings.ts'
import { Count, Id, LogIndex, Score, Time } from '../values.ts'
import { GoodEnough, LeaderboardRow } from './console.ts'
import { EVERYONE, Notes, nextCursor, paging, type Routes, Search } from './route.ts'

export const CostRow = LeaderboardRow.extend({
  beaten_by: Id.nullable().describe('One that is at least as trusted and as cheap, and better on one of the two'),
})
export type CostRow = z.infer<typeof CostRow>

const Exclusion = z.object({
  log_index: LogIndex.describe("The attestation, or the latest of a reporter's observations"),
  reason: z.string().describe("As in a ranking's `lineage.excluded`"),
  details: z
    .object({ source: Id, at: Time, attestation_id: Id.optional(), benchmark: Id.optional(), score: Score.optional() })
    .nullable()
    .describe('Null if the caller may not read the entry. Only an attestation has a score'),
})
export type Exclusion = z.infer<typeof Exclusion>

export const MeasuredVersion = z.object({
  delegate_id: Id,
  model_version: Id,
  status: z.enum(['live', 'earlier', 'candidate']).describe("A candidate is one that the delegate's card never named"),
})
export type MeasuredVersion = z.infer<typeof MeasuredVersion>

const search = Search.optional().describe('Part of the id, in any case')

export const rankingViewRoutes = {
  costs: {
    method: 'GET',
    path: '/v1/leaderboard/costs',
    summary: 'Trust against cost. A search changes which delegates are listed, and nothing that is said of them',
    roles: EVERYONE,
    input: Filters.omit({ delegates: true }).extend({ search, as_of: Time.optional() }),
    reply: z.object({
      as_of: Time,
      log_size: Count,
      total: Count.describe('How many pass the filters'),
      priced: Count.describe('How many of those have a trust score and a known cost'),
      matches: Count.describe('How many of those the search finds'),
      unbeaten: Count.describe('How many of the matches no other beats'),
      good_enough: GoodEnough,
      pick: z
        .object({ delegate_id: Id, trust_score: Score, cost_per_call_usd: z.number() })
        .nullable()
        .describe('The first by the strategy `cost`, if it is good enough and its cost is known'),
      scale: Scale.optional(),
      notes: Notes,
      delegates: z.array(CostRow).describe('Up to 300 of the matches, by rank. The unbeaten are left out last'),
    }),
  },
  filterValues: {
    method: 'GET',
    path: '/v1/leaderboard/filters',
    summary: "The issuers and benchmarks by which a skill's ranking can be filtered: up to 1,000 of each",
    roles: EVERYONE,
    input: z.strictObject({ skill: Id, as_of: Time.optional() }),
    reply: z.object({ issuers: z.array(Id), benchmarks: z.array(Id) }),
  },
  exclusions: {
    method: 'GET',
    path: '/v1/delegates/{id}/exclusions',
    summary:
      "A delegate's evidence that does not count in a skill, latest first, and why it is not ranked if it is not",
    roles: EVERYONE,
    input: z.strictObject({ id: Id, skill: Id, as_of: Time.optional(), ...paging }),
    reply: z.object({
      unranked: z.string().nullable().describe('Why it is not ranked, in words. Null if it is'),
      total: Count,
      excluded: z.array(Exclusion),
      ...nextCursor,
    }),
  },
  listVersions: {
    method: 'GET',
    path: '/v1/comparisons/versions',
    summary: 'The versions that the caller can compare in a skill. Delegates that have several come first',
    roles: EVERYONE,
    input: z.strictObject({
      skill: Id,
      search: z
        .string()
        .trim()
        .max(2 * LIMITS.idLength + 1)
        .optional()
        .describe('Part of delegate@version, in any case'),
      ...paging,
    }),
    reply: z.object({ versions: z.array(MeasuredVersion), ...nextCursor }),
  },
} as const satisfies Routes
