// How a snapshot is laid out. Snapshots are a cache, so that start-up and `as_of` replay only a tail of the log.
import { promisify } from 'node:util'
import { gunzip, gzip } from 'node:zlib'
import { fail } from '../../protocol/errors.ts'
import type { Evidence } from '../../state/evidence.ts'
import { type PackedEvidence, packEvidence, unpackEvidence } from '../../state/packed-evidence.ts'
import { skillTableName } from '../../state/state.ts'
import type { SnapshotPart, Store } from '../ports.ts'

/** Raise this when the shape of any row changes: older snapshots are then passed over. */
const SNAPSHOT_VERSION = 2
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

const compress = promisify(gzip)
const decompress = promisify(gunzip)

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
  if (data) return decompress(data, { chunkSize: 2 * PART_LENGTH })
  return fail(
    'LOG_INCONSISTENT',
    `the snapshot at ${part.savedAt} is incomplete: empty the snapshots table, and it is rebuilt from the log`,
  )
}

export async function writePart(store: Store, table: string, part: Part, lines: string[]): Promise<void> {
  await store.saveSnapshotPart(
    nameOf(table, part),
    await compress(lines.join('\n'), { level: 1, chunkSize: PART_LENGTH }),
  )
}

export interface Codec {
  pack(value: unknown): unknown
  /** `similar` holds strings that are worth sharing: the same row in a later state, or else the row before it. */
  unpack(packed: unknown, similar: unknown): unknown
}

const EVIDENCE: Codec = {
  pack: (value) => packEvidence(value as Evidence),
  unpack: (packed, similar) => unpackEvidence(packed as PackedEvidence, similar as Evidence | undefined),
}

type Members = Record<string, unknown>

const AS_IT_IS: Codec = {
  pack: (value) => value,
  unpack(packed, similar) {
    if (typeof packed !== 'object' || !similar) return packed
    const [row, other] = [packed, similar] as [Members, Members]
    for (const name in row) if (row[name] === other[name]) row[name] = other[name]
    return row
  },
}

export const codecOf = (table: string): Codec =>
  table.startsWith(skillTableName('evidence', '')) ? EVIDENCE : AS_IT_IS
