// Contracts as requests and replies carry them.
import { z } from 'zod'
import { FailurePolicy, ViolationCode } from './stored/contracts.ts'
import { Amount, Count, Id, Text, Time } from './values.ts'

export * from './stored/contracts.ts'

/** The delegatee of a contract that any delegate may take. */
export const ANYONE = '*'

/** Shortest first. */
export const PERIODS = ['per_invocation', 'per_hour', 'per_day', 'per_month'] as const
export const Period = z.enum(PERIODS)
export type Period = z.infer<typeof Period>

/** A broken term. Where the term is a number, `limit` is the bound and `actual` what was used. */
export const Violation = z.object({
  code: ViolationCode,
  limit: z.number().optional(),
  actual: z.number().optional(),
})
export type Violation = z.infer<typeof Violation>

/** Prose, or a CEL expression after `cel:`. */
export const Conditions = z.array(Text).max(1000)

export const LdpContract = z.looseObject({
  contract_id: Id.optional(),
  objective: Text,
  success_criteria: Conditions.optional(),
  policy: z
    .looseObject({
      failure_policy: FailurePolicy.optional(),
      budget: z.looseObject({ max_tokens: Count.optional(), max_cost_usd: Amount.optional() }).optional(),
      safety_constraints: Conditions.optional(),
      max_delegation_depth: Count.optional(),
    })
    .optional(),
  deadline: Time.optional(),
  created_at: Time.optional(),
})
export type LdpContract = z.infer<typeof LdpContract>
