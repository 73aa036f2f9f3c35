// One call to one delegate: timed, checked, graded and put into a report.
import type { Contract } from '../contracts/model.ts'
import { ContractViolation, enforce, type Report, reportOf } from '../contracts/report.ts'
import { failurePolicyOf } from '../contracts/terms.ts'
import type { Usage } from '../contracts/usage.ts'
import type { ContractTerms } from '../protocol/contracts.ts'
import { fail, LdpError } from '../protocol/errors.ts'
import { parse } from '../protocol/parse.ts'
import type { Observation } from '../protocol/routes/evidence.ts'
import type { Decision } from '../protocol/routes/routing.ts'
import { Score, toTime, VerificationStatus } from '../protocol/values.ts'
import { loadContracts } from './contracts.ts'
import { errorReportOf, ownWord, provenanceOf, usageOf } from './reporting.ts'
import type { Assignment, Attempt, Grade, Handling, Work } from './task.ts'
import { DEFAULT_TIMEOUT_MS, timed } from './waiting.ts'

/** A registered contract. */
export interface Agreement {
  id: string
  contract: Contract
  terms: ContractTerms
}

/** What stays the same through a task's attempts. */
export interface Job extends Handling {
  call: NonNullable<Handling['call']>
  skill: string
  input: unknown
  signal?: AbortSignal
  agreement?: Agreement
  /** The checks before the first call. */
  before?: Report
}

export interface Outcome {
  attempt: Attempt
  work?: Work
  /** Absent when the attempt says nothing of the delegate. */
  observation?: Observation
}

/** How long to wait, and the term that waiting longer would break. A contract that keeps late results cuts nothing off. */
function patience({ timeoutMs, agreement }: Job): { ms: number; check?: Report['checks'][number] } {
  const { max_duration_ms, deadline = Number.POSITIVE_INFINITY } = agreement?.terms ?? {}
  const ms = timeoutMs ?? Math.max(DEFAULT_TIMEOUT_MS, max_duration_ms ?? 0)
  const contract = agreement?.contract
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

function asLdpError(thrown: unknown): LdpError {
  if (thrown instanceof LdpError) return thrown
  const message = thrown instanceof Error ? thrown.message : String(thrown)
  return new LdpError({ code: 'CALL_FAILED', category: 'runtime', message }, { cause: thrown })
}

/** What the router's own checks vouch for. A schema shows only the form of an answer. */
function checkedStatus(contract: Contract, { checks, violations }: Report): VerificationStatus | undefined {
  if (violations.length > 0) return undefined
  const methods = (contract.verification?.verification_methods ?? [])
    .filter((_, index) =>
      checks.some(
        ({ place, status }) => status === 'passed' && place === `verification.verification_methods[${index}]`,
      ),
    )
    .map(({ method }) => method)
  if (methods.includes('human_review')) return 'human_verified'
  return methods.some((method) => method !== 'format_check') ? 'tool_verified' : undefined
}

function takeGrade(attempt: Attempt, grade: Grade): void {
  const isFull = typeof grade === 'object'
  const score = parse(Score, isFull ? grade.score : typeof grade === 'boolean' ? Number(grade) : grade, 'the score')
  if (isFull) attempt.verification_status = parse(VerificationStatus, grade.verification_status, 'verification_status')
  attempt.score = score
}

async function judge(job: Job, assignment: Assignment, work: Work, usage: Usage, attempt: Attempt): Promise<void> {
  const { output } = work
  attempt.verification_status = ownWord(work)
  let isChecked = false
  if (job.agreement) {
    const { contract } = job.agreement
    const { checkAfter, checksOutput } = await loadContracts()
    const draw = (crypto.getRandomValues(new Uint32Array(1))[0] as number) / 2 ** 32
    attempt.report = await checkAfter(contract, { input: job.input, output, usage, draw }, job.hooks)
    attempt.verification_status = checkedStatus(contract, attempt.report) ?? attempt.verification_status
    if (attempt.report.violations.length > 0) attempt.score = 0
    enforce(contract, attempt.report, output)
    if (attempt.score === 0) return
    isChecked = checksOutput(contract, attempt.report)
  }
  try {
    if (job.score) takeGrade(attempt, await job.score(output, assignment))
    else if (isChecked) attempt.score = 1
  } catch (fault) {
    attempt.score_fault = fault
  }
}

function observationOf(job: Job, attempt: Attempt, usage: Usage, work?: Work): Observation {
  const { task_id, delegate_id, decision, report, score, verification_status } = attempt
  const violations = [job.before, report].flatMap((one) => one?.violations.map(({ code }) => code) ?? [])
  return {
    task_id,
    delegate_id,
    skill: job.skill,
    decision_id: decision.id,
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

export async function attemptTask(job: Job, decision: Decision, task_id: string): Promise<Outcome> {
  const { delegate_id, endpoint } = decision
  const { skill, input, agreement } = job
  const attempt: Attempt = { delegate_id, task_id, decision, verification_status: 'unverified', notices: [] }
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
    // Only an error made here has this status: a delegate cannot pass its failure off as the caller's.
    const isCallers = job.signal?.aborted || (error.code === 'INVALID_REQUEST' && error.status === 400)
    if (isCallers) return { attempt }
    if (check && assignment?.signal.aborted) {
      attempt.report = await reportOf([check])
      attempt.error = new ContractViolation(attempt.report)
    }
    const usage = { finished_at: Date.now(), latency_ms: elapsed() }
    return { attempt, observation: { ...observationOf(job, attempt, usage), error: errorReportOf(error) } }
  }

  const usage = usageOf(work, delegate_id, elapsed())
  try {
    await judge(job, assignment as Assignment, work, usage, attempt)
  } catch (thrown) {
    attempt.error = asLdpError(thrown)
  }
  // A hook or a grader that crashed is no fault of the delegate's.
  const crashed = attempt.score === undefined && (attempt.error !== undefined || 'score_fault' in attempt)
  return { attempt, work, observation: crashed ? undefined : observationOf(job, attempt, usage, work) }
}
