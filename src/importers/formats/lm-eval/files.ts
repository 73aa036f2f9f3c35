// The files that one run of lm-evaluation-harness writes, which their names tie together.
import { basename } from 'node:path'
import { groupBy } from '../../../ranking/collections.ts'
import type { FoundFile } from '../../files/find.ts'

/** The time in the names of one run's results file and samples files. */
export const runTimestampOf = (name: string): string | undefined =>
  /_(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.jsonl?$/i.exec(name)?.[1]

export const taskOf = (fileName: string): string | undefined => /^samples_(.+)_\d{4}-\d\d-\d\dT/.exec(fileName)?.[1]

/** A results file gives a run's figures. Its samples files, which may be partial, go with it, by task. */
export function withSamples(files: FoundFile[]): (FoundFile & { samples?: Map<string | undefined, string> })[] {
  const stampOf = ({ path }: FoundFile): string | undefined => runTimestampOf(path)
  const runs = new Set(files.filter(({ path }) => /\.json$/i.test(path)).map(stampOf))
  const isSamples = (file: FoundFile): boolean =>
    /^samples_.*\.jsonl$/i.test(basename(file.path)) && stampOf(file) !== undefined && runs.has(stampOf(file))
  const samples = groupBy(files.filter(isSamples), stampOf)
  return files
    .filter((file) => !isSamples(file))
    .map((file) => {
      // Reversed, so that the first file of a task is the one that stays.
      const own = samples.get(stampOf(file))?.toReversed()
      return { ...file, samples: own && new Map(own.map(({ path }) => [taskOf(basename(path)), path])) }
    })
}
