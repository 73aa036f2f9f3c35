import { equalBytes } from '@noble/curves/utils.js'
import type { Signer } from '../../credentials/keys.ts'
import { openCheckpoint, signCheckpoint } from '../../log/checkpoint.ts'
import type { Prover } from '../../log/proofs.ts'
import { fail } from '../../protocol/errors.ts'
import type { State } from '../../state/state.ts'
import type { CheckpointRecord } from '../ports.ts'
import type { Ledger } from './ledger.ts'

export interface Released {
  size: number
  note: string
}

const WAYS_OUT =
  'Serving it would fork the log. Fill the gap from an export with `vouchlog restore DIR`, or start a new registry with new data and keys folders'

/** Refuses a database that does not extend the last checkpoint released. */
export async function checkAgainstRecord(note: string | undefined, state: State, prover: Prover): Promise<void> {
  if (note === undefined) return
  if (state.size === 0) {
    fail('LOG_INCONSISTENT', `the database is empty, but these keys have released a checkpoint. ${WAYS_OUT}`)
  }
  const { size, root } = openCheckpoint(note, state.settings.log_key)
  if (size > state.size) {
    fail(
      'LOG_INCONSISTENT',
      `the database has ${state.size} entries, but a checkpoint of ${size} was released: it is an older copy. ${WAYS_OUT}`,
    )
  }
  if (!equalBytes(await prover.root(size), root)) {
    fail(
      'LOG_INCONSISTENT',
      `the database's first ${size} entries are not those of the checkpoint that was released. ${WAYS_OUT}`,
    )
  }
}

/** Signs checkpoints on demand. Each is recorded outside the database before anyone sees it. */
export class Checkpoints {
  readonly #ledger: Ledger
  readonly #signer: Signer
  readonly #record: CheckpointRecord
  #released: Released | undefined
  #releasing: Promise<void> | undefined

  constructor(ledger: Ledger, signer: Signer, record: CheckpointRecord) {
    this.#ledger = ledger
    this.#signer = signer
    this.#record = record
  }

  /** A checkpoint of at least `size` entries. Concurrent callers share one. */
  async covering(size: number = this.#ledger.state.size): Promise<Released> {
    while (!this.#released || this.#released.size < size) {
      this.#releasing ??= this.#release().finally(() => {
        this.#releasing = undefined
      })
      await this.#releasing
    }
    return this.#released
  }

  async #release(): Promise<void> {
    const { state, frontier } = this.#ledger
    const { size } = frontier
    const note = signCheckpoint({ origin: state.settings.origin, size, root: frontier.root() }, this.#signer)
    await this.#record.write(note)
    this.#released = { size, note }
  }
}
