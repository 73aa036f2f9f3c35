// The layout of a C2SP tiled log: tile paths, tile widths and entry bundles.
import { fail } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import { HASH_SIZE, isSize } from './merkle.ts'

export const TILE_HEIGHT = 8
export const TILE_WIDTH = 256

const MAX_LEVEL = 63
const TILE_PATH = /^tile\/(entries|\d{1,2})\/((?:x\d{3}\/){0,5}\d{3})(?:\.p\/(\d{1,3}))?$/

export interface Tile {
  level: number
  index: number
  /** Concatenated. */
  hashes: Uint8Array
}

/** A tile as it is stored. */
export interface TileContents extends Pick<Tile, 'hashes'> {
  /** The tree above a full tile's hashes, numbered as a heap: the root is 1. What is not given is hashed again. */
  nodes?: Uint8Array | null
}

export interface TileAddress {
  level: number | 'entries'
  index: number
  width: number
}

export function tilePath({ level, index, width }: TileAddress): string {
  const digits = String(index)
  const groups = digits.padStart(Math.ceil(digits.length / 3) * 3, '0').replace(/\d{3}(?!$)/g, 'x$&/')
  return `tile/${level}/${groups}${width < TILE_WIDTH ? `.p/${width}` : ''}`
}

/** Accepts only what `tilePath` writes, so that a tile has one path. */
export function parseTilePath(path: string): TileAddress | undefined {
  const [, name, groups, partial] = TILE_PATH.exec(path) ?? []
  if (!groups) return undefined
  const level = name === 'entries' ? name : Number(name)
  const address: TileAddress = { level, index: Number(groups.replace(/\D/g, '')), width: Number(partial ?? TILE_WIDTH) }
  const inRange = (level === 'entries' || level <= MAX_LEVEL) && isSize(address.index) && address.width > 0
  return inRange && tilePath(address) === path ? address : undefined
}

/** How many hashes (or entries) the tile holds in a log of `size` entries: 0 if it does not exist yet. */
export function tileWidth(level: number | 'entries', index: number, size: number): number {
  const row = level === 'entries' ? size : Math.floor(size / TILE_WIDTH ** level)
  return Math.max(0, Math.min(TILE_WIDTH, row - index * TILE_WIDTH))
}

export const hashAt = (hashes: Uint8Array, position: number): Uint8Array =>
  hashes.subarray(position * HASH_SIZE, (position + 1) * HASH_SIZE)

/** The first `width` hashes of a stored tile. */
export function firstHashes({ level, index, hashes }: Tile, width: number): Uint8Array {
  if (hashes.length < width * HASH_SIZE) {
    const path = tilePath({ level, index, width })
    fail('LOG_INCONSISTENT', `${path} is cut short: it has ${hashes.length} bytes of ${width * HASH_SIZE}`)
  }
  return hashes.subarray(0, width * HASH_SIZE)
}

export function encodeBundle(entries: readonly Uint8Array[]): Uint8Array {
  const bundle = new Uint8Array(entries.reduce((length, entry) => length + 2 + entry.length, 0))
  const view = new DataView(bundle.buffer)
  let at = 0
  for (const entry of entries) {
    if (entry.length > LIMITS.entryBytes) {
      fail('TOO_LARGE', `a log entry of ${entry.length} bytes is over the limit of ${LIMITS.entryBytes}`)
    }
    view.setUint16(at, entry.length)
    bundle.set(entry, at + 2)
    at += 2 + entry.length
  }
  return bundle
}

/** The entries are views of `bundle`. A cut between two entries shows only in their number: compare it with the width. */
export function decodeBundle(bundle: Uint8Array): Uint8Array[] {
  const view = new DataView(bundle.buffer, bundle.byteOffset, bundle.length)
  const entries: Uint8Array[] = []
  for (let at = 0; at < bundle.length; ) {
    if (entries.length === TILE_WIDTH) fail('INVALID_FILE', `the entry bundle holds more than ${TILE_WIDTH} entries`)
    const start = at + 2
    at = start > bundle.length ? start : start + view.getUint16(at)
    if (at > bundle.length) fail('INVALID_FILE', `the entry bundle is cut short after ${entries.length} whole entries`)
    entries.push(bundle.subarray(start, at))
  }
  return entries
}
