// A followed registry, read with no trust in anything but its pinned log key.
import type { z } from 'zod'
import { type Client, createClient } from '../../client/client.ts'
import { isExtension } from '../../client/history.ts'
import { type Checkpoint, openCheckpoint } from '../../log/checkpoint.ts'
import { fail, LdpError, within } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import type { Input } from '../../protocol/routes/index.ts'
import { FeedPage } from '../../protocol/routes/issuer-feeds.ts'
import { limitedFetch } from '../outbound.ts'
import { type OpenedPage, openPage } from './page.ts'

/** Several times the largest page. */
const ANSWER_BYTES = 32 * 1024 * 1024
const TIMEOUT_MS = 20_000

export function sourceClient(url: string, apiKey: string | undefined): Client {
  // The relay's back-off does the retrying.
  return createClient({
    url,
    apiKey,
    retries: 0,
    timeoutMs: TIMEOUT_MS,
    fetch: limitedFetch(ANSWER_BYTES),
  })
}

/** Tells a source's refusal from one by the relay's own registry, which would read the same. */
export function fromSource<T>({ url }: Client, asking: Promise<T>): Promise<T> {
  return asking.catch((error) => {
    if (!(error instanceof LdpError) || error.code === 'UNREACHABLE') throw error
    const advice =
      error.code === 'UNAUTHENTICATED' ? ". Unless it is public, it takes a reader's key, named by api_key_env" : ''
    throw new LdpError(
      { ...error.toJSON(), message: `${url} answered: ${error.message}${advice}` },
      { status: error.status },
    )
  })
}

export const readAnswer = <Schema extends z.ZodType>(
  { url }: Client,
  schema: Schema,
  answer: unknown,
): z.infer<Schema> => within(`the answer of ${url}`, () => parse(schema, answer, 'it', 'INVALID_JSON'))

export interface SignedPage {
  checkpoint: Checkpoint
  note: string
  /** Checks the proofs. It is put off, so that a fork is found even if the page is otherwise bad. */
  open(): OpenedPage
}

export class Source {
  readonly #client: Client
  readonly #pinnedKey: string

  constructor(client: Client, pinnedKey: string) {
    this.#client = client
    this.#pinnedKey = pinnedKey
  }

  async page(asked: Input<'issuerFeed'>, signal?: AbortSignal): Promise<SignedPage> {
    const answer = await fromSource(this.#client, this.#client.issuerFeed(asked, { signal }))
    const page = readAnswer(this.#client, FeedPage, answer)
    const checkpoint = await this.#openCheckpoint(page.checkpoint)
    return { checkpoint, note: page.checkpoint, open: () => openPage(page, checkpoint, asked) }
  }

  /** This needs no key. A log that was rolled back may have lost the issuer or the reader, and so serve no feed. */
  async checkpoint(signal?: AbortSignal): Promise<Pick<SignedPage, 'checkpoint' | 'note'>> {
    const note = await fromSource(this.#client, this.#client.checkpoint({}, { signal }))
    return { note, checkpoint: await this.#openCheckpoint(note) }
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

  /** The only use of the pinned key. */
  async #openCheckpoint(note: string): Promise<Checkpoint> {
    return openCheckpoint(note, this.#pinnedKey)
  }
}
