import { equalBytes } from '@noble/curves/utils.js'
import type { Checkpoint } from '../../log/checkpoint.ts'
import type { Prover } from '../../log/proofs.ts'
import { openEarlierCheckpoint, statedSize } from '../../log/succession.ts'
import { fail, LdpError } from '../../protocol/errors.ts'
import { keyHistoryOf } from '../../state/secrets.ts'
import type { State } from '../../state/state.ts'
import type { CheckpointRecord } from '../ports.ts'
import type { Ledger } from './ledger.ts'
import { unavailable } from './unavailable.ts'

export interface Released {
  size: number
  note: string
}

const ADVICE =
  'Serving it would fork the log. Fill the gap from an export with `vouchlog restore DIR`, or start a new registry with new data and keys folders'

/** Refuses a database that does not extend the last checkpoint released. */
export async function checkAgainstRecord(note: string | undefined, state: State, prover: Prover): Promise<void> {
  if (note === undefined) return
  if (state.size === 0) {
    fail('LOG_INCONSISTENT', `the database is empty, but these keys have released a checkpoint. ${ADVICE}`)
  }
  // A later checkpoint may be signed with a key that this copy of the log has not heard of.
  const size = statedSize(note)
  if (size > state.size) {
    fail(
      'LOG_INCONSISTENT',
      `the database has ${state.size} entries, but a checkpoint of ${size} was released: it is an older copy. ${ADVICE}`,
    )
  }
  const { root } = openEarlierCheckpoint(note, keyHistoryOf(state))
  if (!equalBytes(await prover.root(size), root)) {
    fail(
      'LOG_INCONSISTENT',
      `the database's first ${size} entries are not those of the checkpoint that was released. ${ADVICE}`,
    )
  }
}

/** Signs checkpoints on demand. Each is recorded outside the database before anyone sees it. */
export class Checkpoints {
  /** The last try at releasing one failed. */
  isFailing = false
  readonly #ledger: Ledger
  readonly #sign: (checkpoint: Checkpoint) => string
  readonly #record: CheckpointRecord
  /** Present only if other replicas append too, and so may share the record. */
  readonly #prover: Prover | undefined
  #released: Released | undefined
  #releasing: Promise<void> | undefined

  constructor(ledger: Ledger, sign: (checkpoint: Checkpoint) => string, record: CheckpointRecord, prover?: Prover) {
    this.#ledger = ledger
    this.#sign = sign
    this.#record = record
    this.#prover = prover
  }

  /** The size of the last checkpoint that this process released. */
  get size(): number {
    return this.#released?.size ?? 0
  }

  /** A checkpoint of at least `size` entries. Concurrent callers share one. */
  async covering(size: number = this.#ledger.state.size): Promise<Released> {
    while (!this.#released || this.#released.size < size) {
      this.#releasing ??= this.#release().finally(() => {
        this.#releasing = undefined
      })
      await this.#releasing.catch((error) => {
        this.isFailing = true
        throw unavailable(error)
      })
    }
    return this.#released
  }

  /** Before signing: the database must still hold our log, and that must extend whatever another replica has released. */
  async #checkShared(prover: Prover): Promise<void> {
    const recorded = await this.#record.read()
    await this.#ledger.readHead()
    if (recorded === this.#released?.note) return
    await checkAgainstRecord(recorded, this.#ledger.state, prover).catch((error) => {
      if (error instanceof LdpError && error.code === 'LOG_INCONSISTENT') this.#ledger.halt(error)
      throw error
    })
  }

  async #release(): Promise<void> {
    if (this.#prover) await this.#checkShared(this.#prover)
    const { state, frontier } = this.#ledger
    const { size } = frontier
    const note = this.#sign({ origin: state.settings.origin, size, root: frontier.root() })
    await this.#record.write(note)
    this.#released = { size, note }
    this.isFailing = false
  }
}
