// From two sides' results on the same work to a verdict, with the tasks that changed and what each side used.
import type { Comparison } from '../../protocol/routes/comparisons.ts'
import type { TaskResult } from '../../protocol/stored/task-results.ts'
import { plural } from '../../protocol/text/words.ts'
import { compareText, sumOf } from '../../ranking/collections.ts'
import { median } from '../median.ts'
import { type IntervalAt, type Mean, pairedInterval, tasksToTell, unpairedInterval, verdictOf } from './intervals.ts'

export type Sides<T> = { old: T; new: T }
type Side = keyof Sides<unknown>
type Usage = 'cost_usd' | 'latency_ms'

/** One side's attestation, or its reports from one reporter. */
export interface Run extends Mean, Pick<TaskResult, Usage> {
  origin: Omit<Comparison['sources'][number]['old'], 'score'>
}

/** Both sides' runs on one benchmark, or for one reporter. */
export interface Match extends Sides<Run> {
  benchmark?: string
  /** Their results on the tasks that they share. Empty if only their means compare. */
  pairs: Sides<TaskResult>[]
  /** The two did different work, whose difficulty is unknown, so that their means rule nothing out. */
  isUnrelated?: boolean
  /** Whether the reader may see those tasks. */
  isListable: boolean
  notes: string[]
}

export const isPaired = ({ pairs }: Match): boolean => pairs.length > 0

export function pairUp(results: Sides<readonly TaskResult[]>): Sides<TaskResult>[] {
  const byTask = new Map(results.old.map((result) => [result.task_id, result]))
  return results.new.flatMap((result) => {
    const old = byTask.get(result.task_id)
    return old ? { old, new: result } : []
  })
}

/** The mean of costs and the median of latencies, as an attestation states them. */
export function usageOf(results: readonly TaskResult[], name: Usage): number | undefined {
  const amounts = results.flatMap((result) => result[name] ?? [])
  if (name === 'latency_ms') return median(amounts)
  return amounts.length > 0 ? sumOf(amounts, (amount) => amount) / amounts.length : undefined
}

/** Averaging the same runs in another order can change a task's last bits, which is no change. */
const rounded = (value: number): number => Math.round(value * 1e9) / 1e9 + 0
const changeIn = (pair: Sides<{ score: number }>): number => rounded(pair.new.score - pair.old.score)

const tasksIn = (match: Match): number => match.pairs.length || Math.min(match.old.tasks, match.new.tasks)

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

/** A version that crashed on its hardest tasks, and left no result for them, would otherwise pass unremarked. */
function unsharedNote(matches: Match[]): string[] {
  const only = (side: Side): number => sumOf(matches, (match) => Math.max(0, match[side].tasks - match.pairs.length))
  const parts = (['old', 'new'] as const)
    .filter((side) => only(side) > 0)
    .map((side) => `${plural(only(side), 'task')} that only the ${side} one has`)
  return parts.length > 0 ? [`The comparison leaves out ${parts.join(', and ')}.`] : []
}

function intervalOf(matches: Match[], tasks: number): IntervalAt {
  if (matches.every(isPaired)) return pairedInterval(matches.flatMap(({ pairs }) => pairs.map(changeIn)))
  const ofMeans = unpairedInterval(matches.map((match) => ({ ...match, weight: tasksIn(match) / tasks })))
  return matches.some(({ isUnrelated }) => isUnrelated) ? () => ({ ...ofMeans(1), low: -1, high: 1 }) : ofMeans
}

type Names = Pick<Comparison['old'], 'delegate_id' | 'model_version'>

/** The matches are all paired, or none is. */
export function compareMatches(
  matches: Match[],
  names: Sides<Names>,
  { margin, limit }: { margin: number; limit: number },
): Omit<Comparison, 'skill' | 'basis'> {
  const paired = matches.every(isPaired)
  const tasks = sumOf(matches, tasksIn)
  const intervalAt = intervalOf(matches, tasks)
  const { difference, low, high } = intervalAt(1)
  const interval = { difference: rounded(difference), low: rounded(low), high: rounded(high) }
  const verdict = verdictOf(interval, margin)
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
    more_tasks: verdict === 'cannot_tell' ? tasksToTell(intervalAt, tasks, margin) : null,
    old: describe('old'),
    new: describe('new'),
    lost: paired ? changesIn(matches, -1, limit) : null,
    gained: paired ? changesIn(matches, 1, limit) : null,
    sources: matches.map((match) => ({
      benchmark: match.benchmark ?? null,
      tasks: tasksIn(match),
      old: { ...match.old.origin, score: rounded(scoreIn(match, 'old')) },
      new: { ...match.new.origin, score: rounded(scoreIn(match, 'new')) },
    })),
    notes: [...new Set(matches.flatMap(({ notes }) => notes)), ...(paired ? unsharedNote(matches) : [])],
  }
}
