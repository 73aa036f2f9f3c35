// Turns a wide table, which has a column of scores for each agent, task or benchmark, into a long one.
import { listed, refuse } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import { Selection } from '../../options/selection.ts'
import type { Settings } from '../../options/settings.ts'
import { isKnownQuality, isSuspect } from '../../values/metric-names.ts'
import type { ReadContext } from '../reader.ts'
import { Header } from './header.ts'
import { isMeasure } from './names.ts'
import { isBlank, isFigure } from './numbers.ts'
import { isTaskId } from './rows.ts'
import { type Table, textAt } from './table.ts'

const NAME_OF = { agents: 'delegate_id', tasks: 'task_id', benchmarks: 'benchmark' }
/** These describe the whole row, so each score is given them. */
const CARRIED = ['agent', 'taskId', 'task', 'benchmark', 'count', 'version', 'metric', 'date'] as const
const DESCRIPTIVE =
  /^(?:rank|#|no\.?|level|difficulty|weight|seed|run|trial|epoch|attempt|year|index|unnamed: 0|__index_level_0__)$/i
const SUMMARY = /^(?:total|sum|mean|median|avg|average|overall):?$/i

/** Columns are evidently agents when rows are tasks, and nothing else names an agent or a metric. */
function evidentlyAgents(header: Header, scores: string[], settings: Settings): boolean {
  const { delegateId, agents, agentColumn, scoreColumn, metric, taskColumn } = settings
  if (agentColumn || scoreColumn || metric || (delegateId && !agents)) return false
  const rowsAreTasks = taskColumn || header.has('taskId', 'task', 'looseTaskId', 'benchmark')
  const isMetric = (name: string): boolean =>
    isKnownQuality(name) || isSuspect(name) || isMeasure(name) || /(?:score|rate)$/i.test(name)
  return (
    Boolean(rowsAreTasks) && !header.has('agent', 'score', 'outcome') && scores.length > 1 && !scores.some(isMetric)
  )
}

/** A long table is returned as it is. */
export function asLongTable(table: Table, { settings, note }: Pick<ReadContext, 'settings' | 'note'>): Table {
  const header = new Header(table.header)
  if (!settings.wide && header.has('agent')) return table
  const { agentColumn, taskColumn, benchmarkColumn, countColumn, versionColumn, dateColumn } = settings
  const given = [agentColumn, taskColumn, benchmarkColumn, countColumn, versionColumn, dateColumn].flatMap((name) =>
    name ? header.findAll(name) : [],
  )
  const carried = new Set([...given, ...CARRIED.map((role) => header.usual(role))].filter((at) => at !== undefined))
  if (!taskColumn && !header.has('taskId', 'task')) carried.add(header.usual('looseTaskId') ?? -1)
  carried.delete(-1)
  const index = header.index(table.preview)
  const others = [...table.header.keys()].filter((at) => table.header[at] && !carried.has(at) && at !== index)
  const nameOf = (at: number): string => table.header[at] as string
  const figures = others.filter((at) => {
    const filled = table.preview.map((cells) => textAt(cells, at)).filter((text) => !isBlank(text))
    return (
      !DESCRIPTIVE.test(nameOf(at)) && !SUMMARY.test(nameOf(at)) && filled.filter(isFigure).length * 2 >= filled.length
    )
  })
  const wide = settings.wide ?? (evidentlyAgents(header, figures.map(nameOf), settings) ? 'agents' : undefined)
  if (!wide) return table
  // An agent or a task may have any name, but a benchmark's column is often named for its metric.
  const scores = figures.filter((at) => !isMeasure(nameOf(at)) && !(wide === 'benchmarks' && isSuspect(nameOf(at))))
  if (scores.length === 0) refuse(`${flag('wide')} was given, but none of ${header} holds scores`)
  for (const at of scores) header.take(at)

  const read = new Set(scores)
  const unread = others.filter((at) => !read.has(at)).map(nameOf)
  const rest = unread.length > 0 ? `, and did not read ${listed(unread)}` : ''
  note(`read the columns ${listed(scores.map(nameOf))} as ${wide}${rest}`)
  const agents = new Selection('agents', wide === 'agents' ? settings.agents : undefined)
  const chosen = scores.filter((at) => agents.has(nameOf(at)))
  const kept = [...carried].map((at) => [at, nameOf(at)] as const)
  // Where no column names the rows, pandas has left their names in its index.
  const rowsAreNamed = wide === 'agents' ? carried.size > 0 : agentColumn || header.has('agent')
  if (index !== undefined && !rowsAreNamed) kept.push([index, NAME_OF[wide === 'agents' ? 'tasks' : 'agents']])

  function rowsOf(cells: string[]): string[][] {
    if (cells.slice(table.header.length).some((cell) => cell.trim()))
      refuse(`a row has ${cells.length} cells under a header of ${table.header.length}`)
    const repeatsHeader = scores.every((at) => textAt(cells, at) === nameOf(at))
    const filled = cells.filter((cell) => cell.trim())
    const isUnscored = wide === 'agents' && cells.length >= table.header.length && isTaskId(filled[0]?.trim() ?? '')
    const isRemark = filled.length < 2 && !isUnscored && scores.every((at) => !isFigure(textAt(cells, at)))
    if (repeatsHeader || isRemark) return []
    // A row of averages under the columns is left out, as a row of totals is.
    const shared = kept.map(([at]) => (SUMMARY.test(textAt(cells, at)) ? 'Total' : (cells[at] ?? '')))
    return chosen.map((at) => [nameOf(at), cells[at] ?? '', ...shared])
  }
  const each: Table['each'] = (visit) =>
    table.each((cells, line) => {
      const rows = rowsOf(cells)
      const visitFrom = (first: number): unknown => {
        for (let at = first; at < rows.length; at++) {
          const visited = visit(rows[at] as string[], line)
          if (visited instanceof Promise) return visited.then(() => visitFrom(at + 1))
        }
        return undefined
      }
      return visitFrom(0)
    })
  const names = [NAME_OF[wide], 'score', ...kept.map(([, name]) => name)]
  return { ...table, header: names, preview: table.preview.slice(0, 20).flatMap(rowsOf), each }
}
