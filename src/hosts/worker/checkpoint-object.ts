// The last checkpoint released, in an object of its own: restoring the registry's to an earlier time leaves it be.
import { toBase64url } from '#platform'
import { statedSize } from '../../log/succession.ts'
import type { Keyring } from '../../registry/access/keyring.ts'
import type { Secret } from '../../registry/access/secret.ts'
import { recordAcross } from '../../registry/ledger/checkpoint-record.ts'
import type { CheckpointRecord } from '../../registry/ports.ts'
import type { Namespace, ObjectState } from './bindings.ts'

export class CheckpointObject {
  readonly #kv: ObjectState['storage']['kv']

  constructor({ storage }: ObjectState) {
    this.#kv = storage.kv
  }

  /** Keeps the note in the body if it is the largest yet, and answers with the largest. No answer leaves before it is durable. */
  async fetch(request: Request): Promise<Response> {
    const offered = await request.text()
    const kept = this.#kv.get('note')
    if (offered && (!kept || statedSize(offered) > statedSize(kept))) this.#kv.put('note', offered)
    return new Response(this.#kv.get('note'))
  }
}

export const checkpointRecord = (namespace: Namespace, keyring: Keyring): CheckpointRecord =>
  recordAcross(keyring, (secret) => recordOf(namespace, secret))

function recordOf(namespace: Namespace, secret: Secret): CheckpointRecord {
  async function offer(body: string): Promise<string> {
    // A stub that has failed stays broken, so each call gets its own.
    const stub = namespace.getByName(toBase64url(secret.log.publicKey))
    return (await stub.fetch('https://checkpoints.invalid/', { method: 'POST', body })).text()
  }
  return {
    read: async () => (await offer('')) || undefined,
    async write(note) {
      await offer(note)
    },
  }
}
