// A table of observations. Columns, numbers and dates are read as in a table of results.
import { quote, within } from '../../protocol/errors.ts'
import type { ErrorReport } from '../../protocol/ldp/documents.ts'
import { toTime } from '../../protocol/values.ts'
import { listed, refuse } from '../errors.ts'
import type { Row } from '../files/json.ts'
import { type ReadContext, unitOf } from '../formats/reader.ts'
import { Cells, textAt } from '../formats/table/cells.ts'
import { findColumns } from '../formats/table/columns.ts'
import { Header } from '../formats/table/header.ts'
import { errorIn, isBlank, readNumber, verdictOf } from '../formats/table/numbers.ts'
import { checkShape, LeftOut, nonResultKind } from '../formats/table/rows.ts'
import { openTable } from '../formats/table/sources/open.ts'
import { asLongTable } from '../formats/table/wide.ts'
import { flag } from '../options/flags.ts'
import type { DateOrder } from '../values/dates.ts'

export type EachRow = (visit: (row: Row) => unknown) => Promise<void>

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
export async function csvRows(context: Omit<ReadContext, 'tasks'>, ungraded: boolean): Promise<EachRow> {
  const { settings, note } = context
  const opened = await openTable(context)
  const table = ungraded ? opened : asLongTable(opened, context)
  const header = new Header(table.header)
  const unit = unitOf(table.format)
  const columns = findColumns(table, settings, { optional: ungraded, advice: `; ${UNGRADED_ADVICE}` })
  if (!columns.perTask) refuse(`there is no task id among ${header}: name it with ${flag('taskColumn')}`)
  const own = Object.fromEntries(OWN_COLUMNS.map((name) => [name, header.take(header.find(name))]))
  // Lineage joins reports by their task ids, so one that is given as such is kept as it is.
  const taskId = header.find(settings.taskColumn ?? 'task_id')
  const taskColumns = taskId === undefined ? columns.task : [taskId]
  const { agent, score, version, date, cost, latency } = columns
  const read = [agent, score, version, date, cost, latency, ...taskColumns, ...Object.values(own)]
  const unread = table.header.filter((name, at) => name && !read.includes(at))
  if (unread.length > 0) note(`did not read the columns ${listed(unread)}`)
  const values = new Cells(table, columns, settings)
  let order: DateOrder | undefined

  function observationIn(cells: string[], line: number, leftOut: LeftOut): object | undefined {
    if (cells.every((cell) => !cell.trim())) return undefined
    const text = (at: number | undefined): string | undefined => textAt(cells, at) || undefined
    const task_id = taskColumns.flatMap((at) => text(at) ?? []).join('/')
    const aside = nonResultKind(columns, cells, textAt(cells, agent), task_id)
    if (aside) return void leftOut.add(aside, line)
    checkShape(columns, cells, textAt(cells, agent), task_id)
    const outcome = values.score(cells, undefined) ?? readVerdict(textAt(cells, own.success))
    const error = errorIn(textAt(cells, own.error))
    // "error" or "skipped" in place of a score does not say that the delegate answered.
    const isUngraded = ungraded && !/error|skipped/i.test(textAt(cells, score))
    if (outcome === undefined && !error && !isUngraded) return void leftOut.add('with no score', line)
    const dates = values.date(cells, line)
    return {
      task_id,
      delegate_id: text(agent),
      skill: text(own.skill),
      // An error already counts as a score of 0, so the score is left out.
      score: error && outcome === 0 ? undefined : outcome,
      error: error && readVerdict(textAt(cells, own.retryable)) ? outage(error) : error,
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
    if (isEmpty && !ungraded && leftOut.has('with no score')) {
      refuse(
        `no row has a score in column ${quote(columns.names[score as number])}: choose another ${flag('scoreColumn')}; ${UNGRADED_ADVICE}`,
      )
    }
    order = values.finish().order
  }
}
