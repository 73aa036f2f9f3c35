// Randomness from a decision's seed, in 32-bit integer arithmetic.

/** MurmurHash3's finaliser. */
function mix(value: number): number {
  const a = Math.imul(value ^ (value >>> 16), 0x85ebca6b)
  const b = Math.imul(a ^ (a >>> 13), 0xc2b2ae35)
  return b ^ (b >>> 16)
}

function wordOf(seed: Uint8Array, place: number): number {
  let word = 0
  for (let byte = 0; byte < 4; byte++) word = (word << 8) | (seed[4 * place + byte] as number)
  return word
}

/** The number from 0 to below 1 that one of the seed's eight words gives for `subject`. */
export function draw(seed: Uint8Array, place: number, subject = 0): number {
  return (mix(wordOf(seed, place) ^ mix(subject)) >>> 0) / 0x1_0000_0000
}

/** Draws one evenly. Each draws its own lot, so their order does not matter. */
export function drawOne<T extends { lot: number }>(rows: readonly T[], seed: Uint8Array): T | undefined {
  const word = wordOf(seed, 1)
  let drawn: T | undefined
  let lowest = Number.POSITIVE_INFINITY
  for (const row of rows) {
    const lot = mix(word ^ mix(row.lot))
    if (lot >= lowest) continue
    lowest = lot
    drawn = row
  }
  return drawn
}
