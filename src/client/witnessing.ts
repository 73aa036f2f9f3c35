// Gathers from a registry what `checkQuorum` needs. Witnesses run a little behind the log, so this can wait for them.
import { readCheckpoint } from '../log/checkpoint.ts'
import { readNote } from '../log/note.ts'
import { checkQuorum, type LinkedCheckpoint, type Quorum } from '../log/quorum.ts'
import { fail } from '../protocol/errors.ts'
import type { Client } from './client.ts'
import { consistencyProof } from './history.ts'
import { sleep } from './waiting.ts'

const POLL_MS = 500

export interface QuorumRequest extends Omit<Quorum, 'now'> {
  /** How long to wait for cosignatures that have yet to come. By default, not at all. */
  waitMs?: number
  /** Called once, if there is a wait. */
  onWait?(): void
}

export const quorumNow = ({ policy, maxAgeMs }: QuorumRequest): Quorum => ({ policy, maxAgeMs, now: Date.now() })

/** The first result of `look` that is enough, or its last when the time is up. */
export async function awaitQuorum<T>(
  { waitMs = 0, onWait }: QuorumRequest,
  look: () => Promise<T>,
  isEnough: (found: T) => boolean,
): Promise<T> {
  const deadline = performance.now() + waitMs
  for (let tries = 0; ; tries++) {
    const found = await look()
    if (isEnough(found) || performance.now() >= deadline) return found
    if (tries === 0) onWait?.()
    await sleep(POLL_MS)
  }
}

/** The cosigned checkpoints that a registry serves, newest first. A 0.1.0 registry has no such route. */
export async function cosignedNotes(client: Client): Promise<string[]> {
  const { checkpoints } = await client.cosignedCheckpoints().catch((error) => {
    if (error.code === 'NOT_FOUND') return { checkpoints: [] }
    throw error
  })
  return checkpoints.map(({ checkpoint }) => checkpoint)
}

/** Adds to a checkpoint the registry's proof that it agrees with the log at `size`. Nothing is verified here. */
export async function linkTo(client: Client, size: number, checkpoint: string): Promise<LinkedCheckpoint> {
  const other = readCheckpoint(readNote(checkpoint, 'a cosigned checkpoint').text).size
  const proof = await consistencyProof(client, Math.min(size, other), Math.max(size, other)).catch((error) => {
    if (error.code !== 'INVALID_REQUEST') throw error
    return fail('LOG_INCONSISTENT', `rollback or fork: ${other} entries were cosigned, and the registry has fewer`)
  })
  return { checkpoint, proof }
}

/** The proof of an entry under the latest checkpoint that has the quorum. If none has in time, its usual proof. */
export async function witnessedProof(
  client: Client,
  index: number,
  logKey: string,
  request: QuorumRequest,
): Promise<string> {
  const findWitnesses = async (): Promise<string[] | undefined> => {
    if (request.policy.witnesses.length === 0) return []
    for (const note of await cosignedNotes(client)) {
      const { met, log_size, witnesses } = checkQuorum(note, logKey, quorumNow(request))
      if (met && index < log_size) return witnesses.flatMap(({ status, key }) => (status === 'cosigned' ? key : []))
    }
    return undefined
  }
  const keys = await awaitQuorum(request, findWitnesses, (found) => found !== undefined)
  return client.getProof({ index, witness: keys?.length ? keys : undefined })
}
