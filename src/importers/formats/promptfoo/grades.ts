// What promptfoo's grading result for one row means.
import { z } from 'zod'
import { Members } from '../reader.ts'

const Anything = z.unknown().optional()
const Details = z.looseObject({}).optional().catch(undefined)

const Component = z.object({
  pass: Anything,
  reason: Anything,
  assertion: Anything,
  metadata: Details,
  namedScores: Details,
  componentResults: Anything,
})
type Component = z.output<typeof Component>

export const Grading = z.object({
  reason: Anything,
  metadata: Details,
  namedScoreWeights: Members.optional(),
  componentResults: z.array(Component).optional(),
})
type Grading = z.output<typeof Grading>

const MODEL_GRADED =
  /"type":"(?:not-)?(?:llm-rubric|g-eval|factuality|model-graded|answer-relevance|context-|similar|classifier|moderation|select-best|promptfoo:redteam)/
/** The reasons that promptfoo gives when it could not reach a grader, or not read its answer. */
const GRADER_FAULT =
  /^(?:API (?:call )?error|Error (?:calling|parsing)|Could not (?:extract JSON|perform remote grading)|No output$|[\w-]+ produced malformed response)/i
const OUTAGE = /\b(?:error|rate.?limit\w*|timed out|quota|fetch failed)\b/i

/** Files from before `graderError` show it only in the reason, and often by naming no assertion. */
function isGraderFault({ metadata, assertion, reason }: Component, asserted: unknown): boolean {
  if (metadata?.graderError) return true
  if (!GRADER_FAULT.test(String(reason)) && (assertion || !OUTAGE.test(String(reason)))) return false
  return MODEL_GRADED.test(JSON.stringify(assertion ?? asserted ?? null))
}

/** The grader's error, if there was one, and whether the answer also failed a check that did work. */
export function graderFault(
  grading: Grading | undefined,
  asserted: unknown,
): { reason: unknown; failedAnyway: boolean } | undefined {
  const failed = grading?.componentResults?.filter(({ pass, componentResults }) => !pass && !componentResults) ?? []
  const faults = failed.filter((component) => isGraderFault(component, asserted))
  if (faults[0]) return { reason: faults[0].reason, failedAnyway: faults.length < failed.length }
  return grading?.metadata?.graderError ? { reason: grading.reason, failedAnyway: false } : undefined
}

const Asserted = z.object({ metric: z.string().optional(), assert: z.array(z.unknown()).optional() })

const assertionsNamed = (name: string, list: unknown): number =>
  [list].flat().reduce((sum: number, each) => {
    const { metric, assert = [] } = Asserted.safeParse(each).data ?? {}
    return sum + Number(metric === name) + assertionsNamed(name, assert)
  }, 0)

/** What to divide a named score by. Before `namedScoreWeights`, it was a sum over the assertions with that name. */
export function namedScoreTerms(name: string, grading: Grading | undefined, asserted: unknown): number {
  if (grading?.namedScoreWeights) return 1
  const components = grading?.componentResults ?? []
  const naming = components.filter(
    ({ assertion, namedScores, componentResults }) =>
      Asserted.safeParse(assertion).data?.metric === name || (!componentResults && namedScores?.[name] !== undefined),
  )
  return Math.max(naming.length, assertionsNamed(name, asserted ?? []), 1)
}
