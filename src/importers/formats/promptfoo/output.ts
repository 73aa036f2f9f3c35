// promptfoo output: one row for each provider, prompt, test and repeat.

import { z } from 'zod'
import { quote, within } from '../../../protocol/errors.ts'
import { isObject } from '../../../protocol/is-object.ts'
import { parse } from '../../../protocol/parse.ts'
import { plural } from '../../../protocol/text/words.ts'
import { refuseAsEmpty } from '../../errors.ts'
import { type Rows, rowsOf } from '../../files/json.ts'
import type { Settings } from '../../options/settings.ts'
import { runDate } from '../../values/dates.ts'
import { chooseMetric, type Metric, scoredFigures } from '../../values/metrics.ts'
import { TaskScores } from '../../values/task-scores.ts'
import { shortHash } from '../../values/task-set.ts'
import { describeErrors, type Measurement, Members, OptionalNumber, OptionalText, type ReadContext } from '../reader.ts'
import { Grading, graderFault, namedScoreTerms } from './grades.ts'

const Anything = z.unknown().optional()

const Result = z.object({
  provider: z
    .union([z.string().transform((id) => ({ id, label: '' })), z.object({ id: OptionalText, label: OptionalText })])
    .optional(),
  promptId: OptionalText,
  prompt: z.object({ label: Anything, display: Anything, raw: Anything }).optional(),
  vars: Members.optional(),
  testCase: z.object({ description: Anything, vars: Members.optional(), assert: Anything }).optional(),
  success: z.boolean(),
  score: Anything,
  namedScores: Members.optional(),
  failureReason: z.number().optional(),
  error: Anything,
  gradingResult: Grading.optional(),
  response: z.object({ cached: Anything }).optional(),
  latencyMs: OptionalNumber,
  cost: OptionalNumber,
})
type Result = z.output<typeof Result>

const Summary = z.object({ timestamp: OptionalText, results: z.array(z.unknown()) })
const Output = z.object({
  config: z.object({ description: OptionalText }).optional(),
  metadata: z.object({ evaluationCreatedAt: OptionalText }).optional(),
  createdAt: z.union([z.string(), z.number()]).optional(),
})

const PASS_RATE = 'pass_rate'
const BUILT_IN = /^(?:pass[ _]rate|pass|success|score|mean_score)$/
const [ASSERTION_FAILED, PROVIDER_ERROR] = [1, 2]

/** A failed assertion fills `error` too. Before `failureReason`, only the lack of a grade told them apart. */
function isError({ failureReason, success, error, gradingResult }: Result): boolean {
  if (failureReason === PROVIDER_ERROR) return true
  return failureReason !== ASSERTION_FAILED && !success && Boolean(error) && error !== 'No output' && !gradingResult
}

/** `--repeat` gives each repeat a testIdx of its own, so a test is known by its description and a hash of its content. */
function testOf({ testCase, vars, gradingResult }: Result): string {
  const inputs = Object.entries(testCase?.vars ?? vars ?? {})
    .filter(([name]) => !/^(?:__|_conversation$|sessionId$)/.test(name))
    .sort(([a], [b]) => (a < b ? -1 : 1))
  const checks = testCase ? testCase.assert : gradingResult?.componentResults?.map(({ assertion }) => assertion)
  const hash = shortHash(JSON.stringify([inputs, checks]))
  return testCase?.description ? `${String(testCase.description)} #${hash}` : hash
}

const promptOf = ({ promptId, prompt }: Result): string =>
  shortHash(JSON.stringify(promptId ?? prompt?.label ?? prompt?.display ?? prompt?.raw ?? null))

function metricsOf({ success, score, namedScores = {}, gradingResult, testCase }: Result, wanted?: string): Metric[] {
  const meanOf = (name: string, sum: unknown): unknown =>
    name === wanted && typeof sum === 'number' ? sum / namedScoreTerms(name, gradingResult, testCase?.assert) : sum
  return [
    { name: PASS_RATE, aliases: ['pass rate', 'pass', 'success'], value: Number(success) },
    { name: 'score', aliases: ['mean_score'], value: score },
    // An assertion's score is high when it passes, whatever it is called.
    ...Object.entries(namedScores).map(([name, value]) => ({
      name,
      aliases: [],
      value: meanOf(name, value),
      higherIsBetter: true,
    })),
  ]
}

interface Answer {
  test: string
  prompt: string
  /** Absent where the provider or the grader failed. */
  score?: number
  failed?: boolean
  latencyMs?: number
  costUsd?: number
}

interface Provider {
  model?: string
  label?: string
  answers: Answer[]
  metric?: string
  /** Rows that passed because nothing was checked. */
  unchecked: number
  firstError?: unknown
  firstFault?: unknown
  /** Why rows that answered have no score under --metric. */
  objection?: string
}

function addResult(provider: Provider, result: Result, settings: Settings): void {
  const answer: Answer = { test: testOf(result), prompt: promptOf(result) }
  if (isError(result)) {
    provider.firstError ??= result.error
    // A test that does not have the named score cannot have failed it.
    const { metric } = settings
    const applies =
      !metric || BUILT_IN.test(metric) || JSON.stringify(result.testCase?.assert ?? []).includes(JSON.stringify(metric))
    if (applies) provider.answers.push({ ...answer, failed: true })
    return
  }
  const metric = chooseMetric(metricsOf(result, settings.metric), settings)
  if (typeof metric === 'string') {
    provider.objection ??= metric
    return
  }
  const fault = graderFault(result.gradingResult, result.testCase?.assert)
  if (fault && !(metric.name === PASS_RATE && (fault.failedAnyway || result.success))) {
    provider.firstFault ??= fault.reason
    provider.answers.push(answer)
    return
  }
  provider.metric = metric.name
  if (result.gradingResult?.reason === 'No assertions') provider.unchecked++
  // A cached answer was neither timed nor paid for, and a cost of 0 stands for an unknown price.
  const spent = result.response?.cached ? {} : { latencyMs: result.latencyMs, costUsd: result.cost || undefined }
  provider.answers.push({ ...answer, score: metric.value, ...spent })
}

/** With one prompt, a task is just the test, so that runs of two versions of the prompt can be paired. */
function tallyOf({ answers }: Provider, { skipErrors }: Settings): TaskScores {
  const tally = new TaskScores()
  const onePrompt = answers.every(({ prompt }) => prompt === answers[0]?.prompt)
  for (const { test, prompt, score, failed, latencyMs, costUsd } of answers) {
    const id = onePrompt ? test : `${prompt}/${test}`
    const counted = failed && !skipErrors ? 0 : score
    if (counted === undefined) tally.set.add(id)
    else tally.add(id, counted, latencyMs, costUsd)
  }
  return tally
}

function measure(provider: Provider, settings: Settings, remark: (text: string) => void): Measurement | undefined {
  const { model, label, answers, metric, unchecked, firstError, firstFault, objection } = provider
  const name = quote(label ?? model ?? 'the provider')
  const errors = answers.filter(({ failed }) => failed).length
  const ungraded = answers.filter(({ failed, score }) => !failed && score === undefined).length
  const fault = `the grader failed on ${plural(ungraded, 'row')} (${quote(firstFault ?? 'no message')})`
  const error = quote(firstError ?? 'no message')
  if (metric === undefined) {
    const unanswered = `${name} never answered, so it has no score: ${plural(errors, 'provider error')} (${error})`
    return void remark(ungraded > 0 ? `${name}: ${fault}` : objection ? `${name}: ${objection}` : unanswered)
  }
  const tally = tallyOf(provider, settings)
  if (errors > 0) remark(`${name}: ${describeErrors(errors, 'row', settings)} (${error})`)
  if (ungraded > 0) remark(`${name}: ${fault}, which were left out`)
  if (unchecked > 0) remark(`${name}: ${plural(unchecked, 'row')} had no assertions, so any answer passed`)
  if (objection) remark(`${name}: only the tests that have ${quote(metric)} are counted`)
  if (tally.rows > tally.tasks)
    remark(`${name}: ${tally.rows} rows repeat ${plural(tally.tasks, 'sample')}, each counted once`)
  const figures = metric === PASS_RATE ? tally.figures() : scoredFigures(tally, metric, settings)
  const partial = figures.partial && ungraded > 0 ? `${figures.partial}, because ${fault}` : figures.partial
  return { format: 'promptfoo', model, label, metric, ...figures, partial }
}

export async function readPromptfooRows(
  rows: Rows,
  { settings, tasks, note }: ReadContext,
  run: Pick<Measurement, 'task' | 'date'> = {},
): Promise<Measurement[]> {
  if (!tasks.has(run.task)) return []
  const providers = new Map<string, Provider>()
  for await (const { place, value } of rows) {
    const result = within(place, () => parse(Result, value, 'the row', 'INVALID_FILE'))
    const { id: model, label } = result.provider ?? {}
    const key = JSON.stringify([model, label || ''])
    const provider = providers.get(key) ?? { model, label: label || undefined, answers: [], unchecked: 0 }
    providers.set(key, provider)
    addResult(provider, result, settings)
  }

  const remarks: string[] = []
  const measurements = [...providers.values()].flatMap((provider) => {
    const measured = measure(provider, settings, (text) => remarks.push(text))
    return measured ? { ...measured, ...run } : []
  })
  if (measurements.length === 0) refuseAsEmpty(remarks[0] ?? 'the run has no results')
  remarks.forEach(note)
  return measurements
}

/** The command wraps the summary that the library returns. */
export function readPromptfooOutput(document: Record<string, unknown>, context: ReadContext): Promise<Measurement[]> {
  const { config, metadata, createdAt } = parse(Output, document, 'the output', 'INVALID_FILE')
  const summary = parse(Summary, isObject(document.results) ? document.results : document, 'results', 'INVALID_FILE')
  return readPromptfooRows(rowsOf(summary.results), context, {
    task: config?.description?.replace(/\s+/g, ' ').trim() || undefined,
    date: runDate(summary.timestamp ?? metadata?.evaluationCreatedAt ?? createdAt, context.settings),
  })
}
