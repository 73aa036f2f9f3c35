// Checks what a registry shows of its log, trusting only the log's key.

import { sha256, toBase64url } from '#platform'
import { type Checkpoint, openCheckpoint } from '../log/checkpoint.ts'
import { leafHash, verifyConsistency, verifyInclusion } from '../log/merkle.ts'
import { readHash } from '../log/text.ts'
import { viewEntry } from '../protocol/entry-view.ts'
import { fail } from '../protocol/errors.ts'
import { isSameJson, parse } from '../protocol/parse.ts'
import type { ProvenLeaf } from '../protocol/routes/issuer-feeds.ts'
import type { HistoryPage } from '../protocol/routes/log.ts'
import { Successions } from '../protocol/routes/rotation.ts'
import type { Client } from './client.ts'

export function requireIncluded({ log_index: index, leaf, proof }: ProvenLeaf, { size, root }: Checkpoint): void {
  const hashes = proof.map((hash) => readHash(hash, `the proof of entry ${index}`))
  if (verifyInclusion({ index, size, leaf: leafHash(leaf), proof: hashes, root })) return
  fail('INVALID_PROOF', `entry ${index} is not in the log that the checkpoint signs`)
}

/**
 * Proves that every entry of the page is in the signed log, and is shown as it was logged.
 * It cannot tell that none was left out: an audit does that.
 */
export function verifyHistory(page: HistoryPage, logKey: string): Checkpoint {
  const checkpoint = openCheckpoint(page.checkpoint ?? fail('INVALID_PROOF', 'the page came without proofs'), logKey)
  for (const { proof = [], annex, erased: _erased, ...shown } of page.entries) {
    const { log_index: index, leaf } = shown
    requireIncluded({ log_index: index, leaf, proof }, checkpoint)
    const entry = JSON.parse(leaf)
    if (!isSameJson(viewEntry(index, entry, leaf), shown)) {
      fail('INVALID_PROOF', `entry ${index} is not shown as it was logged`)
    }
    if (annex && toBase64url(sha256(JSON.stringify(annex))) !== entry.annex) {
      fail('INVALID_PROOF', `the annex of entry ${index} is not the one that was logged`)
    }
  }
  return checkpoint
}

/** In base64. It is empty from the empty log, and between equal sizes. */
export const consistencyProof = async (client: Client, old_size: number, size: number): Promise<string[]> =>
  old_size === 0 || old_size === size ? [] : (await client.consistency({ old_size, size })).proof

/** The notes that lead from the log's first key to its current one. Release 0.1.0 has none, and no route for them. */
export async function readSuccessions(client: Client): Promise<string[]> {
  const reply = await client.successions().catch((error) => {
    if (error.code !== 'NOT_FOUND') throw error
    return { successions: [] }
  })
  return parse(Successions, reply, "the log's successions", 'INVALID_PROOF').successions
}

/** Whether the registry can prove that `next`, which is no shorter, begins with the entries of `old`. */
export async function isExtension(client: Client, old: Checkpoint, next: Checkpoint): Promise<boolean> {
  const proof = await consistencyProof(client, old.size, next.size)
  const hashes = proof.map((hash) => readHash(hash, 'the consistency proof'))
  return verifyConsistency({
    oldSize: old.size,
    newSize: next.size,
    oldRoot: old.root,
    newRoot: next.root,
    proof: hashes,
  })
}
