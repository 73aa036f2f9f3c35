// An lm-evaluation-harness samples file: one row for each document and filter.
import { readdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { z } from 'zod'
import { LdpError, quote, within } from '../../../protocol/errors.ts'
import { parse } from '../../../protocol/parse.ts'
import { refuse, refuseAsEmpty } from '../../errors.ts'
import { type Rows, readJson, readJsonLines } from '../../files/json.ts'
import { openSource, type Source } from '../../files/source.ts'
import { flag } from '../../options/flags.ts'
import type { Settings } from '../../options/settings.ts'
import { chooseMetric, type Metric, scoredFigures } from '../../values/metrics.ts'
import { TaskScores } from '../../values/task-scores.ts'
import { type PerTask, poolTasks, shortfall } from '../../values/task-set.ts'
import type { Measurement, ReadContext } from '../reader.ts'
import { runTimestampOf, taskOf } from './files.ts'
import { directionOf, identify, parseRun, type Run, whyLimited } from './run.ts'

const Sample = z.looseObject({
  doc_id: z.union([z.number(), z.string()]),
  filter: z.string().optional(),
  metrics: z.array(z.string()).optional(),
})
type Sample = z.output<typeof Sample>

const NOT_A_METRIC = /^(?:doc|doc_id|target|arguments|resps|filtered_resps|filter|\w+_hash)$/

function metricsOf(sample: Sample & { filter: string }): (Metric & { key: string })[] {
  const keys = sample.metrics ?? Object.keys(sample).filter((key) => !NOT_A_METRIC.test(key))
  return keys.map((key) => ({
    key,
    name: sample.filter === 'none' ? key : `${key},${sample.filter}`,
    aliases: [key, `${key},${sample.filter}`, sample.filter],
    value: typeof sample[key] === 'boolean' ? Number(sample[key]) : sample[key],
  }))
}

/** The rows do not name the model; the results file that the same run wrote beside them does. */
async function runBeside({ path, name }: Source): Promise<Run | undefined> {
  const stamp = runTimestampOf(name)
  const found = stamp && (await readdir(dirname(path))).find((other) => other.endsWith(`_${stamp}.json`))
  if (!found) return undefined
  return parseRun(await readJson(await openSource(join(dirname(path), found), {})))
}

/** `filters` is how many rows a document had, where they do not name their filters. */
async function tallyRows(
  rows: Rows,
  run: Run | undefined,
  task: string,
  settings: Settings,
): Promise<{ name: string; tally: TaskScores; filters: number }> {
  const tally = new TaskScores()
  const turns = new Map<string, number>()
  let name: string | undefined
  let objection = 'it has no rows'
  let filters = 0
  // Before 0.4.7, a document has a row for each filter, in the configured order, and no row names its filter.
  function nextFilter(document: string): string {
    const turn = turns.get(document) ?? 0
    turns.set(document, turn + 1)
    filters = Math.max(filters, turn + 1)
    return run?.configs[task]?.filter_list[turn]?.name ?? (turn === 0 ? 'none' : `filter-${turn + 1}`)
  }
  for await (const { place, value } of rows) {
    const sample = within(place, () => parse(Sample, value, 'the row', 'INVALID_FILE'))
    const document = String(sample.doc_id)
    const offered = metricsOf({ ...sample, filter: sample.filter ?? nextFilter(document) })
      .filter((metric) => name === undefined || metric.name === name)
      .map((metric) => ({ ...metric, higherIsBetter: directionOf(run, task, metric.key) }))
    if (offered.length === 0) continue
    const metric = chooseMetric(offered, settings)
    if (typeof metric === 'string') {
      // Until a metric is found, a later filter's rows may still have the one asked for.
      if (name !== undefined) refuse(`${place}: ${metric}`)
      objection = `${place}: ${metric}`
      continue
    }
    name = metric.name
    // Every task numbers its documents from 0, so the number alone would make different tasks look alike.
    tally.add(task ? `${task}/${document}` : document, metric.value)
  }
  return name === undefined ? refuseAsEmpty(objection) : { name, tally, filters }
}

/** The documents behind a figure in a results file, if its samples files were given and have that metric. */
export async function samplesOf(
  run: Run,
  tasks: string[],
  metric: string,
  { samples, settings, note }: ReadContext,
): Promise<PerTask | undefined> {
  const parts: [string, PerTask][] = []
  for (const task of tasks) {
    const path = samples?.get(task)
    if (!path) return undefined
    try {
      const { tally } = await tallyRows(readJsonLines(await openSource(path, {})), run, task, { ...settings, metric })
      parts.push([task, tally.figures(Number(settings.scale ?? 1)).perTask])
    } catch (error) {
      if (!(error instanceof LdpError)) throw error
      return void note(`kept no per-task results from ${quote(basename(path))}: ${error.message}`)
    }
  }
  return parts.length > 1 ? poolTasks(parts) : parts[0]?.[1]
}

export async function readLmEvalSamples(
  rows: Rows,
  { source, settings, tasks, note }: ReadContext,
): Promise<Measurement[]> {
  const task = taskOf(source.name)
  if (!tasks.has(task)) return []
  const run = await runBeside(source)
  const { name, tally, filters } = await tallyRows(rows, run, task ?? '', settings)
  if (filters > 1 && !settings.metric) {
    const second = `${name.split(',')[0]},${run?.configs[task ?? '']?.filter_list[1]?.name ?? 'filter-2'}`
    note(
      `each document has a row for each of ${filters} filters; took the first, and ${flag('metric')} ${quote(second)} takes the next`,
    )
  }
  const reported = run?.['n-samples'][task ?? '']?.effective ?? 0
  const partial = (run && whyLimited(run, task ?? '')) ?? shortfall(tally.tasks, reported)
  if (!partial && reported > tally.tasks) note(`it has ${tally.tasks} of the run's ${reported} documents`)
  const identity = identify(run, source.name, settings)
  return [
    { format: 'lm-eval-samples', ...identity, task, metric: name, ...scoredFigures(tally, name, settings), partial },
  ]
}
