// Builds inclusion and consistency proofs from stored tiles.
import { LRUCache } from 'lru-cache'
import { fail } from '../protocol/errors.ts'
import { emptyRoot, floorPowerOfTwo, HASH_SIZE, isSize, nodeHash } from './merkle.ts'
import { firstHashes, hashAt, TILE_HEIGHT, TILE_WIDTH, type TileContents, tileWidth } from './tiles.ts'

/** Returns at least the first `width` hashes of a tile. */
export type ReadTile = (level: number, index: number, width: number) => Promise<TileContents>

/** About 16 KB each, and a million entries in all: the first or last page of every history among 50,000 delegates. */
const CACHED_TILES = 4096
const CACHED_EDGES = 1024

/** The entries from `start` up to, but not including, `end`. */
type Range = [start: number, end: number]

const NO_HASHES: Uint8Array = new Uint8Array()

/** A tile and the nodes above its hashes, numbered as a heap. A node is hashed once, and stays valid as the tile grows. */
class TileTree {
  reading: Promise<void> | undefined
  #hashes = NO_HASHES
  #stored: TileContents['nodes']
  readonly #hashed: Uint8Array[] = []

  get width(): number {
    return this.#hashes.length / HASH_SIZE
  }

  grow({ hashes, nodes }: TileContents): void {
    this.#hashes = hashes
    this.#stored = nodes
  }

  node(number: number): Uint8Array {
    if (number >= TILE_WIDTH) return hashAt(this.#hashes, number - TILE_WIDTH)
    if (this.#stored) return hashAt(this.#stored, number)
    // Copied, since a digest may be a view of a larger pool.
    this.#hashed[number] ??= Uint8Array.from(nodeHash(this.node(2 * number), this.node(2 * number + 1)))
    return this.#hashed[number]
  }
}

/** Ask only about committed sizes, since what is read is kept. The hashes returned are shared: do not change them. */
export class Prover {
  readonly #readTile: ReadTile
  readonly #tiles: LRUCache<number, TileTree>
  /** The imperfect subtrees on the right edge, which all proofs at one size share. */
  readonly #edges = new LRUCache<string, Uint8Array>({ max: CACHED_EDGES })

  constructor(readTile: ReadTile, cachedTiles = CACHED_TILES) {
    this.#tiles = new LRUCache({ max: cachedTiles, memoMethod: () => new TileTree() })
    this.#readTile = readTile
  }

  async root(size: number): Promise<Uint8Array> {
    if (!isSize(size)) fail('INVALID_REQUEST', `${size} is not the size of a log`)
    return size === 0 ? emptyRoot() : this.#hash(0, size, size)
  }

  async inclusion(index: number, size: number): Promise<Uint8Array[]> {
    if (!isSize(index) || !isSize(size) || index >= size) {
      fail('INVALID_REQUEST', `a log of ${size} entries has no entry ${index}`)
    }
    return this.#hashes(descend(index, size, (start, end) => end - start === 1).siblings, size)
  }

  async consistency(oldSize: number, size: number): Promise<Uint8Array[]> {
    if (!isSize(oldSize) || !isSize(size) || oldSize === 0 || oldSize > size) {
      fail('INVALID_REQUEST', `the old size must be from 1 to the new size, ${size} (got ${oldSize})`)
    }
    const { reached, siblings } = descend(oldSize - 1, size, (_, end) => end === oldSize)
    // A subtree that starts at 0 is the old tree, whose root the verifier has.
    return this.#hashes(reached[0] === 0 ? siblings : [reached, ...siblings], size)
  }

  async #hashes(ranges: Range[], size: number): Promise<Uint8Array[]> {
    const hashes: Uint8Array[] = []
    for (const [start, end] of ranges) hashes.push(await this.#hash(start, end, size))
    return hashes
  }

  async #hash(start: number, end: number, size: number): Promise<Uint8Array> {
    let span = end - start
    if (floorPowerOfTwo(span) !== span) return this.#edge(start, end, size)
    let level = 0
    let first = start
    for (; span >= TILE_WIDTH; level++) {
      span /= TILE_WIDTH
      first /= TILE_WIDTH
    }
    const index = Math.floor(first / TILE_WIDTH)
    const slot = first % TILE_WIDTH
    // A safe integer has fewer than TILE_HEIGHT levels of tiles, so no two tiles share this key.
    const key = index * TILE_HEIGHT + level
    const tree = this.#tiles.get(key) ?? this.#tiles.memo(key)
    if (tree.width < slot + span) await this.#fill(tree, level, index, tileWidth(level, index, size))
    return tree.node((TILE_WIDTH + slot) / span)
  }

  async #edge(start: number, end: number, size: number): Promise<Uint8Array> {
    const key = `${start}-${end}`
    let hash = this.#edges.get(key)
    if (!hash) {
      const middle = start + floorPowerOfTwo(end - start)
      hash = nodeHash(await this.#hash(start, middle, size), await this.#hash(middle, end, size))
      this.#edges.set(key, hash)
    }
    return hash
  }

  /** Concurrent proofs share a read. If it fails, only the proof that began it fails, and the others read again. */
  async #fill(tree: TileTree, level: number, index: number, width: number): Promise<void> {
    while (tree.reading) await tree.reading
    if (tree.width >= width) return
    const read = this.#readTile(level, index, width).then(({ hashes, nodes }) =>
      tree.grow({ hashes: firstHashes({ level, index, hashes }, width), nodes }),
    )
    const release = (): void => {
      tree.reading = undefined
    }
    tree.reading = read.then(release, release)
    await read
  }
}

/** Walks from the root towards entry `index` until `arrived`, and lists the subtrees passed by, lowest first. */
function descend(
  index: number,
  size: number,
  arrived: (start: number, end: number) => boolean,
): { reached: Range; siblings: Range[] } {
  const siblings: Range[] = []
  let start = 0
  let end = size
  while (!arrived(start, end)) {
    const middle = start + floorPowerOfTwo(end - start - 1)
    siblings.push(index < middle ? [middle, end] : [start, middle])
    if (index < middle) end = middle
    else start = middle
  }
  return { reached: [start, end], siblings: siblings.reverse() }
}
