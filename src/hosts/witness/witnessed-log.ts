// A witness's side of C2SP tlog-witness, for one log.
import { equalBytes } from '@noble/curves/utils.js'
import { Mutex } from 'async-mutex'
import { toBase64 } from '#platform'
import type { Logger } from '../../http/logger.ts'
import { type AddCheckpoint, SIZE_TYPE } from '../../log/add-checkpoint.ts'
import { type Checkpoint, readCheckpoint } from '../../log/checkpoint.ts'
import { cosign } from '../../log/cosignature.ts'
import { emptyRoot, verifyConsistency } from '../../log/merkle.ts'
import { type Note, type NoteSigner, openNote, signaturesBy, signedOnlyBy, type VerifierKey } from '../../log/note.ts'
import { toTime } from '../../protocol/values.ts'
import type { Clock } from '../../registry/ports.ts'
import type { Cosigned, EvidenceKind, WitnessFolder } from './folder.ts'

const MAX_WAITING = 64

export interface Reply {
  status: number
  text: string
  type?: string
}

export interface Cosigner {
  key: VerifierKey
  signer: NoteSigner
  folder: WitnessFolder
  clock: Clock
  logger: Logger
}

export const refusal = (status: number, message: string): Reply => ({ status, text: `${message}\n` })

function isExtended(last: Checkpoint | undefined, { size, root }: Checkpoint, proof: readonly Uint8Array[]): boolean {
  if (!last || last.size === 0) return proof.length === 0 && (size > 0 || equalBytes(root, emptyRoot()))
  return verifyConsistency({ oldSize: last.size, oldRoot: last.root, newSize: size, newRoot: root, proof })
}

export class WitnessedLog {
  /** It changes only once the new tree is on disk. */
  last: Cosigned | undefined
  readonly #keys: VerifierKey[]
  readonly #cosigner: Cosigner
  /** Comparing with the last checkpoint and replacing it are one step, or two requests could both extend it. */
  readonly #turn = new Mutex()
  #waiting = 0

  /** A log that changes its key has several `keys`, and still one history. */
  constructor(keys: VerifierKey[], last: Cosigned | undefined, cosigner: Cosigner) {
    this.#keys = keys
    this.last = last
    this.#cosigner = cosigner
  }

  /** `note` is the request's checkpoint. */
  async add(request: AddCheckpoint, note: Note): Promise<Reply> {
    if (this.#waiting >= MAX_WAITING) return refusal(429, 'too many checkpoints of this log are waiting')
    const keys = this.#keys.filter((key) => signaturesBy(note, key).length > 0)
    if (keys.length === 0) return refusal(403, 'the checkpoint is signed by no key that this witness has for the log')
    try {
      for (const key of keys) openNote(request.checkpoint, key, 'the checkpoint')
    } catch (error) {
      return refusal(403, (error as Error).message)
    }
    this.#waiting++
    try {
      return await this.#turn.runExclusive(() => this.#advance(request, note.text, signedOnlyBy(note, keys)))
    } finally {
      this.#waiting--
    }
  }

  /** Resolves when no request is still writing. */
  settled(): Promise<void> {
    return this.#turn.waitForUnlock()
  }

  async #advance(request: AddCheckpoint, text: string, signed: string): Promise<Reply> {
    const { key, signer, folder, clock } = this.#cosigner
    const { oldSize, proof } = request
    const { last } = this
    const next = { ...readCheckpoint(text), note: signed }
    const isFork = last?.size === next.size && !equalBytes(last.root, next.root)
    if (isFork) await this.#keepEvidence('fork', next, request)
    if (oldSize > next.size) return refusal(400, "the old size is larger than the checkpoint's")
    if (oldSize !== (last?.size ?? 0)) return { status: 409, text: `${last?.size ?? 0}\n`, type: SIZE_TYPE }
    if (!isExtended(last, next, proof)) {
      if (last && next.size > last.size) await this.#keepEvidence('unproven', next, request)
      return refusal(422, `the checkpoint is not shown to extend the ${oldSize} entries that this witness has cosigned`)
    }
    const line = cosign(text, key, signer, clock())
    const cosigned = { ...next, note: signed + line }
    // Cosigning the same tree again promises nothing new.
    if (last?.size !== next.size) await folder.save(cosigned)
    this.last = cosigned
    return { status: 200, text: line }
  }

  async #keepEvidence(kind: EvidenceKind, refused: Cosigned, { proof }: AddCheckpoint): Promise<void> {
    const { folder, clock, logger } = this.#cosigner
    const contents = {
      at: toTime(clock()),
      cosigned: this.last?.note,
      refused: refused.note,
      proof: proof.map(toBase64),
    }
    const file = await folder.keepEvidence(kind, refused, contents)
    const message = kind === 'fork' ? 'the log has signed two histories' : 'a checkpoint does not extend the last one'
    logger.log('error', message, () => ({ origin: refused.origin, size: refused.size, evidence: file }))
  }
}
