// Trust over time: the ranking rule, run at a bounded sample of past sizes of the log.

import type { TrustEvent, TrustPoint } from '../../../protocol/routes/console.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import type { Entry } from '../../../protocol/stored/entries.ts'
import { toTime } from '../../../protocol/values.ts'
import { clockCorrections, correctionOver, timeAsRead } from '../../../state/log-time.ts'
import { requireDelegate } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { ClockCorrections, Party } from '../../../state/rows.ts'
import { requireHistory } from '../../access/access.ts'
import { pageOfEntries } from '../../archive/paging.ts'
import type { Call } from '../../call.ts'
import { withRankings } from '../../past/as-of.ts'
import type { Store } from '../../ports.ts'
import type { RankedState } from '../../ranked-state.ts'
import { yieldToEventLoop } from '../../scheduling/slices.ts'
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

async function latestEvents(
  store: Store,
  subject: Subject,
  size: number,
  corrections: ClockCorrections,
): Promise<TrustEvent[]> {
  const { page } = await pageOfEntries(
    store,
    [topicKey('other', subject.id), topicKey('attestation', subject.id)],
    { from: 0, to: size, newestFirst: true },
    { limit: MAX_EVENTS },
    (entry) => eventOf(entry, subject) !== undefined,
  )
  let version: string | undefined
  return page.reverse().flatMap(({ index, entry }) => {
    const event = {
      at: toTime(timeAsRead(corrections, entry.at, index)),
      log_index: index,
      ...eventOf(entry, subject),
    } as TrustEvent
    if (event.kind !== 'version') return event
    const isChange = version !== undefined && version !== event.detail
    version = event.detail
    return isChange ? event : []
  })
}

/** The sizes just after the latest events, and an even spread over the part of the log that observes the delegate. */
async function sampleSizes(
  store: Store,
  id: string,
  events: TrustEvent[],
  size: number,
  count: number,
): Promise<number[]> {
  const end = (newestFirst: boolean): Promise<number[]> =>
    store.scan(topicKey('observation', id), { from: 0, to: size, limit: 1, newestFirst })
  const [[first], [last]] = await Promise.all([end(false), end(true)])
  const indexes = events.slice(first === undefined ? -count : -count / 2).map(({ log_index }) => log_index)
  if (first !== undefined && last !== undefined) {
    const steps = count - indexes.length - 1
    for (let step = 0; step <= steps; step++) indexes.push(first + Math.round(((last - first) * step) / steps))
  }
  return [...new Set(indexes)].sort((a, b) => a - b).map((index) => index + 1)
}

function pointAt(view: RankedState, time: number, { id, skill }: Subject, asker: Party): TrustPoint {
  const quality = view.placing(skill, id, { time, asker })?.quality ?? null
  return { at: toTime(time), log_size: view.state.size, quality }
}

export async function trustHistory({ registry, caller }: Call, subject: Subject): Promise<Reply<'trustHistory'>> {
  const { store, state, past } = registry
  const { id, skill } = subject
  requireHistory(state, caller, requireDelegate(state, id))
  requireSkill(state, skill)

  const present = await withRankings(registry, skill, caller, {}, (view, { time }) =>
    pointAt(view, time, subject, caller),
  )
  const affordable = Math.floor(ASSESSMENTS / state.evidence(skill).size)
  const count = Math.max(MIN_POINTS, Math.min(MAX_POINTS, affordable))
  const corrections = clockCorrections(state, present.log_size)
  const events = await latestEvents(store, subject, present.log_size, corrections)
  const sizes = await sampleSizes(store, id, events, present.log_size, count)
  const points = await past.visit(caller.id, skill, async (reach) => {
    const sampled: TrustPoint[] = []
    for (const size of sizes.filter((size) => !correctionOver(corrections, size))) {
      const view = await reach(size)
      await view.warm(skill, view.state.at, caller)
      sampled.push(pointAt(view, view.state.at, subject, caller))
      await yieldToEventLoop()
    }
    return sampled
  })
  return { points: [...points, present], events }
}
