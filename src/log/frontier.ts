// The right edge of the tree: all that is needed to append to it and to know its root.
import { fail } from '../protocol/errors.ts'
import { emptyRoot, HASH_SIZE, isSize, nodeHash } from './merkle.ts'
import { firstHashes, hashAt, TILE_HEIGHT, TILE_WIDTH, type Tile } from './tiles.ts'

export interface FullTile extends Tile {
  /** See `TileContents`. */
  nodes: Uint8Array
  root: Uint8Array
}

/** A partial tile. Clones share it, and what is written is never overwritten: a clone that diverges takes a copy. */
interface OpenTile {
  hashes: Uint8Array
  nodes: Uint8Array
  written: number
}

const NO_TILES = Object.freeze<FullTile[]>([]) as FullTile[]

export class Frontier {
  #size = 0
  /** The roots of the perfect subtrees that make up the tree, largest first. */
  #peaks: Uint8Array[] = []
  #open: (OpenTile | undefined)[] = []
  #root: Uint8Array | undefined

  /** `partials[level]` is that level's last tile, with at least the hashes that it had at `size`. */
  static restore(size: number, partials: readonly (Uint8Array | undefined)[]): Frontier {
    if (!isSize(size)) fail('LOG_INCONSISTENT', `${size} is not the size of a log`)
    const frontier = new Frontier()
    frontier.#size = size
    for (let level = 0, row = size; row > 0; level++, row = Math.floor(row / TILE_WIDTH)) {
      const width = row % TILE_WIDTH
      const stored = { level, index: Math.floor(row / TILE_WIDTH), hashes: partials[level] ?? new Uint8Array() }
      const { tile, peaks } = openTile(firstHashes(stored, width))
      frontier.#open[level] = tile
      frontier.#peaks.unshift(...peaks)
    }
    return frontier
  }

  get size(): number {
    return this.#size
  }

  root(): Uint8Array {
    this.#root ??= this.#size === 0 ? emptyRoot() : this.#peaks.reduceRight((right, left) => nodeHash(left, right))
    return this.#root
  }

  /** Returns the tiles that this leaf completes, lowest first. The leaf is kept, so do not change it afterwards. */
  append(leaf: Uint8Array): FullTile[] {
    if (leaf.length !== HASH_SIZE) throw new RangeError(`a leaf hash is ${HASH_SIZE} bytes, not ${leaf.length}`)
    let full = NO_TILES
    let hash = leaf
    let position = this.#size
    let tile = this.#write(0, position, hash)
    for (let height = 1; position % 2 === 1; height++) {
      hash = nodeHash(this.#peaks.pop() as Uint8Array, hash)
      position = (position - 1) / 2
      keepNode(tile, ((height - 1) % TILE_HEIGHT) + 1, position, hash)
      if (height % TILE_HEIGHT !== 0) continue
      const level = height / TILE_HEIGHT
      full = [...full, { level: level - 1, index: position, hashes: tile.hashes, nodes: tile.nodes, root: hash }]
      tile = this.#write(level, position, hash)
    }
    this.#peaks.push(hash)
    this.#size++
    this.#root = undefined
    return full
  }

  clone(): Frontier {
    const copy = new Frontier()
    copy.#size = this.#size
    copy.#peaks = this.#peaks.slice()
    copy.#open = this.#open.slice()
    copy.#root = this.#root
    return copy
  }

  /** The hashes of the level's partial tile, empty if it has none. Later appends leave the result as it is. */
  partial(level: number): Uint8Array {
    const width = Math.floor(this.#size / TILE_WIDTH ** level) % TILE_WIDTH
    return this.#open[level]?.hashes.subarray(0, width * HASH_SIZE) ?? new Uint8Array()
  }

  #write(level: number, position: number, hash: Uint8Array): OpenTile {
    const slot = position % TILE_WIDTH
    let tile = this.#open[level]
    if (tile?.written !== slot) {
      tile = openTile(this.partial(level)).tile
      this.#open[level] = tile
    }
    tile.hashes.set(hash, slot * HASH_SIZE)
    tile.written++
    return tile
  }
}

/** `position` counts the nodes that stand `height` rows above the tile's hashes. */
function keepNode({ nodes }: OpenTile, height: number, position: number, hash: Uint8Array): void {
  const row = TILE_WIDTH >> height
  nodes.set(hash, (row + (position % row)) * HASH_SIZE)
}

function openTile(written: Uint8Array): { tile: OpenTile; peaks: Uint8Array[] } {
  const room = (): Uint8Array => new Uint8Array(TILE_WIDTH * HASH_SIZE)
  const tile = { hashes: room(), nodes: room(), written: written.length / HASH_SIZE }
  tile.hashes.set(written)
  const peaks: Uint8Array[] = []
  for (let slot = 0; slot < tile.written; slot++) {
    let hash = hashAt(tile.hashes, slot)
    for (let height = 1; (slot >> (height - 1)) % 2 === 1; height++) {
      hash = nodeHash(peaks.pop() as Uint8Array, hash)
      keepNode(tile, height, slot >> height, hash)
    }
    peaks.push(hash)
  }
  return { tile, peaks }
}
