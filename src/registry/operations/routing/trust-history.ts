// Trust over time: the ranking rule, run at a bounded sample of past moments.
import type { TrustEvent, TrustPoint } from '../../../protocol/routes/console.ts'
import { DAY_MS, toInstant, toTime } from '../../../protocol/values.ts'
import { inLogOrder, type Moment } from '../../../read-models/trust-timeline.ts'
import { clockCorrections, correctionOver, timeAsRead } from '../../../state/log-time.ts'
import { requireDelegate } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import { requireHistory } from '../../access/access.ts'
import { readEntries, sizeAtTime } from '../../archive/entries.ts'
import type { Handler } from '../../call.ts'
import { type AsOf, replayRankings, withRankings } from '../../past/as-of.ts'
import type { RankedState } from '../../ranked-state.ts'
import type { Registry } from '../../registry.ts'
import { topicKey } from '../../search/index-keys.ts'
import { subjectIn, trustEvents } from './trust-events.ts'

const MAX_POINTS = 48
const MIN_POINTS = 6
/** Each point may assess every delegate of the skill, so a larger skill gets fewer points. */
const ASSESSMENTS = 60_000
const EVENTS_SHARE = 2 / 3
/** However large the skill, this many events that are not further attestations get a point each. */
const MAJOR_EVENTS = 12

/** Evenly over the part of the log that observes the delegate. */
async function whileObserved({ store, state }: Registry, id: string, count: number, size: number): Promise<Moment[]> {
  const end = (newestFirst: boolean): Promise<number[]> =>
    store.scan(topicKey('observation', id), { from: 0, to: size, limit: 1, newestFirst })
  const [[first], [last]] = await Promise.all([end(false), end(true)])
  if (first === undefined || last === undefined) return []
  const indexes = Array.from({ length: count }, (_, step) => first + Math.round(((last - first) * step) / (count - 1)))
  const corrections = clockCorrections(state, size)
  return (await readEntries(store, [...new Set(indexes)])).map(({ entry, index }) => ({
    at: toTime(timeAsRead(corrections, entry.at, index)),
    log_size: index + 1,
  }))
}

/** Evenly in time, since evidence fades while nothing is logged. It fades once a day. */
async function whileFading({ store, state }: Registry, since: number, most: number, end: AsOf): Promise<Moment[]> {
  const count = Math.min(most, Math.floor((end.time - since) / DAY_MS))
  const moments: Moment[] = []
  for (let step = 1; step <= count; step++) {
    const time = since + Math.round(((end.time - since) * step) / (count + 1))
    moments.push({ at: toTime(time), log_size: await sizeAtTime(store, state, time, end.size) })
  }
  return moments
}

/** Oldest first. Where there are too many events, those that take evidence away are kept before attestations. */
async function sample(
  registry: Registry,
  id: string,
  count: number,
  events: TrustEvent[],
  end: AsOf,
): Promise<Moment[]> {
  const first = events.find(({ kind }) => kind === 'attestation')
  const isMinor = (event: TrustEvent): number => Number(event.kind === 'attestation' && event !== first)
  const major = Math.min(MAJOR_EVENTS, events.filter((event) => !isMinor(event)).length)
  const room = Math.max(major, Math.floor(count * EVENTS_SHARE))
  const atEvents = events.toSorted((a, b) => isMinor(b) - isMinor(a)).slice(-room)
  const observed = await whileObserved(registry, id, Math.max(2, Math.ceil((count - atEvents.length) / 2)), end.size)
  const chosen: Moment[] = [...atEvents, ...observed]
  const since = Math.min(end.time, ...chosen.map(({ at }) => toInstant(at)))
  const all = [...chosen, ...(await whileFading(registry, since, count - chosen.length, end))].sort(inLogOrder)
  const corrections = clockCorrections(registry.state, end.size)
  return all.filter(
    (moment, place) =>
      !correctionOver(corrections, moment.log_size) &&
      (place === 0 || inLogOrder(all[place - 1] as Moment, moment) < 0),
  )
}

export const trustHistory: Handler<'trustHistory'> = async (call, { id, skill, as_of }) => {
  const { registry, caller } = call
  const { state } = registry
  requireHistory(state, caller, requireDelegate(state, id))
  requireSkill(state, skill)
  const pointOf = (ranked: RankedState, time: number): TrustPoint => {
    const quality = ranked.placing(skill, id, { time, asker: caller })?.quality ?? null
    return { at: toTime(time), log_size: ranked.state.size, quality }
  }

  const { last, subject, end } = await withRankings(registry, skill, caller, { as_of }, (ranked, end) => ({
    last: pointOf(ranked, end.time),
    subject: subjectIn(ranked.state, id, skill, end.time),
    end,
  }))
  const events = await trustEvents(call, subject, end)
  const count = Math.max(MIN_POINTS, Math.min(MAX_POINTS, Math.floor(ASSESSMENTS / state.evidence(skill).size)))
  const moments = await sample(registry, id, count, events, end)
  const points: TrustPoint[] = []
  await replayRankings(call, skill, async (rankingsAt) => {
    for (const { at, log_size } of moments)
      points.push(pointOf(await rankingsAt(log_size, toInstant(at)), toInstant(at)))
  })
  return { points: [...points, last], events }
}
