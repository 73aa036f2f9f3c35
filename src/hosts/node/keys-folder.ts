// The keys folder: the secrets, the last checkpoint released, and a copy of the admin key for local commands.
import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { readdir, readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { bytesToHex } from '@noble/hashes/utils.js'
import { statedSize } from '../../log/succession.ts'
import { fail } from '../../protocol/errors.ts'
import type { Keyring } from '../../registry/access/keyring.ts'
import { readSecrets, type Secret } from '../../registry/access/secret.ts'
import { recordAcross } from '../../registry/ledger/checkpoint-record.ts'
import type { CheckpointRecord } from '../../registry/ports.ts'
import { readIfPresent, unlessMissing, writePrivately } from './files.ts'

/** It has a secret on each line, newest first. */
const secretsPath = (folder: string): string => join(folder, 'secret')

const saveSecrets = (folder: string, secrets: Uint8Array[]): Promise<void> =>
  writePrivately(secretsPath(folder), secrets.map((secret) => `${bytesToHex(secret)}\n`).join(''))

async function storedSecrets(folder: string): Promise<Uint8Array[] | undefined> {
  const stored = await readIfPresent(secretsPath(folder))
  return stored === undefined ? undefined : readSecrets(stored, secretsPath(folder))
}

/** Synchronous, so that a replica which shares the folder fails no request when the log names a new secret. */
export const rereadSecrets = (folder: string): Uint8Array[] =>
  readSecrets(readFileSync(secretsPath(folder), 'utf8'), secretsPath(folder))

/** Puts a new secret before those in the folder, unless `check` throws when it is shown them. */
export async function addSecret(folder: string, check: (held: Uint8Array[]) => void): Promise<Uint8Array> {
  const { lockFile } = await import('../../store/sqlite/lock.ts')
  check((await storedSecrets(folder)) ?? [])
  // Of two runs at once, the slower would write over a secret that the log may already name.
  const lock = lockFile(join(folder, 'rotating.lock'), 0, `another rotation is using ${folder}: wait for it to end`)
  try {
    const secret = randomBytes(32)
    await saveSecrets(folder, [secret, ...rereadSecrets(folder)])
    return secret
  } finally {
    lock.close()
  }
}

export async function loadSecrets(
  folder: string,
  preset: string | undefined,
  logExists: boolean,
): Promise<Uint8Array[]> {
  if (preset !== undefined) return readSecrets(preset, 'VOUCHLOG_SECRET')
  const stored = await storedSecrets(folder)
  if (stored) return stored
  if (logExists) {
    fail(
      'LOG_INCONSISTENT',
      `the database holds a log, but ${secretsPath(folder)} is missing. A new secret could not sign for it: point --keys at its keys folder, or set VOUCHLOG_SECRET`,
    )
  }
  const secrets = [randomBytes(32)]
  await saveSecrets(folder, secrets)
  return secrets
}

/** This goes in the names of a log's files, since registries with different secrets may share a folder. */
export const logTag = (secret: Secret): string => bytesToHex(secret.log.publicKey.subarray(0, 6))

export const checkpointFile = (folder: string, keyring: Keyring): CheckpointRecord =>
  recordAcross(keyring, (secret) => recordOf(folder, secret))

/**
 * A file for each checkpoint, named after the log's key and its size. The largest counts, and a writer removes only
 * smaller ones, so replicas that share the folder need no lock and never move the record backwards.
 */
function recordOf(folder: string, secret: Secret): CheckpointRecord {
  const prefix = `checkpoint-${logTag(secret)}-`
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
