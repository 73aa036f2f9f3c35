// The names that a table's columns go by.
import { quote } from '../../../protocol/errors.ts'
import { listed, refuse } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import type { Settings } from '../../options/settings.ts'
import { isKnownQuality, isSuspect } from '../../values/metric-names.ts'
import { isFigure } from './numbers.ts'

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
type Role = keyof typeof NAMES
const ERROR = /^(?:error|errormessage|errormsg|errortype|exception|iserror)$/
/** Rows that differ in one of these are different tasks or settings, and not repeats. */
const QUALIFIER =
  /^(?:subject|subset|split|category|domain|topic|lang|language|level|difficulty|repo|config|variant|setting|condition|mode|method|strategy|template|prompt(?:id|name|version)?|temperature|(?:n|num)?(?:few)?shots?|filter|judge|grader|criterion|scaffold|harness)$/
const INDEX = /^(?:|unnamed0|index|indexlevel0)$/
const OTHER_SCORE =
  /^(?:is|mean|avg|average|overall|final)?(?:score|acc|accuracy|accnorm|pass|passed|passrate|pass(?:at)?\d+|success|successrate|resolved|resolvedrate|resolverate|solved|correct|exactmatch|em|f1|reward|winrate|punktzahl|pontuacao|puntuacion)$/
const OVERALL = /^(?:overall|average$)/
export const PERCENT = /%|pct|percent(?!ile)/i

const ROLES = new Map(Object.entries(NAMES).map(([role, names]) => [role, names.split(' ')]))

const plain = (name: string): string =>
  name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '')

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

  /** The column of that name, or else those of a comma-separated list. */
  findAll(names: string): (number | undefined)[] {
    const whole = this.names.includes(names) || !names.includes(',')
    return whole ? [this.find(names)] : names.split(',').map((name) => this.find(name.trim()))
  }

  has(...roles: Role[]): boolean {
    return roles.some((role) => ROLES.get(role)?.some((name) => this.#plain.includes(name)))
  }

  isA(role: Role, at: number): boolean {
    return ROLES.get(role)?.includes(this.#plain[at] as string) === true
  }

  #free(pattern: RegExp): number[] {
    return [...this.names.keys()].filter((at) => !this.#taken.has(at) && pattern.test(this.#plain[at] as string))
  }

  /** The column in which pandas writes the names of its rows. Numbers there only count the rows. */
  index(preview: string[][]): number | undefined {
    return this.#free(INDEX).find(
      (at) =>
        (this.#plain[at] || !this.names[at]) && preview.some((cells) => cells[at]?.trim() && !isFigure(cells[at])),
    )
  }

  /** The columns that may say why a row has no score. */
  errors(): number[] {
    return this.#free(ERROR)
  }

  statuses(): number[] {
    return this.#free(/^(?:status|outcome|result|state|exitstatus)$/)
  }

  qualifiers(): number[] {
    return this.#free(QUALIFIER)
  }

  take(at: number | undefined): number | undefined {
    if (at === undefined) return undefined
    const name = this.names[at] as string
    if (name && this.names.lastIndexOf(name) !== this.names.indexOf(name))
      refuse(`two columns are named ${quote(name)}: rename one`)
    this.#taken.add(at)
    return at
  }

  given(settings: Settings, option: keyof Settings & `${string}Column`): number | undefined {
    const name = settings[option]
    if (name === undefined) return undefined
    return this.take(this.find(name) ?? refuse(`${flag(option)} ${quote(name)} is not among ${this}`))
  }

  usual(role: Role): number | undefined {
    const found = ROLES.get(role)?.map((name) => this.#plain.indexOf(name))
    const at = this.take(found?.find((at) => at >= 0 && !this.#taken.has(at)))
    const name = this.names[at ?? -1]
    // In JSON, rows that spell a name in another case would otherwise lose that value.
    const twin = this.names.find((other) => other !== name && other.toLowerCase() === name?.toLowerCase())
    return twin === undefined ? at : refuse(`two columns are named ${listed([name as string, twin])}: rename one`)
  }

  /** The columns, not yet taken, whose names suggest a score. */
  #likelyScores(): string[] {
    return this.names.filter((name, at) => {
      const bare = this.#plain[at] as string
      const isOverall = OVERALL.test(bare) && isKnownQuality(name)
      return !this.#taken.has(at) && (OTHER_SCORE.test(bare) || isOverall || PERCENT.test(name))
    })
  }

  /** The one likely score, or the one among several that is named overall. */
  likelyScore(): number | undefined {
    const all = this.#likelyScores()
    const sound = all.filter((name) => !isSuspect(name))
    const overall = sound.filter((name) => plain(name).startsWith('overall'))
    const likely = [overall, sound, all].find(({ length }) => length > 0) ?? []
    if (likely.length > 1) refuse(`the score could be any of ${listed(likely)}: choose one with ${flag('scoreColumn')}`)
    return likely[0] === undefined ? undefined : this.take(this.find(likely[0]))
  }

  toString(): string {
    return `the columns ${listed(this.names.filter(Boolean), 16)}`
  }
}
