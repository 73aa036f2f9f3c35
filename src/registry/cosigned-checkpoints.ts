// The checkpoints that witnesses have cosigned. They are not logged, since that would move the log past them.
import { equalBytes } from '@noble/curves/utils.js'
import { Mutex } from 'async-mutex'
import { openCheckpoint } from '../log/checkpoint.ts'
import { type Cosignature, cosignatureBy, parseWitnessKey, witnessKey } from '../log/cosignature.ts'
import { openNote, parseVerifierKey, readNote, signaturesBy, signedOnlyBy } from '../log/note.ts'
import type { Prover } from '../log/proofs.ts'
import { keysOf } from '../log/succession.ts'
import { fail, quote } from '../protocol/errors.ts'
import { MAX_WITNESSES } from '../protocol/routes/log.ts'
import { keyHistoryOf } from '../state/secrets.ts'
import type { Released } from './ledger/checkpoints.ts'
import type { Ledger } from './ledger/ledger.ts'
import type { Clock, Store } from './ports.ts'
import { RelayRecords } from './relay-records.ts'

const RECORD = 'checkpoints'
const MAX_CHECKPOINTS = 32
/** How long a replica may serve what it last read, without the cosignatures that another has stored since. */
const CACHE_MS = 1000

export interface CosignedCheckpoint extends Released {
  logKey: string
  cosignatures: (Cosignature & { name: string; key: string })[]
}

export const withCosignatures = ({ size, note, cosignatures }: CosignedCheckpoint): Released => ({
  size,
  note: note + cosignatures.map(({ line }) => line).join(''),
})

/** `witness` is a key, or the name in one. */
const isCosignedBy = ({ cosignatures }: CosignedCheckpoint, witness: string): boolean =>
  cosignatures.some(({ name, key }) => witness === key || witness === name)

/**
 * Newest first. A checkpoint goes only when all of its witnesses have cosigned one later checkpoint. So whatever quorum
 * a verifier requires, the latest checkpoint that meets it is still here.
 */
function merged(held: CosignedCheckpoint[], added: CosignedCheckpoint): CosignedCheckpoint[] {
  const current = held.filter(({ logKey }) => logKey === added.logKey)
  const earlier = current.find(({ size }) => size === added.size)?.cosignatures ?? []
  const cosignatures = [...earlier.filter(({ key }) => !isCosignedBy(added, key)), ...added.cosignatures]
  if (cosignatures.length > MAX_WITNESSES) fail('TOO_LARGE', `a checkpoint may have ${MAX_WITNESSES} cosignatures`)
  cosignatures.sort((a, b) => (a.key < b.key ? -1 : 1))
  const all = [{ ...added, cosignatures }, ...current.filter(({ size }) => size !== added.size)]
  const isOutdone = (one: CosignedCheckpoint): boolean =>
    all.some((later) => later.size > one.size && one.cosignatures.every(({ key }) => isCosignedBy(later, key)))
  return all
    .filter((one) => !isOutdone(one))
    .sort((a, b) => b.size - a.size)
    .slice(0, MAX_CHECKPOINTS)
}

export class CosignedCheckpoints {
  readonly #records: RelayRecords<CosignedCheckpoint[]>
  readonly #isShared: boolean
  readonly #ledger: Ledger
  readonly #prover: Prover
  readonly #clock: Clock
  /** A round's cosignatures arrive together, and would keep overwriting each other's change. */
  readonly #updates = new Mutex()
  #cached: { at: number; checkpoints: Promise<CosignedCheckpoint[]> } | undefined

  constructor(store: Store, ledger: Ledger, prover: Prover, clock: Clock) {
    this.#records = new RelayRecords(store, 'cosignatures')
    this.#isShared = store.shared
    this.#ledger = ledger
    this.#prover = prover
    this.#clock = clock
  }

  /** Keeps the cosignature of one witness, once it is shown to be of this log. Returns the checkpoint's size. */
  async add(checkpoint: string, vkey: string): Promise<number> {
    const { state } = this.#ledger
    const logKey = state.settings.log_key
    const witness = parseWitnessKey(vkey)
    const { size, root } = openCheckpoint(checkpoint, logKey)
    if (size > state.size || !equalBytes(root, await this.#prover.root(size))) {
      fail('CONFLICT', `the checkpoint has this log's signature, but its ${size} entries are not this registry's`)
    }
    const note = readNote(checkpoint, 'the checkpoint')
    const { name, publicKey } = witness
    const cosignature =
      cosignatureBy(note, witness) ?? fail('INVALID_PROOF', `the checkpoint has no cosignature by ${quote(name)}`)
    const cosignatures = [{ ...cosignature, name, key: witnessKey(name, publicKey) }]
    // During an overlap a retired key signs too, for verifiers that have only that one.
    const signers = keysOf(keyHistoryOf(state))
      .map(parseVerifierKey)
      .filter((key) => signaturesBy(note, key).length > 0)
    for (const key of signers) openNote(checkpoint, key, 'the checkpoint')
    const added = { size, note: signedOnlyBy(note, signers), logKey, cosignatures }
    await this.#updates
      .runExclusive(() => this.#records.update(RECORD, (held = []) => merged(held, added)))
      .finally(() => {
        this.#cached = undefined
      })
    return size
  }

  /** Newest first. Those under a key that the log no longer has are left out. */
  async list(maxAgeMs = 0): Promise<CosignedCheckpoint[]> {
    const now = this.#clock()
    if (!this.#cached || (this.#isShared && Math.abs(now - this.#cached.at) >= maxAgeMs)) {
      this.#cached = { at: now, checkpoints: this.#read() }
    }
    const held = await this.#cached.checkpoints
    const { size, settings } = this.#ledger.state
    return held.filter((one) => one.logKey === settings.log_key && one.size <= size)
  }

  /** The same checkpoint, with any cosignatures that it has. */
  async attachTo(released: Released): Promise<Released> {
    const cosigned = (await this.list(CACHE_MS)).find(({ size }) => size === released.size)
    return cosigned ? withCosignatures({ ...cosigned, ...released }) : released
  }

  /** Of those with at least `size` entries, the latest with the most cosignatures. */
  async mostCosigned(size: number): Promise<Released | undefined> {
    const covering = (await this.list(CACHE_MS)).filter((one) => one.size >= size)
    const [best] = covering.sort((a, b) => b.cosignatures.length - a.cosignatures.length)
    return best && withCosignatures(best)
  }

  /** The latest with at least `size` entries that all of these witnesses have cosigned. */
  async cosignedBy(witnesses: string[], size: number): Promise<Released> {
    const latest = (await this.list()).find((one) => witnesses.every((witness) => isCosignedBy(one, witness)))
    if (latest && latest.size >= size) return withCosignatures(latest)
    const reached = latest ? `the log only up to entry ${latest.size - 1}` : 'no checkpoint'
    return fail(
      'NOT_WITNESSED',
      `together, those witnesses have cosigned ${reached}: /log/cosigned lists what each has`,
    )
  }

  async #read(): Promise<CosignedCheckpoint[]> {
    try {
      const held = (await this.#records.get(RECORD)) ?? []
      // Another replica may have logged, and had cosigned, entries that this one has yet to read.
      if ((held[0]?.size ?? 0) > this.#ledger.state.size) await this.#ledger.refresh()
      return held
    } catch (error) {
      this.#cached = undefined
      throw error
    }
  }
}
