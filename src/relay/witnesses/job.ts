// Gets the log's latest checkpoint cosigned. One job serves all the witnesses, because a proof holds one checkpoint, and
// carries a quorum only if they cosigned the same one.
import { witnessKey } from '../../log/cosignature.ts'
import { parseVerifierKey, readNote, signedOnlyBy } from '../../log/note.ts'
import { fail, LdpError } from '../../protocol/errors.ts'
import type { Job, Round } from '../job.ts'
import type { RemoteWitness } from './remote-witness.ts'

const EVERY_MS = 2000
/** An unchanged checkpoint is cosigned again, so that a verifier can tell a quiet log from an old view of it. */
const REFRESH_MS = 60_000
const FIRST_BACKOFF_MS = 1000
const LONGEST_BACKOFF_MS = 30_000

/** One witness's last outcome. It waits out its own back-off, so that one that is down holds up few rounds. */
class Collector {
  failure: { message: string; isFork: boolean } | undefined
  readonly #witness: RemoteWitness
  #cosigned: string | undefined
  #dueAt = 0
  #backoffMs = FIRST_BACKOFF_MS

  constructor(witness: RemoteWitness) {
    this.#witness = witness
  }

  async collect(checkpoint: string, { registry, signal }: Round): Promise<void> {
    if ((this.failure || checkpoint === this.#cosigned) && performance.now() < this.#dueAt) return
    const { name, publicKey } = this.#witness.key
    try {
      const cosigned = await this.#witness.cosign(checkpoint, registry, signal)
      await registry.addCosignature({ checkpoint: cosigned, witness_key: witnessKey(name, publicKey) }, { signal })
      this.failure = undefined
      this.#cosigned = checkpoint
      this.#dueAt = performance.now() + REFRESH_MS
      this.#backoffMs = FIRST_BACKOFF_MS
    } catch (error) {
      if (signal.aborted || !(error instanceof LdpError)) throw error
      this.failure = { message: `${name}: ${error.message}`, isFork: error.code === 'LOG_INCONSISTENT' }
      this.#dueAt = performance.now() + this.#backoffMs
      this.#backoffMs = Math.min(2 * this.#backoffMs, LONGEST_BACKOFF_MS)
    }
  }
}

export function cosigningJob(witnesses: RemoteWitness[]): Job {
  const collectors = witnesses.map((witness) => new Collector(witness))
  return {
    name: 'witnesses',
    everyMs: EVERY_MS,
    async run(round: Round): Promise<string[]> {
      const { registry, signal } = round
      const [served, logKey] = await Promise.all([registry.checkpoint({}, { signal }), registry.logKey({}, { signal })])
      const checkpoint = signedOnlyBy(readNote(served), [parseVerifierKey(logKey)])
      await Promise.all(collectors.map((collector) => collector.collect(checkpoint, round)))
      const failures = collectors.flatMap(({ failure }) => failure ?? [])
      const messages = failures.sort((a, b) => Number(b.isFork) - Number(a.isFork)).map(({ message }) => message)
      if (failures[0]?.isFork) fail('LOG_INCONSISTENT', messages.join('; '))
      if (failures.length === collectors.length) fail('UNAVAILABLE', messages.join('; '))
      return messages
    },
  }
}
