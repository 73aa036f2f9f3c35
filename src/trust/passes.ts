// Passes over a list of slots, which keep its order.
// Which delegates pass is unpredictable, so they count by arithmetic: a branch costs several times as much.

let scratch = new Int32Array()

/** Every pass writes to the same list, so that a query allocates none. */
function roomFor({ length }: Int32Array): Int32Array {
  if (scratch.length < length) scratch = new Int32Array(2 * length)
  return scratch
}

export function keepAtMost(slots: Int32Array, column: Float64Array | Uint8Array, bound: number): Int32Array {
  const kept = roomFor(slots)
  const end = slots.length
  let count = 0
  let place = 0
  // Four are read before any is written, since a read waits for a write whose place is not yet known.
  for (; place + 4 <= end; place += 4) {
    const a = slots[place] as number
    const b = slots[place + 1] as number
    const c = slots[place + 2] as number
    const d = slots[place + 3] as number
    const afterA = count + +((column[a] as number) <= bound)
    const afterB = afterA + +((column[b] as number) <= bound)
    const afterC = afterB + +((column[c] as number) <= bound)
    const afterD = afterC + +((column[d] as number) <= bound)
    kept[count] = a
    kept[afterA] = b
    kept[afterB] = c
    kept[afterC] = d
    count = afterD
  }
  for (; place < end; place++) {
    const slot = slots[place] as number
    if ((column[slot] as number) <= bound) kept[count++] = slot
  }
  return kept.subarray(0, count)
}

/** The slot with the highest value, or with a `sign` of -1, the lowest. */
export function extremeOf(slots: Int32Array, column: Float64Array, sign: 1 | -1): number {
  let extreme = Number.NEGATIVE_INFINITY
  let found = 0
  for (let place = 0; place < slots.length; place++) {
    const value = sign * (column[slots[place] as number] as number)
    if (value <= extreme) continue
    extreme = value
    found = slots[place] as number
  }
  return found
}
