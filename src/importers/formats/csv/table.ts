// A CSV file: one row for each agent and task, or a leaderboard with a score and a count.
import { quote, within } from '../../../protocol/errors.ts'
import { plural } from '../../../protocol/text/words.ts'
import { listed, refuse, refuseAsEmpty } from '../../errors.ts'
import { IMPORT_LIMITS } from '../../limits.ts'
import { flag } from '../../options/flags.ts'
import type { DateCandidates, DateOrder } from '../../values/dates.ts'
import { whyNotAQuality } from '../../values/metrics.ts'
import { TaskScores } from '../../values/task-scores.ts'
import type { Measurement, ReadContext } from '../reader.ts'
import { Cells, textAt } from './cells.ts'
import { type Columns, findColumns } from './columns.ts'
import { eachRow, findLayout, type Layout } from './layout.ts'
import { checkShape, LeftOut, nonResultKind } from './rows.ts'

/** One agent's rows, or one row of a leaderboard. */
interface Entry extends Pick<Measurement, 'line' | 'version' | 'task'> {
  figures: TaskScores | Pick<Measurement, 'score' | 'count' | 'latencyMs' | 'costUsd'>
  /** The latest date under each possible order of day and month. */
  dates: DateCandidates

  /** How many rows spell the agent each way. */
  spellings: Map<string, number>
}

class Table {
  readonly #context: ReadContext
  readonly #columns: Columns
  readonly #cells: Cells
  readonly #entries = new Map<string, Entry>()
  readonly #leftOut = new LeftOut()
  /** Each agent's model or version, to notice one name that covers two. */
  readonly #runsOn = new Map<string, string>()
  readonly #metrics = new Set<string>()

  constructor(layout: Layout, context: ReadContext) {
    this.#context = context
    this.#columns = findColumns(layout.header, context.settings)
    this.#cells = new Cells(layout, this.#columns, context.settings)
  }

  /** In a long table, a column says which metric each row holds. */
  #hasMetric(cells: string[]): boolean {
    if (this.#columns.metric === undefined) return true
    const metric = textAt(cells, this.#columns.metric)
    const wanted = this.#context.settings.metric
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
    const aside = nonResultKind(columns, cells, agent, task)
    if (aside) {
      this.#leftOut.add(aside, line)
      return
    }
    checkShape(columns, cells, agent, task)
    if (!this.#hasMetric(cells) || !this.#context.tasks.has(task, ...parts)) return
    const count = columns.perTask ? undefined : this.#cells.count(cells)
    const score = this.#cells.score(cells, columns.perTask ? undefined : (count ?? this.#context.settings.sampleSize))
    if (score === undefined) {
      this.#leftOut.add('with no score', line)
      return
    }
    const [latencyMs, costUsd] = [this.#cells.latencyMs(cells), this.#cells.costUsd(cells)]
    const entry = this.#entryOf(cells, line, agent)
    if (entry.figures instanceof TaskScores) entry.figures.add(task, score, latencyMs, costUsd)
    else Object.assign(entry, { task: task || undefined, figures: { score, count, latencyMs, costUsd } })
    const dates = this.#cells.date(cells, line)
    for (const order in dates) {
      entry.dates[order as DateOrder] = Math.max(entry.dates[order as DateOrder] ?? 0, dates[order as DateOrder] ?? 0)
    }
  }

  #checkModel(cells: string[], who: string, agent: string): void {
    const { names, model: at } = this.#columns
    if (at === undefined) return
    const model = textAt(cells, at)
    const first = this.#runsOn.get(who) ?? model
    this.#runsOn.set(who, first)
    if (model === first) return
    refuse(
      `${quote(agent)} has both ${listed([first, model])} in column ${quote(names[at])}: ` +
        `pass that as ${flag('versionColumn')} to keep them apart, or name the ${flag('agentColumn')}`,
    )
  }

  #entryOf(cells: string[], line: number, agent: string): Entry {
    const { perTask, version: versionAt } = this.#columns
    const version = textAt(cells, versionAt)

    // Typed by hand, one agent's rows may differ in case, width or a final full stop.
    const folded = agent.normalize('NFKC').toLowerCase().replace(/\.$/, '')
    const who = version ? `${folded}\n${version}` : folded
    this.#checkModel(cells, who, agent)
    const key = perTask ? who : String(line)
    let entry = this.#entries.get(key)
    if (!entry) {
      if (this.#entries.size === IMPORT_LIMITS.scoresPerFile) {
        refuse(
          `the limit is ${IMPORT_LIMITS.scoresPerFile} scores in a file. If each row is a task, pass ${flag('taskColumn')}`,
        )
      }
      const figures = perTask ? new TaskScores() : { score: 0 }
      entry = { line, version: version || undefined, figures, dates: {}, spellings: new Map() }
      this.#entries.set(key, entry)
    }
    entry.spellings.set(agent, (entry.spellings.get(agent) ?? 0) + 1)
    return entry
  }

  measurements(): Measurement[] {
    const { settings, note } = this.#context
    const { names, score } = this.#columns
    const { order, scaled } = this.#cells.finish()
    const metric =
      (this.#metrics.size > 0 && (settings.metric ?? [...this.#metrics][0])) || (names[score as number] as string)
    const objection =
      settings.scale !== 'count' &&
      whyNotAQuality({ name: metric }, { metric: settings.scoreColumn ?? settings.metric, scale: settings.scale })
    if (objection) refuse(`${objection}; choose another ${flag('scoreColumn')} or ${flag('metric')}`)
    if (this.#entries.size === 0 && !settings.tasks) {
      const offered = this.#metrics.size > 0 ? `; ${flag('metric')} chooses among ${listed(this.#metrics)}` : ''
      refuseAsEmpty(`no row has a score for ${quote(metric)}${offered}`)
    }
    this.#leftOut.report(note)
    let repeats = 0
    const measurements = [...this.#entries.values()].map(({ figures, dates, spellings, ...entry }): Measurement => {
      const [model, ...others] = [...spellings].sort((a, b) => b[1] - a[1]).map(([name]) => name)
      if (others.length > 0) note(`read ${listed(others)} as ${quote(model)}`)
      if (figures instanceof TaskScores) repeats += figures.rows - figures.tasks
      return {
        format: 'csv',
        ...entry,
        model,
        metric,
        scaled,
        date: dates[order],
        ...(figures instanceof TaskScores ? figures.figures() : figures),
      }
    })
    const task = listed(this.#columns.task.map((at) => names[at] as string))
    if (repeats > 0)
      note(`${plural(repeats, 'row')} repeated an agent's ${task}; each task counts once, at its mean score`)
    const { count } = this.#columns
    if (count !== undefined && task && !settings.countColumn) {
      note(
        `read as a leaderboard, since it has ${quote(names[count])}; if each row is one task, pass ${flag('taskColumn')}`,
      )
    }
    return measurements
  }
}

export async function readCsv(context: ReadContext): Promise<Measurement[]> {
  const layout = findLayout(context.source, context.settings)
  const table = new Table(layout, context)
  await eachRow(context.source, layout, (cells, line) => within(`line ${line}`, () => table.add(cells, line)))
  return table.measurements()
}
