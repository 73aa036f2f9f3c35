// A hash table of numbers outside the heap. A million tasks take 50 MB here, and 125 MB of heap in a Map.

/** 53 bits of two multiplicative hashes, never 0. Among a million tasks, two collide once in 18,000 files. */
export function fingerprint(text: string): number {
  let low = 0x811c9dc5
  let high = 0x2545f491
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at)
    low = Math.imul(low ^ unit, 0x9e3779b1)
    low ^= low >>> 15
    high = Math.imul(high ^ unit, 0x85ebca6b)
    high ^= high >>> 13
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0) || 1
}

/** Open addressing. A slot holds a fingerprint and then its sums. */
export class Slots {
  size = 0
  readonly #width: number
  #cells: Float64Array
  /** One less than the number of slots, which is a power of two. */
  #mask = 7

  constructor(sums: number) {
    this.#width = sums + 1
    this.#cells = new Float64Array(8 * this.#width)
  }

  find(key: number): number {
    const cells = this.#cells
    let at = (key & this.#mask) * this.#width
    while (cells[at] !== 0 && cells[at] !== key) {
      at += this.#width
      if (at === cells.length) at = 0
    }
    return at
  }

  /** The key's slot, which is made if it is new. */
  insert(key: number): number {
    if (this.size * this.#width > this.#cells.length * 0.75) this.#grow()
    const at = this.find(key)
    if (this.#cells[at] === 0) this.size++
    this.#cells[at] = key
    return at
  }

  /** A mean takes two sums: the total at `offset`, and the number of values after it. */
  addToMean(slot: number, offset: number, value: number): void {
    const at = slot + 1 + offset
    this.#cells[at] = (this.#cells[at] as number) + value
    this.#cells[at + 1] = (this.#cells[at + 1] as number) + 1
  }

  /** NaN where no value was added. */
  mean(slot: number, offset: number): number {
    return (this.#cells[slot + 1 + offset] as number) / (this.#cells[slot + 2 + offset] as number)
  }

  forEach(visit: (slot: number, key: number) => void): void {
    const cells = this.#cells
    for (let at = 0; at < cells.length; at += this.#width) if (cells[at]) visit(at, cells[at] as number)
  }

  #grow(): void {
    const old = this.#cells
    const width = this.#width
    this.#cells = new Float64Array(old.length * 2)
    this.#mask = this.#mask * 2 + 1
    for (let from = 0; from < old.length; from += width) {
      if (!old[from]) continue
      const to = this.find(old[from] as number)
      for (let at = 0; at < width; at++) this.#cells[to + at] = old[from + at] as number
    }
  }
}
