// What audits have seen, under VOUCHLOG_HOME: the first key of each address and origin, and its log's last checkpoint.
import { sha256, toBase64url } from '#platform'
import type { KnownCheckpoint } from '../../audit/checks/tree.ts'
import type { LogSource } from '../../audit/ports.ts'
import { latestCheckpoint, type SignedCheckpoint } from '../../audit/reading/follow.ts'
import { parseVerifierKey } from '../../log/note.ts'
import { type KeyHistory, keyHistory, keysOf, normalLogKey, openEarlierCheckpoint } from '../../log/succession.ts'
import { fail, within } from '../../protocol/errors.ts'
import { readIfPresent, writePrivately } from '../node/files.ts'
import { homePath } from '../node/home.ts'
import { readSuccessionsFile, successionsFile } from './successions-file.ts'

export interface PinnedKey {
  /** Where the log's successions lead from the key that was pinned. */
  keys: KeyHistory
  from: 'option' | 'memory' | 'first_use'
}

const pathOf = (folder: string, name: string): string => homePath('audit', folder, toBase64url(sha256(name)))
const keyPaths = (address: string, logKey: string): string[] =>
  [address, parseVerifierKey(logKey).name].map((name) => pathOf('keys', name))

/** The key to trust for the log at `address`: the one given, or else the first that was seen there. */
export async function pinLogKey(
  address: string,
  source: LogSource,
  offered: () => Promise<string>,
  given?: string,
): Promise<PinnedKey> {
  const logKey = normalLogKey(given ?? (await offered()))
  const { keys } = await latestCheckpoint(source, logKey)
  if (given !== undefined) return { keys, from: 'option' }
  const known = await Promise.all(keyPaths(address, logKey).map(readIfPresent))
  const other = known.find((key) => key !== undefined && !keysOf(keys).includes(key))
  if (other) {
    fail(
      'LOG_INCONSISTENT',
      `the log key of ${address} has changed, from ${other} to ${logKey}, with no succession between them. If you know it to be a new registry, give its key with --log-key`,
    )
  }
  return { keys, from: known.some((key) => key !== undefined) ? 'memory' : 'first_use' }
}

/** It is kept under the log's first key, so a rival succession from any key that was retired shows as a fork. */
export async function lastAudited({ first }: KeyHistory): Promise<KnownCheckpoint | undefined> {
  const [path, successionsPath] = [pathOf('checkpoints', first), pathOf('successions', first)]
  const note = await readIfPresent(path)
  if (note === undefined) return undefined
  const saved = await readIfPresent(successionsPath)
  const successions = saved === undefined ? [] : readSuccessionsFile(saved, successionsPath)
  const checkpoint = within(path, () => openEarlierCheckpoint(note, keyHistory(first, successions)))
  return { ...checkpoint, name: `the checkpoint last audited (${path})` }
}

/** Call this only after an audit has passed, so that a failed one leaves its evidence in place. */
export async function remember(address: string, { note, checkpoint, keys }: SignedCheckpoint): Promise<void> {
  for (const path of keyPaths(address, keys.first)) await writePrivately(path, keys.first)
  const last = await lastAudited(keys)
  if (last && last.size >= checkpoint.size) return
  if (keys.successions.length > 0) await writePrivately(pathOf('successions', keys.first), successionsFile(keys))
  await writePrivately(pathOf('checkpoints', keys.first), note)
}
