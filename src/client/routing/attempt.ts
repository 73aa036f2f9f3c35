// One call to one delegate: it is timed, its output is graded, and an observation is made of it.
import { ContractViolation, type Report, reportOf } from '../../contracts/checks/findings.ts'
import { failurePolicyOf } from '../../contracts/document/terms.ts'
import type { Usage } from '../../contracts/rules/usage.ts'
import { fail } from '../../protocol/errors.ts'
import { Observation } from '../../protocol/routes/evidence.ts'
import { toTime } from '../../protocol/values.ts'
import { withTimeout } from '../waiting.ts'
import { asLdpError, isRefusal, mayBeBug } from './call-errors.ts'
import type { Picked } from './deciding.ts'
import { gradeOutput } from './grading.ts'
import { type PreparedTask, timeoutOf } from './prepared-task.ts'
import { errorReportOf, provenanceOf, usageOf } from './reporting.ts'
import type { Assignment, Attempt, Work } from './task.ts'

/** A failure that may be the caller's fault rather than the delegate's. */
export type Ambiguity = 'refused' | 'ungradable' | 'timed_out' | 'aborted'

export interface AttemptResult {
  attempt: Attempt
  work?: Work
  /** If there is an `ambiguity`, this is reported only once the fault proves to be the delegate's. */
  observation: Observation
  ambiguity?: Ambiguity
  /** Whether `call` said that its output had begun to reach the user. */
  isCommitted: boolean
}

/**
 * How long to wait, and the term that waiting longer would break. A contract that keeps late results sets no timeout.
 */
function callTimeout(task: PreparedTask): { ms: number; check?: Report['checks'][number] } {
  const { max_duration_ms, deadline = Number.POSITIVE_INFINITY } = task.agreement?.terms ?? {}
  const ms = timeoutOf(task)
  const contract = task.agreement?.contract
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

function observationOf(task: PreparedTask, picked: Picked, attempt: Attempt, usage: Usage, work?: Work): Observation {
  const { task_id, delegate_id, decision, report, score, verification_status } = attempt
  const violations = [task.before, report].flatMap((one) => one?.violations.map(({ code }) => code) ?? [])
  return {
    task_id,
    delegate_id,
    skill: task.skill,
    // A decision tells the registry the model and the contract.
    ...(decision
      ? { decision_id: decision.id }
      : { model_version: picked.model_version, contract_id: task.agreement?.id }),
    score,
    latency_ms: usage.latency_ms,
    tokens_used: usage.tokens_used,
    cost_usd: usage.cost_usd,
    memory_mb: usage.memory_mb,
    compute_flops: usage.compute_flops,
    response_id: work?.response_id ? Observation.shape.response_id.safeParse(work.response_id).data : undefined,
    // The report may wait out an outage, and its late arrival must not count as a missed deadline.
    observed_at: toTime(usage.finished_at),
    violations: violations.length > 0 ? violations : undefined,
    provenance: work && provenanceOf(work, delegate_id, verification_status),
  }
}

export async function attemptTask(task: PreparedTask, picked: Picked, task_id: string): Promise<AttemptResult> {
  const { delegate_id, endpoint, decision } = picked
  const { skill, input, agreement } = task
  const receipt = decision?.receipt ?? null
  const attempt: Attempt = { delegate_id, task_id, decision, receipt, verification_status: 'unverified', notices: [] }
  const { ms, check } = callTimeout(task)
  const started = performance.now()
  const elapsed = (): number => Math.round((performance.now() - started) * 10) / 10
  let assignment: Assignment | undefined
  let work: Work
  let isCommitted = false
  try {
    work = await withTimeout(ms, task.signal, async (signal, clearTimer) => {
      const commit = (): void => {
        isCommitted = true
        clearTimer()
      }
      const contract = agreement?.contract
      assignment = { delegate_id, endpoint, task_id, skill, input, contract, decision_id: decision?.id, signal, commit }
      const done = await task.call(assignment)
      if (typeof done === 'object' && done !== null && 'output' in done) return done
      return fail('INVALID_REQUEST', 'call must return an object that holds the result as its output: { output }')
    })
  } catch (thrown) {
    const error = asLdpError(thrown)
    attempt.error = error
    // Users often stop reading a stream. The delegate did answer, though how long it would have taken is unknown.
    if (isCommitted && task.signal?.aborted)
      return { attempt, isCommitted, observation: observationOf(task, picked, attempt, { finished_at: Date.now() }) }
    let ambiguity: Ambiguity | undefined
    if (task.signal?.aborted) ambiguity = 'aborted'
    else if (!assignment?.signal.aborted)
      ambiguity = isRefusal(error) ? 'refused' : mayBeBug(error) ? 'ungradable' : undefined
    else if (!check) ambiguity = 'timed_out'
    else {
      attempt.report = await reportOf([check])
      attempt.error = new ContractViolation(attempt.report)
    }
    const observation = observationOf(task, picked, attempt, { finished_at: Date.now(), latency_ms: elapsed() })
    return { attempt, ambiguity, isCommitted, observation: { ...observation, error: errorReportOf(error) } }
  }

  const usage = usageOf(work, delegate_id, elapsed())
  try {
    await gradeOutput(task, assignment as Assignment, work, usage, attempt)
  } catch (thrown) {
    attempt.error = asLdpError(thrown)
  }
  const observation = observationOf(task, picked, attempt, usage, work)
  if (!attempt.error || attempt.score !== undefined) return { attempt, work, isCommitted, observation }
  observation.error = { code: 'UNGRADABLE', category: 'quality' }
  return { attempt, work, isCommitted, observation, ambiguity: task.signal?.aborted ? 'aborted' : 'ungradable' }
}
