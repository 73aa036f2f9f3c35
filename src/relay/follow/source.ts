// A followed registry, read with no trust in anything but its pinned log key.
import type { Client } from '../../client/client.ts'
import { isExtension, readSuccessions } from '../../client/history.ts'
import { awaitQuorum, cosignedNotes, linkTo, quorumNow } from '../../client/witnessing.ts'
import { type Checkpoint, openCheckpoint } from '../../log/checkpoint.ts'
import { parseVerifierKey, readNote, signaturesBy } from '../../log/note.ts'
import { checkQuorum, requireQuorum } from '../../log/quorum.ts'
import { type KeyHistory, keyHistory, keysOf, statedSize } from '../../log/succession.ts'
import type { WitnessPolicy } from '../../log/witness-policy.ts'
import { fail, LdpError, within } from '../../protocol/errors.ts'
import type { Input } from '../../protocol/routes/index.ts'
import { DAY_MS } from '../../protocol/values.ts'
import type { Witnessing } from '../../protocol/witnessing.ts'
import { type OpenedPage, openPage } from './page.ts'
import { fromSource } from './source-client.ts'

const EXPIRY_NOTICE_MS = 14 * DAY_MS
/** Without a limit, a source could show a witnessed past for ever, and so hide its revocations. */
const COSIGNED_WITHIN_MS = 3_600_000
/** As many cosigned checkpoints as a registry keeps. Each costs a request for its proof. */
const COSIGNED_READ = 32
/** A source's witnesses cosign within seconds, but one that hangs holds up a round of the others. */
const WITNESSES_MS = 20_000

export interface SourceHead {
  checkpoint: Checkpoint
  note: string
  /** The key that it was opened with: the pinned one, or a successor. */
  logKey: string
}

export interface SignedPage extends SourceHead {
  /** Checks the proofs. It is put off, so that a fork is found even if the page is otherwise bad. */
  open(): OpenedPage
}

export class Source {
  readonly #client: Client
  /** It only moves forward, so a key that has been retired signs nothing more here. */
  #keys: KeyHistory

  constructor(client: Client, pinnedKey: string) {
    this.#client = client
    this.#keys = keyHistory(pinnedKey, [])
  }

  async page(asked: Input<'issuerFeed'>, signal?: AbortSignal): Promise<SignedPage> {
    const page = await fromSource(this.#client, this.#client.issuerFeed(asked, { signal })).catch((error) =>
      this.#explain(error),
    )
    const head = await this.#openCheckpoint(page.checkpoint)
    return { ...head, open: () => openPage(page, head.checkpoint, asked) }
  }

  /** This needs no key. A log that was rolled back may have lost the issuer or the reader, and so serve no feed. */
  async checkpoint(signal?: AbortSignal): Promise<SourceHead> {
    return this.#openCheckpoint(await fromSource(this.#client, this.#client.checkpoint({}, { signal })))
  }

  /** Waits a little for the witnesses, which run behind the log. */
  async requireWitnessed(
    { checkpoint, note, logKey }: SourceHead,
    policy: WitnessPolicy,
    signal: AbortSignal,
  ): Promise<void> {
    const client = this.#client
    const request = { policy, maxAgeMs: COSIGNED_WITHIN_MS, waitMs: WITNESSES_MS }
    async function look(): Promise<Witnessing> {
      signal.throwIfAborted()
      const notes = (await fromSource(client, cosignedNotes(client))).slice(0, COSIGNED_READ)
      const linked = await fromSource(client, Promise.all(notes.map((one) => linkTo(client, checkpoint.size, one))))
      return checkQuorum(note, logKey, quorumNow(request), linked)
    }
    const advice = `Either the relay or a witness of ${client.url} is down, or the witnesses were shown another history`
    requireQuorum(await awaitQuorum(request, look, ({ met }) => met), advice)
  }

  /** When the reader's key stops, if that is soon. A rotation of the source's secret gives it an end. */
  async apiKeyExpiry(signal?: AbortSignal): Promise<string | undefined> {
    const { api_key_expires_at } = await fromSource(this.#client, this.#client.whoami({}, { signal }))
    const at = Date.parse(api_key_expires_at ?? '')
    return at < Date.now() + EXPIRY_NOTICE_MS ? new Date(at).toISOString() : undefined
  }

  /** How `seen` contradicts `held`, if it does. */
  async conflictBetween(held: Checkpoint, seen: Checkpoint): Promise<'fork' | 'rollback' | undefined> {
    if (seen.size >= held.size) return (await this.#extends(held, seen)) ? undefined : 'fork'
    // A cache or a lagging replica may show an old checkpoint of a log that still has every entry.
    const isStale = await this.#extends(seen, held).catch((error) => {
      if (error?.code !== 'INVALID_REQUEST') throw error
    })
    if (isStale) fail('UNAVAILABLE', `${this.#client.url} showed a checkpoint that is older than one it showed before`)
    return isStale === undefined ? 'rollback' : 'fork'
  }

  #extends(old: Checkpoint, next: Checkpoint): Promise<boolean> {
    return fromSource(this.#client, isExtension(this.#client, old, next))
  }

  /** During an overlap the old key still signs, so it is the new key's signature that tells of a succession. */
  async #openCheckpoint(note: string): Promise<SourceHead> {
    const read = readNote(note, 'the checkpoint')
    const known = keysOf(this.#keys).flatMap((key) => signaturesBy(read, parseVerifierKey(key)))
    const origin = parseVerifierKey(this.#keys.current).name
    const hasOtherKey = read.signatures.some((one) => one.name === origin && !known.includes(one))
    const keys = hasOtherKey ? await this.#keyHistory(statedSize(note)) : this.#keys
    const checkpoint = openCheckpoint(note, keys.current)
    this.#keys = keys
    return { checkpoint, note, logKey: keys.current }
  }

  async #keyHistory(size?: number): Promise<KeyHistory> {
    const notes = await fromSource(this.#client, readSuccessions(this.#client))
    const { current } = this.#keys
    return within(`${this.#client.url} signs with a key that does not follow from the pinned one`, () =>
      keyHistory(current, notes, size),
    )
  }

  /** A leak stops the reader's key just when the feed has the most to tell. */
  async #explain(error: unknown): Promise<never> {
    if (!(error instanceof LdpError) || error.code !== 'UNAUTHENTICATED') throw error
    const { successions } = await this.#keyHistory()
    if (!successions.at(-1)?.leaked) throw error
    return fail(
      'UNAUTHENTICATED',
      `${this.#client.url} refuses the relay's API key, and last rotated its secret after a leak. Ask its operator for a new reader's key. Until the relay has one, what the thief logged may still count here, so consider suspending its issuers`,
    )
  }
}
