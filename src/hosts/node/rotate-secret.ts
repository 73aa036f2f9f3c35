// `vouchlog keys rotate-secret`. The new secret is durable before the log names it, and no old one is removed.
import { equalBytes } from '@noble/curves/utils.js'
import type { Client } from '../../client/client.ts'
import { parseVerifierKey } from '../../log/note.ts'
import { fail } from '../../protocol/errors.ts'
import type { Reply } from '../../protocol/routes/index.ts'
import type { RotationTerms } from '../../protocol/routes/rotation.ts'
import { readSecrets, Secret } from '../../registry/access/secret.ts'
import { addSecret } from './keys-folder.ts'

export interface RotationRequest {
  terms: RotationTerms
  keys: string
  /** VOUCHLOG_SECRET, whose first secret is the new one. Without it, one is added to the keys folder. */
  secret?: string
}

export type Rotated = Omit<Reply<'rotateSecret'>, 'admin_key_id'> & { admin_key?: string }

async function newInFolder(client: Client, keys: string): Promise<Uint8Array> {
  const { publicKey } = parseVerifierKey(await client.logKey())
  return addSecret(keys, (held) => {
    if (held.some((bytes) => equalBytes(new Secret(bytes).log.publicKey, publicKey))) return
    fail(
      'INVALID_REQUEST',
      `${keys} does not hold the secret of ${client.url}. Name its keys folder with --keys or, if its servers take ` +
        'VOUCHLOG_SECRET, restart them with VOUCHLOG_SECRET=NEW,OLD and set the same here',
    )
  })
}

export async function rotateSecret(client: Client, { terms, keys, secret }: RotationRequest): Promise<Rotated> {
  const bytes = secret === undefined ? await newInFolder(client, keys) : readSecrets(secret, 'VOUCHLOG_SECRET')[0]
  const next = new Secret(bytes as Uint8Array)
  const { admin_key_id, ...rotated } = await client.rotateSecret({ ...terms, proof: next.rotationProof(terms) })
  // The key is derived here, so that nothing secret is in the request or its reply.
  return { ...rotated, admin_key: admin_key_id && next.apiKey(admin_key_id) }
}
