// What each column of a table means, from its name.
import { quote } from '../../../protocol/errors.ts'
import { listed, refuse, refuseAsEmpty } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import type { Settings } from '../../options/settings.ts'

/** Each role's usual names, most specific first, with case, accents, spaces and punctuation removed. */
const NAMES = {
  agent:
    'delegateid delegate agentid agent agentname modelid model modelname system submission provider agente modelo modell modele name',
  taskId: 'taskid instanceid instance questionid problemid testid testcase caseid docid itemid exampleid sampleid',
  task: 'task taskname aufgabe tache tarea tarefa',
  looseTaskId: 'test testname case problem item example question prompt input id',
  benchmark: 'benchmark dataset suite eval',
  count:
    'samplesize n nsamples numsamples samples ntasks numtasks taskcount totaltasks tasks nquestions numquestions questions totalquestions totalsamples nexamples numexamples examples ninstances numinstances instances ntotal count total',
  version: 'modelversion',
  model: 'modelid model modelname version agentversion revision checkpoint',
  metric: 'metric metricname scorer',
  date: 'rundate date evaldate evaluatedat measuredat observedat timestamp createdat datetime datum fecha',
  cost: 'costpercallusd costpertaskusd costpertask costpercall avgcostusd avgcost meancostusd',
  rowCost: 'costusd cost',
  milliseconds: 'latencyp50ms p50latencyms medianlatencyms latencyms',
  seconds: 'latencyp50s latencys latencysec latencyseconds',
  rowMilliseconds: 'durationms timems elapsedms',
  rowSeconds: 'durations durationsec durationseconds elapseds',
  score: 'qualityscore score quality',
  outcome: 'result outcome status grade verdict value',
}
const OTHER_SCORE =
  /^(?:is|mean|avg|average|overall|final)?(?:score|acc|accuracy|accnorm|pass|passed|passrate|pass(?:at)?\d+|success|successrate|resolved|resolvedrate|resolverate|solved|correct|exactmatch|em|f1|reward|winrate|punktzahl|pontuacao|puntuacion)$/
const PERCENT = /%|pct|percent/i

const ROLES = new Map(Object.entries(NAMES).map(([role, names]) => [role, names.split(' ')]))

const plain = (name: string): string =>
  name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '')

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
  version?: number
  /** Names a model or version beside the agent, and so must not vary within one. */
  model?: number
  metric?: number
  date?: number
  cost?: number
  latency?: number
  msPerLatencyUnit: number
}

/** How many kinds of known column a row names. The header is the row with most. */
export function headerLikeness(cells: string[], settings: Settings): number {
  const names = new Set(cells.map(plain))
  const { agentColumn, taskColumn, scoreColumn, countColumn, metric } = settings
  const given = [agentColumn, taskColumn, scoreColumn, countColumn, metric].filter(
    (name) => name && names.has(plain(name)),
  )
  const known = [...ROLES.values()].filter((usual) => usual.some((name) => names.has(name)))
  return 2 * given.length + known.length + Number([...names].some((name) => OTHER_SCORE.test(name)))
}

export class Header {
  readonly names: string[]
  readonly #plain: string[]
  readonly #taken = new Set<number>()

  constructor(names: string[]) {
    this.names = names
    this.#plain = names.map(plain)
  }

  find(name: string): number | undefined {
    const exact = this.names.indexOf(name)
    const at = exact >= 0 ? exact : this.#plain.indexOf(plain(name))
    return at < 0 ? undefined : at
  }

  take(at: number | undefined): number | undefined {
    if (at === undefined) return undefined
    const name = this.names[at] as string
    if (this.names.lastIndexOf(name) !== this.names.indexOf(name))
      refuse(`two columns are named ${quote(name)}: rename one`)
    this.#taken.add(at)
    return at
  }

  given(settings: Settings, option: keyof Settings & `${string}Column`): number | undefined {
    const name = settings[option]
    if (name === undefined) return undefined
    return this.take(this.find(name) ?? refuse(`${flag(option)} ${quote(name)} is not among ${this}`))
  }

  usual(role: keyof typeof NAMES): number | undefined {
    const found = ROLES.get(role)?.map((name) => this.#plain.indexOf(name))
    return this.take(found?.find((at) => at >= 0 && !this.#taken.has(at)))
  }

  /** The one column whose name suggests a score. */
  likelyScore(): number | undefined {
    const likely = this.names.filter(
      (name, at) => !this.#taken.has(at) && (OTHER_SCORE.test(this.#plain[at] as string) || PERCENT.test(name)),
    )
    if (likely.length > 1) refuse(`the score could be any of ${listed(likely)}: choose one with ${flag('scoreColumn')}`)
    return likely[0] === undefined ? undefined : this.take(this.find(likely[0]))
  }

  toString(): string {
    return `the columns ${listed(this.names.filter(Boolean), 16)}`
  }
}

/** `noScore` says whether a table may lack a score column, and what else to advise if it may not. */
export function findColumns(names: string[], settings: Settings, noScore = { optional: false, advice: '' }): Columns {
  const header = new Header(names)
  // Columns that were asked for are assigned first, so that they are not matched to another role by name.
  const given = {
    agent: header.given(settings, 'agentColumn'),
    task: header.given(settings, 'taskColumn'),
    score: header.given(settings, 'scoreColumn'),
    count: header.given(settings, 'countColumn'),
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
  const score = given.score ?? metricColumn ?? header.usual('score') ?? header.likelyScore() ?? header.usual('outcome')
  if (score === undefined && names.some((name) => /^\[[^\]]+\] \S/.test(name))) {
    refuseAsEmpty("it looks like promptfoo's CSV report, which is not read: run promptfoo with `--output results.json`")
  }
  if (score === undefined && !noScore.optional) {
    refuseAsEmpty(`there is no score among ${header}: name it with ${flag('scoreColumn')}${noScore.advice}`)
  }
  const agent = given.agent ?? header.usual('agent')
  if (agent === undefined && !settings.delegateId) {
    refuse(`there is no agent among ${header}: name it with ${flag('agentColumn')}, or pass ${flag('delegateId')}`)
  }

  const count = given.count ?? header.usual('count')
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
  const ofRow = (role: keyof typeof NAMES): number | undefined => (perTask ? header.usual(role) : undefined)
  const milliseconds = given.latency ?? header.usual('milliseconds') ?? ofRow('rowMilliseconds')
  return {
    names,
    perTask,
    agent,
    task: [benchmark, name, perTask ? id : given.task].filter((at) => at !== undefined),
    score,
    percent: score !== undefined && PERCENT.test(names[score] as string),
    count: perTask ? undefined : count,
    version: given.version ?? header.usual('version'),
    model: given.agent === undefined ? header.usual('model') : undefined,
    metric: metricColumn === undefined ? metric : undefined,
    date: settings.date ? undefined : (given.date ?? header.usual('date')),
    cost: given.cost ?? header.usual('cost') ?? ofRow('rowCost'),
    latency: milliseconds ?? header.usual('seconds') ?? ofRow('rowSeconds'),
    msPerLatencyUnit: milliseconds === undefined ? 1000 : 1,
  }
}
