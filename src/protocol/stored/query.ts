// The question that a logged decision answered. An audit asks it again, and must get the same pick.
import { z } from 'zod'
import { Amount, ClaimType, Id, Score } from '../values.ts'

const Ids = z.array(Id).max(1000)
const STRATEGIES = ['quality', 'cost', 'latency', 'balanced'] as const

export const LoggedFilters = z.strictObject({
  skill: Id,
  min_claim_type: ClaimType.optional(),
  min_trust: Score.optional(),
  strategy: z.enum(STRATEGIES).optional(),
  max_cost_usd: Amount.optional(),
  max_latency_ms: Amount.optional(),
  trust_domain: Id.optional(),
  issuer: Id.optional(),
  benchmark: Id.optional(),
  delegates: Ids.optional(),
})

export const LoggedQuery = LoggedFilters.extend({
  strategy: z.enum([...STRATEGIES, 'cascade']).optional(),
  budget_usd: Amount.optional(),
  miss_rate: z
    .number()
    .min(0)
    .lt(1, 'must be below 1, since a check that passes every wrong output is no check')
    .optional(),
  task_id: Id.optional(),
  exclude: Ids.optional(),
  explore: z.boolean().optional(),
  contract_id: Id.optional(),
  damage: Amount.optional(),
})

/** What a cascade's plan is expected to do on a task. The cost is null if a step's is not known. */
export const Expected = z.strictObject({ success: Score, cost_usd: Amount.nullable() })
export type Expected = z.infer<typeof Expected>
