// The question that a logged decision answered. An audit asks it again, and must get the same pick.
import { z } from 'zod'
import { Amount, ClaimType, Id, Score } from '../values.ts'

const Ids = z.array(Id).max(1000)

export const LoggedFilters = z.strictObject({
  skill: Id,
  min_claim_type: ClaimType.optional(),
  min_trust: Score.optional(),
  strategy: z.enum(['quality', 'cost', 'latency', 'balanced']).optional(),
  max_cost_usd: Amount.optional(),
  max_latency_ms: Amount.optional(),
  trust_domain: Id.optional(),
  issuer: Id.optional(),
  benchmark: Id.optional(),
  delegates: Ids.optional(),
})

export const LoggedQuery = LoggedFilters.extend({
  task_id: Id.optional(),
  exclude: Ids.optional(),
  explore: z.boolean().optional(),
  contract_id: Id.optional(),
  damage: Amount.optional(),
})
