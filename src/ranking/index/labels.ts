// The filters that a delegate passes or fails whatever its score, each kept as a set of slots.
import { LRUCache } from 'lru-cache'
import { CLAIM_TYPES, type ClaimType } from '../../protocol/values.ts'
import { isOpenTo } from '../../state/parties/domains.ts'
import type { Delegate, Series } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import type { Table } from '../../state/table.ts'
import { Mask } from './columns.ts'

export interface Labelled {
  delegate: Delegate
  /** The place of its claim type in `CLAIM_TYPES`. */
  tier: number
  /** Who has attested it independently, and on what. */
  attested: readonly Pick<Series, 'issuer' | 'benchmark'>[]
}

const TESTS = {
  trust_domain: ({ delegate }: Labelled, domain: string, state: State): boolean => isOpenTo(state, delegate, domain),
  member_of: ({ delegate }: Labelled, domain: string): boolean => delegate.trust_domain === domain,
  min_claim_type: ({ tier }: Labelled, least: string): boolean => tier >= CLAIM_TYPES.indexOf(least as ClaimType),
  issuer: ({ attested }: Labelled, name: string): boolean => attested.some(({ issuer }) => issuer === name),
  benchmark: ({ attested }: Labelled, name: string): boolean => attested.some(({ benchmark }) => benchmark === name),
}
export type Label = keyof typeof TESTS

/** Valid until a peering changes. */
export class Labels {
  readonly #state: State
  readonly #rows: Table<Labelled | undefined>
  readonly #masks = new LRUCache<string, Mask<Labelled>>({ max: 128 })

  /** By delegate id. One that is not ranked has no row. */
  constructor(state: State, rows: Table<Labelled | undefined>) {
    this.#state = state
    this.#rows = rows
  }

  slotOf(id: string): number | undefined {
    return this.#rows.placeOf(id)
  }

  /** The ranked delegates that pass the filter. */
  mask(label: Label, value: string): Mask<Labelled> {
    const key = `${label}\n${value}`
    let mask = this.#masks.get(key)
    if (!mask) {
      mask = new Mask((row) => TESTS[label](row, value, this.#state))
      this.#masks.set(key, mask)
    }
    return mask.catchUp(this.#rows)
  }

  /** Makes in slices the masks that `other` has needed, so that no query has to. */
  *prepareLike(other: Labels): Generator<void> {
    for (const key of [...other.#masks.rkeys()]) {
      yield
      const [label, value] = key.split('\n') as [Label, string]
      this.mask(label, value)
    }
  }
}
