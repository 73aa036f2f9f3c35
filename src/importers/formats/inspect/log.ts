// An Inspect log: one model on one task.
import { z } from 'zod'
import { quote } from '../../../protocol/errors.ts'
import { parse } from '../../../protocol/parse.ts'
import { plural } from '../../../protocol/text/words.ts'
import { median } from '../../../read-models/median.ts'
import { listed, refuseAsEmpty } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import { runDate } from '../../values/dates.ts'
import { isKnownQuality, isSuspect } from '../../values/metric-names.ts'
import { chooseMetric, describeChoice, type Metric, scoreOf } from '../../values/metrics.ts'
import type { Figures } from '../../values/task-scores.ts'
import { shortfall } from '../../values/task-set.ts'
import { describeErrors, type Measurement, OptionalNumber, OptionalText, type ReadContext } from '../reader.ts'
import { endedInError, Failure, Sample, tallySamples } from './samples.ts'

/** The arguments of `grouped()`, which reports each group of questions and then, under `all_label`, all of them. */
const Grouping = z
  .object({ group_key: z.string(), all_label: z.string().default('all') })
  .optional()
  .catch(undefined)
const Metrics = z
  .record(z.string(), z.object({ name: OptionalText, value: z.unknown().optional(), params: Grouping }))
  .default({})
const Headline = z
  .object({ scorer: OptionalText, score: OptionalText, metric: OptionalText, reducer: OptionalText })
  .optional()

const Score = z.object({
  name: z.string(),
  scorer: OptionalText,
  reducer: OptionalText,
  scored_samples: OptionalNumber,
  unscored_samples: OptionalNumber,
  metrics: Metrics,
})
type Score = z.output<typeof Score>

const Log = z.object({
  status: z.string().default('started'),
  invalidated: z.boolean().optional(),
  error: Failure,
  eval: z.object({
    task: z.string(),
    model: OptionalText,
    created: OptionalText,
    dataset: z.object({ samples: OptionalNumber }).optional(),
    config: z
      .object({ epochs: OptionalNumber, limit: z.unknown().optional(), sample_id: z.unknown().optional() })
      .optional(),
    headline_metric: Headline,
  }),
  results: z
    .object({
      total_samples: OptionalNumber,
      completed_samples: OptionalNumber,
      headline: Headline,
      scores: z.array(Score).optional(),
      // Version 1 logs have a single scorer.
      scorer: z.object({ name: z.string() }).optional(),
      metrics: Metrics,
    })
    .prefault({}),
  stats: z
    .object({ model_usage: z.record(z.string(), z.object({ total_cost: OptionalNumber })).optional() })
    .optional(),
  samples: z.array(Sample).default([]),
})
type Log = z.output<typeof Log>
type LogMetric = Metric & { of: Score; ofOneGroup: boolean }

const BUILT_IN_SCORER = /^(?:includes|match|pattern|answer|choice|exact|f1|math|model_graded_(?:qa|fact))\d*$/

/** A mean is a quality only if its scorer is. Any evaluation, even of harm, may call its own figure a score. */
function isKnown(scorer: string, metric: string, grouped: boolean): boolean {
  if (isSuspect(scorer)) return false
  const isAverage = grouped || /^(?:mean|avg|average|all)$/.test(metric)
  const telling = isAverage ? scorer : metric
  return BUILT_IN_SCORER.test(telling) || (isKnownQuality(telling) && !/(?<!f1.)(?:score|value|grade)$/i.test(telling))
}

/** Every scorer's metrics: the declared headline first, then in the log's order, with those of one group last. */
function metricsOf({ results, eval: spec }: Log): LogMetric[] {
  const scores: Score[] = results.scores ?? (results.scorer ? [{ ...results.scorer, metrics: results.metrics }] : [])
  const declared = Object.entries(results.headline ?? spec.headline_metric ?? {})
  const all = scores.flatMap((of) =>
    Object.entries(of.metrics).map(([metric, { name = metric, value, params }]) => {
      const { name: score, scorer, reducer } = of
      const reduced = reducer && reducer !== 'mean' ? `,${reducer}` : ''
      const fields: Record<string, unknown> = { scorer, score, metric, reducer }
      return {
        name: `${score}/${metric}${reduced}`,
        aliases: [metric, score, `${score}/${metric}`, `${metric}${reduced}`, scorer ?? score, reducer ?? score],
        value,
        of,
        known: isKnown(score, metric, params !== undefined),
        ofOneGroup: params !== undefined && name !== params.all_label,
        headline: declared.every(([field, wanted]) => fields[field] === wanted),
      }
    }),
  )
  return all.sort((a, b) => Number(a.ofOneGroup) - Number(b.ofOneGroup) || Number(b.headline) - Number(a.headline))
}

function checkStatus(log: Log, scored: boolean, { settings, note }: ReadContext): void {
  if (log.status === 'success' && !log.invalidated) return
  const cause = log.invalidated
    ? 'the run has samples that were marked invalid'
    : `the run did not finish: its status is ${quote(log.status)}${log.error ? ` (${quote(log.error)})` : ''}`
  if (!scored) refuseAsEmpty(`${cause}, and it has no scores. Finish it with \`inspect eval-retry\``)
  if (!settings.allowIncomplete)
    refuseAsEmpty(`${cause}. Pass ${flag('allowIncomplete')} to attest the scores that it has`)
  note(cause)
}

/** The questions behind a score. The log's totals count every epoch of a question, and its samples may be partial. */
function countQuestions({ eval: spec, results, samples }: Log, { scored_samples }: Score): number | undefined {
  const epochs = spec.config?.epochs || 1
  const { total_samples: total, completed_samples: completed } = results
  if (samples.length > 0 && samples.length >= (total ?? 0)) {
    const answered = samples.filter((sample) => !endedInError(sample))
    const questions = new Set(answered.map(({ id }) => id)).size
    return Math.min(questions, scored_samples ?? (total ? completed : undefined) ?? questions)
  }
  if (!total) return scored_samples
  // scored_samples is counted after epochs are reduced, unless the task turned reduction off.
  return scored_samples === undefined
    ? Math.ceil((completed ?? total) / epochs)
    : Math.min(scored_samples, Math.ceil(total / epochs))
}

const questionsAsked = ({ eval: spec, results, samples }: Log): number =>
  Math.ceil((results.total_samples ?? 0) / (spec.config?.epochs || 1)) || new Set(samples.map(({ id }) => id)).size

function whyPartial(log: Log, count: number | undefined): string | undefined {
  const { dataset, config } = log.eval
  const asked = questionsAsked(log)
  if (dataset?.samples === undefined && (config?.limit ?? config?.sample_id) !== undefined)
    return 'it was run on chosen samples'
  if (asked > 0 && asked < (dataset?.samples ?? 0)) return `it was run on ${asked} of ${dataset?.samples} samples`
  return count === undefined ? undefined : shortfall(count, asked)
}

/** Inspect leaves a sample that ended in an error out of its metrics. Where the metric is a mean, it is put back as 0. */
function figuresOf(
  log: Log,
  metric: LogMetric & { value: number },
  failed: number,
  { settings, note }: ReadContext,
): Pick<Measurement, 'score' | 'scaled' | 'count' | 'perTask'> {
  const reported = scoreOf(metric, settings)
  // The log does not say how many questions a group has.
  if (metric.ofOneGroup) return reported
  const count = countQuestions(log, metric.of)
  const top = Number(settings.scale ?? 1)
  const tally = (errorsFail: boolean): Figures =>
    tallySamples(log.samples, metric.of, log.eval, errorsFail).figures(top)
  const scored = tally(false)
  const figures = { ...reported, count, perTask: log.samples.length > 0 ? scored.perTask : undefined }
  if (failed === 0) return figures
  const addsUp = scored.count === count && Math.abs(scored.score - reported.score) < 1e-9
  const isMean = addsUp || /\/(?:accuracy|mean)$/.test(metric.name)
  if (log.status !== 'success' || !isMean || count === undefined) {
    note(`left out ${plural(failed, 'sample')} that did not complete`)
    return figures
  }
  const first = log.samples.find(endedInError)?.error
  note(describeErrors(failed, 'sample', settings) + (first ? ` (${quote(first)})` : ''))
  if (settings.skipErrors) return figures
  if (addsUp && first) {
    const { score, count, perTask } = tally(true)
    return { ...reported, score, count, perTask }
  }
  const asked = Math.max(count, questionsAsked(log) - (metric.of.unscored_samples ?? 0))
  return { ...figures, score: (reported.score * count) / asked, count: asked }
}

export function readInspectLog(document: unknown, context: ReadContext): Measurement[] {
  const { settings, tasks, note } = context
  const log = parse(Log, document, 'the log', 'INVALID_FILE')
  const { task, model, created, config } = log.eval
  if (!tasks.has(task, task.split('/').at(-1))) return []
  const metrics = metricsOf(log)
  checkStatus(log, metrics.length > 0, context)

  const { total_samples: total = 0, completed_samples: completed = total } = log.results
  const errors = log.samples.flatMap(({ error }) => error ?? [])
  const failed = Math.max(errors.length, total - completed)
  const failures = `${plural(failed, 'sample')} did not complete${errors[0] ? ` (${quote(errors[0])})` : ''}`
  if (failed > 0 && failed >= Math.max(total, log.samples.length))
    refuseAsEmpty(`the model never answered: ${failures}`)
  const metric = chooseMetric(metrics, settings)
  if (typeof metric === 'string') refuseAsEmpty(metric)
  if (metric.ofOneGroup && !settings.metric) {
    const groups = listed(metrics.filter(({ ofOneGroup }) => ofOneGroup).map(({ name }) => name))
    refuseAsEmpty(
      `it scores each group of questions, but not the whole task; ${flag('metric')} chooses among ${groups}`,
    )
  }

  const others = describeChoice(
    metric,
    metrics.filter(({ ofOneGroup }) => !ofOneGroup),
    settings,
  )
  if (!settings.metric && metric.name !== metrics[0]?.name) {
    note(
      `took ${quote(metric.name)}, since the headline ${quote(metrics[0]?.name)} is not known to be a 0-to-1 quality`,
    )
  } else if (others) note(others)
  const figures = figuresOf(log, metric, Math.max(log.samples.filter(endedInError).length, total - completed), context)
  if (metric.of.unscored_samples) note(`left out ${plural(metric.of.unscored_samples, 'unscored sample')}`)
  if ((config?.epochs ?? 1) > 1) note(`each question counts once, though it ran for ${config?.epochs} epochs`)
  const seconds = median(log.samples.flatMap(({ error, total_time }) => (error ? [] : (total_time ?? []))))
  const cost = log.stats?.model_usage?.[model ?? '']?.total_cost
  return [
    {
      format: 'inspect',
      model: model === 'none/none' ? undefined : model,
      task,
      metric: metric.name,
      ...figures,
      partial: whyPartial(log, figures.count),
      date: runDate(created, settings),
      latencyMs: seconds && Math.round(seconds * 1000),
      costUsd: cost && completed ? cost / completed : undefined,
    },
  ]
}
