// Numbers the reports that a file has of one task, so that the registry can tell a row that it has had from a later row
// that says the same. Memory grows only with the tasks that the file names more than once.
import type { Observation } from '../../../protocol/routes/evidence.ts'
import { halfSipHash } from '../../../registry/search/half-siphash.ts'

const BITS = 2 ** 27

const hashOf = (text: string, seed = 0): number => halfSipHash(0, 0, seed, text)
const taskOf = ({ task_id, delegate_id, skill }: Observation): string => `${task_id}\n${delegate_id}\n${skill}`
/** The key is a number, because a string could keep the file's text in memory. */
const keyOf = (task: string): number => hashOf(task) * 2 ** 21 + (hashOf(task, 1) >>> 11)

export class Revisions {
  readonly #seen = new Uint8Array(BITS / 8)
  /** For a task that may be repeated: the hash of its last row, times 256, plus that row's revision. */
  readonly #repeated = new Map<number, number>()

  /** Called for each row in a first pass over the file, to find the tasks that may be repeated. */
  note(observation: Observation): void {
    const task = taskOf(observation)
    const bit = hashOf(task) % BITS
    const [byte, mask] = [this.#seen[bit >> 3] as number, 1 << (bit & 7)]
    if (byte & mask) this.#repeated.set(keyOf(task), 0)
    this.#seen[bit >> 3] = byte | mask
  }

  /** Called in the second pass. A row that equals its task's previous row keeps that row's revision. */
  numbered(observation: Observation): Observation {
    const key = keyOf(taskOf(observation))
    const last = this.#repeated.get(key)
    if (last === undefined) return { revision: 1, ...observation }
    const row = hashOf(JSON.stringify(observation))
    const revision = Math.min(255, (last % 256) + Number(last === 0 || Math.floor(last / 256) !== row))
    this.#repeated.set(key, row * 256 + revision)
    return { revision, ...observation }
  }
}
