// From two sides' results on the same work to a verdict, with the tasks that changed and what each side used.
import type { Comparison } from '../../protocol/routes/comparisons.ts'
import type { TaskResult } from '../../protocol/stored/task-results.ts'
import { plural } from '../../protocol/text/words.ts'
import { compareText, sumOf } from '../../ranking/collections.ts'
import { median } from '../median.ts'
import { type IntervalAt, type Mean, pairedInterval, tasksToTell, unpairedInterval, verdictOf } from './intervals.ts'
import { changeIn, isPaired, type Match, rounded, type Sides, tasksIn } from './matches.ts'
import { countMissing, lowIfFailed } from './missing.ts'

type Side = keyof Sides<unknown>
type Usage = 'cost_usd' | 'latency_ms'

/** The mean of costs and the median of latencies, as an attestation states them. */
export function usageOf(results: readonly TaskResult[], name: Usage): number | undefined {
  const amounts = results.flatMap((result) => result[name] ?? [])
  if (name === 'latency_ms') return median(amounts)
  return amounts.length > 0 ? sumOf(amounts, (amount) => amount) / amounts.length : undefined
}

const scoreIn = (match: Match, side: Side): number =>
  isPaired(match) ? sumOf(match.pairs, (pair) => pair[side].score) / match.pairs.length : match[side].score

/** On the shared tasks for which both sides have the figure, or else as stated. Stated medians cannot be pooled. */
function usageIn(matches: Match[], side: Side, name: Usage): number | null {
  const pairs = matches.flatMap(({ pairs }) => pairs)
  const known = pairs.filter((pair) => pair.old[name] !== undefined && pair.new[name] !== undefined)
  const measured = usageOf(
    known.map((pair) => pair[side]),
    name,
  )
  if (measured !== undefined) return rounded(measured)
  if (name === 'latency_ms' && matches.length > 1) return null
  const total = sumOf(matches, (match) => tasksIn(match) * (match[side][name] ?? Number.NaN))
  return Number.isNaN(total) ? null : rounded(total / sumOf(matches, tasksIn))
}

function changesIn(matches: Match[], sign: 1 | -1, limit: number): NonNullable<Comparison['lost']> {
  const changes = matches.flatMap(({ benchmark, pairs }) =>
    pairs.filter((pair) => sign * changeIn(pair) > 0).map((pair) => ({ benchmark, pair, size: sign * changeIn(pair) })),
  )
  if (!matches.every(({ isListable }) => isListable)) return { count: changes.length, tasks: null }
  changes.sort((a, b) => b.size - a.size || compareText(a.pair.new.task_id, b.pair.new.task_id))
  const tasks = changes
    .slice(0, limit)
    .map(({ benchmark, pair }) => ({ task_id: pair.new.task_id, benchmark, old: pair.old.score, new: pair.new.score }))
  return { count: changes.length, tasks }
}

function missingTasks(matches: Match[], limit: number): Comparison['missing']['tasks'] {
  if (!matches.every((match) => match.isListable && isPaired(match))) return null
  return matches
    .flatMap(({ benchmark, missing }) => missing.map(({ task_id, score }) => ({ task_id, benchmark, old: score })))
    .sort((a, b) => b.old - a.old || compareText(a.task_id, b.task_id))
    .slice(0, limit)
}

function unsharedNotes(matches: Match[], missing: number, sharedOnly: boolean): string[] {
  const added = sumOf(matches.filter(isPaired), (match) => match.new.tasks - match.pairs.length)
  const treatment = sharedOnly ? 'leaves them out, as asked' : 'allows for a score of 0 on each'
  return [
    missing > 0 && `The new one lacks ${plural(missing, 'task')} that the old one has. The interval ${treatment}.`,
    added > 0 && `The comparison leaves out ${plural(added, 'task')} that only the new one has.`,
  ].filter((note) => note !== false)
}

function intervalOf(matches: Match[]): IntervalAt {
  if (matches.every(isPaired)) return pairedInterval(matches.flatMap(({ pairs }) => pairs.map(changeIn)))
  const ofMeans = unpairedInterval(matches)
  return matches.some(({ isUnrelated }) => isUnrelated) ? () => ({ ...ofMeans(1), low: -1, high: 1 }) : ofMeans
}

type Names = Pick<Comparison['old'], 'delegate_id' | 'model_version'>

interface Settings {
  margin: number
  limit: number
  sharedOnly: boolean
}

/** The matches are all paired, or none is. `skipped` is the old side's runs on benchmarks that the new did not take. */
export function compareMatches(
  matches: Match[],
  skipped: Mean[],
  names: Sides<Names>,
  { margin, limit, sharedOnly }: Settings,
): Omit<Comparison, 'skill' | 'basis'> {
  const paired = matches.every(isPaired)
  const tasks = sumOf(matches, tasksIn)
  const missing = countMissing(matches, skipped)
  const intervalAt = intervalOf(matches)
  const { difference, low, high } = intervalAt(1)
  const shared = { difference: rounded(difference), low: rounded(low), high: rounded(high) }
  const lowest = missing > 0 && !sharedOnly ? Math.min(low, lowIfFailed(matches, skipped)) : low
  const interval = { ...shared, low: rounded(lowest) }
  const verdict = verdictOf(interval, margin)
  const moreTasks = (): number | null =>
    verdictOf(shared, margin) === 'cannot_tell' ? tasksToTell(intervalAt, tasks, margin) : missing
  const describe = (side: Side): Comparison['old'] => ({
    ...names[side],
    score: rounded(sumOf(matches, (match) => tasksIn(match) * scoreIn(match, side)) / tasks),
    tasks: sumOf(matches, (match) => match[side].tasks),
    cost_usd: usageIn(matches, side, 'cost_usd'),
    latency_ms: usageIn(matches, side, 'latency_ms'),
  })
  return {
    verdict,
    ...interval,
    margin,
    tasks,
    paired,
    more_tasks: verdict === 'cannot_tell' ? moreTasks() : null,
    old: describe('old'),
    new: describe('new'),
    lost: paired ? changesIn(matches, -1, limit) : null,
    gained: paired ? changesIn(matches, 1, limit) : null,
    missing: { count: missing, tasks: missingTasks(matches, limit) },
    sources: matches.map((match) => ({
      benchmark: match.benchmark ?? null,
      tasks: tasksIn(match),
      old: { ...match.old.origin, score: rounded(scoreIn(match, 'old')) },
      new: { ...match.new.origin, score: rounded(scoreIn(match, 'new')) },
    })),
    notes: [...new Set(matches.flatMap(({ notes }) => notes)), ...unsharedNotes(matches, missing, sharedOnly)],
  }
}
