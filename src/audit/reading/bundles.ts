import { decodeBundle, TILE_WIDTH, type TileAddress, tilePath, tileWidth } from '../../log/tiles.ts'
import { BadEntry, blame } from '../fault.ts'
import type { LogSource } from '../ports.ts'

export interface Bundle {
  address: TileAddress
  /** The log index of its first entry. */
  first: number
  bytes: Uint8Array
  leaves: Uint8Array[]
  annexes: ReadonlyMap<number, string>
  /** Its tile of leaf hashes as the source has it, where that was asked for. */
  hashes?: Uint8Array
}

const READ_AHEAD = 4

async function readBundle(source: LogSource, index: number, size: number, withHashes: boolean): Promise<Bundle> {
  const first = index * TILE_WIDTH
  const address: TileAddress = { level: 'entries', index, width: tileWidth('entries', index, size) }
  try {
    const [bytes, hashes, annexes] = await Promise.all([
      source.tile(address),
      withHashes ? source.tile({ ...address, level: 0 }) : undefined,
      source.annexes(first, first + address.width),
    ])
    return { address, first, bytes, leaves: decodeBundle(bytes), annexes, hashes }
  } catch (error) {
    throw blame(first, error, `the first of ${tilePath(address)}`)
  }
}

/** The bundles of a log of `size` entries, from the one that holds entry `from`. */
export async function* readBundles(
  source: LogSource,
  from: number,
  size: number,
  { withHashes = false } = {},
): AsyncGenerator<Bundle> {
  const ahead: Promise<Bundle>[] = []
  for (let next = Math.floor(from / TILE_WIDTH); next * TILE_WIDTH < size || ahead.length > 0; ) {
    while (ahead.length < READ_AHEAD && next * TILE_WIDTH < size) {
      const reading = readBundle(source, next++, size, withHashes)
      // A failure is thrown when this bundle's turn comes, and must not count as unhandled before then.
      reading.catch(() => {})
      ahead.push(reading)
    }
    const bundle = await (ahead.shift() as Promise<Bundle>)
    const { address, first, leaves } = bundle
    // A bundle of the wrong length is refused only after its entries, since one of them may be the first bad one.
    yield { ...bundle, leaves: leaves.slice(0, address.width) }
    if (leaves.length === address.width) continue
    const wrong = `${tilePath(address)} holds ${leaves.length} entries, where the checkpoint requires ${address.width}`
    throw new BadEntry(first + Math.min(leaves.length, address.width), wrong)
  }
}
