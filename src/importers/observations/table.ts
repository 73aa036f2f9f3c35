// A table of observations. Columns, numbers and dates are read as in a table of results.
import { quote, within } from '../../protocol/errors.ts'
import type { ErrorReport } from '../../protocol/ldp/documents.ts'
import { toTime } from '../../protocol/values.ts'
import { listed, refuse } from '../errors.ts'
import { describeErrors, unitOf } from '../formats/reader.ts'
import { Cells } from '../formats/table/cells.ts'
import { findColumns } from '../formats/table/columns.ts'
import { Header } from '../formats/table/header.ts'
import { errorIn, isBlank, readNumber, verdictOf } from '../formats/table/numbers.ts'
import { checkShape, endedInError, LeftOut, nonResultKind, taskIdOf } from '../formats/table/rows.ts'
import { type Table, textAt } from '../formats/table/table.ts'
import { asLongTable } from '../formats/table/wide.ts'
import { flag } from '../options/flags.ts'
import type { DateOrder } from '../values/dates.ts'
import type { EachRow, OpenFile } from './file.ts'

const OWN_COLUMNS = [
  'skill',
  'success',
  'error',
  'retryable',
  'tokens_used',
  'parent_task_id',
  'decision_id',
  'contract_id',
  'attempt',
] as const

function readVerdict(text: string): number | undefined {
  if (isBlank(text)) return undefined
  if (text === '0' || text === '1') return Number(text)
  return verdictOf(text) ?? refuse(`${quote(text)} is neither true nor false`)
}

function readAttempt(text: string): number | undefined {
  if (isBlank(text)) return undefined
  const attempt = readNumber(text, 'small')
  return Number.isInteger(attempt) ? attempt : refuse(`${quote(text)} is not the number of an attempt, such as 2`)
}

export const UNGRADED_ADVICE = 'for calls that nothing has graded yet, pass --ungraded'

export const outage = (message: string): ErrorReport => ({ category: 'transport', retryable: true, message })

/**
 * A first pass finds what takes a whole column to tell, such as the order of day and month. With `ungraded`, a row
 * needs no score, and the table no column for one.
 */
export function tableRows(opened: Table, file: OpenFile, ungraded: boolean): EachRow {
  const { settings, note } = file
  const table = ungraded ? opened : asLongTable(opened, file)
  const header = new Header(table.header)
  const unit = unitOf(table.format)
  const columns = findColumns(table, settings, { optional: ungraded, advice: `; ${UNGRADED_ADVICE}` })
  if (!columns.perTask) refuse(`there is no task id among ${header}: name it with ${flag('taskColumn')}`)
  const own = Object.fromEntries(OWN_COLUMNS.map((name) => [name, header.take(header.find(name))]))
  // Lineage joins reports by their task ids, so one that is given as such is kept as it is.
  const taskId = header.find(settings.taskColumn ?? 'task_id')
  const taskColumns = taskId === undefined ? columns.task : [taskId]
  const { agent, score, version, date, cost, latency, metric, errors } = columns
  const read = [agent, score, version, date, cost, latency, metric, ...errors, ...taskColumns, ...Object.values(own)]
  const unread = table.header.filter((name, at) => name && !read.includes(at))
  if (unread.length > 0) note(`did not read the columns ${listed(unread)}`)
  const values = new Cells(table, columns, settings)
  const metrics = new Set<string>()
  let order: DateOrder | undefined
  let failures = 0

  /** Each row of a task would otherwise correct the one before, and only its last metric would count. */
  function requireOneMetric(cells: string[]): void {
    if (metric === undefined || metrics.add(textAt(cells, metric)).size === 1) return
    refuse(`the rows mix the metrics ${listed(metrics)}: keep one, and send the others as named late scores`)
  }

  const causeIn = (cells: string[]): string =>
    [...errors, score, ...columns.statuses].map((at) => errorIn(textAt(cells, at))).find(Boolean) ?? 'error'

  function observationIn(cells: string[], line: number, leftOut: LeftOut): object | undefined {
    if (cells.every((cell) => !cell.trim())) return undefined
    const text = (at: number | undefined): string | undefined => textAt(cells, at) || undefined
    const task_id = taskColumns.flatMap((at) => text(at) ?? []).join('/')
    const aside = nonResultKind(columns, cells, textAt(cells, agent), task_id)
    if (aside) return void leftOut.add(aside, line)
    checkShape(columns, cells, textAt(cells, agent), task_id)
    requireOneMetric(cells)
    const failed = endedInError(columns, cells)
    const outcome = (failed ? undefined : values.score(cells, undefined)) ?? readVerdict(textAt(cells, own.success))
    const stated = errorIn(textAt(cells, own.error))
    const error = stated ?? (failed && !outcome ? causeIn(cells) : undefined)
    const isOutage = error && readVerdict(textAt(cells, own.retryable))
    if (error && !stated && !isOutage) failures++
    // "skipped" in place of a score does not say that the delegate answered.
    const isUngraded = ungraded && !/skipped/i.test(textAt(cells, score))
    if (outcome === undefined && !error && !isUngraded) return void leftOut.add('with no score', line)
    const dates = values.date(cells, line)
    return {
      task_id: taskIdOf(columns, task_id),
      delegate_id: text(agent),
      skill: text(own.skill),
      // An error already counts as a score of 0, so the score is left out.
      score: error && outcome === 0 ? undefined : outcome,
      error: isOutage ? outage(error) : error,
      model_version: text(version),
      latency_ms: values.latencyMs(cells),
      cost_usd: values.costUsd(cells),
      tokens_used: values.tokens(cells, own.tokens_used),
      parent_task_id: text(own.parent_task_id),
      decision_id: text(own.decision_id),
      contract_id: text(own.contract_id),
      attempt: readAttempt(textAt(cells, own.attempt)),
      observed_at: dates && toTime((order ? dates[order] : Object.values(dates)[0]) as number),
    }
  }

  return async (visit) => {
    const leftOut = new LeftOut()
    let isEmpty = true
    await table.each((cells, line) => {
      const place = `${unit} ${line}`
      const value = within(place, () => observationIn(cells, line, leftOut))
      isEmpty &&= !value
      return value && visit({ place, value })
    })
    if (!order) leftOut.report(note, unit)
    if (!order && failures > 0 && !settings.skipErrors) note(describeErrors(failures, 'row', settings))
    if (isEmpty && !ungraded && leftOut.has('with no score')) {
      refuse(
        `no row has a score in column ${quote(columns.names[score as number])}: choose another ${flag('scoreColumn')}; ${UNGRADED_ADVICE}`,
      )
    }
    order = values.finish().order
  }
}
