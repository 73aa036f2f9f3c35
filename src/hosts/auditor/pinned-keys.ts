// What audits have seen, under VOUCHLOG_HOME: the key of each address and origin, and each key's last checkpoint.
import { sha256, toBase64url } from '#platform'
import type { KnownCheckpoint } from '../../audit/checks/tree.ts'
import type { SignedCheckpoint } from '../../audit/reading/follow.ts'
import { normalLogKey } from '../../audit/reading/log-key.ts'
import { openCheckpoint } from '../../log/checkpoint.ts'
import { parseVerifierKey } from '../../log/note.ts'
import { fail, within } from '../../protocol/errors.ts'
import { readIfPresent, writePrivately } from '../node/files.ts'
import { homePath } from '../node/home.ts'

export interface PinnedKey {
  logKey: string
  from: 'option' | 'memory' | 'first_use'
}

const pathOf = (folder: string, name: string): string => homePath('audit', folder, toBase64url(sha256(name)))
const keyPaths = (address: string, logKey: string): string[] =>
  [address, parseVerifierKey(logKey).name].map((name) => pathOf('keys', name))

/** The key to trust for the log at `address`: the one given, or else the first that was seen there. */
export async function pinLogKey(address: string, offered: () => Promise<string>, given?: string): Promise<PinnedKey> {
  if (given !== undefined) return { logKey: normalLogKey(given), from: 'option' }
  const logKey = normalLogKey(await offered())
  const known = await Promise.all(keyPaths(address, logKey).map(readIfPresent))
  const other = known.find((key) => key !== undefined && key !== logKey)
  if (other) {
    fail(
      'LOG_INCONSISTENT',
      `the log key of ${address} has changed, from ${other} to ${logKey}. If you know it to be a new registry, give its key with --log-key`,
    )
  }
  return { logKey, from: known.some((key) => key !== undefined) ? 'memory' : 'first_use' }
}

export async function lastAudited(logKey: string): Promise<KnownCheckpoint | undefined> {
  const path = pathOf('checkpoints', logKey)
  const note = await readIfPresent(path)
  if (note === undefined) return undefined
  return { ...within(path, () => openCheckpoint(note, logKey)), name: `the checkpoint last audited (${path})` }
}

/** Call this only after an audit has passed, so that a failed one leaves its evidence in place. */
export async function remember(address: string, logKey: string, { note, checkpoint }: SignedCheckpoint): Promise<void> {
  for (const path of keyPaths(address, logKey)) await writePrivately(path, logKey)
  const last = await lastAudited(logKey)
  if (!last || last.size < checkpoint.size) await writePrivately(pathOf('checkpoints', logKey), note)
}
