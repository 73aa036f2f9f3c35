// An lm-evaluation-harness samples file: one row for each document and filter.
import { readdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { quote, within } from '../../../protocol/errors.ts'
import { parse } from '../../../protocol/parse.ts'
import { plural } from '../../../protocol/text/words.ts'
import { refuse, refuseAsEmpty } from '../../errors.ts'
import { type Rows, readJson } from '../../files/json.ts'
import { openSource, type Source } from '../../files/source.ts'
import { chooseMetric, type Metric, scoreOf } from '../../values/metrics.ts'
import { TaskScores } from '../../values/task-scores.ts'
import type { Measurement, ReadContext } from '../reader.ts'
import { identify, parseRun, type Run, runTimestampOf } from './run.ts'

const Sample = z.looseObject({
  doc_id: z.union([z.number(), z.string()]),
  filter: z.string().default('none'),
  metrics: z.array(z.string()).optional(),
})
type Sample = z.output<typeof Sample>

const NOT_A_METRIC = /^(?:doc|doc_id|target|arguments|resps|filtered_resps|filter|\w+_hash)$/

function metricsOf(sample: Sample): (Metric & { key: string })[] {
  const keys = sample.metrics ?? Object.keys(sample).filter((key) => !NOT_A_METRIC.test(key))
  return keys.map((key) => ({
    key,
    name: sample.filter === 'none' ? key : `${key},${sample.filter}`,
    aliases: [key, `${key},${sample.filter}`, sample.filter],
    value: typeof sample[key] === 'boolean' ? Number(sample[key]) : sample[key],
  }))
}

/** The rows do not name the model; the results file that the same run wrote beside them does. */
async function runBeside({ path, name }: Source): Promise<{ name: string; run: Run } | undefined> {
  const stamp = runTimestampOf(name)
  const found = stamp && (await readdir(dirname(path))).find((other) => other.endsWith(`_${stamp}.json`))
  if (!found) return undefined
  return { name: found, run: parseRun(await readJson(await openSource(join(dirname(path), found), {}))) }
}

export async function readLmEvalSamples(
  rows: Rows,
  { source, settings, tasks, note }: ReadContext,
): Promise<Measurement[]> {
  const task = /^samples_(.+)_\d{4}-\d\d-\d\dT/.exec(source.name)?.[1]
  if (!tasks.has(task)) return []
  const beside = await runBeside(source)
  const directions = beside?.run.higher_is_better[task ?? ''] ?? {}
  const tally = new TaskScores()
  let name: string | undefined
  let objection = 'it has no rows'
  let peak = 0
  for await (const { place, value } of rows) {
    const sample = within(place, () => parse(Sample, value, 'the row', 'INVALID_FILE'))
    const offered = metricsOf(sample)
      .filter((metric) => name === undefined || metric.name === name)
      .map((metric) => ({ ...metric, higherIsBetter: directions[metric.key] === false ? false : undefined }))
    if (offered.length === 0) continue
    const metric = chooseMetric(offered, settings)
    if (typeof metric === 'string') {
      // Until a metric is found, a later filter's rows may still have the one asked for.
      if (name !== undefined) refuse(`${place}: ${metric}`)
      objection = `${place}: ${metric}`
      continue
    }
    name = metric.name
    peak = Math.max(peak, metric.value)
    tally.add(String(sample.doc_id), metric.value)
  }
  if (name === undefined) refuseAsEmpty(objection)
  const { score, count } = tally.figures()
  const reported = beside?.run['n-samples'][task ?? '']?.effective
  if (reported !== undefined && reported !== count) {
    note(
      `it has ${plural(count, 'document')}, but ${quote(beside?.name)} reports ${reported}: import that for the whole run`,
    )
  }
  const identity = identify(beside?.run, source.name, settings)
  return [
    {
      format: 'lm-eval-samples',
      ...identity,
      task,
      metric: name,
      count,
      ...scoreOf({ name, value: score }, settings, peak),
    },
  ]
}
