// Delegates that have asked, by `Retry-After`, not to be called for a while.
import { LRUCache } from 'lru-cache'

const MAX_COOLDOWN_MS = 3_600_000

/** A rate limit holds for all of a delegate's skills. `skills` are those in which it is known to be a candidate. */
interface Cooldown {
  until: number
  skills: Set<string>
}

export class Cooldowns {
  readonly #cooldowns = new LRUCache<string, Cooldown>({ max: 100 })

  begin(delegate: string, ms: number): void {
    const { until = 0, skills = new Set<string>() } = this.#cooldowns.get(delegate) ?? {}
    this.#cooldowns.set(delegate, { until: Math.max(until, Date.now() + Math.min(ms, MAX_COOLDOWN_MS)), skills })
  }

  /** Also records that the delegate is a candidate for `skill`, so that later decisions can exclude it. */
  msLeft(delegate: string, skill: string): number {
    const cooldown = this.#cooldowns.get(delegate)
    cooldown?.skills.add(skill)
    return Math.max(0, (cooldown?.until ?? 0) - Date.now())
  }

  coolingDown(skill: string): string[] {
    if (this.#cooldowns.size === 0) return []
    return [...this.#cooldowns]
      .filter(([, { until, skills }]) => until > Date.now() && skills.has(skill))
      .map(([id]) => id)
  }
}
