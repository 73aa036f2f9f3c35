// Benchmark result files to claims. Every file is read whole before any claim is returned.
import { basename } from 'node:path'
import { LdpError } from '../protocol/errors.ts'
import { plural } from '../protocol/words.ts'
import { type ImportedClaim, toClaims } from './claims.ts'
import { type FoundFile, findFiles } from './files.ts'
import { stampOf } from './lm-eval/run.ts'
import { type ImportOptions, settingsOf } from './options.ts'
import { isEmptyRefusal, refuse, type Sourced, shown } from './reading.ts'
import { readSource } from './recognise.ts'
import { Selection } from './selection.ts'
import { settle } from './settle.ts'
import { openSource } from './source.ts'

export type { ImportedClaim, ResultsFile } from './claims.ts'
export type { ImportOptions } from './options.ts'

/** lm-evaluation-harness's samples repeat its results, and may be partial. */
function withoutSamples(files: FoundFile[], notes: string[]): FoundFile[] {
  const runs = new Set(files.flatMap(({ path }) => (/\.json$/i.test(path) && stampOf(path)) || []))
  const kept = files.filter(
    ({ path }) => !/^samples_.*\.jsonl$/i.test(basename(path)) || !runs.has(stampOf(path) ?? ''),
  )
  const dropped = files.length - kept.length
  if (dropped > 0)
    notes.push(`passed over ${plural(dropped, 'samples file')}: a run's results file wins over its samples`)
  return kept
}

/** Notes say what was left out, merged or chosen, and should be shown. Refusals are INVALID_FILE errors. */
export async function readResults(
  paths: string[],
  options: ImportOptions,
): Promise<{ claims: ImportedClaim[]; notes: string[] }> {
  const settings = settingsOf(options)
  const tasks = new Selection('tasks', settings.tasks)
  const notes: string[] = []
  const passedOver: string[] = []
  const measurements: Sourced[] = []
  for (const { path, named } of withoutSamples(await findFiles(paths), notes)) {
    const note = (text: string): void => void notes.push(`${shown(path)}: ${text}`)
    try {
      const source = await openSource(path, options)
      const file = { path, name: source.name, sha256: source.sha256 }
      for (const found of await readSource({ source, settings, tasks, note })) measurements.push({ ...found, file })
    } catch (error) {
      if (!(error instanceof LdpError) && !(error as NodeJS.ErrnoException).syscall) throw error
      const message = shown(`${path}: ${(error as Error).message}`)
      if (named || !isEmptyRefusal(error)) refuse(message)
      passedOver.push(message)
    }
  }
  if (measurements.length === 0 && passedOver.length > 0)
    refuse(`no file has a score. ${passedOver.slice(0, 3).join('; ')}`)
  tasks.check()
  if (measurements.length === 0) refuse(`there is no score in ${shown(paths.join(', '))}`)
  for (const message of passedOver) notes.push(`passed over ${message}`)
  return { claims: toClaims(settle(measurements, settings, notes), settings, notes), notes }
}
