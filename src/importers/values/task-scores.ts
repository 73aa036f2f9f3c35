// Averages per-task rows into one score. A task counts once however often it was run.

/** 53 bits of two multiplicative hashes, never 0. Among a million tasks, two collide once in 18,000 files. */
function fingerprint(text: string): number {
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

export function median(values: number[]): number | undefined {
  if (values.length === 0) return undefined
  const sorted = Float64Array.from(values).sort()
  return ((sorted[(sorted.length - 1) >> 1] as number) + (sorted[sorted.length >> 1] as number)) / 2
}

// A slot holds a task's fingerprint, the sum of its scores and its number of runs.
const SLOT = 3

function slotOf(table: Float64Array, key: number): number {
  let at = ((key >>> 0) % (table.length / SLOT)) * SLOT
  while (table[at] !== 0 && table[at] !== key) at = (at + SLOT) % table.length
  return at
}

export class TaskScores {
  rows = 0
  tasks = 0
  // An open-addressed table outside the heap. A million tasks take 50 MB here, and 125 MB of heap in a Map.
  #table = new Float64Array(8 * SLOT)
  readonly #latencies: number[] = []
  #cost = 0
  #costed = 0

  add(task: string, score: number, latencyMs?: number, costUsd?: number): void {
    if (this.tasks * SLOT > this.#table.length * 0.75) this.#grow()
    const table = this.#table
    const key = fingerprint(task)
    const at = slotOf(table, key)
    if (table[at] === 0) this.tasks++
    table[at] = key
    table[at + 1] = (table[at + 1] as number) + score
    table[at + 2] = (table[at + 2] as number) + 1
    this.rows++
    if (latencyMs !== undefined) this.#latencies.push(latencyMs)
    if (costUsd !== undefined) {
      this.#cost += costUsd
      this.#costed++
    }
  }

  #grow(): void {
    const old = this.#table
    this.#table = new Float64Array(old.length * 2)
    for (let at = 0; at < old.length; at += SLOT) {
      if (old[at]) this.#table.set(old.subarray(at, at + SLOT), slotOf(this.#table, old[at] as number))
    }
  }

  /** The score is the mean, over tasks, of each task's mean. */
  figures(): { score: number; count: number; latencyMs?: number; costUsd?: number } {
    const table = this.#table
    let sum = 0
    for (let at = 0; at < table.length; at += SLOT) {
      if (table[at]) sum += (table[at + 1] as number) / (table[at + 2] as number)
    }
    const costUsd = this.#costed > 0 ? Number((this.#cost / this.#costed).toPrecision(12)) : undefined
    return { score: sum / this.tasks, count: this.tasks, latencyMs: median(this.#latencies), costUsd }
  }
}
