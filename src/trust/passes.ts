// Passes over a list of slots, which keep its order.
// Which delegates pass is unpredictable, so they count by arithmetic: a branch costs several times as much.
import type { Mask } from './columns.ts'

let scratch = new Int32Array()

/** Every pass writes to the same list, so that a query allocates none. */
function roomFor({ length }: Int32Array): Int32Array {
  if (scratch.length < length) scratch = new Int32Array(2 * length)
  return scratch
}

export function keepMasked(slots: Int32Array, { passes }: Mask): Int32Array {
  const kept = roomFor(slots)
  let count = 0
  for (let place = 0, end = slots.length; place < end; place++) {
    const slot = slots[place] as number
    kept[count] = slot
    count += passes[slot] as number
  }
  return kept.subarray(0, count)
}

export function keepAtMost(slots: Int32Array, amounts: Float64Array, bound: number): Int32Array {
  const kept = roomFor(slots)
  let count = 0
  for (let place = 0, end = slots.length; place < end; place++) {
    const slot = slots[place] as number
    kept[count] = slot
    count += +((amounts[slot] as number) <= bound)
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
