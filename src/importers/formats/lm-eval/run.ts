// What an lm-evaluation-harness results file says about its run.
import { z } from 'zod'
import { parse } from '../../../protocol/parse.ts'
import type { Settings } from '../../options/settings.ts'
import { runDate } from '../../values/dates.ts'
import { isObject, type Measurement, Members, OptionalNumber } from '../reader.ts'

const byTask = <S extends z.ZodType>(schema: S): z.ZodDefault<z.ZodRecord<z.ZodString, S>> =>
  z.record(z.string(), schema).default({})

const TaskConfig = z.object({
  metric_list: z.array(z.object({ metric: z.unknown(), higher_is_better: z.boolean().optional() })).catch([]),
  filter_list: z.array(z.object({ name: z.string() })).catch([]),
})

const Run = z.object({
  results: z.record(z.string(), Members),
  groups: byTask(z.unknown()),
  group_subtasks: byTask(z.array(z.string())),
  configs: byTask(TaskConfig),
  higher_is_better: byTask(Members),
  'n-samples': byTask(z.object({ effective: OptionalNumber })),
  config: z.object({ model_args: z.union([z.string(), Members]).optional() }).optional(),
  model_name: z.string().optional(),
  date: z.union([z.number(), z.string()]).optional(),
  // The Open LLM Leaderboard's fork of the harness, and lighteval, which grew out of it.
  config_general: z.object({ model_name: z.string().optional() }).optional(),
  summary_tasks: byTask(z.object({ effective_num_docs: OptionalNumber })),
  config_tasks: byTask(z.object({ effective_num_docs: OptionalNumber })),
})
export type Run = z.output<typeof Run>

export const parseRun = (document: unknown): Run => parse(Run, document, 'the results', 'INVALID_FILE')

/** The time in the names of one run's results file and samples files. */
export const runTimestampOf = (name: string): string | undefined =>
  /_(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.jsonl?$/i.exec(name)?.[1]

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
