// Sets of slots, a bit for each, so that filters are combined and counted 32 delegates at a time.

export type Bits = Int32Array

export const bitsFor = (capacity: number): Bits => new Int32Array((capacity + 31) >> 5)

/** 1 or 0. */
export const bitAt = (bits: Bits, slot: number): number => ((bits[slot >> 5] as number) >>> slot) & 1

export function setBit(bits: Bits, slot: number, isSet: boolean): void {
  const word = bits[slot >> 5] as number
  bits[slot >> 5] = isSet ? word | (1 << slot) : word & ~(1 << slot)
}

/** Words that `other` lacks are empty. */
export function intersect(bits: Bits, other: Bits): void {
  const shared = Math.min(bits.length, other.length)
  for (let place = 0; place < shared; place++) bits[place] = (bits[place] as number) & (other[place] as number)
  bits.fill(0, shared)
}

export function countBits(bits: Bits): number {
  let count = 0
  for (let place = 0; place < bits.length; place++) {
    const word = bits[place] as number
    const pairs = word - ((word >>> 1) & 0x55555555)
    const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)
    count += Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24
  }
  return count
}

/** The slot of the lowest bit that is set in the word at `place`. */
export const lowestSlot = (word: number, place: number): number => 32 * place + 31 - Math.clz32(word & -word)

export function listBits(bits: Bits, room: Int32Array): Int32Array {
  let length = 0
  for (let place = 0; place < bits.length; place++) {
    for (let word = bits[place] as number; word !== 0; word &= word - 1) room[length++] = lowestSlot(word, place)
  }
  return room.subarray(0, length)
}
