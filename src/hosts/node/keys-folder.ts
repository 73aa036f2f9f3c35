// The keys folder: the secret, the last checkpoint released, and a copy of the admin key for local commands.
import { randomBytes } from 'node:crypto'
import { readdir, readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { bytesToHex } from '@noble/hashes/utils.js'
import { fail } from '../../protocol/errors.ts'
import { type Keyring, readSecret } from '../../registry/access/keyring.ts'
import { statedSize } from '../../registry/ledger/checkpoints.ts'
import type { CheckpointRecord } from '../../registry/ports.ts'
import { readIfPresent, unlessMissing, writePrivately } from './files.ts'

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

/** This goes in the names of a log's files, since registries with different secrets may share a folder. */
export const logTag = (keyring: Keyring): string => bytesToHex(keyring.log.publicKey.subarray(0, 6))

/**
 * A file for each checkpoint, named after the log's key and its size. The largest counts, and a writer removes only
 * smaller ones, so replicas that share the folder need no lock and never move the record backwards.
 */
export function checkpointFile(folder: string, keyring: Keyring): CheckpointRecord {
  const prefix = `checkpoint-${logTag(keyring)}-`
  const pathOf = (size: number): string => join(folder, prefix + size)

  async function sizes(): Promise<number[]> {
    const names = (await unlessMissing(readdir(folder))) ?? []
    const own = names.filter((name) => name.startsWith(prefix)).map((name) => Number(name.slice(prefix.length)))
    return own.filter(Number.isInteger)
  }

  async function read(vanished?: number): Promise<string | undefined> {
    const size = Math.max(-1, ...(await sizes()))
    if (size < 0) return undefined
    // Another replica may replace it with a larger one between the listing and the reading.
    return size === vanished ? readFile(pathOf(size), 'utf8') : ((await readIfPresent(pathOf(size))) ?? read(size))
  }

  async function write(note: string): Promise<void> {
    const size = statedSize(note)
    await writePrivately(pathOf(size), note)
    for (const older of await sizes()) if (older < size) await rm(pathOf(older), { force: true })
  }

  return { read, write }
}
