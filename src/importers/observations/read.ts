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

async function rowsIn(context: Omit<ReadContext, 'tasks'>, ungraded: boolean): Promise<EachRow> {
  const { source, settings } = context
  if (source.isZip) refuse('it is a workbook or an archive: save it as CSV')
  const syntax = syntaxOf(context)
  if (syntax === 'csv') return csvRows(context, ungraded)
  if (settings.scale !== undefined) refuse(`${flag('scale')} is for CSV: in JSON, a score is from 0 to 1`)
  const document = syntax === 'json' ? await readJson(source) : undefined
  const listed = isObject(document) ? (document.observations ?? document) : document
  return async (visit) => {
    for await (const row of syntax === 'json' ? rowsOf([listed].flat()) : readJsonLines(source)) await visit(row)
  }
}

export async function openObservations(
  path: string,
  options: Partial<ImportOptions> & { ungraded?: boolean },
  note: (text: string) => void,
): Promise<EachObservation> {
  const settings = settingsOf(options)
  const { ungraded = false } = options
  const read = observationReader(settings, ungraded)
  const eachRow = await rowsIn({ source: await openSource(path, options), settings, note }, ungraded)
  return (visit) =>
    eachRow(({ place, value }) =>
      visit(
        within(place, () => read(value)),
        place,
      ),
    )
}
