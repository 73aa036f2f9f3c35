// Who is behind each piece of evidence, remembered so that a change to a party can be traced to what it affects.

import { ownerOf } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { remembered } from '../../collections.ts'

/** The family of all routers' work. No benchmark has this name, since ids hold no control characters. */
export const LIVE = '\n'
/** Stands for the owners of all delegates that report on others. No owner has this name either. */
export const PEERS = '\n'

/**
 * One owner's way of measuring: always the same object, so that it can be a key.
 * Its family is `LIVE`, or a benchmark and set of tasks as `TaskSets` names them.
 */
export interface Scale {
  family: string
  owner: string
}

export interface Author {
  party: Party
  owner: string
  isActive: boolean
  isDelegate: boolean
}

export class Owners {
  readonly #state: State
  readonly #authors = new Map<string, Author>()
  /** For each name on a chain of owners that was followed, the next one. */
  readonly #links = new Map<string, string>()
  readonly #scales = new Map<string, Map<string, Scale>>()

  constructor(state: State) {
    this.#state = state
  }

  get(id: string): Author {
    let author = this.#authors.get(id)
    if (!author) {
      const party = this.#state.parties.get(id) as Party
      const owner = this.ownerOf(party)
      const isDelegate = party.role === 'delegate'
      author = {
        party,
        owner,
        isActive: party.status === 'active',
        isDelegate,
      }
      this.#authors.set(id, author)
    }
    return author
  }

  ownerOf(party: Party): string {
    if (party.owner === party.id) return party.id
    for (let name = party.owner; !this.#links.has(name); name = this.#links.get(name) as string) {
      this.#links.set(name, this.#state.parties.get(name)?.owner ?? name)
    }
    return ownerOf(this.#state, party)
  }

  scale(family: string, owner: string): Scale {
    const known = this.#scales.get(family)?.get(owner)
    if (known) return known
    const scale = { family, owner }
    remembered(this.#scales, family, () => new Map<string, Scale>()).set(owner, scale)
    return scale
  }

  /** Every scale that has been asked for. */
  get scales(): Scale[] {
    return [...this.#scales.values()].flatMap((family) => [...family.values()])
  }

  /** Whether `party` now has another owner, and so have the parties that it owns. */
  movesOthers({ id, owner }: Party): boolean {
    return (this.#links.get(id) ?? owner) !== owner
  }

  /** Forgets `party` if it is an author whose evidence may now count differently, and says whether it did. */
  forget(party: Party): boolean {
    const known = this.#authors.get(party.id)?.party
    const facts = ['owner', 'status', 'keys', 'accreditation'] as const
    return !!known && facts.some((fact) => known[fact] !== party[fact]) && this.#authors.delete(party.id)
  }
}
