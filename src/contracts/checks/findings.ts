// What the checks found, and what the contract's failure policy makes of it.
import type { Violation } from '../../protocol/contracts.ts'
import { LdpError, ldpError } from '../../protocol/errors.ts'
import type { Contract } from '../document/model.ts'
import { actionsOf, failurePolicyOf } from '../document/terms.ts'
import { triggerOf } from '../rules/triggers.ts'

export interface Check {
  /** Where in the contract the term is written. */
  place: string
  status: 'passed' | 'failed' | 'not_checked' | 'not_sampled'
  violation?: Violation
  detail?: string
  /** What a hook threw. */
  fault?: unknown
}

export interface Report {
  checks: Check[]
  /** One for each code. */
  violations: Violation[]
  /** False if a check failed, undefined if none failed but one was not made, and otherwise true. */
  satisfied: boolean | undefined
}

export async function reportOf(pending: (Check | Promise<Check>)[]): Promise<Report> {
  const checks = pending.some((check) => check instanceof Promise) ? await Promise.all(pending) : (pending as Check[])
  const violations: Violation[] = []
  for (const { violation } of checks) {
    if (violation && !violations.some(({ code }) => code === violation.code)) violations.push(violation)
  }
  const complete = checks.every(({ status }) => status !== 'not_checked')
  return { checks, violations, satisfied: violations.length > 0 ? false : complete || undefined }
}

function describe({ place, violation, detail }: Check): string {
  const figures = violation?.actual === undefined ? undefined : `${violation.actual} is over ${violation.limit}`
  return [`${violation?.code} at ${place}`, detail ?? figures].filter(Boolean).join(': ')
}

/** CONTRACT_VIOLATED, with the output that was refused as its `partial_output`. */
export class ContractViolation extends LdpError {
  readonly report: Report

  constructor(report: Report, output?: unknown) {
    const failed = report.checks.filter(({ status }) => status === 'failed')
    const more = failed.length > 3 ? `; and ${failed.length - 3} more` : ''
    const error = ldpError('CONTRACT_VIOLATED', `${failed.slice(0, 3).map(describe).join('; ')}${more}`)
    super({ ...error.toJSON(), partial_output: output }, { status: error.status })
    this.report = report
  }
}

export const HOOK_FAILED = 'HOOK_FAILED'

/**
 * Throws unless the task may go on. Under `fail_open` it may, with its violations on record, unless an action for one
 * of them does more than log or alert. An expired contract, or one between other parties, can never be used.
 */
export function enforce(contract: Contract, report: Report, output?: unknown): void {
  const closed = failurePolicyOf(contract) === 'fail_closed'
  const refuses = ({ code }: Violation): boolean => {
    if (closed || code === 'contract_expired' || code === 'wrong_party') return true
    const trigger = triggerOf(code)
    const actions = actionsOf(trigger && contract.failure_handling?.[trigger])
    return actions.some(({ type }) => type !== 'log' && type !== 'alert')
  }
  if (report.violations.some(refuses)) throw new ContractViolation(report, output)
  // A check that crashed is not the delegate's fault, but `fail_closed` still withholds the output.
  const crashed = closed && report.checks.find((check) => 'fault' in check)
  if (!crashed) return
  const message = `the hook for ${crashed.place} threw, so the task could not be checked`
  throw new LdpError(
    { code: HOOK_FAILED, category: 'runtime', message, retryable: false, partial_output: output },
    { cause: crashed.fault },
  )
}
