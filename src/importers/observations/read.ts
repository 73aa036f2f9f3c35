// Observations from a JSON, JSON Lines or CSV file, which is read twice: once to check, and once to send.
import { fail, within } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import { Observation } from '../../protocol/routes/evidence.ts'
import { Time, toTime } from '../../protocol/values.ts'
import { refuse } from '../errors.ts'
import { readJson, readJsonLines, rowsOf } from '../files/json.ts'
import { openSource } from '../files/source.ts'
import { syntaxOf } from '../formats/detect.ts'
import { isObject, type ReadContext } from '../formats/reader.ts'
import { flag } from '../options/flags.ts'
import { type ImportOptions, type Settings, settingsOf } from '../options/settings.ts'
import { readDate } from '../values/dates.ts'
import { csvRows, type EachRow, UNGRADED_ADVICE } from './csv.ts'

/** Reading pauses for a promise that `visit` returns. */
export type EachObservation = (visit: (observation: Observation, place: string) => unknown) => Promise<void>

/** Validates a row as an observation. The options supply the fields that it lacks. */
export function observationReader(settings: Settings, ungraded: boolean): (value: unknown) => Observation {
  const timeOf = (written: unknown): unknown =>
    typeof written !== 'string' || Time.safeParse(written).success
      ? written
      : toTime(readDate(written, settings.dateOrder))
  const observed_at = timeOf(settings.date)
  return (value) => {
    if (!isObject(value)) refuse('an observation must be a JSON object')
    const filled = {
      ...value,
      delegate_id: value.delegate_id ?? settings.delegateId,
      skill: value.skill ?? settings.skill ?? fail('INVALID_REQUEST', `no skill is named: pass ${flag('skill')}`),
      model_version: value.model_version ?? settings.modelVersion,
      observed_at: observed_at ?? timeOf(value.observed_at),
    }
    const observation = parse(Observation, filled, 'the observation')
    const { score, success, error } = observation
    if (error !== undefined && (score !== undefined || success)) {
      fail('INVALID_REQUEST', 'give a score or success, or else an error')
    }
    // Ungraded rows must be asked for, since a file whose score column was dropped looks the same.
    if ((score ?? success ?? error) === undefined && !ungraded) {
      fail('INVALID_REQUEST', `give a score or success, or else an error; ${UNGRADED_ADVICE}`)
    }
    return observation
  }
}

export type FileContext = Omit<ReadContext, 'tasks'>
type FileOptions = Partial<ImportOptions> & { ungraded?: boolean }

export async function openFile(path: string, options: FileOptions, note: FileContext['note']): Promise<FileContext> {
  const settings = settingsOf(options)
  const source = await openSource(path, options)
  if (source.isZip) refuse('it is a workbook or an archive: save it as CSV')
  return { source, settings, note }
}

/** The lines of JSON Lines, or the items of a list, which may be the document's `member`. */
export async function jsonRows(context: FileContext, member: string): Promise<EachRow> {
  const { source, settings } = context
  if (settings.scale !== undefined) refuse(`${flag('scale')} is for CSV: in JSON, a score is from 0 to 1`)
  const isWhole = syntaxOf(context) === 'json'
  const document = isWhole ? await readJson(source) : undefined
  const listed = isObject(document) ? (document[member] ?? document) : document
  return async (visit) => {
    for await (const row of isWhole ? rowsOf([listed].flat()) : readJsonLines(source)) await visit(row)
  }
}

export async function observationsIn(context: FileContext, ungraded = false): Promise<EachObservation> {
  const read = observationReader(context.settings, ungraded)
  const eachRow = await (syntaxOf(context) === 'csv' ? csvRows(context, ungraded) : jsonRows(context, 'observations'))
  return (visit) =>
    eachRow(({ place, value }) =>
      visit(
        within(place, () => read(value)),
        place,
      ),
    )
}

export async function openObservations(
  path: string,
  options: FileOptions,
  note: FileContext['note'],
): Promise<EachObservation> {
  return observationsIn(await openFile(path, options, note), options.ungraded)
}
