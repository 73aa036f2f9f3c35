// How a snapshot is laid out. Snapshots are a cache, so that start-up and `as_of` replay only a tail of the log.
import { promisify } from 'node:util'
import { brotliCompress, brotliDecompress, constants, crc32 } from 'node:zlib'
import { fail } from '../../protocol/errors.ts'
import type { SnapshotPart, Store } from '../ports.ts'

/** Raise this when a row's shape changes, or a kind or version of entry is added: older snapshots are then passed over. */
const SNAPSHOT_VERSION = 7
export const PART_LENGTH = 256 * 1024

/** Consecutive rows of a table, a line for each. Later snapshots share a part until one of its rows changes. */
export interface Part {
  savedAt: number
  first: number
  rows: number
  length: number
}

export interface Manifest {
  size: number
  at: number
  tables: Map<string, Part[]>
}

export type Row = [changedAt: number, key: string, value: unknown]

const compress = promisify(brotliCompress)
const decompress = promisify(brotliDecompress)
// Three times as quick as gzip's lightest level, and as small. It has no checksum, so one goes in front.
const COMPRESSION = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 }, chunkSize: PART_LENGTH }
const CRC_LENGTH = 4

export async function readManifest(store: Store, atMost: number): Promise<Manifest | undefined> {
  const snapshot = await store.latestSnapshot(atMost, SNAPSHOT_VERSION)
  if (!snapshot) return undefined
  const { at, tables } = JSON.parse(snapshot.manifest)
  return { size: snapshot.size, at, tables: new Map(tables) }
}

export function writeManifest(store: Store, { size, at, tables }: Manifest): Promise<void> {
  return store.saveSnapshot(size, SNAPSHOT_VERSION, JSON.stringify({ at, tables: [...tables] }))
}

// Replicas may cut a table differently at the same size, so the name says exactly which rows it holds.
function nameOf(table: string, { savedAt, first, rows }: Part): SnapshotPart {
  return { size: savedAt, table: `${SNAPSHOT_VERSION}\n${table}\n${rows}`, part: first }
}

export async function readPart(store: Store, table: string, part: Part): Promise<Buffer> {
  const data = await store.snapshotPart(nameOf(table, part))
  if (data && data.length > CRC_LENGTH) {
    const compressed = data.subarray(CRC_LENGTH)
    const crc = new DataView(data.buffer, data.byteOffset).getUint32(0)
    if (crc === crc32(compressed)) return decompress(compressed, { chunkSize: 2 * PART_LENGTH })
  }
  return fail(
    'LOG_INCONSISTENT',
    `the snapshot at ${part.savedAt} is incomplete or damaged: stop every server and empty the tables snapshots and snapshot_parts, and the next start rebuilds them from the log`,
  )
}

export async function writePart(store: Store, table: string, part: Part, lines: string[]): Promise<void> {
  const compressed = await compress(lines.join('\n'), COMPRESSION)
  const data = Buffer.concat([Buffer.alloc(CRC_LENGTH), compressed])
  data.writeUint32BE(crc32(compressed))
  await store.saveSnapshotPart(nameOf(table, part), data)
}
