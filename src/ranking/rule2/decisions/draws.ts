// A decision's random numbers: the 32-bit words of its seed.

const WORDS = { patience: 0, stake: 1, sourceSet: 2, crowd: 3, anyone: 4, tie: 5 }

export type Draw = keyof typeof WORDS

/** Between 0 and 1, and never either. */
export function draw(seed: Uint8Array, name: Draw): number {
  let word = 0
  for (let byte = 0; byte < 4; byte++) word = word * 256 + (seed[4 * WORDS[name] + byte] as number)
  return (word + 0.5) / 0x1_0000_0000
}

/** A whole number from `from`, and below `to`. */
export const drawPlace = (seed: Uint8Array, name: Draw, from: number, to: number): number =>
  from + Math.floor(draw(seed, name) * (to - from))
