// What an lm-evaluation-harness results file says about its run.

import { z } from 'zod'
import { isObject } from '../../../protocol/is-object.ts'
import { parse } from '../../../protocol/parse.ts'
import type { Settings } from '../../options/settings.ts'
import { runDate } from '../../values/dates.ts'
import { type Measurement, Members, OptionalNumber } from '../reader.ts'
import { runTimestampOf } from './files.ts'

const byTask = <S extends z.ZodType>(schema: S): z.ZodDefault<z.ZodRecord<z.ZodString, S>> =>
  z.record(z.string(), schema).default({})

const TaskConfig = z.object({
  metric_list: z.array(z.object({ metric: z.unknown(), higher_is_better: z.boolean().optional() })).catch([]),
  filter_list: z.array(z.object({ name: z.string() })).catch([]),
})

const LightevalMetrics = z
  .array(z.object({ metric_name: z.unknown(), higher_is_better: z.unknown().optional() }))
  .catch([])
const LightevalTask = z.object({
  original_num_docs: OptionalNumber,
  effective_num_docs: OptionalNumber,
  metric: LightevalMetrics,
  metrics: LightevalMetrics,
})

const Run = z.object({
  results: z.record(z.string(), Members),
  groups: byTask(z.unknown()),
  group_subtasks: byTask(z.array(z.string())),
  configs: byTask(TaskConfig),
  higher_is_better: byTask(Members),
  'n-samples': byTask(z.object({ original: OptionalNumber, effective: OptionalNumber })),
  config: z.object({ model_args: z.union([z.string(), Members]).optional(), limit: OptionalNumber }).optional(),
  model_name: z.string().optional(),
  date: z.union([z.number(), z.string()]).optional(),
  // The Open LLM Leaderboard's fork of the harness, and lighteval, which grew out of it.
  config_general: z.object({ model_name: z.string().optional(), max_samples: OptionalNumber }).optional(),
  summary_tasks: byTask(LightevalTask),
  config_tasks: byTask(LightevalTask),
})
export type Run = z.output<typeof Run>

export const parseRun = (document: unknown): Run => parse(Run, document, 'the results', 'INVALID_FILE')

/** lighteval's results add the number of examples in the prompt to a task's name, as in "suite|task|5". */
export const lightevalTask = (run: Run, task: string): Run['config_tasks'][string] | undefined =>
  run.config_tasks[task] ?? run.config_tasks[task.replace(/\|\d+$/, '')]

/** Whether a higher value of the metric is better, if the file says. */
export function directionOf(run: Run | undefined, task: string, metric: string): boolean | undefined {
  if (!run) return undefined
  const { metrics = [], metric: older = [] } = lightevalTask(run, task) ?? {}
  const declared = [...metrics, ...older].find(({ metric_name }) =>
    [metric_name].flat().includes(metric),
  )?.higher_is_better
  const direction =
    run.higher_is_better[task]?.[metric] ??
    run.configs[task]?.metric_list.find((item) => item.metric === metric)?.higher_is_better ??
    (isObject(declared) ? declared[metric] : declared)
  return typeof direction === 'boolean' ? direction : undefined
}

/** Why the run took only some of a task's documents, if it did. */
export function whyLimited(run: Run, task: string): string | undefined {
  const lighteval = lightevalTask(run, task)
  const limit = run.config?.limit || run.config_general?.max_samples
  const { original, effective } =
    run['n-samples'][task] ??
    (limit ? { original: lighteval?.original_num_docs, effective: lighteval?.effective_num_docs } : {})
  if (original && effective)
    return effective < original ? `it was run on ${effective} of ${original} documents` : undefined
  return limit ? `it was run with a limit of ${limit}` : undefined
}

// An adapter or delta names the model that was measured; `pretrained` is then only its base.
const MODEL_ARGUMENTS = ['peft', 'delta', 'lora_local_path', 'pretrained', 'model', 'model_name', 'path', 'engine']

export function identify(
  run: Run | undefined,
  fileName: string,
  settings: Settings,
): Pick<Measurement, 'model' | 'version' | 'date'> {
  const given = run?.config?.model_args ?? ''
  const args = isObject(given) ? given : Object.fromEntries(given.split(',').map((pair) => pair.trim().split('=')))
  const named = MODEL_ARGUMENTS.map((name) => args[name]).find((value) => value && typeof value === 'string')
  // With no model among its arguments, the harness may make up eight random characters.
  const recorded = /^[a-z0-9]{8}$/.test(run?.model_name ?? '') ? undefined : run?.model_name
  const stamp = runTimestampOf(fileName)?.replace(/-(\d\d)-(\d\d)(?=\.|$)/, ':$1:$2')
  return {
    model: named ?? (recorded || run?.config_general?.model_name),
    version: args.revision && args.revision !== 'main' ? String(args.revision) : undefined,
    date: runDate(run?.date ?? stamp, settings),
  }
}
