// One model for both kinds of contract: a document that may hold LDP's fields, a trust contract's sections, or both.
import { z } from 'zod'
import { Conditions, Currency, LdpContract, Period } from '../../protocol/contracts.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { Amount, Count, Id, Score, Text, Time } from '../../protocol/values.ts'
import { CONTRACT_LIMITS } from './limits.ts'

export const GRANTS = ['can_read', 'can_write', 'can_execute', 'can_network'] as const
export const METHODS = ['format_check', 'semantic_check', 'formal_verification', 'human_review', 'sampling'] as const
export const TRIGGERS = ['on_timeout', 'on_invalid_output', 'on_resource_exceeded', 'on_trust_violation'] as const
export type Trigger = (typeof TRIGGERS)[number]

const listOf = <T extends z.ZodType>(item: T): z.ZodOptional<z.ZodArray<T>> =>
  z.array(item).max(CONTRACT_LIMITS.listItems).optional()

const JsonSchema = z.record(z.string(), z.unknown(), 'must be a JSON Schema object')
export type JsonSchema = z.infer<typeof JsonSchema>

const Exposure = z.looseObject({
  value: Amount,
  currency: z.string().toUpperCase().pipe(Currency).default('USD'),
  period: Period,
})
export type Exposure = z.infer<typeof Exposure>

export const TrustBounds = z.looseObject({
  max_ete: Exposure.optional(),
  /** Bounds for other periods than that of `max_ete`. */
  further_ete: listOf(Exposure),
  max_capabilities: z
    .looseObject({ can_read: listOf(Id), can_write: listOf(Id), can_execute: listOf(Id), can_network: listOf(Id) })
    .optional(),
  max_information: z.looseObject({ sees: listOf(Id), does_not_see: listOf(Id) }).optional(),
  max_duration_seconds: z.int().min(1).max(1e12).optional(),
  max_memory_mb: z.int().min(1).max(1e15).optional(),
  max_compute_flops: z.number().min(0).optional(),
})

const Method = z.looseObject({ method: z.enum(METHODS), coverage: Score })
export type Method = z.infer<typeof Method>

const Action = z.looseObject({
  type: z.enum(['retry', 'reject', 'escalate', 'terminate', 'log', 'alert']),
  max_retries: Count.optional(),
  escalate_to: Text.optional(),
  alert_channels: listOf(Text),
})
export type Action = z.infer<typeof Action>

/** `cascade` holds the actions that follow this one, in order, if the task still fails. */
const Handler = Action.extend({ cascade: listOf(Action) })
export type Handler = z.infer<typeof Handler>

export const Contract = LdpContract.extend({
  objective: Text.optional(),
  parties: z
    .looseObject({ delegator: Id, delegatee: Id, via: z.array(Id).max(LIMITS.lineageHops).optional() })
    .optional(),
  task_specification: z
    .looseObject({
      input_schema: JsonSchema,
      output_schema: JsonSchema,
      functional_requirements: Conditions.optional(),
      non_functional_requirements: Conditions.optional(),
    })
    .optional(),
  trust_bounds: TrustBounds.optional(),
  verification: z
    .looseObject({
      pre_conditions: Conditions.optional(),
      post_conditions: Conditions.optional(),
      invariants: Conditions.optional(),
      verification_methods: listOf(Method),
    })
    .optional(),
  failure_handling: z
    .looseObject({
      on_timeout: Handler.optional(),
      on_invalid_output: Handler.optional(),
      on_resource_exceeded: Handler.optional(),
      on_trust_violation: Handler.optional(),
    })
    .optional(),
  meta: z
    .looseObject({
      contract_id: Id.optional(),
      version: Text.optional(),
      created: Time.optional(),
      expires: Time.optional(),
      renegotiation_allowed: z.boolean().optional(),
    })
    .optional(),
  /** The documents that were composed into this one, as they stood. A record only: it is never enforced. */
  composed_from: listOf(z.looseObject({})),
})
/** Plain JSON. Treat one as immutable: its compiled checks are cached by identity. */
export type Contract = z.infer<typeof Contract>

/** The most that a delegator will grant, in a contract's own fields. A mistyped bound is refused, not ignored. */
export const TrustBudget = z.strictObject({
  trust_bounds: TrustBounds.extend({
    max_capabilities: TrustBounds.shape.max_capabilities.unwrap().strict().optional(),
    max_information: TrustBounds.shape.max_information.unwrap().strict().optional(),
  })
    .strict()
    .optional(),
  policy: z
    .strictObject({
      budget: LdpContract.shape.policy.unwrap().shape.budget.unwrap().strict().optional(),
      max_delegation_depth: Count.optional(),
    })
    .optional(),
  deadline: Time.optional(),
  /** The least coverage of each method. */
  verification: z.strictObject({ verification_methods: listOf(Method) }).optional(),
  meta: z.strictObject({ expires: Time.optional() }).optional(),
})
export type TrustBudget = z.infer<typeof TrustBudget>
