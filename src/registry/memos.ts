import { LRUCache } from 'lru-cache'
import { LIMITS } from '../protocol/limits.ts'

const KEPT_OF_EACH_KIND = 256

/** Costly values, by name. A name's first word is its kind, and each kind has its own cache so that none evicts another. */
export class Memos {
  readonly #kinds = new Map<string, LRUCache<string, { version: unknown; time: number; value: unknown }>>()

  /** Keeps `compute`'s value while `version` stays the same. It may bear a date, so a clock correction drops it too. */
  get<T>(name: string, version: unknown, time: number, compute: () => T): T {
    const [kind = ''] = name.split(' ', 1)
    const memos = this.#kinds.get(kind) ?? new LRUCache({ max: KEPT_OF_EACH_KIND })
    this.#kinds.set(kind, memos)
    let memo = memos.get(name)
    if (!memo || memo.version !== version || time < memo.time - LIMITS.clockSkewMs) {
      memo = { version, time, value: compute() }
      memos.set(name, memo)
    }
    return memo.value as T
  }
}
