// What each format's reader is given, what it returns, and how it refuses.
import { z } from 'zod'
import { fail, LdpError, quote } from '../protocol/errors.ts'
import type { Settings } from './options.ts'
import type { Selection } from './selection.ts'
import type { Source } from './source.ts'

export interface Reading {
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
  /** Whether the figures behind the score were visibly not fractions. Absent where --scale had no effect on them. */
  scaled?: boolean
  count?: number
  date?: number
  latencyMs?: number
  costUsd?: number
}

export type Sourced = Measurement & { file: Pick<Source, 'path' | 'name' | 'sha256'> }

export function refuse(message: string): never {
  return fail('INVALID_FILE', message)
}

/** Throws a refusal again in other words, and any other error as it is. */
export function reword(error: unknown, words: (message: string) => string): never {
  throw error instanceof LdpError ? new LdpError({ ...error.toJSON(), message: words(error.message) }) : error
}

const NO_SCORES = Symbol('no scores')

/** Refuses a file that holds nothing to attest. In a folder, such a file is passed over with a note. */
export function refuseAsEmpty(message: string): never {
  return fail('INVALID_FILE', message, { cause: NO_SCORES })
}

export const isEmptyRefusal = (error: unknown): error is LdpError =>
  error instanceof LdpError && error.cause === NO_SCORES

/** A path as messages show it: a file's name may hold terminal escapes. */
export const shown = (path: string): string => path.replace(/\p{Cc}/gu, ' ')

export function listed(names: Iterable<string>, most = 8): string {
  const all = [...new Set(names)]
  return all.slice(0, most).map(quote).join(', ') + (all.length > most ? ` and ${all.length - most} more` : '')
}

/** A side figure, such as a cost, which tools fill with NaN or text when they do not know it. */
export const Figure = z.number().min(0).optional().catch(undefined)
export const Members = z.record(z.string(), z.unknown())

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
