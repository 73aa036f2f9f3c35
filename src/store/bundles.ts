// Entries are kept compressed, in bundles, at a quarter of their size. Only the newest are rows of their own. A commit
// that finds enough rows bundles them, oldest first, so a database from before bundles is converted as it is written to.
import { deflateSync, inflateSync } from 'node:zlib'
import { fail } from '../protocol/errors.ts'
import type { Plan } from '../registry/ports.ts'

/** A bundle's text. Longer ones compress a little better, but a whole bundle is decompressed to read one entry. */
const BUNDLE_CHARACTERS = 16_000
/** A commit makes no bundle until this many entries are in none. */
const LEAST_LOOSE = 256
/** The most older rows that one commit reads. */
const MOST_ROWS = 2048
/** JSON cannot hold this character raw, so entries are joined by it with no escaping. */
export const SEPARATOR = '\x1e'

const COMPRESSION = { level: 1, windowBits: 14, memLevel: 7 }

/** A row or a bundle, under the index of its last entry. One statement reads both kinds, since a commit may move rows. */
export type Stored = [last: number, entry: string | null, bundle: Uint8Array | null]

export interface Bundle {
  last: number
  data: Uint8Array
}

/** How a plan's entries are written. The rows that `bundles` hold are deleted. */
export interface Packing {
  bundles: Bundle[]
  /** The plan's entries that become rows, which are its last. There is always one, so that the head is a row. */
  rows: string[]
}

function unpack([last, entry, bundle]: Stored): string[] {
  if (!bundle) return [entry as string]
  try {
    return inflateSync(bundle, { chunkSize: BUNDLE_CHARACTERS + 4096 })
      .toString()
      .split(SEPARATOR)
  } catch (cause) {
    return fail('LOG_INCONSISTENT', `the stored entries up to ${last} are damaged: restore a backup`, { cause })
  }
}

/** The entries from `from` up to `to`, in order. `stored` may be in any order, and may hold others too. */
export function entriesBetween(stored: Stored[], from: number, to: number): string[] {
  const entries: string[] = []
  for (const one of stored.sort((a, b) => a[0] - b[0])) {
    const held = unpack(one)
    const first = one[0] + 1 - held.length
    for (let index = Math.max(from, first); index < Math.min(to, first + held.length); index++)
      entries.push(held[index - first] as string)
  }
  return entries
}

export function entriesAmong(stored: Stored[], indexes: number[]): Map<number, string> {
  const wanted = new Set(indexes)
  const entries = new Map<number, string>()
  for (const one of stored) {
    const held = unpack(one)
    const first = one[0] + 1 - held.length
    for (let place = 0; place < held.length; place++)
      if (wanted.has(first + place)) entries.set(first + place, held[place] as string)
  }
  return entries
}

/** `firstRow` is the index after the last bundle. */
export async function pack(
  { from, entries }: Pick<Plan, 'from' | 'entries'>,
  firstRow: number,
  read: (from: number, to: number) => Promise<string[]>,
): Promise<Packing> {
  if (entries.length === 0 || from + entries.length - firstRow < LEAST_LOOSE) return { bundles: [], rows: entries }
  const to = Math.min(from, firstRow + Math.max(MOST_ROWS, 2 * entries.length))
  const older = await read(firstRow, to)
  // Bundling rows across a gap would give them the wrong indexes, and hide the gap from an audit.
  if (older.length !== to - firstRow) return { bundles: [], rows: entries }
  const loose = to === from ? older.concat(entries) : older
  const bundles: Bundle[] = []
  let [start, characters] = [0, 0]
  for (const [place, entry] of loose.entries()) {
    if (characters + entry.length > BUNDLE_CHARACTERS && place > start) {
      const text = loose.slice(start, place).join(SEPARATOR)
      bundles.push({ last: firstRow + place - 1, data: deflateSync(text, COMPRESSION) })
      start = place
      characters = 0
    }
    characters += entry.length + 1
  }
  return { bundles, rows: entries.slice(Math.max(0, firstRow + start - from)) }
}
