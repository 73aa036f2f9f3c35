// Trust over time: the ranking rule, run at a bounded sample of past sizes of the log.

import type { TrustEvent, TrustPoint } from '../../../protocol/routes/console.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import type { Entry } from '../../../protocol/stored/entries.ts'
import { toTime } from '../../../protocol/values.ts'
import { clockCorrections, correctionOver, timeAsRead } from '../../../state/log-time.ts'
import { requireDelegate } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import { requireHistory } from '../../access/access.ts'
import { pageOfEntries } from '../../archive/paging.ts'
import type { Call } from '../../call.ts'
import { replayRankings, withRankings } from '../../past/as-of.ts'
import type { RankedState } from '../../ranked-state.ts'
import type { Registry } from '../../registry.ts'
import { topicKey } from '../../search/index-keys.ts'

type Subject = Input<'trustHistory'>

const MAX_EVENTS = 100
const MAX_POINTS = 48
const MIN_POINTS = 6
/** Each point may assess every delegate of the skill, so a larger skill gets fewer points. */
const ASSESSMENTS = 60_000

function eventOf(entry: Entry, { id, skill }: Subject): Pick<TrustEvent, 'kind' | 'detail'> | undefined {
  if (entry.kind === 'status' && entry.id === id) return { kind: 'status', detail: entry.status }
  if (entry.kind === 'card' && entry.delegate_id === id) return { kind: 'version', detail: entry.card.model_version }
  if (entry.kind !== 'attestation' && entry.kind !== 'revocation') return undefined
  return entry.delegate_id === id && entry.skill === skill ? { kind: entry.kind, detail: entry.issuer } : undefined
}

async function latestEvents({ store, state }: Registry, subject: Subject, size: number): Promise<TrustEvent[]> {
  const corrections = clockCorrections(state, size)
  const { page } = await pageOfEntries(
    store,
    [topicKey('other', subject.id), topicKey('attestation', subject.id)],
    { from: 0, to: size, newestFirst: true },
    { limit: MAX_EVENTS },
    (entry) => eventOf(entry, subject) !== undefined,
  )
  let version: string | undefined
  return page.reverse().flatMap(({ index, entry }) => {
    const at = toTime(timeAsRead(corrections, entry.at, index))
    const event = { at, log_index: index, ...eventOf(entry, subject) } as TrustEvent
    if (event.kind !== 'version') return event
    const isChange = version !== undefined && version !== event.detail
    version = event.detail
    return isChange ? event : []
  })
}

/** The sizes just after the latest events, and an even spread over the part of the log that observes the delegate. */
async function sampleSizes(
  { store, state }: Registry,
  { id, skill }: Subject,
  events: TrustEvent[],
  size: number,
): Promise<number[]> {
  const affordable = Math.floor(ASSESSMENTS / state.evidence(skill).size)
  const count = Math.max(MIN_POINTS, Math.min(MAX_POINTS, affordable))
  const end = (newestFirst: boolean): Promise<number[]> =>
    store.scan(topicKey('observation', id), { from: 0, to: size, limit: 1, newestFirst })
  const [[first], [last]] = await Promise.all([end(false), end(true)])
  const indexes = events.slice(first === undefined ? -count : -count / 2).map(({ log_index }) => log_index)
  if (first !== undefined && last !== undefined) {
    const steps = count - indexes.length - 1
    for (let step = 0; step <= steps; step++) indexes.push(first + Math.round(((last - first) * step) / steps))
  }
  const sizes = [...new Set(indexes)].sort((a, b) => a - b).map((index) => index + 1)
  return sizes.filter((sampled) => !correctionOver(clockCorrections(state, size), sampled))
}

export async function trustHistory(call: Call, subject: Subject): Promise<Reply<'trustHistory'>> {
  const { registry, caller } = call
  const { state } = registry
  const { id, skill } = subject
  requireHistory(state, caller, requireDelegate(state, id))
  requireSkill(state, skill)
  const pointOf = (ranked: RankedState, time = ranked.state.at): TrustPoint => {
    const quality = ranked.placing(skill, id, { time, asker: caller })?.quality ?? null
    return { at: toTime(time), log_size: ranked.state.size, quality }
  }

  const present = await withRankings(registry, skill, caller, {}, (ranked, { time }) => pointOf(ranked, time))
  const events = await latestEvents(registry, subject, present.log_size)
  const sizes = await sampleSizes(registry, subject, events, present.log_size)
  const points: TrustPoint[] = []
  await replayRankings(call, skill, async (rankingsAt) => {
    for (const size of sizes) points.push(pointOf(await rankingsAt(size)))
  })
  return { points: [...points, present], events }
}
