// HalfSipHash-2-4, the keyed hash that is made for the short keys of tables. The stored search index depends on it.

const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits))

/** The message is the word `prefix` and then `text` in UTF-16, both little-endian. */
export function halfSipHash(k0: number, k1: number, prefix: number, text: string): number {
  let v0 = k0 | 0
  let v1 = k1 | 0
  let v2 = k0 ^ 0x6c796765
  let v3 = k1 ^ 0x74656462
  const { length } = text
  const pairs = length >> 1
  // Step -1 takes the prefix, step `pairs` the odd unit and the length in bytes, and the one after it finishes.
  for (let step = -1; step <= pairs + 1; step++) {
    let word = 0
    if (step < 0) word = prefix | 0
    else if (step < pairs) word = text.charCodeAt(2 * step) | (text.charCodeAt(2 * step + 1) << 16)
    else if (step === pairs) word = (length & 1 ? text.charCodeAt(length - 1) : 0) | ((4 + 2 * length) << 24)
    else v2 ^= 0xff
    v3 ^= word
    for (let rounds = step > pairs ? 4 : 2; rounds > 0; rounds--) {
      v0 = (v0 + v1) | 0
      v1 = rotate(v1, 5) ^ v0
      v0 = rotate(v0, 16)
      v2 = (v2 + v3) | 0
      v3 = rotate(v3, 8) ^ v2
      v0 = (v0 + v3) | 0
      v3 = rotate(v3, 7) ^ v0
      v2 = (v2 + v1) | 0
      v1 = rotate(v1, 13) ^ v2
      v2 = rotate(v2, 16)
    }
    v0 ^= word
  }
  return (v1 ^ v3) >>> 0
}
