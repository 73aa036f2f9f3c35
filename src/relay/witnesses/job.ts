// Gets the log's latest checkpoint cosigned. One job serves all the witnesses, because a proof holds one checkpoint, and
// carries a quorum only if they cosigned the same one.
import { readSuccessions } from '../../client/history.ts'
import { witnessKey } from '../../log/cosignature.ts'
import { parseVerifierKey, readNote, signedOnlyBy } from '../../log/note.ts'
import { keyHistory, keysOf, statedSize } from '../../log/succession.ts'
import { fail, LdpError } from '../../protocol/errors.ts'
import type { Job, Round } from '../job.ts'
import type { RemoteWitness } from './remote-witness.ts'

const EVERY_MS = 2000
/** An unchanged checkpoint is cosigned again, so that a verifier can tell a quiet log from an old view of it. */
const REFRESH_MS = 60_000
const FIRST_BACKOFF_MS = 1000
const LONGEST_BACKOFF_MS = 30_000

/** The log's latest checkpoint. The two differ during an overlap, when a retired key signs too. */
interface Latest {
  byCurrentKey: string
  byAllKeys: string
}

async function latestOf({ registry, signal }: Round): Promise<Latest> {
  // In this order, a rotation in between only adds a succession that the checkpoint's size leaves out.
  const logKey = await registry.logKey({}, { signal })
  const served = await registry.checkpoint({}, { signal })
  const keys = keyHistory(logKey, await readSuccessions(registry), statedSize(served))
  const signedBy = (vkeys: string[]): string => signedOnlyBy(readNote(served), vkeys.map(parseVerifierKey))
  return { byCurrentKey: signedBy([keys.current]), byAllKeys: signedBy(keysOf(keys)) }
}

/** One witness's last outcome. It waits out its own back-off, so that one that is down holds up few rounds. */
class Collector {
  failure: { message: string; isFork: boolean } | undefined
  warning: string | undefined
  readonly #witness: RemoteWitness
  #cosigned: string | undefined
  #dueAt = 0
  #backoffMs = FIRST_BACKOFF_MS

  constructor(witness: RemoteWitness) {
    this.#witness = witness
  }

  async collect(latest: Latest, round: Round): Promise<void> {
    const { registry, signal } = round
    const checkpoint = latest.byAllKeys
    if ((this.failure || checkpoint === this.#cosigned) && performance.now() < this.#dueAt) return
    const { name, publicKey } = this.#witness.key
    try {
      const cosigned = checkpoint + (await this.#cosignature(latest, round))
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

  /** The current key goes alone first, to find a witness that lacks it while there is still time. */
  async #cosignature({ byCurrentKey, byAllKeys }: Latest, { registry, signal }: Round): Promise<string> {
    this.warning = undefined
    try {
      return await this.#witness.cosign(byCurrentKey, registry, signal)
    } catch (error) {
      if (!(error instanceof LdpError) || error.code !== 'FORBIDDEN' || byAllKeys === byCurrentKey) throw error
      const line = await this.#witness.cosign(byAllKeys, registry, signal)
      this.warning = `${this.#witness.key.name}: it has only a retired key of this log, and will stop cosigning when the overlap ends: ask its operator to restart it with the key from /log/key`
      return line
    }
  }
}

export function cosigningJob(witnesses: RemoteWitness[]): Job {
  const collectors = witnesses.map((witness) => new Collector(witness))
  return {
    name: 'witnesses',
    everyMs: EVERY_MS,
    async run(round: Round): Promise<string[]> {
      const latest = await latestOf(round)
      await Promise.all(collectors.map((collector) => collector.collect(latest, round)))
      const failures = collectors.flatMap(({ failure }) => failure ?? [])
      const messages = failures.sort((a, b) => Number(b.isFork) - Number(a.isFork)).map(({ message }) => message)
      if (failures[0]?.isFork) fail('LOG_INCONSISTENT', messages.join('; '))
      if (failures.length === collectors.length) fail('UNAVAILABLE', messages.join('; '))
      return [...messages, ...collectors.flatMap(({ warning }) => warning ?? [])]
    },
  }
}
