// What each format's reader is given, and what it returns.
import { z } from 'zod'
import { quote } from '../../protocol/errors.ts'
import { plural } from '../../protocol/text/words.ts'
import { refuse } from '../errors.ts'
import type { Source } from '../files/source.ts'
import { flag } from '../options/flags.ts'
import type { Selection } from '../options/selection.ts'
import type { Settings } from '../options/settings.ts'
import type { PerTask } from '../values/task-set.ts'

export interface ReadContext {
  source: Source
  settings: Settings
  tasks: Selection
  note: (text: string) => void
  /** The file was given by name, and not found in a folder. */
  named?: boolean
  /** The lm-evaluation-harness samples files that were given with this file's run, by task. */
  samples?: Map<string | undefined, string>
}

export type TableFormat = 'csv' | 'json' | 'jsonl' | 'xlsx' | 'parquet'

/** What a position in a file of this format is called. */
export const unitOf = (format: Measurement['format']): string =>
  format === 'csv' || format === 'jsonl' ? 'line' : 'row'

/** One model's score on one task or benchmark, as one file reports it. */
export interface Measurement {
  format:
    | TableFormat
    | 'lm-eval'
    | 'lm-eval-samples'
    | 'inspect'
    | 'promptfoo'
    | 'swebench'
    | 'harbor'
    | 'terminal-bench'
    | 'junit'
  line?: number
  model?: string
  /** Tells apart two configurations of one model. */
  label?: string
  version?: string
  task?: string
  metric: string
  /** From 0 to 1. */
  score: number
  /** Whether the raw values were evidently not fractions, such as 85. Absent where --scale did not apply. */
  scaled?: boolean
  count?: number
  date?: number
  latencyMs?: number
  costUsd?: number
  perTask?: PerTask
  /** Why the run covers only part of its benchmark, if it does. */
  partial?: string
}

export type FileMeasurement = Measurement & { file: Pick<Source, 'path' | 'name' | 'sha256'> & { count?: number } }

/** For costs and latencies, which tools fill with NaN or text when they do not know them. */
export const OptionalNumber = z.number().min(0).optional().catch(undefined)
export const OptionalText = z.string().optional()
export const Members = z.record(z.string(), z.unknown())

export function describeErrors(count: number, what: string, { skipErrors }: Settings): string {
  const ended = `${plural(count, what)} that ended in an error`
  return skipErrors ? `left out ${ended}` : `counted ${ended} as failed; ${flag('skipErrors')} leaves errors out`
}

/** For a format that has one metric. */
export function onlyMetric(name: string, { metric = name }: Settings): string {
  return metric === name ? name : refuse(`there is no metric ${quote(metric)}: the only one is ${quote(name)}`)
}
