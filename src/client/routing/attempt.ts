// One call to one delegate: timed, judged and put into a report.
import { ContractViolation, type Report, reportOf } from '../../contracts/checks/findings.ts'
import { failurePolicyOf } from '../../contracts/document/terms.ts'
import type { Usage } from '../../contracts/rules/usage.ts'
import { fail } from '../../protocol/errors.ts'
import type { Observation } from '../../protocol/routes/evidence.ts'
import { toTime } from '../../protocol/values.ts'
import { timed } from '../waiting.ts'
import { asLdpError, isRefusal, mayBeBug } from './call-errors.ts'
import type { Picked } from './deciding.ts'
import { judge } from './grading.ts'
import { type Job, limitOf } from './prepared-task.ts'
import { errorReportOf, provenanceOf, usageOf } from './reporting.ts'
import type { Assignment, Attempt, Work } from './task.ts'

/** An ending that may be the caller's fault as well as the delegate's. */
export type Doubt = 'refused' | 'ungradable' | 'timed_out' | 'aborted'

export interface Outcome {
  attempt: Attempt
  work?: Work
  /** With a `doubt`, it is what to report if the fault proves to be the delegate's. */
  observation: Observation
  doubt?: Doubt
}

/** How long to wait, and the term that waiting longer would break. A contract that keeps late results cuts nothing off. */
function patience(job: Job): { ms: number; check?: Report['checks'][number] } {
  const { max_duration_ms, deadline = Number.POSITIVE_INFINITY } = job.agreement?.terms ?? {}
  const ms = limitOf(job)
  const contract = job.agreement?.contract
  if (!contract || (failurePolicyOf(contract) === 'fail_open' && !contract.failure_handling?.on_timeout)) return { ms }
  const left = Math.max(0, deadline - Date.now())
  const least = Math.min(left, max_duration_ms ?? left)
  if (least > ms) return { ms }
  const [place, code] =
    least === left
      ? (['deadline', 'deadline_exceeded'] as const)
      : (['trust_bounds.max_duration_seconds', 'duration_exceeded'] as const)
  return { ms: least, check: { place, status: 'failed', violation: { code }, detail: `no answer within ${least} ms` } }
}

function observationOf(job: Job, picked: Picked, attempt: Attempt, usage: Usage, work?: Work): Observation {
  const { task_id, delegate_id, decision, report, score, verification_status } = attempt
  const violations = [job.before, report].flatMap((one) => one?.violations.map(({ code }) => code) ?? [])
  return {
    task_id,
    delegate_id,
    skill: job.skill,
    // A decision tells the registry the model and the contract.
    ...(decision
      ? { decision_id: decision.id }
      : { model_version: picked.model_version, contract_id: job.agreement?.id }),
    score,
    latency_ms: usage.latency_ms,
    tokens_used: usage.tokens_used,
    cost_usd: usage.cost_usd,
    memory_mb: usage.memory_mb,
    compute_flops: usage.compute_flops,
    // So that a report which waits out an outage does not miss a deadline.
    observed_at: toTime(usage.finished_at),
    violations: violations.length > 0 ? violations : undefined,
    provenance: work && provenanceOf(work, delegate_id, verification_status),
  }
}

export async function attemptTask(job: Job, picked: Picked, task_id: string): Promise<Outcome> {
  const { delegate_id, endpoint, decision } = picked
  const { skill, input, agreement } = job
  const receipt = decision?.receipt ?? null
  const attempt: Attempt = { delegate_id, task_id, decision, receipt, verification_status: 'unverified', notices: [] }
  const { ms, check } = patience(job)
  const started = performance.now()
  const elapsed = (): number => Math.round((performance.now() - started) * 10) / 10
  let assignment: Assignment | undefined
  let work: Work
  try {
    work = await timed(ms, job.signal, async (signal) => {
      assignment = { delegate_id, endpoint, task_id, skill, input, contract: agreement?.contract, signal }
      const done = await job.call(assignment)
      if (typeof done === 'object' && done !== null && 'output' in done) return done
      return fail('INVALID_REQUEST', 'call must return an object that holds the result as its output: { output }')
    })
  } catch (thrown) {
    const error = asLdpError(thrown)
    attempt.error = error
    let doubt: Doubt | undefined
    if (job.signal?.aborted) doubt = 'aborted'
    else if (!assignment?.signal.aborted)
      doubt = isRefusal(error) ? 'refused' : mayBeBug(error) ? 'ungradable' : undefined
    else if (!check) doubt = 'timed_out'
    else {
      attempt.report = await reportOf([check])
      attempt.error = new ContractViolation(attempt.report)
    }
    const observation = observationOf(job, picked, attempt, { finished_at: Date.now(), latency_ms: elapsed() })
    return { attempt, doubt, observation: { ...observation, error: errorReportOf(error) } }
  }

  const usage = usageOf(work, delegate_id, elapsed())
  try {
    await judge(job, assignment as Assignment, work, usage, attempt)
  } catch (thrown) {
    attempt.error = asLdpError(thrown)
  }
  const observation = observationOf(job, picked, attempt, usage, work)
  if (!attempt.error || attempt.score !== undefined) return { attempt, work, observation }
  observation.error = { code: 'UNGRADABLE', category: 'quality' }
  return { attempt, work, observation, doubt: job.signal?.aborted ? 'aborted' : 'ungradable' }
}
