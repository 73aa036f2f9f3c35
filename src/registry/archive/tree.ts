// The Merkle tree over the store: full tiles are stored, and the right edge is rebuilt from them.
import { concatBytes } from '@noble/hashes/utils.js'
import { Frontier } from '../../log/frontier.ts'
import { leafHash } from '../../log/merkle.ts'
import { TILE_WIDTH, type TileContents } from '../../log/tiles.ts'
import { fail } from '../../protocol/errors.ts'
import type { Store } from '../ports.ts'
import { readLeaves } from './entries.ts'

export async function loadFrontier(store: Store, size: number): Promise<Frontier> {
  const partials: Uint8Array[] = []
  for (let level = 0, count = size; count > 0; level++, count = Math.floor(count / TILE_WIDTH)) {
    const from = count - (count % TILE_WIDTH)
    const hashes =
      level === 0
        ? (await readLeaves(store, from, count)).map((leaf) => leafHash(leaf))
        : await store.tileRoots(level - 1, from, count)
    if (hashes.length !== count - from)
      fail('LOG_INCONSISTENT', `tiles of level ${level - 1} are missing from the database`)
    partials.push(concatBytes(...hashes))
  }
  return Frontier.restore(size, partials)
}

/** As much of a tile as the log has. */
export async function readTile(store: Store, frontier: Frontier, level: number, index: number): Promise<TileContents> {
  if (index === Math.floor(frontier.size / TILE_WIDTH ** (level + 1))) return { hashes: frontier.partial(level) }
  return (
    (await store.tile(level, index)) ??
    fail('LOG_INCONSISTENT', `tile ${index} of level ${level} is missing from the database`)
  )
}
