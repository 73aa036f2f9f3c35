// A CSV file: one row for each agent and task, or a leaderboard with a score and a count.
import { quote, within } from '../../protocol/errors.ts'
import type { DateOrder, DateReadings } from '../dates.ts'
import { IMPORT_LIMITS } from '../limits.ts'
import { objectionTo } from '../metrics.ts'
import { flag } from '../options.ts'
import { counted, listed, type Measurement, type Reading, refuse, refuseAsEmpty } from '../reading.ts'
import { Tally } from '../tally.ts'
import { Cells, textAt } from './cells.ts'
import { type Columns, findColumns } from './columns.ts'
import { eachRow, findLayout, type Layout } from './layout.ts'

const TOTALS =
  'totals?|sub-?total|overall|gesamt(?:ergebnis)?|summe|totale|totaal|total g[eé]n[eé]ral|total geral|итого|合計|合计|总计'
const TOTAL = new RegExp(`^(?:grand )?(?:${TOTALS}):?$`, 'i')
const SUMMARY = new RegExp(
  `(?:^| )(?:${TOTALS}|sum|average|avg|mean|median|mittelwert|moyenne|m[eé]dia|promedio):?$`,
  'i',
)

/** One agent's rows, or one row of a leaderboard. */
interface Entry extends Pick<Measurement, 'line' | 'model' | 'version' | 'task'> {
  figures: Tally | Pick<Measurement, 'score' | 'count' | 'latencyMs' | 'costUsd'>
  /** The latest date under each order. */
  dates: DateReadings
  /** Its cell in the column that must not vary. */
  runsOn: string
}

class Table {
  readonly #reading: Reading
  readonly #columns: Columns
  readonly #cells: Cells
  readonly #entries = new Map<string, Entry>()
  readonly #leftOut = new Map<string, { rows: number; line: number }>()
  readonly #metrics = new Set<string>()

  constructor(layout: Layout, reading: Reading) {
    this.#reading = reading
    this.#columns = findColumns(layout.header, reading.settings)
    this.#cells = new Cells(layout, this.#columns, reading.settings)
  }

  /** What kind of row this is, if not a result. A task may really be called "sum", and an agent "my average". */
  #aside(cells: string[], agent: string, task: string): string | undefined {
    const { names, score, perTask, agent: agentAt } = this.#columns
    if (textAt(cells, score) === names[score]) return 'repeating the header'
    const unnamed = (agentAt !== undefined && !agent) || (perTask && !task)
    if (unnamed && cells.some((cell) => SUMMARY.test(cell.trim()))) return 'of totals'
    if (TOTAL.test(task) || (!perTask && SUMMARY.exec(agent)?.index === 0) || TOTAL.test(agent)) return 'of totals'
    const remark = unnamed ? !/\d/.test(textAt(cells, score)) && !agent && !task : false
    return remark || cells.filter((cell) => cell.trim()).length === 1 ? 'with no result' : undefined
  }

  #leaveOut(reason: string, line: number): void {
    const seen = this.#leftOut.get(reason) ?? { rows: 0, line }
    seen.rows++
    this.#leftOut.set(reason, seen)
  }

  #checkShape(cells: string[], agent: string, task: string): void {
    const { names, score, perTask, agent: agentAt } = this.#columns
    const overflows = cells.some((cell, at) => at >= names.length && cell.trim())
    if (overflows || cells.length <= score) {
      const advice = overflows ? 'put quotes around a value that holds the separator' : 'it may be cut short'
      refuse(`it has ${cells.length} cells under a header of ${names.length}: ${advice}`)
    }
    if (agentAt !== undefined && !agent)
      refuse(`column ${quote(names[agentAt])} is empty: fill it, or choose another ${flag('agentColumn')}`)
    if (perTask && !task) refuse(`it names no task: fill that in, or choose another ${flag('taskColumn')}`)
  }

  /** In a long table, a column says which metric each row holds. */
  #hasMetric(cells: string[]): boolean {
    if (this.#columns.metric === undefined) return true
    const metric = textAt(cells, this.#columns.metric)
    const wanted = this.#reading.settings.metric
    if (this.#metrics.size < 100) this.#metrics.add(metric)
    if (wanted === undefined && this.#metrics.size > 1) {
      refuse(`the rows mix the metrics ${listed(this.#metrics)}: choose one with ${flag('metric')}`)
    }
    return wanted === undefined || metric === wanted
  }

  add(cells: string[], line: number): void {
    const columns = this.#columns
    if (cells.every((cell) => !cell.trim())) return
    const agent = textAt(cells, columns.agent)
    const parts = columns.task.map((at) => textAt(cells, at)).filter(Boolean)
    const task = parts.length === 1 ? (parts[0] as string) : parts.join('/')
    const aside = this.#aside(cells, agent, task)
    if (aside) {
      this.#leaveOut(aside, line)
      return
    }
    this.#checkShape(cells, agent, task)
    if (!this.#hasMetric(cells) || !this.#reading.tasks.has(task, ...parts)) return
    const count = columns.perTask ? undefined : this.#cells.count(cells)
    const score = this.#cells.score(cells, columns.perTask ? undefined : (count ?? this.#reading.settings.sampleSize))
    if (score === undefined) {
      this.#leaveOut('with no score', line)
      return
    }
    const [latencyMs, costUsd] = [this.#cells.latencyMs(cells), this.#cells.costUsd(cells)]
    const entry = this.#entryOf(cells, line, agent)
    if (entry.figures instanceof Tally) entry.figures.add(task, score, latencyMs, costUsd)
    else Object.assign(entry, { line, task: task || undefined, figures: { score, count, latencyMs, costUsd } })
    const dates = this.#cells.date(cells, line)
    for (const order in dates) {
      entry.dates[order as DateOrder] = Math.max(entry.dates[order as DateOrder] ?? 0, dates[order as DateOrder] ?? 0)
    }
  }

  #entryOf(cells: string[], line: number, agent: string): Entry {
    const { perTask, names, model: modelAt, version: versionAt } = this.#columns
    const version = textAt(cells, versionAt)
    const runsOn = textAt(cells, modelAt)
    const key = !perTask ? String(line) : version ? `${agent}\n${version}` : agent
    let entry = this.#entries.get(key)
    if (!entry) {
      if (this.#entries.size === IMPORT_LIMITS.scoresPerFile) {
        refuse(
          `the limit is ${IMPORT_LIMITS.scoresPerFile} scores in a file. If each row is a task, pass ${flag('taskColumn')}`,
        )
      }
      const figures = perTask ? new Tally() : { score: 0 }
      entry = { model: agent || undefined, version: version || undefined, figures, dates: {}, runsOn }
      this.#entries.set(key, entry)
    }
    if (entry.runsOn !== runsOn) {
      refuse(
        `${quote(agent)} has both ${listed([entry.runsOn, runsOn])} in column ${quote(names[modelAt as number])}: ` +
          `pass that as ${flag('versionColumn')} to keep them apart, or name the ${flag('agentColumn')}`,
      )
    }
    return entry
  }

  measurements(): Measurement[] {
    const { settings, note } = this.#reading
    const { names, score } = this.#columns
    const { order, scaled } = this.#cells.finish()
    const metric = (this.#metrics.size > 0 && (settings.metric ?? [...this.#metrics][0])) || (names[score] as string)
    const objection = objectionTo({ name: settings.scale === 'count' ? '' : metric })
    if (objection) refuse(`${objection}; choose another ${flag('scoreColumn')} or ${flag('metric')}`)
    if (this.#entries.size === 0 && !settings.tasks) {
      const offered = this.#metrics.size > 0 ? `; ${flag('metric')} chooses among ${listed(this.#metrics)}` : ''
      refuseAsEmpty(`no row has a score for ${quote(metric)}${offered}`)
    }
    for (const [reason, { rows, line }] of this.#leftOut) {
      note(`left out ${counted(rows, 'row')} ${reason} (${rows > 1 ? 'the first is ' : ''}line ${line})`)
    }
    let repeats = 0
    const measurements = [...this.#entries.values()].map(({ figures, dates, runsOn: _, ...entry }): Measurement => {
      if (figures instanceof Tally) repeats += figures.rows - figures.tasks
      return {
        format: 'csv',
        ...entry,
        metric,
        scaled,
        date: dates[order],
        ...(figures instanceof Tally ? figures.figures() : figures),
      }
    })
    const task = listed(this.#columns.task.map((at) => names[at] as string))
    if (repeats > 0)
      note(`${counted(repeats, 'row')} repeated an agent's ${task}; each task counts once, at its mean score`)
    return measurements
  }
}

export async function readCsv(reading: Reading): Promise<Measurement[]> {
  const layout = findLayout(reading.source, reading.settings)
  const table = new Table(layout, reading)
  await eachRow(reading.source, layout, (cells, line) => within(`line ${line}`, () => table.add(cells, line)))
  return table.measurements()
}
