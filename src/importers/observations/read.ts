// Observations from a file, which is read twice: once to check, and once to send.

import { fail, within } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/is-object.ts'
import { parse } from '../../protocol/parse.ts'
import { Observation } from '../../protocol/routes/evidence.ts'
import { Time, toTime } from '../../protocol/values.ts'
import { refuse } from '../errors.ts'
import { describeErrors } from '../formats/reader.ts'
import { flag } from '../options/flags.ts'
import type { Settings } from '../options/settings.ts'
import { readDate } from '../values/dates.ts'
import { composed, type FileOptions, type OpenFile, openFile } from './file.ts'
import { tableRows, UNGRADED_ADVICE } from './table.ts'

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
      delegate_id: composed(value.delegate_id) ?? settings.delegateId,
      skill:
        composed(value.skill) ?? settings.skill ?? fail('INVALID_REQUEST', `no skill is named: pass ${flag('skill')}`),
      model_version: composed(value.model_version) ?? settings.modelVersion,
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

export function observationsIn(file: OpenFile, ungraded = false): EachObservation {
  const { settings, note } = file
  const read = observationReader(settings, ungraded)
  const eachRow = 'table' in file ? tableRows(file.table, file, ungraded) : file.rows
  let isFirstPass = true
  return async (visit) => {
    let skipped = 0
    await eachRow(({ place, value }) => {
      const observation = within(place, () => read(value))
      return settings.skipErrors && observation.error !== undefined ? skipped++ : visit(observation, place)
    })
    if (isFirstPass && skipped > 0) note(describeErrors(skipped, 'row', settings))
    isFirstPass = false
  }
}

export async function openObservations(
  path: string,
  options: FileOptions,
  note: OpenFile['note'],
): Promise<EachObservation> {
  return observationsIn(await openFile(path, options, note), options.ungraded)
}
