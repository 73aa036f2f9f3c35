// Whether keeping a contract says anything of an output's quality. Keeping a budget or a deadline does not.

import type { Contract } from '../document/model.ts'
import { triggerOf } from '../rules/triggers.ts'
import { type Condition, compile } from './compile.ts'
import type { Report } from './findings.ts'

/** A schema with no other keywords accepts anything. A task specification must have one, so such schemas are common. */
const ANNOTATIONS = new Set(['$schema', '$id', '$comment', '$defs', 'title', 'description', 'default', 'examples'])

/** A prose condition cannot be parsed, so the list that holds it decides. */
const isAboutOutput = ({ expression, code }: Condition): boolean =>
  expression ? expression.readsOutput : triggerOf(code) === 'on_invalid_output'

/** Whether the output itself passed a check in `report`: its schema, a condition about it, or a review. */
export function checksOutput(contract: Contract, { checks }: Report): boolean {
  const { output, after } = compile(contract)
  const passed = new Set(checks.filter(({ status }) => status === 'passed').map(({ place }) => place))
  const hasSchema = Object.keys(output?.root ?? {}).some((keyword) => !ANNOTATIONS.has(keyword))
  return (
    (hasSchema && passed.has('task_specification.output_schema')) ||
    after.some((condition) => isAboutOutput(condition) && passed.has(condition.place)) ||
    (contract.verification?.verification_methods ?? []).some(
      // Where there is a schema, it is the format check.
      ({ method }, index) =>
        !(method === 'format_check' && output) && passed.has(`verification.verification_methods[${index}]`),
    )
  )
}
