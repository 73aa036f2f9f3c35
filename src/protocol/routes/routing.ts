import { z } from 'zod'
import { DecisionQuery, Filters, Frontier, RankedDelegate, Scale } from '../rankings.ts'
import { Policy } from '../stored/policy.ts'
import { Expected } from '../stored/query.ts'
import { Amount, Count, Id, LogIndex, Score, Time } from '../values.ts'
import { ADMIN, EVERYONE, NoInput, Notes, nextCursor, paging, type Routes, Written } from './route.ts'

export const Ranking = z.object({
  skill: Id,
  as_of: Time,
  log_size: Count,
  policy_index: LogIndex.describe('The entry that set the policy behind these scores'),
  total: Count,
  scale: Scale.optional(),
  notes: Notes,
  ...nextCursor,
  delegates: z.array(RankedDelegate),
})
export type Ranking = z.infer<typeof Ranking>

export const Decision = Written.extend({
  id: Id,
  router: Id,
  at: Time,
  delegate_id: Id,
  endpoint: z.string().nullable(),
  fallbacks: z.array(Id).describe("In a cascade, the plan's later steps"),
  expected: Expected.optional().describe('In a cascade: the share of tasks that the plan solves, and its mean cost'),
  targets: z
    .array(z.object({ delegate_id: Id, endpoint: z.string().nullable(), model_version: Id.optional() }))
    .describe('The pick and then each fallback, as its card now has it'),
  basis: z.string().describe('Why it was picked: best, equal, expected, plan, explore, check, retry or even'),
  reason: z.string().describe('The basis in plain words'),
  query: DecisionQuery,
  log_size: Count,
  exposure: Amount.optional(),
  receipt: z.string(),
})
export type Decision = z.infer<typeof Decision>

export const Plans = z.object({
  skill: Id,
  as_of: Time,
  log_size: Count,
  miss_rate: Score,
  notes: Notes,
  ...Frontier.shape,
})
export type Plans = z.infer<typeof Plans>

const PolicyInForce = Written.extend({ policy: Policy })

export const routingRoutes = {
  rank: {
    method: 'GET',
    path: '/v1/rankings',
    summary: 'Delegates for a skill, most trusted first, each with the evidence behind its place',
    roles: EVERYONE,
    input: Filters.extend({ as_of: Time.optional(), log_size: Count.optional(), ...paging }),
    reply: Ranking,
  },
  decide: {
    method: 'POST',
    path: '/v1/decisions',
    summary: 'Pick a delegate and fallbacks for a task. The pick is logged, with a signed receipt',
    roles: ['admin', 'router'],
    input: DecisionQuery,
    reply: Decision,
    status: 201,
  },
  getDecision: {
    method: 'GET',
    path: '/v1/decisions/{id}',
    summary: 'A logged decision, for its router and for auditors',
    roles: ['admin', 'router', 'auditor'],
    input: z.strictObject({ id: Id }),
    reply: Decision,
  },
  plans: {
    method: 'GET',
    path: '/v1/plans',
    summary: 'The cascades that no other beats on both success and cost, beside the best single delegate',
    roles: EVERYONE,
    input: Filters.omit({ strategy: true }).extend(DecisionQuery.pick({ budget_usd: true, miss_rate: true }).shape),
    reply: Plans,
  },
  getPolicy: {
    method: 'GET',
    path: '/v1/policy',
    summary: 'The ranking policy in force',
    roles: EVERYONE,
    input: NoInput,
    reply: PolicyInForce,
  },
  setPolicy: {
    method: 'PATCH',
    path: '/v1/policy',
    summary: 'Change parameters of the ranking policy, or its whole list of `scales`. The others keep their values',
    roles: ADMIN,
    input: z.looseObject({}),
    reply: PolicyInForce,
  },
} as const satisfies Routes
