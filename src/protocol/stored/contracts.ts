// The part of a contract that the registry logs and enforces, and the codes of its violations.
import { z } from 'zod'
import { Amount, Count, Id, Instant } from '../values.ts'

export const Currency = z.string().regex(/^[A-Z][A-Z0-9]{2,11}$/, 'must be a currency code in capitals, such as USD')
export const FailurePolicy = z.enum(['fail_open', 'fail_closed'])
export type FailurePolicy = z.infer<typeof FailurePolicy>

/** The most expected exposure allowed in each period, all in one currency. */
export const ExposureBounds = z.object({
  currency: Currency,
  per_invocation: Amount.optional(),
  per_hour: Amount.optional(),
  per_day: Amount.optional(),
  per_month: Amount.optional(),
})
export type ExposureBounds = z.infer<typeof ExposureBounds>

/** Holds no free text, so it can go in the log. A bound that is absent does not bind; a party that is absent is anyone. */
export const ContractTerms = z.object({
  delegator: Id.optional(),
  delegatee: Id.optional(),
  max_tokens: Count.optional(),
  max_cost_usd: Amount.optional(),
  deadline: Instant.optional(),
  /** How many more times the delegatee's work may be handed on: 0 means that it does the work itself. */
  max_delegation_depth: Count.optional(),
  max_duration_ms: Amount.optional(),
  max_memory_mb: Amount.optional(),
  max_compute_flops: z.number().min(0).optional(),
  max_ete: ExposureBounds.optional(),
  expires: Instant.optional(),
  failure_policy: FailurePolicy,
})
export type ContractTerms = z.infer<typeof ContractTerms>

/** The first three are LDP's. */
export const VIOLATION_CODES = [
  'deadline_exceeded',
  'budget_tokens_exceeded',
  'budget_cost_exceeded',
  'budget_tokens_unreported',
  'budget_cost_unreported',
  'delegation_depth_exceeded',
  'duration_exceeded',
  'memory_exceeded',
  'compute_exceeded',
  'exposure_exceeded',
  'contract_expired',
  'wrong_party',
  'input_invalid',
  'output_invalid',
  'precondition_failed',
  'postcondition_failed',
  'success_criterion_failed',
  'requirement_failed',
  'review_failed',
  'invariant_broken',
  'safety_constraint_broken',
  'capability_exceeded',
  'information_exceeded',
] as const
export const ViolationCode = z.enum(VIOLATION_CODES)
export type ViolationCode = z.infer<typeof ViolationCode>
