// What each format's reader is given, and what it returns.
import { z } from 'zod'
import type { Source } from '../files/source.ts'
import type { Selection } from '../options/selection.ts'
import type { Settings } from '../options/settings.ts'

export interface ReadContext {
  source: Source
  settings: Settings
  tasks: Selection
  note: (text: string) => void
}

/** One model's score on one task or benchmark, as one file reports it. */
export interface Measurement {
  format: 'csv' | 'lm-eval' | 'lm-eval-samples' | 'inspect' | 'promptfoo'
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
}

export type FileMeasurement = Measurement & { file: Pick<Source, 'path' | 'name' | 'sha256'> }

/** For costs and latencies, which tools fill with NaN or text when they do not know them. */
export const OptionalNumber = z.number().min(0).optional().catch(undefined)
export const Members = z.record(z.string(), z.unknown())

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
