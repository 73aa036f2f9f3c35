// Rebuilds the tree from the entries, and holds the source's hash tiles and every known checkpoint to it.
import { equalBytes } from '@noble/curves/utils.js'
import type { Checkpoint } from '../../log/checkpoint.ts'
import { Frontier } from '../../log/frontier.ts'
import { HASH_SIZE, leafHash } from '../../log/merkle.ts'
import { hashAt, TILE_WIDTH, type Tile, tilePath } from '../../log/tiles.ts'
import { inconsistent } from '../fault.ts'
import type { LogSource } from '../ports.ts'
import type { Bundle } from '../reading/bundles.ts'

/** A checkpoint that the log must extend. `name` says where it came from. */
export interface KnownCheckpoint extends Checkpoint {
  name: string
}

const NO_HASHES = new Uint8Array()

export class TreeCheck {
  readonly frontier = new Frontier()
  readonly #source: LogSource
  readonly #witnessed: KnownCheckpoint[]
  #completed: Tile[] = []

  constructor(source: LogSource, witnessed: KnownCheckpoint[]) {
    this.#source = source
    this.#witnessed = witnessed
  }

  requireNoRollback({ size }: Checkpoint): void {
    const longer = this.#witnessed.find((earlier) => earlier.size > size)
    if (longer) inconsistent(`rollback: the log has ${size} entries, but ${longer.name} has ${longer.size}`)
  }

  /** The hash of an entry of a bundle, which must be the one in its tile. */
  hashOf({ leaves, hashes = NO_HASHES, address }: Bundle, place: number): Uint8Array {
    const hash = leafHash(leaves[place] as Uint8Array)
    if (equalBytes(hash, hashAt(hashes, place))) return hash
    const tile = tilePath({ ...address, level: 0 })
    return inconsistent(
      hashes.length < (place + 1) * HASH_SIZE
        ? `${tile} is cut short before its hash`
        : `it does not match its hash in ${tile}: it was changed, dropped or moved, or that file is damaged`,
    )
  }

  append(hash: Uint8Array): void {
    const { frontier } = this
    for (const tile of frontier.append(hash)) if (tile.level > 0) this.#completed.push(tile)
    for (const { size, root, name } of this.#witnessed) {
      if (size !== frontier.size || equalBytes(root, frontier.root())) continue
      inconsistent(`fork: the first ${size} entries are not those of ${name}; one was changed, dropped or moved`)
    }
  }

  async checkBundleEnd({ address, hashes = NO_HASHES }: Bundle): Promise<void> {
    if (hashes.length > address.width * HASH_SIZE) inconsistent(`${tilePath({ ...address, level: 0 })} is too long`)
    for (const tile of this.#completed.splice(0)) await this.#checkTile(tile)
  }

  async checkEnd({ size, root }: Checkpoint): Promise<void> {
    if (!equalBytes(root, this.frontier.root())) {
      inconsistent(`the ${size} entries do not have the checkpoint's root: some were changed, with their hash tiles`)
    }
    for (const tile of partialTiles(this.frontier)) if (tile.level > 0) await this.#checkTile(tile)
  }

  async #checkTile(tile: Tile): Promise<void> {
    const address = { ...tile, width: tile.hashes.length / HASH_SIZE }
    if (equalBytes(await this.#source.tile(address), tile.hashes)) return
    inconsistent(`${tilePath(address)} does not hold the hashes of the entries under it`)
  }
}

/** The tiles on the right edge of a tree. */
export function partialTiles(frontier: Frontier): Tile[] {
  const tiles: Tile[] = []
  for (let level = 0, row = frontier.size; row > 0; level++) {
    const hashes = frontier.partial(level)
    row = Math.floor(row / TILE_WIDTH)
    if (hashes.length > 0) tiles.push({ level, index: row, hashes })
  }
  return tiles
}
