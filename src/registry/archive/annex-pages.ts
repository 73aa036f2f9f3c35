// Annexes are read a few at a time: a page of the largest, which any reporter can write, would not fit in memory.
import type { Store } from '../ports.ts'

/** A page ends with the item that takes it to this many characters. */
export const PAGE_LENGTH = 4 * 1024 * 1024
const SLICE = 16

/** The annexes at as many of `indexes` as fill a page. `next` is the first index that was left out. */
export async function annexesAt(
  store: Store,
  indexes: number[],
): Promise<{ found: Map<number, string>; next?: number }> {
  const found = new Map<number, string>()
  let length = 0
  for (let from = 0; from < indexes.length; from += SLICE) {
    const slice = indexes.slice(from, from + SLICE)
    const annexes = await store.annexesAt(slice)
    for (const index of slice) {
      if (length >= PAGE_LENGTH) return { found, next: index }
      const annex = annexes.get(index)
      if (annex === undefined) continue
      found.set(index, annex)
      length += annex.length
    }
  }
  return { found }
}

/** The annexes of a range, in order. */
export async function* annexesIn(store: Store, from: number, to: number): AsyncGenerator<[number, string]> {
  for (let start = from; ; ) {
    const slice = await store.annexes(start, to, SLICE)
    yield* slice
    const last = slice[SLICE - 1]
    if (!last) return
    start = last[0] + 1
  }
}
