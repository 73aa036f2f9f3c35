// An lm-evaluation-harness results file: one measurement for each task.
import { quote, within } from '../../../protocol/errors.ts'
import { remembered } from '../../../ranking/collections.ts'
import { listed, refuse, refuseAsEmpty } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import { isOftenPercent } from '../../values/metric-names.ts'
import { chooseMetric, describeChoice, type Metric, scoreOf } from '../../values/metrics.ts'
import type { Measurement, ReadContext } from '../reader.ts'
import { directionOf, identify, lightevalTask, parseRun, type Run, whyLimited } from './run.ts'
import { samplesOf } from './samples.ts'

const NOT_A_METRIC = /^(?:alias|name|samples|sample_len|sample_count|\s*)$|_stderr(?:,|$)/

/** A task's metrics in the order of its configuration, which puts the headline metric and filter first. */
function metricsOf(run: Run, task: string, configured: string): Metric[] {
  const { metric_list = [], filter_list = [] } = run.configs[configured] ?? {}
  const position = (at: number): number => (at < 0 ? 1000 : at)
  return Object.entries(run.results[task] ?? {})
    .filter(([name]) => !NOT_A_METRIC.test(name))
    .map(([name, value]) => {
      const [metric = '', filter = ''] = name.split(',')
      const at = metric_list.findIndex((item) => item.metric === metric)
      return {
        name: filter === 'none' ? metric : name,
        aliases: [name, metric, filter],
        value,
        higherIsBetter: directionOf(run, task, metric) ?? directionOf(run, configured, metric),
        order: position(at) * 1001 + position(filter_list.findIndex((item) => item.name === filter)),
      }
    })
    .sort((a, b) => a.order - b.order)
}

function isGroup(run: Run, name: string): boolean {
  if (run.config_general && /^all$|:_average\b/.test(name)) return true
  return Object.hasOwn(run.groups, name) || (run.group_subtasks[name]?.length ?? 0) > 0
}

/** Everything under a group, at any depth. */
function membersOf(run: Run, group: string): string[] {
  const members = new Set([group])
  for (const member of members) for (const next of run.group_subtasks[member] ?? []) members.add(next)
  return [...members].slice(1)
}

function countOf(run: Run, task: string): number | undefined {
  const { sample_len, samples } = run.results[task] ?? {}
  const documents = [run.summary_tasks[task], lightevalTask(run, task)].map((counted) => counted?.effective_num_docs)
  const counts = [run['n-samples'][task]?.effective, sample_len, samples, ...documents]
  return counts.find(Number.isInteger) as number | undefined
}

/** Tasks, and any group asked for by name in place of its members: a question is never counted twice. */
function selectRows(run: Run, { tasks, note }: ReadContext): string[] {
  const all = [...new Set([...Object.keys(run.results), ...Object.keys(run.group_subtasks)])].sort()
  const groups = all.filter((name) => isGroup(run, name))
  const asked = groups.filter((name) => tasks.names(name))
  const scored = asked.filter((name) => metricsOf(run, name, name).length > 0)
  const covered = new Set(scored.flatMap((name) => membersOf(run, name)))
  const implied = new Set(asked.flatMap((name) => membersOf(run, name)))
  const leaves = all.filter((name) => !isGroup(run, name) && (tasks.has(name) || implied.has(name)))
  if (groups.length > 0 && asked.length === 0 && leaves.length > 1) {
    note(`groups are not counted beside their members; name one with ${flag('tasks')} to attest it: ${listed(groups)}`)
  }
  return [...scored, ...leaves].filter((name) => !covered.has(name))
}

/** A group's figure comes only from the members that have its metric. */
function contributors(run: Run, leaves: string[], { name }: Metric): string[] {
  return leaves.filter(
    (leaf) => !run.results[leaf] || metricsOf(run, leaf, leaf).some((metric) => metric.name === name),
  )
}

export async function readLmEvalResults(document: unknown, context: ReadContext): Promise<Measurement[]> {
  const { source, settings, note } = context
  const run = parseRun(document)
  const identity = identify(run, source.name, settings)
  const measurements: Measurement[] = []
  const unusable = new Map<string, string[]>()
  const leaveOut = (task: string, reason: string): void => {
    if (context.tasks.names(task)) refuse(`task ${quote(task)}: ${reason}`)
    remembered(unusable, reason, () => []).push(task)
  }
  const rows = selectRows(run, context).map((task) => {
    const leaves = membersOf(run, task).filter((name) => !isGroup(run, name))
    const metrics = metricsOf(run, task, leaves[0] ?? task)
    return { task, leaves, metrics, metric: chooseMetric(metrics, settings) }
  })
  // No --scale suits both percentages and fractions, so a BLEU score among accuracies, as in truthfulqa, is skipped.
  const hasFractions = rows.some(({ metric }) => typeof metric !== 'string' && !isOftenPercent(metric.name))
  const choices = new Set<string>()
  for (const { task, leaves, metrics, metric } of rows) {
    if (typeof metric === 'string') {
      leaveOut(task, metric)
      continue
    }
    if (hasFractions && settings.scale === undefined && isOftenPercent(metric.name)) {
      const advice = `import it apart, with ${flag('tasks')} and ${flag('scale')} 100 (or 1)`
      leaveOut(task, `${quote(metric.name)} is often a percentage: ${advice}`)
      continue
    }
    const members = leaves.length > 0 ? contributors(run, leaves, metric) : [task]
    const count = members.reduce((sum, name) => sum + (countOf(run, name) ?? Number.NaN), 0)
    const counted = new Set(members)
    const lacking = leaves.filter((leaf) => !counted.has(leaf))
    if (lacking.length > 0) note(`${quote(task)} does not count ${listed(lacking)}, which has no ${quote(metric.name)}`)
    choices.add(describeChoice(metric, metrics, settings) ?? '')
    measurements.push({
      format: 'lm-eval',
      ...identity,
      task,
      metric: metric.name,
      ...within(`task ${quote(task)}`, () => scoreOf(metric, settings)),
      count: count || undefined,
      partial: members.map((name) => whyLimited(run, name)).find(Boolean),
      perTask: await samplesOf(run, members, metric.name, context),
    })
  }
  const reasons = [...unusable].map(([reason, tasks]) => `${listed(tasks, 3)}: ${reason}`)
  if (measurements.length === 0 && reasons[0]) refuseAsEmpty(`task ${reasons[0]}`)
  for (const choice of choices) if (choice) note(choice)
  for (const reason of reasons) note(`left out ${reason}`)
  return measurements
}
