// What became of the items of one export.

import { LdpError } from '../../../protocol/errors.ts'
import { plural } from '../../../protocol/text/words.ts'

export type Item = 'span' | 'evaluation' | 'log_record'
type Fate = 'logged' | 'duplicate' | 'ignored' | 'rejected'

const REASONS_GIVEN = 5

export class Tally {
  readonly counts = new Map<`${Item} ${Fate}`, number>()
  readonly #reasons = new Map<string, { item: Item; count: number }>()

  add(item: Item, fate: Fate, count = 1): void {
    if (count > 0) this.counts.set(`${item} ${fate}`, (this.counts.get(`${item} ${fate}`) ?? 0) + count)
  }

  reject(item: Item, error: LdpError): void {
    this.add(item, 'rejected')
    const reason = error.item?.reason ?? error.message
    const known = this.#reasons.get(reason)
    if (known) known.count++
    else if (this.#reasons.size < REASONS_GIVEN) this.#reasons.set(reason, { item, count: 1 })
  }

  /** What `work` gives, or `null` if it refuses the item. */
  attempt<T>(item: Item, work: () => T): T | null {
    try {
      return work()
    } catch (error) {
      if (!(error instanceof LdpError)) throw error
      this.reject(item, error)
      return null
    }
  }

  /** The first few reasons for rejecting items, or nothing. */
  get message(): string {
    return [...this.#reasons]
      .map(([reason, { item, count }]) => `${plural(count, item)} rejected: ${reason}.`)
      .join(' ')
  }
}
