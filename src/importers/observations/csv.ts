// A table of observations. Columns, numbers and dates are read as in a table of results.
import { quote, within } from '../../protocol/errors.ts'
import type { ErrorReport } from '../../protocol/ldp.ts'
import { toTime } from '../../protocol/values.ts'
import { Cells, textAt } from '../csv/cells.ts'
import { findColumns, Header } from '../csv/columns.ts'
import { eachRow, findLayout } from '../csv/layout.ts'
import { isBlank, verdictOf } from '../csv/numbers.ts'
import { asideOf, checkShape, LeftOut } from '../csv/rows.ts'
import type { DateOrder } from '../dates.ts'
import { flag } from '../flags.ts'
import type { Row } from '../json.ts'
import { listed, type Reading, refuse } from '../reading.ts'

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
] as const

function readVerdict(text: string): number | undefined {
  if (isBlank(text)) return undefined
  if (text === '0' || text === '1') return Number(text)
  return verdictOf(text) ?? refuse(`${quote(text)} is neither true nor false`)
}

export const outage = (message: string): ErrorReport => ({ category: 'runtime', retryable: true, message })

/** The first reading settles what only a whole column can, such as the order of day and month. */
export function csvRows({ source, settings, note }: Omit<Reading, 'tasks'>): EachRow {
  const layout = findLayout(source, settings)
  const header = new Header(layout.header)
  const columns = findColumns(layout.header, settings)
  if (!columns.perTask) refuse(`there is no task id among ${header}: name it with ${flag('taskColumn')}`)
  const own = Object.fromEntries(OWN_COLUMNS.map((name) => [name, header.take(header.find(name))]))
  // Lineage joins reports by their task ids, so one that is given as such is kept as it is.
  const taskId = header.find(settings.taskColumn ?? 'task_id')
  const taskColumns = taskId === undefined ? columns.task : [taskId]
  const { agent, score, version, date, cost, latency } = columns
  const read = [agent, score, version, date, cost, latency, ...taskColumns, ...Object.values(own)]
  const unread = layout.header.filter((name, at) => name && !read.includes(at))
  if (unread.length > 0) note(`did not read the columns ${listed(unread)}`)
  const values = new Cells(layout, columns, settings)
  let order: DateOrder | undefined

  function observationIn(cells: string[], line: number, leftOut: LeftOut): object | undefined {
    if (cells.every((cell) => !cell.trim())) return undefined
    const text = (at: number | undefined): string | undefined => textAt(cells, at) || undefined
    const task_id = taskColumns.flatMap((at) => text(at) ?? []).join('/')
    const aside = asideOf(columns, cells, textAt(cells, agent), task_id)
    if (aside) return void leftOut.add(aside, line)
    checkShape(columns, cells, textAt(cells, agent), task_id)
    const outcome = values.score(cells, undefined) ?? readVerdict(textAt(cells, own.success))
    const said = textAt(cells, own.error)
    const error = /^(?:|[-–—0]|false|n\/?a|nan|null|none)$/i.test(said) ? undefined : said
    if (outcome === undefined && !error) return void leftOut.add('with no score', line)
    const dates = values.date(cells, line)
    return {
      task_id,
      delegate_id: text(agent),
      skill: text(own.skill),
      // An error is a score of 0 already, and says why.
      score: error && outcome === 0 ? undefined : outcome,
      error: error && readVerdict(textAt(cells, own.retryable)) ? outage(error) : error,
      model_version: text(version),
      latency_ms: values.latencyMs(cells),
      cost_usd: values.costUsd(cells),
      tokens_used: values.tokens(cells, own.tokens_used),
      parent_task_id: text(own.parent_task_id),
      decision_id: text(own.decision_id),
      contract_id: text(own.contract_id),
      observed_at: dates && toTime((order ? dates[order] : Object.values(dates)[0]) as number),
    }
  }

  return async (visit) => {
    const leftOut = new LeftOut()
    await eachRow(source, layout, (cells, line) => {
      const place = `line ${line}`
      const value = within(place, () => observationIn(cells, line, leftOut))
      return value && visit({ place, value })
    })
    if (!order) leftOut.report(note)
    order = values.finish().order
  }
}
