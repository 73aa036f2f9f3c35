// The names that a table's columns go by.
import { wordsOf } from '../../values/metric-names.ts'

const COUNTED = 'samples tasks questions examples instances items problems prompts scenarios'.split(' ')
const COUNTS = COUNTED.map(
  (things) =>
    `n${things} num${things} numberof${things} total${things} ${things}total ${things.slice(0, -1)}count ${things}attempted ${things}evaluated`,
).join(' ')

/** Each role's usual names, most specific first, with case, accents, spaces and punctuation removed. */
const NAMES = {
  agent:
    'delegateid delegate agentid agent agentname modelid model modelname system submission provider agente modelo modell modele name agenttype',
  taskId:
    'taskid instanceid instance questionid problemid testid testcase caseid docid itemid exampleid sampleid scenarioid queryid',
  task: 'task taskname aufgabe tache tarea tarefa',
  looseTaskId: 'test testname case problem item example question prompt input id',
  benchmark: 'benchmark dataset suite eval benchmarkname benchmarkid datasetname datasetid suitename suiteid evalname',
  count: `samplesize n ${COUNTS} samples tasks questions examples instances ntotal count total`,
  maximum: 'maxscore maxpoints pointspossible possiblepoints outof',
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
  status: 'status outcome result state exitstatus',
}
export type Role = keyof typeof NAMES
export const ROLES = new Map(Object.entries(NAMES).map(([role, names]) => [role, names.split(' ')]))

export const plain = (name: string): string =>
  name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '')

export const ERROR =
  /^(?:is|has|api|run|agent)?(?:error|err|exception|failure(?=reason))(?:message|msg|type|reason|class|code|info|text|details?)?$/
export const INDEX = /^(?:|unnamed0|index|indexlevel0)$/
export const OTHER_SCORE =
  /^(?:is|mean|avg|average|overall|final)?(?:score|acc|accuracy|accnorm|pass|passed|passrate|pass(?:at)?\d+|success|successrate|resolved|resolvedrate|resolverate|solved|correct|exactmatch|em|f1|reward|winrate|punktzahl|pontuacao|puntuacion)$/
export const PERCENT = /%|pct|percent(?!ile)/i

const QUALIFIER =
  /^(?:subject|subset|split|category|domain|topic|lang|language|level|difficulty|tier|repo|benchmark|dataset|suite|config|configuration|variant|setting|condition|experiment|arm|mode|method|strategy|template|prompt(?:id|name|version)?|temp|temperature|effort|budget|(?:n|num)?(?:few)?shots?|filter|judge|grader|criterion|scaffold|harness|framework|agent|model|provider|adapter|quant|quantization)$/
const OF_THE_ANSWER = /^(?:error|failure|pred|predicted|detected|stop|finish|tokens)$/

/** Rows that differ in such a column, as in `split` or `reasoning_effort`, are different tasks or settings. */
export function isQualifier(name: string): boolean {
  const words = wordsOf(name)
  const head = words.findLast((word) => !/^(?:id|name|type|version)$/.test(word)) ?? ''
  return QUALIFIER.test(head) && !words.some((word) => OF_THE_ANSWER.test(word))
}

const MEASURE = /^(?:params?|parameters|size|price|cost|latency|time|runtime|duration|elapsed|seconds|tokens|length)$/
const MEASURE_DETAIL =
  /^(?:n|num|avg|mean|median|total|model|context|input|output|per|task|run|b|m|billions?|gb|usd|s|sec|ms|p\d+)$/

/** A figure about the row, such as `Params (B)` or `time_s`, which is no score. */
export function isMeasure(name: string): boolean {
  const words = wordsOf(name).filter((word) => !MEASURE_DETAIL.test(word))
  return words.length > 0 && words.every((word) => MEASURE.test(word))
}
