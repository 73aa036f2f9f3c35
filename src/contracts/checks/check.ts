// The checks before and after a call. They run in the client, and no report holds an input's or output's values.
import type { ContractTerms, Violation, ViolationCode } from '../../protocol/contracts.ts'
import { LdpError } from '../../protocol/errors.ts'
import { unknownBounds } from '../document/bounds.ts'
import type { Contract, Method } from '../document/model.ts'
import type { Variables } from '../evaluation/cel.ts'
import type { CompiledSchema } from '../evaluation/schema.ts'
import { metered } from '../evaluation/work-meter.ts'
import { checkUsable, checkUsage, isReported, type Parties, type Usage } from '../rules/usage.ts'
import { type Condition, compile } from './compile.ts'
import { type Check, type Report, reportOf } from './findings.ts'
import type { Hooks, Task, Verdict } from './hooks.ts'

/** Each numeric term: its place in the document, the figure that it bounds, and its violations. */
const METERS: [keyof ContractTerms, string, keyof Usage, ...ViolationCode[]][] = [
  ['deadline', 'deadline', 'finished_at', 'deadline_exceeded'],
  ['max_tokens', 'policy.budget.max_tokens', 'tokens_used', 'budget_tokens_exceeded', 'budget_tokens_unreported'],
  ['max_cost_usd', 'policy.budget.max_cost_usd', 'cost_usd', 'budget_cost_exceeded', 'budget_cost_unreported'],
  ['max_delegation_depth', 'policy.max_delegation_depth', 'depth', 'delegation_depth_exceeded'],
  ['max_duration_ms', 'trust_bounds.max_duration_seconds', 'latency_ms', 'duration_exceeded'],
  ['max_memory_mb', 'trust_bounds.max_memory_mb', 'memory_mb', 'memory_exceeded'],
  ['max_compute_flops', 'trust_bounds.max_compute_flops', 'compute_flops', 'compute_exceeded'],
]

const passed = (place: string): Check => ({ place, status: 'passed' })
const notChecked = (place: string, detail: string): Check => ({ place, status: 'not_checked', detail })
const failed = (place: string, violation: Violation, detail?: string): Check => ({
  place,
  status: 'failed',
  violation,
  detail,
})

function usageChecks(terms: ContractTerms, usage: Usage): Check[] {
  const violations = checkUsage(terms, usage)
  return METERS.filter(([term]) => terms[term] !== undefined).map(([, place, figure, ...codes]) => {
    const violation = violations.find(({ code }) => codes.includes(code))
    if (violation) return failed(place, violation)
    return isReported(usage[figure]) ? passed(place) : notChecked(place, `${figure} was not reported`)
  })
}

function startChecks(terms: ContractTerms, now: number, parties: Parties): Check[] {
  const violations = checkUsable(terms, now, parties)
  const check = (place: string, code: ViolationCode, otherwise: Check = passed(place)): Check => {
    const violation = violations.find((found) => found.code === code)
    return violation ? failed(place, violation) : otherwise
  }
  const named = (['delegator', 'delegatee'] as const).filter((role) => terms[role] !== undefined)
  const unknown = named.find((role) => parties[role] === undefined)
  return [
    terms.expires !== undefined && check('meta.expires', 'contract_expired'),
    terms.deadline !== undefined && check('deadline', 'deadline_exceeded'),
    named.length > 0 && check('parties', 'wrong_party', unknown && notChecked('parties', `no ${unknown} was given`)),
  ].filter((found) => found !== false)
}

/** Runs schemas and expressions on the task as JSON would carry it, which is worked out once, when first needed. */
function checkRunner(task: Task): RunCheck {
  let json = ''
  let variables: Variables | undefined
  return (place, code, mismatch) => {
    let detail: string | undefined
    try {
      if (!variables) {
        json = JSON.stringify({ input: task.input ?? null, output: task.output ?? null, usage: task.usage })
        variables = JSON.parse(json)
      }
      detail = metered(json.length, () => mismatch(variables as Variables))
    } catch (error) {
      // Otherwise a delegate could escape a check with an output that is too hard to examine.
      detail = error instanceof LdpError ? error.message : 'the value is not plain JSON, or is nested too deep'
    }
    return detail === undefined ? passed(place) : failed(place, { code }, detail)
  }
}
type RunCheck = (place: string, code: ViolationCode, mismatch: (variables: Variables) => string | undefined) => Check

function schemaChecks(runCheck: RunCheck, side: 'input' | 'output', schema?: CompiledSchema): Check[] {
  if (!schema) return []
  return [runCheck(`task_specification.${side}_schema`, `${side}_invalid`, (values) => schema.mismatch(values[side]))]
}

async function verdictOf(place: string, code: ViolationCode, hook: () => Verdict): Promise<Check> {
  try {
    const verdict = await hook()
    if (verdict === true) return passed(place)
    return verdict === false ? failed(place, { code }) : notChecked(place, 'the hook gave no verdict')
  } catch (fault) {
    return { ...notChecked(place, 'the hook threw'), fault }
  }
}

const ask = (place: string, code: ViolationCode, hook?: () => Verdict): Check | Promise<Check> =>
  hook ? verdictOf(place, code, hook) : notChecked(place, 'no hook was supplied')

function conditionCheck(condition: Condition, runCheck: RunCheck, task: Task, hooks: Hooks): Check | Promise<Check> {
  const { place, text, code, expression } = condition
  if (expression) return runCheck(place, code, expression)
  return ask(place, code, hooks.condition?.bind(hooks, { place, text }, task))
}

function grantChecks({ trust_bounds }: Contract, task: Task, hooks: Hooks): (Check | Promise<Check>)[] {
  const { max_capabilities: can, max_information: sees } = trust_bounds ?? {}
  return [
    can && ask('trust_bounds.max_capabilities', 'capability_exceeded', hooks.capabilities?.bind(hooks, can, task)),
    sees && ask('trust_bounds.max_information', 'information_exceeded', hooks.information?.bind(hooks, sees, task)),
  ].filter((check) => check !== undefined)
}

export interface Start extends Parties {
  input: unknown
  /** Milliseconds since 1970. */
  now: number
}

/** Before the call: expiry, deadline, parties, the input's schema and the pre-conditions. */
export async function checkBefore(contract: Contract, start: Start, hooks: Hooks = {}): Promise<Report> {
  const { terms, input, before } = compile(contract)
  const task = { input: start.input }
  const runCheck = checkRunner(task)
  return reportOf([
    ...startChecks(terms, start.now, start),
    ...schemaChecks(runCheck, 'input', input),
    ...before.map((condition) => conditionCheck(condition, runCheck, task, hooks)),
  ])
}

export interface Finish extends Task {
  output: unknown
  usage: Usage
  /** Uniform in [0, 1), and unknown to the delegate. A review runs when this is below its coverage. */
  draw: number
}

/** After the call: usage, the output's schema, every other condition, the grants and the sampled reviews. */
export async function checkAfter(contract: Contract, finish: Finish, hooks: Hooks = {}): Promise<Report> {
  const { terms, output, after } = compile(contract)
  const { draw, ...task } = finish
  const runCheck = checkRunner(task)
  const format = schemaChecks(runCheck, 'output', output)
  const review = (method: Method, index: number): Check | Promise<Check> => {
    const place = `verification.verification_methods[${index}]`
    // The output's schema is the format check, and it runs on every task.
    if (method.method === 'format_check' && format[0]) return { ...format[0], place }
    if (draw >= method.coverage) return { place, status: 'not_sampled' }
    return ask(place, 'review_failed', hooks.review?.bind(hooks, method, task))
  }
  return reportOf([
    ...usageChecks(terms, finish.usage),
    ...format,
    ...after.map((condition) => conditionCheck(condition, runCheck, task, hooks)),
    ...grantChecks(contract, task, hooks),
    ...(contract.verification?.verification_methods ?? []).map(review),
    ...unknownBounds(contract).map((place) => notChecked(place, 'this bound is not one that Vouchlog knows')),
  ])
}
