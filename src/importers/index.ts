// Turns benchmark result files into claims: find and decode them (files/), read each format (formats/), and merge
// the measurements (claims/). Every file is read whole before any claim is returned. publish/ sends the claims.
import { LdpError } from '../protocol/errors.ts'
import { type ImportedClaim, toClaims } from './claims/build.ts'
import { reconcile } from './claims/reconcile.ts'
import { isEmptyRefusal, printablePath, refuse } from './errors.ts'
import { findFiles } from './files/find.ts'
import { openSource } from './files/source.ts'
import { readSource } from './formats/detect.ts'
import type { FileReport } from './formats/junit/report.ts'
import { withSamples } from './formats/lm-eval/files.ts'
import type { FileMeasurement } from './formats/reader.ts'
import { Selection } from './options/selection.ts'
import { type ImportOptions, settingsOf } from './options/settings.ts'

export type { ImportedClaim } from './claims/build.ts'
export type { ImportOptions } from './options/settings.ts'

/** Notes say what was left out, merged or chosen, and should be shown. Refusals are INVALID_FILE errors. */
export async function readResults(
  paths: string[],
  options: ImportOptions,
): Promise<{ claims: ImportedClaim[]; notes: string[] }> {
  const settings = settingsOf(options)
  const tasks = new Selection('tasks', settings.tasks)
  const notes: string[] = []
  const passedOver: string[] = []
  const measurements: FileMeasurement[] = []
  const reports: FileReport[] = []
  for (const { path, named, samples } of withSamples(await findFiles(paths))) {
    const note = (text: string): void => void notes.push(`${printablePath(path)}: ${text}`)
    try {
      const source = await openSource(path, options)
      const file = { path, name: source.name, sha256: source.sha256 }
      const found = await readSource({ source, settings, tasks, note, named, samples })
      if (Array.isArray(found)) for (const each of found) measurements.push({ ...each, file })
      else reports.push({ ...found, file })
    } catch (error) {
      if (!(error instanceof LdpError) && !(error as NodeJS.ErrnoException).syscall) throw error
      const message = printablePath(`${path}: ${(error as Error).message}`)
      if (named || !isEmptyRefusal(error)) refuse(message)
      passedOver.push(message)
    }
  }
  const [report, ...more] = reports
  if (report)
    measurements.push(...(await import('./formats/junit/report.ts')).joinReports([report, ...more], settings, notes))
  if (measurements.length === 0 && passedOver.length > 0)
    refuse(`no file has a score. ${passedOver.slice(0, 3).join('; ')}`)
  tasks.check()
  if (measurements.length === 0) refuse(`there is no score in ${printablePath(paths.join(', '))}`)
  for (const message of passedOver) notes.push(`passed over ${message}`)
  return { claims: toClaims(reconcile(measurements, settings, notes), settings, notes), notes }
}
