// One reporter's results on both sides of a comparison.
import type { Input } from '../../../protocol/routes/index.ts'
import { TASK_RESULT_LIMITS, type TaskResult } from '../../../protocol/stored/task-results.ts'
import { compareText } from '../../../ranking/collections.ts'
import { recordsOf } from '../../../ranking/rule2/evidence/projection.ts'
import { usageOf } from '../../../read-models/comparison/comparison.ts'
import { type Match, pairUp, type Run, type Sides, UNPAIRED } from '../../../read-models/comparison/matches.ts'
import { ObservationSums } from '../../../read-models/observation-sums.ts'
import { clockCorrections } from '../../../state/log-time.ts'
import { isReport } from '../../../state/observations/logged.ts'
import { requireParty, sharesOwner } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { forbid, isOutsider, mayReadReportsBy } from '../../access/access.ts'
import { search } from '../../archive/entries.ts'
import type { Call } from '../../call.ts'
import { topicKey } from '../../search/index-keys.ts'
import type { Version } from './versions.ts'

/** Of each delegate's latest reports, whoever made them. */
const MOST_REPORTS = 2 * TASK_RESULT_LIMITS.tasks
/** Fewer shared tasks than this say less than the means do, unless they are most of what there is. */
const ENOUGH_PAIRS = 30

type Query = Pick<Input<'compare'>, 'skill' | 'reporter'>

/** By reporter, how many tasks it has scored. */
function scoredBy(state: State, skill: string, { delegate, keys }: Version): Map<string, number> {
  const counts = new Map<string, number>()
  for (const { reporter, model, graded, failed } of recordsOf(state, skill).get(delegate.id) ?? []) {
    if (keys.includes(model)) counts.set(reporter, (counts.get(reporter) ?? 0) + graded + failed)
  }
  return counts
}

/** The one that is named, or else one of the caller's owner, or else the independent router with most results on both. */
function reporterOf({ registry: { state }, caller }: Call, versions: Sides<Version>, query: Query): Party | undefined {
  if (query.reporter !== undefined) {
    const named = requireParty(state, query.reporter)
    return mayReadReportsBy(caller, named)
      ? named
      : forbid(caller, isOutsider(caller) ? 'read observations' : "read another trust domain's observations")
  }
  const [olds, news] = [scoredBy(state, query.skill, versions.old), scoredBy(state, query.skill, versions.new)]
  const onBoth = ({ id }: Party): number => Math.min(olds.get(id) ?? 0, news.get(id) ?? 0)
  const isOwn = (party: Party): boolean => sharesOwner(state, party, caller)
  const isIndependent = (party: Party): boolean =>
    party.role !== 'delegate' &&
    ![versions.old, versions.new].some(({ delegate }) => sharesOwner(state, party, delegate))
  return [...olds.keys()]
    .map((id) => requireParty(state, id))
    .filter((party) => party.status === 'active' && onBoth(party) > 0 && mayReadReportsBy(caller, party))
    .filter((party) => isOwn(party) || isIndependent(party))
    .sort((a, b) => Number(isOwn(b)) - Number(isOwn(a)) || onBoth(b) - onBoth(a) || compareText(a.id, b.id))[0]
}

interface Reported {
  run: Run
  results: TaskResult[]
  isCutShort: boolean
}

async function reportedBy(call: Call, source: string, skill: string, version: Version): Promise<Reported | undefined> {
  const { store, state } = call.registry
  const { delegate, model_version } = version
  const sums = new ObservationSums(state, { delegate, skill, model_version, corrections: clockCorrections(state) })
  const results: TaskResult[] = []
  const range = { from: 0, to: state.size, newestFirst: true }
  let read = 0
  for await (const found of search(store, [topicKey('observation', delegate.id)], range)) {
    for (const report of found.filter(isReport)) {
      const { by, task_id } = report.entry
      const { score, cost_usd, latency_ms } = (by === source && sums.add(report)) || {}
      if (score !== undefined) results.push({ task_id, score, cost_usd, latency_ms })
    }
    read += found.length
    if (read >= MOST_REPORTS) break
  }
  const [total] = sums.sources
  if (!total?.count) return undefined
  const usage = { cost_usd: usageOf(results, 'cost_usd'), latency_ms: usageOf(results, 'latency_ms') }
  const run = { origin: { source }, score: total.sum / total.count, tasks: total.count, ...usage }
  return { run, results, isCutShort: read >= MOST_REPORTS }
}

/** One side's reports, for when no reporter has scored the other too. */
export async function observedAlone(call: Call, version: Version, query: Query): Promise<Run | undefined> {
  const reporter = reporterOf(call, { old: version, new: version }, query)
  return reporter && (await reportedBy(call, reporter.id, query.skill, version))?.run
}

/** None, or one. */
export async function observedMatches(call: Call, versions: Sides<Version>, query: Query): Promise<Match[]> {
  const reporter = reporterOf(call, versions, query)
  const old = reporter && (await reportedBy(call, reporter.id, query.skill, versions.old))
  const newer = reporter && old && (await reportedBy(call, reporter.id, query.skill, versions.new))
  if (!old || !newer) return []
  const pairing = pairUp({ old: old.results, new: newer.results })
  const isEnough = pairing.pairs.length >= Math.min(ENOUGH_PAIRS, old.results.length / 2, newer.results.length / 2)
  const notes = [
    !isEnough &&
      'Only means are compared, because the two were given different tasks, which may not have been equally hard.',
    (old.isCutShort || newer.isCutShort) && `Only each delegate's latest ${MOST_REPORTS} reports were read.`,
  ].filter((note) => note !== false)
  return [{ old: old.run, new: newer.run, ...(isEnough ? pairing : UNPAIRED), isListable: true, notes }]
}
