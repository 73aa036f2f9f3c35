// Applies the options to what the files said, and leaves one result for each delegate, version and task.
import { quote, within } from '../../protocol/errors.ts'
import { plural } from '../../protocol/text/words.ts'
import { toTime } from '../../protocol/values.ts'
import { listed, printablePath, refuse } from '../errors.ts'
import { type FileMeasurement, unitOf } from '../formats/reader.ts'
import { groupsBy } from '../groups.ts'
import { flag } from '../options/flags.ts'
import { Selection } from '../options/selection.ts'
import type { Settings } from '../options/settings.ts'
import { readDate } from '../values/dates.ts'
import { shortfall } from '../values/task-set.ts'

export type Result = FileMeasurement & { model: string; count: number }

export const placeOf = ({ file, line, format }: FileMeasurement): string =>
  printablePath(file.path) + (line ? `: ${unitOf(format)} ${line}` : '')

/** Where one model id has several labels, they are different configurations, and each goes by its label. */
function nameAgents(measurements: FileMeasurement[], settings: Settings): FileMeasurement[] {
  const agents = new Selection('agents', settings.agents)
  const named = groupsBy(measurements, ({ model }) => model)
    .flatMap((same) => {
      const shared = new Set(same.map(({ label }) => label)).size > 1
      return same.map((each) => ({ ...each, model: ((shared && each.label) || each.model)?.trim().normalize() }))
    })
    .filter(({ model, label }) => agents.has(model, label))
  agents.check()
  const models = new Set(named.flatMap(({ model }) => model || []))
  if (settings.delegateId && models.size > 1) {
    refuse(
      `${flag('delegateId')} names one delegate, but the results are of ${listed(models)}: choose with ${flag('agents')}`,
    )
  }
  const versions = groupsBy(named, ({ model }) => model).map(
    (same) => new Set(same.flatMap(({ version }) => version ?? [])),
  )
  const several = versions.find(({ size }) => size > 1)
  if (settings.modelVersion && several) {
    refuse(`${flag('modelVersion')} names one version, but the results are of ${listed(several)}: leave it out`)
  }
  return named
}

/** One --scale cannot be right for both percentages and fractions. */
function checkScale(measurements: FileMeasurement[], { scale }: Settings, notes: string[]): void {
  if (scale === undefined || scale === 1 || scale === 'max') return
  const affected = measurements.filter(({ scaled }) => scaled !== undefined)
  const columns = groupsBy(affected, ({ file, metric }) => [file.path, metric])
  const small = columns.find((column) => column.every(({ scaled }) => !scaled))?.[0]
  const large = affected.find(({ scaled }) => scaled)
  if (!small) return
  if (!large && small.format === 'xlsx')
    refuse(`${placeOf(small)}: no score is above 1, and a cell that shows 85% holds 0.85: pass ${flag('scale')} 1`)
  if (!large) {
    notes.push(`${flag('scale')} ${scale} was applied, though no score is above 1`)
    return
  }
  refuse(
    `${placeOf(small)}: ${quote(small.metric)} is within 0 to 1, so ${flag('scale')} ${scale} may suit only ` +
      `${quote(large.metric)} in ${printablePath(large.file.path)}: import them apart, by file or with ${flag('tasks')}`,
  )
}

function complete(measurement: FileMeasurement, settings: Settings, date: number | undefined): Result {
  const { line, task } = measurement
  const model = settings.delegateId ?? measurement.model
  if (!model) refuse(`${placeOf(measurement)}: it does not name the model: pass ${flag('delegateId')}`)
  if (model.includes('\ufffd'))
    refuse(`${placeOf(measurement)}: ${quote(model)} has bytes that are not text: pass ${flag('encoding')}`)
  const count = measurement.count ?? settings.sampleSize
  if (count === undefined) {
    const others =
      line !== undefined
        ? `, or name the ${flag('countColumn')}, or the ${flag('taskColumn')} if each row is one task`
        : `, with ${flag('tasks')} where tasks differ in size`
    refuse(
      `${placeOf(measurement)}: the score of ${quote(task ?? model)} has no sample count: pass ${flag('sampleSize')}${others}`,
    )
  }
  return {
    ...measurement,
    model,
    count,
    version: settings.modelVersion ?? measurement.version,
    date: date ?? measurement.date,
  }
}

/** The registry counts only the latest run. Runs that dates cannot order must have the same score. */
function latest(all: [Result, ...Result[]], notes: string[]): Result {
  const reported = all.filter(({ format }) => format !== 'lm-eval-samples')
  const runs = (all.some(({ format }) => format === 'lm-eval') ? reported : all).toSorted(
    (a, b) => (b.date ?? 0) - (a.date ?? 0),
  )
  const kept = runs[0] as Result
  if (all.length === 1) return kept
  const subject = quote(kept.model) + (kept.task ? ` on ${quote(kept.task)}` : '')
  const rival = runs.find(
    ({ date, score, count }) =>
      (date === undefined || date === kept.date) && (score !== kept.score || count !== kept.count),
  )
  if (rival) {
    const advice =
      kept.line && kept.file === rival.file
        ? `Remove one, or name the column that tells them apart as ${flag('versionColumn')} or ${flag('benchmarkColumn')}`
        : 'Import one of them'
    refuse(
      `${subject} scores ${kept.score} on ${kept.count} tasks (${placeOf(kept)}) and ${rival.score} on ${rival.count} ` +
        `(${placeOf(rival)}). Only one can count, and no date says which is later. ${advice}`,
    )
  }
  const when = kept.date === undefined ? '' : `, of ${toTime(kept.date)}`
  notes.push(
    `${placeOf(kept)}: kept this one of ${all.length} results for ${subject} (${plural(kept.count, 'task')}${when})`,
  )
  return kept
}

/** A file may not say that its run was cut down, but a later run on fewer tasks must not displace a fuller one. */
function markShorterRuns(measurements: FileMeasurement[]): void {
  for (const runs of groupsBy(measurements, ({ model, version, task }) => [model, version, task])) {
    const fullest = runs.reduce((most, run) => (!run.partial && (run.count ?? 0) > (most.count ?? 0) ? run : most))
    for (const run of runs) {
      const isLater = (run.date ?? 0) > (fullest.date ?? Number.POSITIVE_INFINITY)
      if (isLater && run.count && shortfall(run.count, fullest.count ?? 0))
        run.partial ??= `it has ${plural(run.count, 'task')}, and an earlier run has ${fullest.count}`
    }
  }
}

/** Without --allow-incomplete, a partial run is held back. */
function holdBack(measurements: FileMeasurement[], settings: Settings, notes: string[]): FileMeasurement[] {
  const partial = measurements.filter((each) => each.partial)
  const reasons = partial.map((each) => {
    const subject = quote(settings.delegateId ?? each.model ?? 'the run') + (each.task ? ` on ${quote(each.task)}` : '')
    return `${placeOf(each)}: ${subject} is a partial run: ${each.partial}`
  })
  const advice = `${flag('allowIncomplete')} attests it as a benchmark of its own`
  if (!settings.allowIncomplete && partial.length > 0 && partial.length === measurements.length)
    refuse(`${reasons[0]}. ${advice}`)
  const ending = settings.allowIncomplete ? 'It is a benchmark of its own' : `It was held back; ${advice}`
  for (const reason of reasons) notes.push(`${reason}. ${ending}`)
  return settings.allowIncomplete ? [] : partial
}

export interface Reconciled {
  results: Result[]
  heldBack: FileMeasurement[]
}

export function reconcile(measurements: FileMeasurement[], settings: Settings, notes: string[]): Reconciled {
  const { date, dateOrder, sampleSize } = settings
  const given = date === undefined ? undefined : within(flag('date'), () => readDate(date, dateOrder))
  const all = nameAgents(measurements, settings)
  markShorterRuns(all)
  const heldBack = holdBack(all, settings, notes)
  const named = heldBack.length > 0 ? all.filter(({ partial }) => !partial) : all
  checkScale(named, settings, notes)
  const uncounted = named.filter(({ count }) => count === undefined).length
  if (sampleSize !== undefined && uncounted !== 1) {
    const use =
      uncounted > 0 ? `was given to each of ${uncounted} scores` : 'was not used: every score has its own count'
    notes.push(`${flag('sampleSize')} ${sampleSize} ${use}`)
  }
  const results = named.map((measurement) => complete(measurement, settings, given))
  for (const alike of groupsBy([...new Set(results.map(({ model }) => model))], (model) => model.toLowerCase())) {
    if (alike.length > 1) notes.push(`${listed(alike)} differ only in letter case, and are separate delegates`)
  }
  // An unnamed task is filed under the skill, so it competes with a task of that name.
  const runs = groupsBy(results, ({ model, version, task, partial, count }) => [
    model,
    version,
    task ?? settings.skill,
    partial && count,
  ])
  return { results: runs.map((same) => latest(same, notes)), heldBack }
}
