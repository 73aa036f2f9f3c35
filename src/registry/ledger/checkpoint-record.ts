// The last checkpoint released, across changes of secret. A host keeps a record for each log key.
import { statedSize } from '../../log/succession.ts'
import type { Keyring } from '../access/keyring.ts'
import type { Secret } from '../access/secret.ts'
import type { CheckpointRecord } from '../ports.ts'

/**
 * The largest of the records counts. Each checkpoint goes under the current key, and that key's first goes under the
 * others too. So a database from before a rotation is refused even by a server that has only the old secret.
 */
export function recordAcross(keyring: Keyring, recordOf: (secret: Secret) => CheckpointRecord): CheckpointRecord {
  let announced: Secret | undefined
  return {
    async read() {
      const notes = await Promise.all(keyring.held.map((secret) => recordOf(secret).read()))
      return notes.filter((note) => note !== undefined).sort((a, b) => statedSize(b) - statedSize(a))[0]
    },
    async write(note) {
      const { current, held } = keyring
      await Promise.all((announced === current ? [current] : held).map((secret) => recordOf(secret).write(note)))
      // A rotation may have come between the signing and this write.
      if (statedSize(note) > (keyring.state.settings?.successions?.at(-1)?.log_index ?? 0)) announced = current
    },
  }
}
