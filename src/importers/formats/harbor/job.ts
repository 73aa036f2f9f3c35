// A Harbor job's result.json, with the trials' folders beside it.
import { basename, dirname, join } from 'node:path'
import pMap from 'p-map'
import { z } from 'zod'
import { quote, within } from '../../../protocol/errors.ts'
import { parse } from '../../../protocol/parse.ts'
import { listed, refuse, refuseAsEmpty } from '../../errors.ts'
import { readJsonIfPresent } from '../../files/json.ts'
import { groupsBy } from '../../groups.ts'
import { flag } from '../../options/flags.ts'
import { runDate } from '../../values/dates.ts'
import { chooseMetric, scoredFigures } from '../../values/metrics.ts'
import { type Measurement, OptionalNumber, OptionalText, type ReadContext } from '../reader.ts'
import { elapsed, type Trial, tallyOf } from './trials.ts'

const TrialsBy = z.record(z.string(), z.array(z.string()))
const Evaluation = z.object({
  reward_stats: z.record(z.string(), TrialsBy).default({}),
  exception_stats: TrialsBy.default({}),
})
type Evaluation = z.output<typeof Evaluation>
const Job = z.object({
  started_at: OptionalText,
  n_total_trials: z.number(),
  stats: z.object({ evals: z.record(z.string(), Evaluation) }),
})
const Names = z.array(z.unknown()).optional()
const JobConfig = z.object({
  datasets: z.array(z.object({ task_names: Names, exclude_task_names: Names, n_tasks: OptionalNumber })),
})
const TrialFile = z.object({
  task_name: z.string(),
  started_at: OptionalText,
  agent_result: z.object({ cost_usd: OptionalNumber }).optional(),
  agent_execution: z.object({ started_at: OptionalText, finished_at: OptionalText }).optional(),
})

/** A trial is named by this much of its task's name, two underscores and seven random characters. */
const NAME_LENGTH = 32

type JobTrial = Trial & { shortened: boolean; startedAt?: string }

/** The trial's own file, in a folder beside the job's, has the task's whole name, its cost and its time. */
async function trialNamed(name: string, folder: string): Promise<JobTrial> {
  const isFolderName = name === basename(name) && !name.startsWith('.')
  const file = TrialFile.safeParse(isFolderName && (await readJsonIfPresent(join(folder, name, 'result.json')))).data
  const task = file?.task_name.split('/').at(-1) ?? name.replace(/__[a-z\d]{7}$/i, '')
  const latencyMs = elapsed(file?.agent_execution?.started_at, file?.agent_execution?.finished_at)
  const shortened = !file && task.length >= NAME_LENGTH - 1
  return { task, latencyMs, costUsd: file?.agent_result?.cost_usd, shortened, startedAt: file?.started_at }
}

function chooseReward({ reward_stats }: Evaluation, { settings }: ReadContext): string {
  const names = Object.keys(reward_stats)
  const meant = settings.metric === undefined && names.includes('reward') ? ['reward'] : names
  if (settings.metric === undefined && meant.length > 1)
    refuse(`the score could be any of the rewards ${listed(names)}: choose one with ${flag('metric')}`)
  const chosen = chooseMetric(
    meant.map((name) => ({ name, aliases: [], value: 0 })),
    settings,
  )
  return typeof chosen === 'string' ? refuse(chosen) : chosen.name
}

const namesIn = (trials: z.output<typeof TrialsBy>): string[] => Object.values(trials).flat()

/** A cancelled trial never ran, and so is neither. */
function endedTrials({ reward_stats, exception_stats }: Evaluation): { verified: string[]; failed: string[] } {
  const { CancelledError: _notRun, ...exceptions } = exception_stats
  return { verified: Object.values(reward_stats).flatMap(namesIn), failed: namesIn(exceptions) }
}

async function trialsOf(evaluation: Evaluation, metric: string, folder: string): Promise<JobTrial[]> {
  const { verified, failed } = endedTrials(evaluation)
  // A trial that timed out is still verified, and then its reward stands.
  const rewards = new Map<string, number | undefined>(failed.map((name) => [name, undefined]))
  for (const name of verified) rewards.set(name, 0)
  for (const [value, names] of Object.entries(evaluation.reward_stats[metric] ?? {}))
    for (const name of names) rewards.set(name, Number(value))
  const trials = await pMap(rewards, async ([name, reward]) => ({ ...(await trialNamed(name, folder)), reward }), {
    concurrency: 16,
  })
  const byTask = groupsBy(trials, ({ task }) => task)
  const attempts = byTask.reduce((most, same) => (same[0].shortened ? most : Math.max(most, same.length)), 1)
  const merged = byTask.find((same) => same[0].shortened && same.length > attempts)
  if (merged)
    refuse(
      `several tasks may have names that start ${quote(merged[0].task)}: keep the trials' folders beside this file`,
    )
  return trials
}

async function whyPartial(job: z.output<typeof Job>, folder: string): Promise<string | undefined> {
  const ended = Object.values(job.stats.evals).map(endedTrials)
  const { size } = new Set(ended.flatMap(({ verified, failed }) => [...verified, ...failed]))
  if (size < job.n_total_trials) return `only ${size} of the job's ${job.n_total_trials} trials ended`
  const config = JobConfig.safeParse(await readJsonIfPresent(join(folder, 'config.json'))).data
  const filtered = config?.datasets.some(
    (set) => set.task_names?.length || set.exclude_task_names?.length || set.n_tasks,
  )
  return filtered ? "the job's config.json chooses only some of a dataset's tasks" : undefined
}

export async function readHarborJob(document: unknown, context: ReadContext): Promise<Measurement[]> {
  const { source, settings, tasks, note } = context
  const job = parse(Job, document, 'the job', 'INVALID_FILE')
  const folder = dirname(source.path)
  const partial = await whyPartial(job, folder)
  const measurements: Measurement[] = []
  const unverified: string[] = []
  for (const [key, evaluation] of Object.entries(job.stats.evals)) {
    // The key is agent__model__dataset, or agent__dataset.
    const parts = key.split('__')
    const dataset = parts.length > 1 ? parts.pop() : undefined
    if (!tasks.has(dataset)) continue
    if (Object.keys(evaluation.reward_stats).length === 0) {
      unverified.push(`${quote(key)} has no verified trial (${listed(Object.keys(evaluation.exception_stats))})`)
      continue
    }
    const metric = chooseReward(evaluation, context)
    const trials = await trialsOf(evaluation, metric, folder)
    // A trial's times are in UTC, but the job's are local and name no zone.
    const [startedAt = job.started_at] = trials.flatMap((trial) => trial.startedAt ?? []).sort()
    const tally = tallyOf(trials, quote(key), context)
    const figures = within(quote(key), () => scoredFigures(tally, metric, settings))
    measurements.push({
      format: 'harbor',
      model: parts.join('/'),
      task: dataset === 'adhoc' ? undefined : dataset,
      metric,
      date: runDate(startedAt, settings),
      ...figures,
      partial: partial ?? figures.partial,
    })
  }
  if (measurements.length === 0 && !settings.tasks) refuseAsEmpty(unverified[0] ?? 'no trial has ended')
  unverified.forEach(note)
  return measurements
}
