import { fail, quote } from '../../protocol/errors.ts'
import type { Entry } from '../../protocol/stored/entries.ts'
import type { Store } from '../ports.ts'
import { PAGE_LENGTH } from './annex-pages.ts'
import { type Range, type Stored, search } from './entries.ts'

export const DEFAULT_PAGE = 100

/** A cursor is whole numbers joined by dots. */
export function readCursor(cursor: string, length: number): number[] {
  const numbers = /^\d{1,15}(\.\d{1,15})*$/.test(cursor) ? cursor.split('.').map(Number) : []
  if (numbers.length === length) return numbers
  return fail('INVALID_REQUEST', `cursor: ${quote(cursor)} is not a next_cursor from this list`)
}

/** A page of rows that never move. The cursor is a position among all of them, so writes cause no gap or repeat. */
export function pageOf<T>(
  rows: Iterable<T>,
  keep: (row: T) => boolean,
  { limit = DEFAULT_PAGE, cursor }: { limit?: number; cursor?: string },
): { page: T[]; next_cursor: string | null } {
  const [start = 0] = cursor === undefined ? [] : readCursor(cursor, 1)
  const page: T[] = []
  let position = -1
  for (const row of rows) {
    if (++position < start || !keep(row)) continue
    if (page.length === limit) return { page, next_cursor: String(position) }
    page.push(row)
  }
  return { page, next_cursor: null }
}

/** A filter that matches little must not scan without end. The page then comes back short, with a cursor. */
const MAX_SCANNED = 100_000

/** A page of entries. The cursor is a log index, so writes and tied times cause no gap or repeat. */
export async function pageOfEntries(
  store: Store,
  keys: number[] | undefined,
  range: Range,
  { limit = DEFAULT_PAGE, cursor }: { limit?: number; cursor?: string },
  keep: (entry: Entry, index: number) => boolean,
): Promise<{ page: Stored[]; next_cursor: string | null }> {
  const rest = { ...range }
  const [next] = cursor === undefined ? [] : readCursor(cursor, 1)
  if (next !== undefined && range.newestFirst) rest.to = Math.min(range.to, next + 1)
  else if (next !== undefined) rest.from = Math.max(range.from, next)
  const page: Stored[] = []
  let scanned = 0
  let length = 0
  for await (const found of search(store, keys, rest, Math.min(limit + 1, 256))) {
    for (const stored of found) {
      const kept = keep(stored.entry, stored.index)
      const isFull = page.length === limit || length >= PAGE_LENGTH
      if ((kept && isFull) || ++scanned > MAX_SCANNED) return { page, next_cursor: String(stored.index) }
      if (!kept) continue
      page.push(stored)
      length += stored.leaf.length
    }
  }
  return { page, next_cursor: null }
}
