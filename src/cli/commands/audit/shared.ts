// What the auditor's commands share.
import { existsSync } from 'node:fs'
import { Option } from 'commander'
import { type Progress, progress } from '../../output.ts'

export const logKeyOption = (purpose: string): Option =>
  new Option('--log-key <key>', `${purpose}: the log's verifier key, or a file that holds it`)

/** A key is `name+id+base64`, which no sensible file is called. */
export async function readLogKey(given: string | undefined): Promise<string | undefined> {
  if (given === undefined || (given.includes('+') && !existsSync(given))) return given
  return (await import('../../input.ts')).readText(given)
}

export function withProgress<T>(work: (update: Progress['update']) => Promise<T>): Promise<T> {
  const bar = progress('entries')
  return work(bar.update).finally(bar.done)
}
