// promptfoo output: one row for each provider, prompt, test and repeat.
import { z } from 'zod'
import { quote, within } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import { plural } from '../../protocol/text/words.ts'
import { refuseAsEmpty } from '../errors.ts'
import { type Rows, rowsOf } from '../files/json.ts'
import type { Settings } from '../options/settings.ts'
import { runDate } from '../values/dates.ts'
import { chooseMetric, type Metric, scoreOf } from '../values/metrics.ts'
import { TaskScores } from '../values/task-scores.ts'
import { isObject, type Measurement, Members, OptionalNumber, type ReadContext } from './reader.ts'

const Text = z.string().optional()
const Anything = z.unknown().optional()

const Result = z.object({
  provider: z
    .union([z.string().transform((id) => ({ id, label: '' })), z.object({ id: Text, label: Text })])
    .optional(),
  promptId: Text,
  prompt: z.object({ label: Anything, display: Anything, raw: Anything }).optional(),
  vars: Members.optional(),
  testCase: z.object({ description: Anything, vars: Members.optional(), assert: Anything }).optional(),
  success: z.boolean(),
  score: Anything,
  namedScores: Members.optional(),
  failureReason: z.number().optional(),
  error: Anything,
  gradingResult: z
    .object({ reason: Anything, componentResults: z.array(z.object({ assertion: Anything })).optional() })
    .optional(),
  response: z.object({ cached: Anything }).optional(),
  latencyMs: OptionalNumber,
  cost: OptionalNumber,
})
type Result = z.output<typeof Result>

const Summary = z.object({ timestamp: Text, results: z.array(z.unknown()) })
const Output = z.object({
  config: z.object({ description: Text }).optional(),
  metadata: z.object({ evaluationCreatedAt: Text }).optional(),
  createdAt: z.union([z.string(), z.number()]).optional(),
})

const PASS_RATE = 'pass_rate'
const [ASSERTION_FAILED, PROVIDER_ERROR] = [1, 2]

/** A failed assertion fills `error` too. Before `failureReason`, only the lack of a grade told them apart. */
function isError({ failureReason, success, error, gradingResult }: Result): boolean {
  if (failureReason === PROVIDER_ERROR) return true
  return failureReason !== ASSERTION_FAILED && !success && Boolean(error) && error !== 'No output' && !gradingResult
}

/** A prompt and a test. `--repeat` gives each repeat a testIdx of its own, so a test is known by its content. */
function sampleOf({ promptId, prompt, testCase, vars, gradingResult }: Result): string {
  const inputs = Object.entries(testCase?.vars ?? vars ?? {})
    .filter(([name]) => !/^(?:__|_conversation$|sessionId$)/.test(name))
    .sort(([a], [b]) => (a < b ? -1 : 1))
  const checks = testCase ? testCase.assert : gradingResult?.componentResults?.map(({ assertion }) => assertion)
  return JSON.stringify([
    promptId ?? prompt?.label ?? prompt?.display ?? prompt?.raw,
    testCase?.description,
    inputs,
    checks,
  ])
}

function metricsOf({ success, score, namedScores = {} }: Result): Metric[] {
  return [
    { name: PASS_RATE, aliases: ['pass rate', 'pass', 'success'], value: Number(success) },
    { name: 'score', aliases: ['mean_score'], value: score },
    // An assertion's score is high when it passes, whatever it is called.
    ...Object.entries(namedScores).map(([name, value]) => ({ name, aliases: [], value, higherIsBetter: true })),
  ]
}

interface Provider {
  model?: string
  label?: string
  tally: TaskScores
  metric: string
  peak: number
  errors: number
  /** Rows that passed because nothing was checked. */
  unchecked: number
  firstError?: unknown
  /** Why rows that answered have no score under --metric. */
  objection?: string
}

function addResult(provider: Provider, result: Result, settings: Settings): void {
  if (isError(result)) {
    provider.errors++
    provider.firstError ??= result.error
    return
  }
  const metric = chooseMetric(metricsOf(result), settings)
  if (typeof metric === 'string') {
    provider.objection ??= metric
    return
  }
  provider.metric = metric.name
  if (result.gradingResult?.reason === 'No assertions') provider.unchecked++
  provider.peak = Math.max(provider.peak, metric.value)
  // A cached answer was neither timed nor paid for, and a cost of 0 stands for an unknown price.
  const live = !result.response?.cached
  provider.tally.add(
    sampleOf(result),
    metric.value,
    live ? result.latencyMs : undefined,
    (live && result.cost) || undefined,
  )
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
    const provider = providers.get(key) ?? {
      model,
      label: label || undefined,
      tally: new TaskScores(),
      metric: '',
      peak: 0,
      errors: 0,
      unchecked: 0,
    }
    providers.set(key, provider)
    addResult(provider, result, settings)
  }

  const measurements: Measurement[] = []
  const remarks: string[] = []
  for (const { model, label, tally, metric, peak, errors, unchecked, firstError, objection } of providers.values()) {
    const name = quote(label ?? model ?? 'the provider')
    const failures = `${plural(errors, 'provider error')} (${quote(firstError ?? 'no message')})`
    if (tally.rows === 0) {
      remarks.push(objection ? `${name}: ${objection}` : `${name} never answered, so it has no score: ${failures}`)
      continue
    }
    if (errors > 0) remarks.push(`${name}: left ${failures} out of the count`)
    if (unchecked > 0) remarks.push(`${name}: ${plural(unchecked, 'row')} had no assertions, so any answer passed`)
    if (objection) remarks.push(`${name}: only the tests that have ${quote(metric)} are counted`)
    if (tally.rows > tally.tasks)
      remarks.push(`${name}: ${tally.rows} rows repeat ${plural(tally.tasks, 'sample')}, each counted once`)
    const figures = tally.figures()
    const scaled = metric === PASS_RATE ? {} : scoreOf({ name: metric, value: figures.score }, settings, peak)
    measurements.push({ format: 'promptfoo', model, label, ...run, metric, ...figures, ...scaled })
  }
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
