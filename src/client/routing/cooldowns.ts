// Delegates that have asked, by `Retry-After`, not to be called for a while.
import { LRUCache } from 'lru-cache'

const LONGEST_REST_MS = 3_600_000

/** A rate limit holds for all of a delegate's skills. `skills` are those in which it is known to be a candidate. */
interface Rest {
  until: number
  skills: Set<string>
}

export class RetryAfters {
  readonly #rests = new LRUCache<string, Rest>({ max: 100 })

  begin(delegate: string, ms: number): void {
    const { until = 0, skills = new Set<string>() } = this.#rests.get(delegate) ?? {}
    this.#rests.set(delegate, { until: Math.max(until, Date.now() + Math.min(ms, LONGEST_REST_MS)), skills })
  }

  /** Of a delegate that has been picked for `skill`. */
  msLeft(delegate: string, skill: string): number {
    const rest = this.#rests.get(delegate)
    rest?.skills.add(skill)
    return Math.max(0, (rest?.until ?? 0) - Date.now())
  }

  resting(skill: string): string[] {
    return [...this.#rests].filter(([, { until, skills }]) => until > Date.now() && skills.has(skill)).map(([id]) => id)
  }
}
