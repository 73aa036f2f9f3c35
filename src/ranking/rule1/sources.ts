// Who is behind a piece of evidence, and on what scale it was measured.
import { ownerOf } from '../../state/parties/parties.ts'
import type { Party } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'

/** The family of all routers' work. No benchmark has this name, since ids hold no control characters. */
export const LIVE = '\n'

/** One owner's way of measuring. Its family is a benchmark's name, `LIVE`, or empty for attestations without one. */
export interface Scale {
  family: string
  owner: string
  key: string
}

export const scaleOf = (family: string, owner: string): Scale => ({ family, owner, key: `${family}\n${owner}` })

export interface Source {
  owner: string
  isActive: boolean
  isDelegate: boolean
  /** Reporters with the same voice count as one. */
  voice: string
}

export function sourceOf(state: State, id: string): Source {
  const party = state.parties.get(id) as Party
  const owner = ownerOf(state, party)
  const isDelegate = party.role === 'delegate'
  return { owner, isActive: party.status === 'active', isDelegate, voice: isDelegate ? `\n${owner}` : owner }
}
