// A contract's schemas and conditions, compiled once.
import type { ContractTerms, ViolationCode } from '../../protocol/contracts.ts'
import { within } from '../../protocol/errors.ts'
import type { Contract } from '../document/model.ts'
import { valueAt } from '../document/paths.ts'
import { termsOf } from '../document/terms.ts'
import { type CompiledExpression, compileExpression } from '../evaluation/cel.ts'
import { type CompiledSchema, compileSchema } from '../evaluation/schema.ts'
import { metered } from '../evaluation/work-meter.ts'

const CEL_PREFIX = /^\s*cel:/i

/** Where each kind of condition is written, and what breaking one is called. */
export const CONDITION_LISTS = {
  'verification.pre_conditions': 'precondition_failed',
  'verification.post_conditions': 'postcondition_failed',
  'verification.invariants': 'invariant_broken',
  success_criteria: 'success_criterion_failed',
  'policy.safety_constraints': 'safety_constraint_broken',
  'task_specification.functional_requirements': 'requirement_failed',
  'task_specification.non_functional_requirements': 'requirement_failed',
} as const satisfies Record<string, ViolationCode>

export interface Condition {
  place: string
  text: string
  code: ViolationCode
  /** Absent for prose. */
  expression?: CompiledExpression
}

export interface Compiled {
  terms: ContractTerms
  input?: CompiledSchema
  output?: CompiledSchema
  before: Condition[]
  after: Condition[]
}

function conditionsOf(contract: Contract): Condition[] {
  return Object.entries(CONDITION_LISTS).flatMap(([path, code]) =>
    ((valueAt(contract, path) ?? []) as string[]).map((text, index) => {
      const place = `${path}[${index}]`
      if (!CEL_PREFIX.test(text)) return { place, text, code }
      const source = text.replace(CEL_PREFIX, '')
      const expression = within(place, () => compileExpression(source, code === 'precondition_failed'))
      return { place, text, code, expression }
    }),
  )
}

function build(contract: Contract): Compiled {
  const task = contract.task_specification
  const conditions = conditionsOf(contract)
  return {
    terms: termsOf(contract),
    input: task && compileSchema(task.input_schema, 'task_specification.input_schema'),
    output: task && compileSchema(task.output_schema, 'task_specification.output_schema'),
    before: conditions.filter(({ code }) => code === 'precondition_failed'),
    after: conditions.filter(({ code }) => code !== 'precondition_failed'),
  }
}

const cache = new WeakMap<Contract, Compiled>()

export function compile(contract: Contract): Compiled {
  const compiled = cache.get(contract) ?? metered(0, () => build(contract))
  cache.set(contract, compiled)
  return compiled
}
