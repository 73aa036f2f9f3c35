// Checking and grading an output.

import { enforce, type Report } from '../../contracts/checks/findings.ts'
import type { Contract } from '../../contracts/document/model.ts'
import type { Usage } from '../../contracts/rules/usage.ts'
import { LdpError } from '../../protocol/errors.ts'
import { extended } from '../../protocol/extended.ts'
import { parse } from '../../protocol/parse.ts'
import { Score, VerificationStatus } from '../../protocol/values.ts'
import { loadContracts } from '../contracts.ts'
import { messageOf } from './call-errors.ts'
import { awaitCaller, type PreparedTask } from './prepared-task.ts'
import { selfReportedStatus } from './reporting.ts'
import type { Assignment, Attempt, Grade, Work } from './task.ts'

/** The verification status that the router's own checks justify. A format check says nothing of correctness. */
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
  if (grade === null) return
  const isFull = typeof grade === 'object'
  const score = parse(Score, isFull ? grade.score : typeof grade === 'boolean' ? Number(grade) : grade, 'the score')
  if (isFull) attempt.verification_status = parse(VerificationStatus, grade.verification_status, 'verification_status')
  attempt.score = score
}

/** Fills in the attempt's report, score and status. Throws if the output is not to be used. */
export async function gradeOutput(
  task: PreparedTask,
  assignment: Assignment,
  work: Work,
  usage: Usage,
  attempt: Attempt,
): Promise<void> {
  const { output } = work
  const { agreement, input, hooks, score } = task
  attempt.verification_status = selfReportedStatus(work)
  if (agreement) {
    const { contract } = agreement
    const { checkAfter, checksOutput } = await loadContracts()
    const draw = (crypto.getRandomValues(new Uint32Array(1))[0] as number) / 2 ** 32
    const report = await awaitCaller(task, 'a hook', () => checkAfter(contract, { input, output, usage, draw }, hooks))
    attempt.report = report
    attempt.verification_status = checkedStatus(contract, report) ?? attempt.verification_status
    if (report.violations.length > 0) attempt.score = 0
    enforce(contract, report, output)
    if (attempt.score === 0) return
    // If a check threw, the others passing is not enough for a full score.
    if (!score && checksOutput(contract, report) && !hasFault(report)) attempt.score = 1
  }
  if (!score) return
  await awaitCaller(task, 'score', async (signal) => {
    try {
      const grade = await score(output, extended(assignment, { signal }))
      if (!signal.aborted) takeGrade(attempt, grade)
    } catch (cause) {
      const message = `the output could not be graded: ${messageOf(cause)}`
      throw new LdpError(
        { code: 'SCORE_FAILED', category: 'runtime', message, retryable: false, partial_output: output },
        { cause },
      )
    }
  })
}

export const hasFault = (report?: Report): boolean => !!report?.checks.some((check) => 'fault' in check)
