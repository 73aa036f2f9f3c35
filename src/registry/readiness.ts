// Whether a registry can do its work: read its log, write to it, sign it, and tell the time.

import { toBase64 } from '#platform'
import { fail } from '../protocol/errors.ts'
import type { Keyring } from './access/keyring.ts'
import type { Checkpoints } from './ledger/checkpoints.ts'
import { requireNotAhead } from './ledger/clock-skew.ts'
import type { Ledger } from './ledger/ledger.ts'
import { emptyPlan } from './ledger/plan.ts'
import type { Clock, Store } from './ports.ts'

/** The probe is several times an ordinary commit, so that it fails on a disk that is nearly full. */
const PROBE_BLOCKS = 4
const BLOCK_BYTES = 49_152

/** Tests the disk without logging anything, by storing an idempotent answer that has already expired. */
function probe(store: Store): Promise<void> {
  // The bytes are random because PostgreSQL would compress any others.
  const block = (): string => toBase64(crypto.getRandomValues(new Uint8Array(BLOCK_BYTES)))
  const answer = { key: 'probe', digest: '', at: 0, answer: Array.from({ length: PROBE_BLOCKS }, block).join('') }
  return store.append(async ({ size }) => ({ ...emptyPlan(size), answers: [answer] }))
}

const failFor =
  (reason: string) =>
  (cause: unknown): never =>
    fail('UNAVAILABLE', `not ready: ${reason}. Its disk may be full; the server's log has the cause`, { cause })

/** The check throws the reason if the registry is not ready. */
export function readinessCheck(
  store: Store,
  ledger: Ledger,
  checkpoints: Checkpoints,
  clock: Clock,
  keyring: Keyring,
): () => Promise<void> {
  /** The ledger's count of failed commits when the last successful probe began. */
  let failuresCleared = 0
  let probing: Promise<void> | undefined

  return async () => {
    await ledger.readHead()
    requireNotAhead(ledger.state.at, clock())
    keyring.requireCurrent()
    const { failedCommits } = ledger
    // A server that is not ready gets no traffic, so only a probe can show that writes work again.
    if (failuresCleared < failedCommits) {
      probing ??= probe(store)
        .then(() => {
          failuresCleared = failedCommits
        }, failFor('the database takes no writes'))
        .finally(() => {
          probing = undefined
        })
      await probing
    }
    if (checkpoints.isFailing)
      await checkpoints.covering().catch(failFor('the registry cannot record a checkpoint with its keys'))
  }
}
