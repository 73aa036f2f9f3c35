import type { ViolationCode } from '../../protocol/contracts.ts'
import type { Trigger } from '../document/model.ts'

const TRIGGER_OF: Record<ViolationCode, Trigger | undefined> = {
  deadline_exceeded: 'on_timeout',
  duration_exceeded: 'on_timeout',
  budget_tokens_exceeded: 'on_resource_exceeded',
  budget_cost_exceeded: 'on_resource_exceeded',
  budget_tokens_unreported: 'on_resource_exceeded',
  budget_cost_unreported: 'on_resource_exceeded',
  memory_exceeded: 'on_resource_exceeded',
  compute_exceeded: 'on_resource_exceeded',
  output_invalid: 'on_invalid_output',
  postcondition_failed: 'on_invalid_output',
  success_criterion_failed: 'on_invalid_output',
  requirement_failed: 'on_invalid_output',
  review_failed: 'on_invalid_output',
  delegation_depth_exceeded: 'on_trust_violation',
  exposure_exceeded: 'on_trust_violation',
  invariant_broken: 'on_trust_violation',
  safety_constraint_broken: 'on_trust_violation',
  capability_exceeded: 'on_trust_violation',
  information_exceeded: 'on_trust_violation',
  contract_expired: undefined,
  wrong_party: undefined,
  input_invalid: undefined,
  precondition_failed: undefined,
}

/** The key in `failure_handling` that applies to a violation. The delegator's own faults have none. */
export const triggerOf = (code: ViolationCode): Trigger | undefined => TRIGGER_OF[code]
