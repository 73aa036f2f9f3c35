// Whether a registry can do its work: read its log, write to it, sign it, and tell the time.
import { toBase64 } from '#platform'
import { fail } from '../protocol/errors.ts'
import type { Checkpoints } from './ledger/checkpoints.ts'
import { requireNotAhead } from './ledger/clock-skew.ts'
import type { Ledger } from './ledger/ledger.ts'
import { emptyPlan } from './ledger/plan.ts'
import type { Clock, Store } from './ports.ts'

/** Several times an ordinary commit, so that the last crumbs of a disk do not pass for room. */
const PROBE_BLOCKS = 4
const BLOCK_BYTES = 49_152

/** A commit that logs nothing: an answer that is long out of date, and is forgotten like any other. */
function probe(store: Store): Promise<void> {
  // Random, since PostgreSQL compresses.
  const block = (): string => toBase64(crypto.getRandomValues(new Uint8Array(BLOCK_BYTES)))
  const answer = { key: 'probe', digest: '', at: 0, answer: Array.from({ length: PROBE_BLOCKS }, block).join('') }
  return store.append(async ({ size }) => ({ ...emptyPlan(size), answers: [answer] }))
}

const failFor =
  (reason: string) =>
  (cause: unknown): never =>
    fail('UNAVAILABLE', `not ready: ${reason}. Its disk may be full; the server's log has the cause`, { cause })

export class Readiness {
  readonly #store: Store
  readonly #ledger: Ledger
  readonly #checkpoints: Checkpoints
  readonly #clock: Clock
  /** How many of the ledger's failed commits a probe has since made good. */
  #outlived = 0
  #probing: Promise<void> | undefined

  constructor(store: Store, ledger: Ledger, checkpoints: Checkpoints, clock: Clock) {
    this.#store = store
    this.#ledger = ledger
    this.#checkpoints = checkpoints
    this.#clock = clock
  }

  /** Throws why not. It writes only after a write has failed: no traffic comes to show that the fault has passed. */
  async check(): Promise<void> {
    await this.#ledger.readHead()
    requireNotAhead(this.#ledger.state.at, this.#clock())
    if (this.#outlived < this.#ledger.failedCommits) {
      this.#probing ??= this.#probe().finally(() => {
        this.#probing = undefined
      })
      await this.#probing
    }
    if (this.#checkpoints.isFailing) {
      await this.#checkpoints.covering().catch(failFor('the registry cannot record a checkpoint with its keys'))
    }
  }

  async #probe(): Promise<void> {
    const { failedCommits } = this.#ledger
    await probe(this.#store).catch(failFor('the database takes no writes'))
    this.#outlived = failedCommits
  }
}
