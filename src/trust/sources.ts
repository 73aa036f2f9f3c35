// Who is behind each piece of evidence, remembered so that a change to a party can be traced to what it affects.

import { ownerOf, type Party } from '../state/parties.ts'
import type { State } from '../state/state.ts'
import { remembered } from './collections.ts'

/** The family of all routers' work. No benchmark has this name, since ids hold no control characters. */
export const LIVE = '\n'

/**
 * One owner's way of measuring: always the same object, so that it can be a key.
 * Its family is a benchmark's name, `LIVE`, or empty for attestations without one.
 */
export interface Scale {
  /** Small, and its own within a pool. */
  id: number
  family: string
  owner: string
}

export interface Source {
  party: Party
  owner: string
  isActive: boolean
  isDelegate: boolean
  /** Reporters with the same voice count as one. */
  voice: string
}

export class Sources {
  readonly #state: State
  readonly #sources = new Map<string, Source>()
  /** For each name on a chain of owners that was followed, the next one. */
  readonly #links = new Map<string, string>()
  readonly #scales = new Map<string, Map<string, Scale>>()
  #scaleCount = 0

  constructor(state: State) {
    this.#state = state
  }

  get(id: string): Source {
    let source = this.#sources.get(id)
    if (!source) {
      const party = this.#state.parties.get(id) as Party
      const owner = this.ownerOf(party)
      const isDelegate = party.role === 'delegate'
      source = {
        party,
        owner,
        isActive: party.status === 'active',
        isDelegate,
        voice: isDelegate ? `\n${owner}` : owner,
      }
      this.#sources.set(id, source)
    }
    return source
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
    const scale = { id: this.#scaleCount++, family, owner }
    remembered(this.#scales, family, () => new Map<string, Scale>()).set(owner, scale)
    return scale
  }

  /** Whether `party` now has another owner, and so have the parties that it owns. */
  movesOthers({ id, owner }: Party): boolean {
    return (this.#links.get(id) ?? owner) !== owner
  }

  /** Forgets `party` if it is a source whose evidence may now count differently, and says whether it did. */
  forget(party: Party): boolean {
    const known = this.#sources.get(party.id)?.party
    const facts = ['owner', 'status', 'keys', 'accreditation'] as const
    return !!known && facts.some((fact) => known[fact] !== party[fact]) && this.#sources.delete(party.id)
  }
}
