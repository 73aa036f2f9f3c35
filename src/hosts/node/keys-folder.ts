// The keys folder: the secret, the last checkpoint released, and a copy of the admin key for local commands.
import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { bytesToHex } from '@noble/hashes/utils.js'
import { fail } from '../../protocol/errors.ts'
import { type Keyring, readSecret } from '../../registry/keyring.ts'
import type { CheckpointRecord } from '../../registry/ports.ts'
import { readIfPresent, writePrivately } from './files.ts'

export async function loadSecret(folder: string, preset: string | undefined, logExists: boolean): Promise<Uint8Array> {
  if (preset !== undefined) return readSecret(preset, 'VOUCHLOG_SECRET')
  const path = join(folder, 'secret')
  const stored = await readIfPresent(path)
  if (stored !== undefined) return readSecret(stored, path)
  if (logExists) {
    fail(
      'LOG_INCONSISTENT',
      `the database holds a log, but ${path} is missing. A new secret could not sign for it: point --keys at its keys folder, or set VOUCHLOG_SECRET`,
    )
  }
  const secret = randomBytes(32)
  await writePrivately(path, `${secret.toString('hex')}\n`)
  return secret
}

/** Named after the log's key, since a folder may serve several secrets in turn. */
export function checkpointFile(folder: string, keyring: Keyring): CheckpointRecord {
  const path = join(folder, `checkpoint-${bytesToHex(keyring.log.publicKey.subarray(0, 6))}`)
  return { read: () => readIfPresent(path), write: (note) => writePrivately(path, note) }
}
