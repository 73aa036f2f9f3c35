// Follows one registry: reads its issuers' feeds to their ends, a page of each in turn.
import { toBase64 } from '#platform'
import type { Client } from '../../client/client.ts'
import { readHash } from '../../log/text.ts'
import type { WitnessPolicy } from '../../log/witness-policy.ts'
import { fail } from '../../protocol/errors.ts'
import { isSameJson } from '../../protocol/parse.ts'
import {
  type FollowedSource,
  followJobName,
  type SourceCheckpoint,
  type SourceStatus,
} from '../../protocol/routes/following.ts'
import type { FeedPosition } from '../../protocol/routes/issuer-feeds.ts'
import { JOB_LIMITS } from '../../protocol/routes/relay.ts'
import { describeConflict } from '../../protocol/text/conflict.ts'
import type { Job } from '../job.ts'
import type { OpenedPage } from './page.ts'
import { Source, type SourceHead } from './source.ts'
import { sourceClient } from './source-client.ts'

const EVERY_MS = 5000

interface Feed {
  issuer: string
  position: FeedPosition
  /** The page at that position, if it has been read. */
  page?: OpenedPage
}

/** What the relay's file pins of a source. */
interface Trusted {
  log_key: string
  witnesses?: WitnessPolicy
}

class FollowRound {
  readonly #registry: Client
  readonly #source: Source
  readonly #logKey: string
  readonly #options: { signal: AbortSignal }
  readonly #witnesses: WitnessPolicy | undefined
  #held: SourceCheckpoint | null
  /** The root that was last found witnessed. Each round looks again, since cosignatures grow old. */
  #witnessed: string | undefined
  #isStopped = false

  constructor(
    registry: Client,
    source: Source,
    { log_key, witnesses }: Trusted,
    held: SourceCheckpoint | null,
    signal: AbortSignal,
  ) {
    this.#held = held
    this.#registry = registry
    this.#source = source
    this.#logKey = log_key
    this.#witnesses = witnesses
    this.#options = { signal }
  }

  async run(feeds: Feed[]): Promise<void> {
    await this.#accept(await this.#source.checkpoint(this.#options.signal))

    const synced: string[] = []
    const errors: unknown[] = []
    for (let feed = feeds.shift(); feed; feed = feeds.shift()) {
      try {
        const rest = await this.#mirrorPage(feed)
        if (rest) feeds.push(rest)
        else synced.push(feed.issuer)
      } catch (error) {
        if (this.#isStopped || (error as Error & { code?: string }).code === 'UNREACHABLE') throw error
        // One issuer's trouble must not hold up another's revocations.
        errors.push(error)
      }
    }
    if (this.#held) await this.#note(this.#held, { synced })
    if (errors.length > 0) throw errors[0]
  }

  async #read({ issuer, position }: Feed): Promise<OpenedPage> {
    const page = await this.#source.page({ id: issuer, ...position }, this.#options.signal)
    await this.#accept(page)
    return page.open()
  }

  /** Logs one page while it reads the next. Returns how to go on, unless that was the end. */
  async #mirrorPage(feed: Feed): Promise<Feed | undefined> {
    const page = feed.page ?? (await this.#read(feed))
    const { issuer, next, more } = page
    const saving = this.#registry.mirror({ log_key: this.#logKey, ...page }, this.#options)
    const reading = more ? this.#read({ issuer, position: next }) : undefined
    // Neither may outlast this turn, or two checkpoints could be accepted at once.
    await Promise.allSettled([saving, reading])
    const [ahead, { position }] = await Promise.all([reading, saving])
    if (!more && position.revocations_from >= next.revocations_from) return undefined
    return { issuer, position, page: isSameJson(position, next) ? ahead : undefined }
  }

  /** A checkpoint is saved before anything under it is logged, so that a crash cannot hide a fork. */
  async #accept(head: SourceHead): Promise<void> {
    const { checkpoint, note, logKey } = head
    const seen = { size: checkpoint.size, root: toBase64(checkpoint.root), note, log_key: logKey }
    const held = this.#held
    const isNew = held?.root !== seen.root || held.size !== seen.size
    const earlier = isNew && held && { ...checkpoint, size: held.size, root: readHash(held.root, 'the saved root') }
    const conflict = earlier ? await this.#source.conflictBetween(earlier, checkpoint) : undefined
    this.#isStopped = !!conflict
    if (!conflict && this.#witnesses && this.#witnessed !== seen.root) {
      await this.#source.requireWitnessed(head, this.#witnesses, this.#options.signal)
      this.#witnessed = seen.root
    }
    if (!isNew) return
    await this.#note(seen, { conflict })
    if (held && conflict) fail('LOG_INCONSISTENT', describeConflict(conflict, held, seen))
    this.#held = seen
  }

  #note(checkpoint: SourceCheckpoint, news: { conflict?: 'fork' | 'rollback'; synced?: string[] }): Promise<unknown> {
    const compared_with = this.#held?.size ?? 0
    return this.#registry.noteSource({ log_key: this.#logKey, checkpoint, compared_with, ...news }, this.#options)
  }
}

function keyWarnings({ log_key, checkpoint }: SourceStatus, expiry: string | undefined): string[] {
  const current = checkpoint?.log_key ?? log_key
  const moved = `the source has moved its log key to ${current}, and the relay has followed. A thief of the old key could sign that too: confirm it with the source's operator, and make it log_key in the relay's file`
  const expiring = `the source stops accepting the relay's API key at ${expiry}. Replace it there with \`vouchlog keys replace-api-key\`, and restart the relay with the new one`
  return [current === log_key ? [] : moved, expiry === undefined ? [] : expiring].flat()
}

function warningsOf(source: SourceStatus, expiry: string | undefined): string[] {
  const { problems, omitted } = source
  const ofKeys = keyWarnings(source, expiry)
  const warnings = problems.slice(0, JOB_LIMITS.warnings - 1 - ofKeys.length).map(({ issuer, message, command }) => {
    const whole = `${issuer}: ${message}${command ? `. To mend it: ${command}` : ''}`
    // A command that was cut short must not be pasted.
    return whole.length <= JOB_LIMITS.message ? whole : `${issuer}: ${message}. \`vouchlog follow\` shows the command`
  })
  const more = problems.length + omitted - warnings.length
  return [ofKeys, warnings, more > 0 ? `${more} more problems: see \`vouchlog follow\`` : []].flat()
}

export function followJob(followed: FollowedSource, apiKey: string | undefined, witnesses?: WitnessPolicy): Job {
  const { url, log_key } = followed
  const client = sourceClient(url, apiKey)
  return {
    name: followJobName(url),
    everyMs: EVERY_MS,
    async run({ registry, signal }) {
      const { checkpoint, conflict, feeds } = await registry.followSource(followed, { signal })
      if (checkpoint && conflict)
        fail('LOG_INCONSISTENT', describeConflict(conflict.kind, checkpoint, conflict.checkpoint))
      const source = new Source(client, checkpoint?.log_key ?? log_key)
      await new FollowRound(registry, source, { log_key, witnesses }, checkpoint, signal).run(feeds)
      const expiry = apiKey === undefined ? undefined : await source.apiKeyExpiry(signal)
      const { sources } = await registry.listSources({ log_key }, { signal })
      return sources.flatMap((status) => warningsOf(status, expiry))
    },
  }
}
