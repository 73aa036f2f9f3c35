// The registries that are followed: what the relay says of them, and what admins and auditors are shown.

import { parseVerifierKey } from '../../../log/note.ts'
import { normalLogKey } from '../../../log/succession.ts'
import { fail, within } from '../../../protocol/errors.ts'
import { isSameJson } from '../../../protocol/parse.ts'
import {
  FOLLOW_LIMITS,
  type FollowProblem,
  followJobName,
  type SourceStatus,
} from '../../../protocol/routes/following.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import type { RelayJob } from '../../../protocol/routes/relay.ts'
import { DAY_MS, dayOf, optionalTime, toTime } from '../../../protocol/values.ts'
import { sumOf } from '../../../ranking/collections.ts'
import type { Handlers } from '../../call.ts'
import type { Registry } from '../../registry.ts'
import { inSlices } from '../../scheduling/slices.ts'
import { relayJobs } from '../relay/jobs.ts'
import { issuerObstacle, obstacleTo } from './placement.ts'
import { problemsOf } from './problems.ts'
import { afterMending } from './progress.ts'
import {
  failUnknownSource,
  feedKey,
  feedRecords,
  followingsOf,
  NEW_FEED,
  type SourceRecord,
  sourceRecords,
  type Unplaced,
} from './records.ts'

const LISTED_MS = 30 * DAY_MS

/** The evidence of a conflict is listed for good. */
const recentSources = async (registry: Registry): Promise<SourceRecord[]> =>
  (await sourceRecords(registry).all()).filter(
    ({ seen_at, conflict }) => conflict || seen_at > registry.time - LISTED_MS,
  )

async function describeSource(registry: Registry, source: SourceRecord, jobs: RelayJob[]): Promise<SourceStatus> {
  const { url, log_key, aliases, checkpoint, conflict } = source
  const synced = new Map(source.synced)
  let problems: FollowProblem[] = []
  let unplaced = 0
  for (const following of followingsOf(source)) {
    const record = (await feedRecords(registry).get(feedKey(following))) ?? NEW_FEED
    problems = problems.concat(await inSlices(problemsOf(registry.state, following, record, registry.time)))
    unplaced += sumOf(record.unplaced, ({ count }) => count)
  }
  // Most of a large source's delegates may be of no interest here, and must not crowd out the other problems.
  problems.sort((a, b) => Number(a.reason === 'unknown_delegate') - Number(b.reason === 'unknown_delegate'))
  return {
    url,
    log_key,
    origin: parseVerifierKey(log_key).name,
    issuers: source.issuers.map(({ name, id }) => ({ name, id, synced_at: optionalTime(synced.get(name)) ?? null })),
    aliases,
    checkpoint,
    conflict,
    job: jobs.find(({ name }) => name === followJobName(url)) ?? null,
    unplaced,
    problems: problems.slice(0, FOLLOW_LIMITS.problems),
    omitted: Math.max(0, problems.length - FOLLOW_LIMITS.problems),
  }
}

function noted(source: SourceRecord, asked: Input<'noteSource'>, now: number): SourceRecord | undefined {
  const { checkpoint, compared_with, conflict: kind, synced = [] } = asked
  if (source.conflict) return undefined
  if (kind) return { ...source, conflict: { kind, found_at: toTime(now), checkpoint } }
  if (compared_with !== (source.checkpoint?.size ?? 0) && checkpoint.root !== source.checkpoint?.root)
    fail('CONFLICT', 'another relay has saved a checkpoint of this source meanwhile')
  const times = new Map(source.synced)
  for (const { name } of source.issuers) if (synced.includes(name)) times.set(name, now)
  return { ...source, checkpoint, synced: [...times] }
}

/**
 * What a pin that is new in the relay's file takes over. If successions had already led to it, following goes on from
 * where it was. Any other key is the admin's word that this is a new start.
 */
async function takeOver(
  registry: Registry,
  url: string,
  log_key: string,
): Promise<{ earlier?: SourceRecord; replaced: SourceRecord[] }> {
  // Another relay may have recorded this very pin meanwhile, and it must not replace itself.
  const recent = (await recentSources(registry)).filter((one) => one.log_key !== log_key)
  const earlier = recent.find(({ checkpoint }) => checkpoint?.log_key === log_key)
  const replaced = recent.filter((one) => one === earlier || one.url === url)
  if (recent.length - replaced.length >= FOLLOW_LIMITS.sources)
    fail('TOO_LARGE', `a registry may follow ${FOLLOW_LIMITS.sources} others within 30 days`)
  return { earlier, replaced }
}

export const sourceHandlers = {
  async listSources({ registry }, { log_key }) {
    const [recent, jobs] = await Promise.all([recentSources(registry), relayJobs(registry)])
    const sources = []
    for (const source of recent.sort((a, b) => (a.url < b.url ? -1 : 1))) {
      if ((log_key ?? source.log_key) === source.log_key) sources.push(await describeSource(registry, source, jobs))
    }
    return { sources }
  },

  async followSource({ registry }, asked) {
    const { state, time } = registry
    const log_key = within('log_key', () => normalLogKey(asked.log_key))
    if (log_key === state.settings.log_key) fail('INVALID_REQUEST', 'log_key: a registry cannot follow itself')
    const records = sourceRecords(registry)
    const { earlier, replaced = [] } = (await records.get(log_key)) ? {} : await takeOver(registry, asked.url, log_key)
    const source = (await records.update(log_key, (known) => {
      const record = {
        checkpoint: null,
        conflict: null,
        synced: [],
        ...(known ?? (earlier && { ...earlier, first_key: earlier.first_key ?? earlier.log_key })),
        ...asked,
        log_key,
        seen_at: dayOf(time) * DAY_MS,
      }
      return isSameJson(record, known) ? undefined : record
    })) as SourceRecord
    for (const old of replaced) await records.update(old.log_key, (known) => known && { ...known, seen_at: 0 })

    const feeds = []
    for (const following of followingsOf(source).filter((one) => !issuerObstacle(state, one))) {
      const isMended = (group: Unplaced): boolean => !obstacleTo(state, following, group, time)
      const feed = await feedRecords(registry).update(
        feedKey(following),
        (known) => known && afterMending(known, isMended, time),
      )
      feeds.push({ issuer: following.name, position: (feed ?? NEW_FEED).position })
    }
    return { checkpoint: source.checkpoint, conflict: source.conflict, feeds }
  },

  async noteSource({ registry }, asked) {
    await sourceRecords(registry).update(asked.log_key, (known) =>
      noted(known ?? failUnknownSource(), asked, registry.time),
    )
    return {}
  },
} satisfies Partial<Handlers>
