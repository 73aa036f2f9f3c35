// Late scores from a file. Its rows name a task, and neither a delegate nor a skill.

import type { Client } from '../../client/client.ts'
import { within } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/is-object.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { parse } from '../../protocol/parse.ts'
import { LateScore } from '../../protocol/routes/evidence.ts'
import type { Reply } from '../../protocol/routes/index.ts'
import { waitingNotes } from '../../protocol/text/notes.ts'
import { listed, refuse } from '../errors.ts'
import { unitOf } from '../formats/reader.ts'
import { Cells } from '../formats/table/cells.ts'
import { findColumns } from '../formats/table/columns.ts'
import { Header } from '../formats/table/header.ts'
import { checkShape, endedInError, LeftOut, nonResultKind, taskIdOf } from '../formats/table/rows.ts'
import { type Table, textAt } from '../formats/table/table.ts'
import { flag } from '../options/flags.ts'
import { composed, type EachRow, type OpenFile } from './file.ts'
import { refuseBatch } from './send.ts'

/** Reading pauses for a promise that `visit` returns. */
export type EachScore = (visit: (score: LateScore, place: string) => unknown) => Promise<void>

function tableScores(table: Table, { settings, note }: OpenFile): EachRow | undefined {
  const unit = unitOf(table.format)
  const header = new Header(table.header)
  if (header.find('skill') !== undefined) return undefined
  const named = header.find('name')
  // A table of results needs an agent, and this one has none.
  const columns = findColumns(table, { ...settings, delegateId: 'none' })
  if (columns.agent !== undefined && columns.agent !== named) return undefined
  const name = named ?? columns.metric
  const task = header.find(settings.taskColumn ?? 'task_id') ?? columns.task.at(-1)
  if (task === undefined || !columns.perTask)
    refuse(`there is no task id among ${header}: name it with ${flag('taskColumn')}`)
  const unread = table.header.filter((text, at) => text && ![task, name, columns.score].includes(at))
  if (unread.length > 0) note(`did not read the columns ${listed(unread)}`)
  const values = new Cells(table, columns, settings)
  const shape = { ...columns, agent: undefined }
  let isFirstPass = true

  function scoreIn(cells: string[], line: number, leftOut: LeftOut): object | undefined {
    if (cells.every((cell) => !cell.trim())) return undefined
    const task_id = textAt(cells, task)
    const aside = nonResultKind(shape, cells, '', task_id)
    if (aside) return void leftOut.add(aside, line)
    checkShape(shape, cells, '', task_id)
    if (endedInError(columns, cells)) {
      if (settings.skipErrors) return void leftOut.add('that ended in an error', line)
      refuse(
        `it has an error and no score: write 0 if the task failed, or pass ${flag('skipErrors')} if the grader did`,
      )
    }
    const score = values.score(cells, undefined)
    if (score === undefined) return void leftOut.add('with no score', line)
    return { task_id: taskIdOf(columns, task_id), name: textAt(cells, name) || undefined, score }
  }

  return async (visit) => {
    const leftOut = new LeftOut()
    await table.each((cells, line) => {
      const place = `${unit} ${line}`
      const value = within(place, () => scoreIn(cells, line, leftOut))
      return value && visit({ place, value })
    })
    if (isFirstPass) leftOut.report(note, unit)
    isFirstPass = false
    values.finish()
  }
}

/** Undefined if the file holds observations: it, or an option, names a delegate or a skill. */
export function scoresIn(file: OpenFile): EachScore | undefined {
  const { skill, delegateId, agentColumn } = file.settings
  if ((skill ?? delegateId ?? agentColumn) !== undefined) return undefined
  if ('fields' in file && (file.fields.includes('delegate_id') || file.fields.includes('skill'))) return undefined
  const rows = 'table' in file ? tableScores(file.table, file) : file.rows
  if (!rows) return undefined
  const read = (value: unknown): LateScore =>
    parse(LateScore, isObject(value) ? { ...value, name: composed(value.name ?? undefined) } : value, 'the score')
  return (visit) =>
    rows(({ place, value }) =>
      visit(
        within(place, () => read(value)),
        place,
      ),
    )
}

/** Returns how many there are. */
export async function checkScores(each: EachScore, onProgress: (checked: number) => void): Promise<number> {
  let count = 0
  await each(() => onProgress(++count))
  return count > 0 ? count : refuse('it holds no observation or score')
}

/** One batch at a time, since a later score of a name replaces an earlier one. */
export async function sendScores(
  client: Client,
  each: EachScore,
  onProgress: (sent: number) => void,
): Promise<Reply<'score'>> {
  const total = { accepted: 0, duplicates: 0, waiting: 0, log_index: 0 }
  const batch = { scores: [] as LateScore[], places: [] as string[] }

  async function send(): Promise<void> {
    const [scores, places] = [batch.scores.splice(0), batch.places.splice(0)]
    const reply = await client.score({ scores }).catch((error) => refuseBatch(error, places, total, 'score'))
    for (const name of ['accepted', 'duplicates', 'waiting'] as const) total[name] += reply[name]
    total.log_index = reply.log_index
    onProgress(total.accepted + total.duplicates)
  }

  await each((score, place) => {
    batch.places.push(place)
    return batch.scores.push(score) === LIMITS.batchItems ? send() : undefined
  })
  if (batch.scores.length > 0) await send()
  return { ...total, notes: waitingNotes(total.waiting) }
}
