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

/** The places of the checks on the output itself: its schema, the conditions about it, and reviews. */
function outputChecks(contract: Contract): string[] {
  const { output, after } = compile(contract)
  const hasSchema = Object.keys(output?.root ?? {}).some((keyword) => !ANNOTATIONS.has(keyword))
  const methods = (contract.verification?.verification_methods ?? []).flatMap(({ method }, index) =>
    // Where there is a schema, it is the format check.
    method === 'format_check' && output ? [] : `verification.verification_methods[${index}]`,
  )
  const conditions = after.filter(isAboutOutput).map(({ place }) => place)
  return [...(hasSchema ? ['task_specification.output_schema'] : []), ...conditions, ...methods]
}

export const canCheckOutput = (contract: Contract): boolean => outputChecks(contract).length > 0

/** Whether the output itself passed a check in `report`. */
export function checksOutput(contract: Contract, { checks }: Report): boolean {
  const places = outputChecks(contract)
  return checks.some(({ place, status }) => status === 'passed' && places.includes(place))
}
