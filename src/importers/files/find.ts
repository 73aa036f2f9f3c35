import { readdir, realpath, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { printablePath, refuse } from '../errors.ts'
import { IMPORT_LIMITS } from '../limits.ts'
import { openSource } from './source.ts'

export interface FoundFile {
  path: string
  /** False when it only lay in a folder that was named. */
  named: boolean
}

const RESULT_FILE = /\.(csv|tsv|json|jsonl|ndjson|eval|xlsx|parquet|xml)$/i

/** A harness's folder holds its report beside what the agents and their tests wrote, which are not results. */
async function harnessReport(folder: string, names: string[]): Promise<string | undefined> {
  if (names.includes('results.json') && names.includes('run_metadata.json') && names.includes('tb.lock'))
    return join(folder, 'results.json')
  if (!names.includes('result.json')) return undefined
  const path = join(folder, 'result.json')
  return (await stat(path)).isFile() && (await openSource(path, {})).head.includes('"n_total_trials"')
    ? path
    : undefined
}

async function* walk(folder: string): AsyncIterable<string> {
  const entries = await readdir(folder, { withFileTypes: true })
  const report = await harnessReport(
    folder,
    entries.map(({ name }) => name),
  )
  if (report) return yield report
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    // Excel keeps a lock file, ~$NAME.xlsx, beside an open workbook.
    if (/^(?:\.|~\$)/.test(entry.name) || entry.name === 'node_modules') continue
    const path = join(folder, entry.name)
    // Links to files are followed (a Hugging Face cache is made of them); links to folders could loop.
    if (entry.isDirectory()) yield* walk(path)
    else if (RESULT_FILE.test(entry.name) && (entry.isFile() || (await stat(path)).isFile())) yield path
  }
}

/** The files that `paths` name or hold, each once, in a fixed order. */
export async function findFiles(paths: string[]): Promise<FoundFile[]> {
  const found = new Map<string, FoundFile>()
  for (const given of paths) {
    try {
      const kind = await stat(given)
      if (kind.isFile()) found.set(await realpath(given), { path: given, named: true })
      else if (!kind.isDirectory())
        refuse(`${printablePath(given)} is a pipe or a device: save the results to a file first`)
      else {
        for await (const path of walk(given)) {
          const real = await realpath(path)
          if (!found.has(real)) found.set(real, { path, named: false })
          if (found.size > IMPORT_LIMITS.files)
            refuse(`${printablePath(given)} holds over ${IMPORT_LIMITS.files} files`)
        }
      }
    } catch (error) {
      const { code, path } = error as NodeJS.ErrnoException
      if (!path) throw error
      refuse(
        `${printablePath(path)}: ${code === 'ENOENT' ? 'there is no such file or folder' : `it cannot be read (${code})`}`,
      )
    }
  }
  if (found.size === 0)
    refuse(
      `there is no .csv, .tsv, .json, .jsonl, .ndjson, .eval, .xlsx, .parquet or .xml file in ${printablePath(paths.join(', '))}`,
    )
  return [...found.values()]
}
