// The client's side of C2SP tlog-witness.
import type { Client } from '../../client/client.ts'
import { consistencyProof } from '../../client/history.ts'
import { ADD_CHECKPOINT_PATH, formatAddCheckpoint, MAX_MESSAGE_BYTES } from '../../log/add-checkpoint.ts'
import { cosignatureBy } from '../../log/cosignature.ts'
import { readNote, type VerifierKey } from '../../log/note.ts'
import { statedSize } from '../../log/succession.ts'
import { readDecimal, readProofLines } from '../../log/text.ts'
import { fail, quote } from '../../protocol/errors.ts'
import { type Answer, callOut } from '../outbound.ts'

/** The first try may only learn the witness's size, and a relay that is being replaced may then get in between. */
const TRIES = 3

const FORK = 'The log was forked or rolled back, or another registry has its origin'

function refusal({ status, text }: Answer): never {
  if (status === 422) fail('LOG_INCONSISTENT', `it has cosigned entries that this log does not begin with. ${FORK}`)
  if (status === 403)
    fail('FORBIDDEN', "it does not trust this log's key: ask its operator to restart it with the key from /log/key")
  if (status === 404) {
    fail('NOT_FOUND', 'it does not know this log, or the url is wrong: give its operator the key from /log/key')
  }
  return fail('UNAVAILABLE', `it answered ${status}: ${quote(text.trim())}`)
}

export class RemoteWitness {
  readonly key: VerifierKey
  readonly #url: URL
  /** What it last cosigned, as far as this process knows. The witness corrects a wrong guess, so nothing is saved. */
  #size = 0

  /** `prefix` is its submission prefix. */
  constructor(prefix: string, key: VerifierKey) {
    this.key = key
    this.#url = new URL(prefix)
    this.#url.pathname = this.#url.pathname.replace(/(\/add-checkpoint)?\/*$/, ADD_CHECKPOINT_PATH)
  }

  /** Returns the line with this witness's cosignature, verified. */
  async cosign(checkpoint: string, registry: Client, signal: AbortSignal): Promise<string> {
    const size = statedSize(checkpoint)
    for (let tries = 0; tries < TRIES; tries++) {
      const oldSize = this.#size > size ? 0 : this.#size
      const proof = readProofLines(await consistencyProof(registry, oldSize, size))
      const body = formatAddCheckpoint({ oldSize, proof, checkpoint })
      const answer = await callOut(this.#url.href, { method: 'POST', body, signal }, MAX_MESSAGE_BYTES)
      if (answer.status === 200) {
        this.#size = size
        return this.#verified(checkpoint, answer.text)
      }
      if (answer.status !== 409) refusal(answer)
      this.#size = readDecimal(answer.text.trim(), 'the size that it answered with')
      // Earlier versions of the protocol answer 409, and not 422, to another root at the same size.
      if (this.#size === oldSize) refusal({ ...answer, status: 422 })
      if (this.#size > size) await this.#refuseAhead(registry, signal)
    }
    return fail('CONFLICT', 'its size keeps changing: something else is sending it checkpoints of this log')
  }

  #verified(checkpoint: string, lines: string): string {
    const cosignature = cosignatureBy(readNote(checkpoint + lines, 'its answer'), this.key)
    if (cosignature) return cosignature.line
    return fail('UNKNOWN_KEY', "its answer has no cosignature by the key in the relay's file: ask for its present key")
  }

  async #refuseAhead(registry: Client, signal: AbortSignal): Promise<never> {
    const size = statedSize(await registry.checkpoint({}, { signal }))
    if (size >= this.#size) fail('CONFLICT', 'it has already cosigned a later checkpoint')
    return fail('LOG_INCONSISTENT', `it has cosigned ${this.#size} entries, and this log has only ${size}. ${FORK}`)
  }
}
