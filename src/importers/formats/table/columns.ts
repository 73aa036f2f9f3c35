// What each column of a table means, from its name.
import { quote } from '../../../protocol/errors.ts'
import { refuse, refuseAsEmpty } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import type { Settings } from '../../options/settings.ts'
import { Header } from './header.ts'
import { OTHER_SCORE, PERCENT, plain } from './names.ts'
import { findScore, mayBeScore } from './score-column.ts'
import type { Table } from './table.ts'

export interface Columns {
  names: string[]
  /** One row for each task, or else a leaderboard. */
  perTask: boolean
  agent?: number
  /** Together they identify a task, or name a leaderboard row's benchmark. */
  task: number[]
  /** Absent only from a table of ungraded calls. */
  score?: number
  /** The header says that scores are percentages. */
  percent: boolean
  count?: number
  /** The highest possible score of each row. */
  maximum?: number
  version?: number
  /** Names a model or version beside the agent, and so must not vary within one. */
  model?: number
  metric?: number
  date?: number
  cost?: number
  latency?: number
  msPerLatencyUnit: number
  /** Present where the score was chosen among several, by its name. */
  otherScores?: string[]
  /** A count beside a task's id. `certain` says that the id is evidently that of one task. */
  strayCount?: { at: number; certain: boolean }
  /** The task's column holds its input, which must not reach the registry. */
  taskIsInput: boolean
  errors: number[]
  statuses: number[]
  qualifiers: number[]
}

function givenTasks(header: Header, { taskColumn }: Settings): number[] {
  const found = taskColumn === undefined ? [] : header.findAll(taskColumn)
  return found.map(
    (at) => header.take(at) ?? refuse(`${flag('taskColumn')} ${quote(taskColumn)} is not among ${header}`),
  )
}

/** `noScore` says whether a table may lack a score column, and what else to advise if it may not. */
export function findColumns(
  table: Table,
  settings: Settings,
  noScore = { optional: false, advice: `, or pass ${flag('wide')} if each column is an agent, task or benchmark` },
): Columns {
  const names = table.header
  const header = new Header(names)
  const noCount = settings.countColumn === 'none'
  const tasks = givenTasks(header, settings)
  // Columns that were asked for are assigned first, so that they are not matched to another role by name.
  const given = {
    agent: header.given(settings, 'agentColumn'),
    task: tasks.at(-1),
    benchmark: header.given(settings, 'benchmarkColumn'),
    score: header.given(settings, 'scoreColumn'),
    count: noCount ? undefined : header.given(settings, 'countColumn'),
    version: header.given(settings, 'versionColumn'),
    date: header.given(settings, 'dateColumn'),
    cost: header.given(settings, 'costColumn'),
    latency: header.given(settings, 'latencyColumn'),
  }
  const metricColumn = settings.metric === undefined ? undefined : header.take(header.find(settings.metric))
  const metric = header.usual('metric')
  if (settings.metric !== undefined && (metricColumn ?? metric) === undefined) {
    refuse(`${flag('metric')} ${quote(settings.metric)} is not among ${header}`)
  }
  const score = given.score ?? metricColumn ?? findScore(header, table.preview)
  if (score === undefined && names.some((name) => /^\[[^\]]+\] \S/.test(name))) {
    refuseAsEmpty("it looks like promptfoo's CSV report, which is not read: run promptfoo with `--output results.json`")
  }
  if (score === undefined && !noScore.optional) {
    refuseAsEmpty(`there is no score among ${header}: name it with ${flag('scoreColumn')}${noScore.advice}`)
  }
  const count = noCount ? undefined : (given.count ?? header.usual('count'))
  const index = settings.delegateId && count === undefined ? undefined : header.index(table.preview)
  const agent = given.agent ?? header.usual('agent') ?? header.take(index)
  if (agent === undefined && !settings.delegateId) {
    refuse(`there is no agent among ${header}: name it with ${flag('agentColumn')}, or pass ${flag('delegateId')}`)
  }

  const [benchmark, name] = [header.usual('benchmark'), header.usual('task')]
  const id =
    given.task ?? header.usual('taskId') ?? ((name ?? count) === undefined ? header.usual('looseTaskId') : undefined)
  if (given.task === undefined && name !== undefined && id !== undefined && id === header.find('sample_id')) {
    refuse(
      `${quote(names[id])} may number a task's questions or its repeats: pass it as ${flag('taskColumn')} if questions, or else ${quote(names[name])}`,
    )
  }
  const perTask = given.count === undefined && (id !== undefined || (name !== undefined && count === undefined))
  // On a leaderboard, a bare cost or duration may be that of the whole run.
  const ofRow = (role: Parameters<Header['usual']>[0]): number | undefined => (perTask ? header.usual(role) : undefined)
  const milliseconds = given.latency ?? header.usual('milliseconds') ?? ofRow('rowMilliseconds')
  const rivals = names.filter((name, at) => at !== score && at !== agent && mayBeScore(name))
  const scoreName = plain(names[score ?? -1] ?? '')
  const isUnusual =
    scoreName.startsWith('overall') || (/acc(?:uracy)?$/.test(scoreName) && !OTHER_SCORE.test(scoreName))
  const wasChosen = (given.score ?? metricColumn) === undefined && (rivals.length > 0 || isUnusual)
  const isOneTask =
    id !== undefined && header.isA('taskId', id) && /^(?:n|count|total)$/i.test(names[count ?? -1] ?? '')
  return {
    names,
    perTask,
    agent,
    task: [benchmark, given.benchmark, name, ...tasks.slice(0, -1), perTask ? id : given.task].filter(
      (at) => at !== undefined,
    ),
    score,
    percent: score !== undefined && PERCENT.test(names[score] as string),
    count: perTask ? undefined : count,
    maximum: header.usual('maximum'),
    version: given.version ?? header.usual('version'),
    model: given.agent === undefined ? header.usual('model') : undefined,
    metric: metricColumn === undefined ? metric : undefined,
    date: settings.date ? undefined : (given.date ?? header.usual('date')),
    cost: given.cost ?? header.usual('cost') ?? ofRow('rowCost'),
    latency: milliseconds ?? header.usual('seconds') ?? ofRow('rowSeconds'),
    msPerLatencyUnit: milliseconds === undefined ? 1000 : 1,
    otherScores: wasChosen ? rivals : undefined,
    strayCount: perTask && count !== undefined ? { at: count, certain: isOneTask } : undefined,
    taskIsInput: /^(?:question|prompt|input|problem|example|query|instruction)$/i.test(names[id ?? -1] ?? ''),
    errors: header.errors(),
    statuses: header.statuses(),
    qualifiers: header.qualifiers(),
  }
}
