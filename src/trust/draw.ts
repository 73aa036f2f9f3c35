// Randomness from a decision's seed, in 32-bit integer arithmetic.

/** MurmurHash3's finaliser. */
function mix(value: number): number {
  const a = Math.imul(value ^ (value >>> 16), 0x85ebca6b)
  const b = Math.imul(a ^ (a >>> 13), 0xc2b2ae35)
  return b ^ (b >>> 16)
}

/** The number from 0 to below 1 that `seed` gives for one of eight purposes, and for one subject of it. */
export function draw(seed: Uint8Array, purpose: number, subject = 0): number {
  const at = purpose * 4
  const word =
    (seed[at] as number) |
    ((seed[at + 1] as number) << 8) |
    ((seed[at + 2] as number) << 16) |
    ((seed[at + 3] as number) << 24)
  return (mix(word ^ mix(subject)) >>> 0) / 0x1_0000_0000
}
