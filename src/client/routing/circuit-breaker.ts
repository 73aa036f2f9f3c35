// What a router remembers of calls that it could not report, since the fault may have been the caller's. The registry
// never hears of them, so without this a delegate could keep its place by refusing every task, or by hanging.
import { LRUCache } from 'lru-cache'
import type { Doubt } from './attempt.ts'
import { type Job, limitOf } from './prepared-task.ts'

/** Such endings that are taken for the caller's fault before the delegate is doubted. */
const BENEFIT = 2
const LONGEST_BENCHING = 64
const DELEGATES_PER_SKILL = 100

interface Suspect {
  /** Such endings since its last usable output. */
  strikes: number
  /** How many tasks others must serve before it is picked again. */
  benched: number
  /** Whether a task could end as its last did. It stays in use for the others. */
  isLike(job: Job): boolean
  /** Those that no other delegate has repeated, and whether any task has been served since the first. */
  refusals: number
  isCallerSound: boolean
}

function likeness(job: Job, doubt: Doubt): Suspect['isLike'] {
  const limit = limitOf(job)
  if (doubt === 'timed_out') return (other) => limitOf(other) <= limit
  return doubt === 'aborted' ? ({ signal }) => signal !== undefined : () => true
}

export class Doubts {
  readonly #bySkill = new LRUCache<string, LRUCache<string, Suspect>>({ max: 1000 })

  /** Those that this task should go to only if there is nobody else. */
  benched(job: Job): string[] {
    const suspects = [...(this.#bySkill.get(job.skill) ?? [])]
    return suspects.filter(([, { benched, isLike }]) => benched > 0 && isLike(job)).map(([id]) => id)
  }

  strike(job: Job, delegate: string, doubt: Doubt): void {
    const suspect = this.#suspect(job, delegate)
    // Tasks that are given up together count once.
    if (suspect.benched > 0) return
    suspect.isLike = likeness(job, doubt)
    if (++suspect.strikes >= BENEFIT) suspect.benched = Math.min(LONGEST_BENCHING, 4 ** (suspect.strikes - BENEFIT))
  }

  /** Notes a refusal, and says whether to ask another delegate the same. While every task is refused, nobody is. */
  wantsSecondOpinion(job: Job, delegate: string): boolean {
    const suspect = this.#suspect(job, delegate)
    if (suspect.refusals === 0) suspect.isCallerSound = false
    return ++suspect.refusals > BENEFIT && suspect.isCallerSound
  }

  /** Another delegate refused the same task. */
  upholdRefusal(job: Job, delegate: string): void {
    this.#suspect(job, delegate).refusals = 0
  }

  served(job: Job, delegate: string): void {
    for (const [id, suspect] of this.#bySkill.get(job.skill) ?? []) {
      suspect.isCallerSound = true
      if (!suspect.isLike(job)) continue
      if (id === delegate) suspect.strikes = suspect.benched = 0
      else if (suspect.benched > 0) suspect.benched--
    }
  }

  #suspect({ skill }: Job, delegate: string): Suspect {
    const suspects = this.#bySkill.get(skill) ?? new LRUCache<string, Suspect>({ max: DELEGATES_PER_SKILL })
    const fresh = { strikes: 0, benched: 0, isLike: (): boolean => true, refusals: 0, isCallerSound: false }
    const suspect = suspects.get(delegate) ?? fresh
    this.#bySkill.set(skill, suspects.set(delegate, suspect))
    return suspect
  }
}
