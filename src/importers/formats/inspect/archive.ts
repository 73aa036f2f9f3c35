// An Inspect .eval file is a zip. Only its header and its sample summaries are inflated.
import { isObject } from '../../../protocol/is-object.ts'
import { parsePythonJson } from '../../files/json.ts'
import { withArchive } from '../../files/zip.ts'
import { IMPORT_LIMITS } from '../../limits.ts'

const MEMBERS = /^(?:header|_journal\/start|summaries)\.json$/

/** The archive as the one object that a .json log would be, or undefined if it is another kind of zip. */
export function readArchive(path: string): Promise<unknown> {
  return withArchive(path, MEMBERS, async ({ names, read }) => {
    const json = async (name: string, limit: number): Promise<unknown> =>
      names.includes(name) ? parsePythonJson((await read(name, limit)).toString(), name) : undefined
    const { headerBytes, summariesBytes } = IMPORT_LIMITS
    const log = (await json('header.json', headerBytes)) ?? (await json('_journal/start.json', headerBytes))
    return isObject(log) ? { ...log, samples: await json('summaries.json', summariesBytes) } : log
  })
}
