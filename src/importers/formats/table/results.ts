// A table of results: one row for each agent and task, or a leaderboard with a score and a count.
import { quote } from '../../../protocol/errors.ts'
import { plural } from '../../../protocol/text/words.ts'
import { remembered } from '../../../ranking/collections.ts'
import { listed, refuse, refuseAsEmpty } from '../../errors.ts'
import { IMPORT_LIMITS } from '../../limits.ts'
import { flag } from '../../options/flags.ts'
import type { DateCandidates, DateOrder } from '../../values/dates.ts'
import { whyNotAQuality } from '../../values/metrics.ts'
import { TaskScores } from '../../values/task-scores.ts'
import { TaskSet } from '../../values/task-set.ts'
import { describeErrors, type Measurement, type ReadContext, unitOf } from '../reader.ts'
import { Cells } from './cells.ts'
import type { Columns } from './columns.ts'
import { checkOverlap, checkReruns, type LeaderboardRow, markPartialRows } from './leaderboard.ts'
import { isBlank } from './numbers.ts'
import { agentKey, checkShape, endedInError, LeftOut, nonResultKind, taskIdOf } from './rows.ts'
import { type Table, textAt } from './table.ts'

/** One agent's rows, or one row of a leaderboard. */
interface Group extends Pick<Measurement, 'line' | 'version' | 'task'> {
  figures: TaskScores | Pick<LeaderboardRow, 'score' | 'count' | 'latencyMs' | 'costUsd' | 'cells'>
  /** The latest date under each possible order of day and month. */
  dates: DateCandidates
  /** How many rows spell the agent each way. */
  spellings: Map<string, number>
}

export class Results {
  readonly #format: Table['format']
  readonly #set = new TaskSet()
  #errors = 0
  readonly #context: ReadContext
  readonly #columns: Columns
  readonly #cells: Cells
  readonly #groups = new Map<string, Group>()
  readonly #leftOut = new LeftOut()
  /** Each agent's model or version, to notice one name that covers two. */
  readonly #runsOn = new Map<string, string>()
  readonly #folded = new Map<string, string>()
  readonly #metrics = new Set<string>()

  constructor(table: Table, columns: Columns, context: ReadContext) {
    this.#format = table.format
    this.#context = context
    this.#columns = columns
    this.#cells = new Cells(table, columns, context.settings)
  }

  /** How many rows repeat a task that their agent has already taken. */
  get repeats(): number {
    const tallies = [...this.#groups.values()].map(({ figures }) => figures)
    return tallies.reduce((sum, tally) => sum + (tally instanceof TaskScores ? tally.rows - tally.tasks : 0), 0)
  }

  /** A row that stands for many tasks must not be counted as one. */
  #checkCount(cells: string[]): void {
    const { strayCount, names } = this.#columns
    if (!strayCount || strayCount.certain) return
    const count = textAt(cells, strayCount.at)
    if (isBlank(count) || Number(count) === 1) return
    const name = quote(names[strayCount.at])
    refuse(
      `column ${name} is ${quote(count)}. If the row stands for that many tasks, pass ${flag('countColumn')} ${name}, ` +
        `and ${flag('benchmark')} to pool the rows. If it is one task, pass ${flag('countColumn')} none`,
    )
  }

  #addTask(cells: string[], line: number, agent: string, task: string): Group | undefined {
    this.#checkCount(cells)
    const id = taskIdOf(this.#columns, task)
    const failed = endedInError(this.#columns, cells)
    if (failed) this.#errors++
    const score = failed ? (this.#context.settings.skipErrors ? undefined : 0) : this.#cells.score(cells, undefined)
    if (score === undefined) {
      this.#set.add(id)
      return failed ? undefined : void this.#leftOut.add('with no score', line)
    }
    const group = this.#groupOf(cells, line, agent)
    const tally = group.figures as TaskScores
    tally.add(id, score, this.#cells.latencyMs(cells), this.#cells.costUsd(cells))
    return group
  }

  #addLeaderboardRow(cells: string[], line: number, agent: string, task: string): Group | undefined {
    const isUnscored = textAt(cells, this.#columns.count) === '0' && !/[1-9]/.test(textAt(cells, this.#columns.score))
    if (isUnscored) return void this.#leftOut.add('with no tasks', line)
    const count = this.#cells.count(cells)
    const score = this.#cells.score(cells, count ?? this.#context.settings.sampleSize)
    if (score === undefined) return void this.#leftOut.add('with no score', line)
    const figures = {
      score,
      count,
      latencyMs: this.#cells.latencyMs(cells),
      costUsd: this.#cells.costUsd(cells),
      cells,
    }
    return Object.assign(this.#groupOf(cells, line, agent), { task: isBlank(task) ? undefined : task, figures })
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
    const parts: string[] = []
    for (const at of columns.task) {
      const part = textAt(cells, at)
      if (part) parts.push(part)
    }
    const task = parts.length === 1 ? (parts[0] as string) : parts.join('/')
    const aside = nonResultKind(columns, cells, agent, task)
    if (aside) {
      this.#leftOut.add(aside, line)
      return
    }
    checkShape(columns, cells, agent, task)
    if (!this.#hasMetric(cells) || !this.#context.tasks.has(task, ...parts)) return
    const group = columns.perTask
      ? this.#addTask(cells, line, agent, task)
      : this.#addLeaderboardRow(cells, line, agent, task)
    if (!group) return
    const dates = this.#cells.date(cells, line)
    for (const order in dates) {
      group.dates[order as DateOrder] = Math.max(group.dates[order as DateOrder] ?? 0, dates[order as DateOrder] ?? 0)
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

  #groupOf(cells: string[], line: number, agent: string): Group {
    const { perTask, version: versionAt } = this.#columns
    const version = textAt(cells, versionAt)
    const folded = remembered(this.#folded, agent, () => agentKey(agent))
    const who = version ? `${folded}\n${version}` : folded
    this.#checkModel(cells, who, agent)
    const key = perTask ? who : String(this.#groups.size)
    let group = this.#groups.get(key)
    if (!group) {
      if (this.#groups.size === IMPORT_LIMITS.scoresPerFile) {
        refuse(
          `the limit is ${IMPORT_LIMITS.scoresPerFile} scores in a file. If each row is a task, pass ${flag('taskColumn')}`,
        )
      }
      const figures = perTask ? new TaskScores(this.#set) : { score: 0, cells }
      group = { line, version: version || undefined, figures, dates: {}, spellings: new Map() }
      this.#groups.set(key, group)
    }
    group.spellings.set(agent, (group.spellings.get(agent) ?? 0) + 1)
    return group
  }

  #checkQuality(metric: string): void {
    const { scale, scoreColumn, metric: wanted } = this.#context.settings
    if (scale === 'count') return
    const column = this.#columns.names[this.#columns.score as number] as string
    // Where a column names the metric, choosing the column of values says nothing of its direction. Both must pass.
    const objection =
      this.#metrics.size > 0
        ? (whyNotAQuality({ name: column }, { metric: column, scale }) ??
          whyNotAQuality({ name: metric }, { metric: wanted, scale }))
        : whyNotAQuality({ name: metric }, { metric: scoreColumn ?? wanted, scale })
    if (objection) refuse(`${objection}; see ${flag('scoreColumn')} and ${flag('metric')}`)
  }

  measurements(): Measurement[] {
    const { settings, note } = this.#context
    const { names, score } = this.#columns
    const { order, scaled } = this.#cells.finish()
    const metric =
      (this.#metrics.size > 0 && (settings.metric ?? [...this.#metrics][0])) || (names[score as number] as string)
    this.#checkQuality(metric)
    if (this.#groups.size === 0 && !settings.tasks) {
      const offered = this.#metrics.size > 0 ? `; ${flag('metric')} chooses among ${listed(this.#metrics)}` : ''
      refuseAsEmpty(`no row has a score for ${quote(metric)}${offered}`)
    }
    this.#report()
    const measurements = [...this.#groups.values()].map(({ figures, dates, spellings, ...group }): Measurement => {
      const [model, ...others] = [...spellings].sort((a, b) => b[1] - a[1]).map(([name]) => name)
      if (others.length > 0) note(`read ${listed(others)} as ${quote(model)}`)
      return {
        format: this.#format,
        ...group,
        model,
        metric,
        scaled,
        date: dates[order],
        ...(figures instanceof TaskScores ? figures.figures() : figures),
      }
    })
    if (this.#columns.perTask) return measurements
    checkReruns(measurements as LeaderboardRow[], this.#columns)
    checkOverlap(measurements as LeaderboardRow[])
    markPartialRows(measurements as LeaderboardRow[])
    return measurements
  }

  #report(): void {
    const { settings, note } = this.#context
    const { names, score, count, otherScores, strayCount } = this.#columns
    const { repeats } = this
    const task = listed(this.#columns.task.map((at) => names[at] as string))
    this.#leftOut.report(note, unitOf(this.#format))
    if (this.#errors > 0) note(describeErrors(this.#errors, 'row', settings))
    if (otherScores) {
      const others = otherScores.length > 0 ? `, such as ${listed(otherScores)}` : ''
      note(`took ${quote(names[score as number])} as the score; ${flag('scoreColumn')} chooses another${others}`)
    }
    if (repeats > 0)
      note(`${plural(repeats, 'row')} repeated an agent's ${task}; each task counts once, at its mean score`)
    if (this.#columns.perTask && settings.sampleSize !== undefined)
      note(`each row was read as one task; if ${task} names a whole benchmark, pass it as ${flag('benchmarkColumn')}`)
    if (strayCount?.certain)
      note(`each row is one task, so ${quote(names[strayCount.at])} was not read as a count of tasks`)
    if (count !== undefined && task && !settings.countColumn && !settings.benchmarkColumn) {
      note(
        `read as a leaderboard, since it has ${quote(names[count])}; if each row is one task, pass ${flag('countColumn')} none`,
      )
    }
  }
}
