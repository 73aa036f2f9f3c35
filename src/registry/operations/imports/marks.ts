// How the log shows what an import registered. The mark is in an annex, because the fold has no need of it.
import type { AttestedClaimType } from '../../../protocol/values.ts'

/** What an import can add to one party: the party itself, the import's skill, and for an issuer the import's tier. */
export type Part = 'party' | 'skill' | 'tier'

export interface ImportScope {
  id: string
  issuer: string
  skill: string
  claim_type: AttestedClaimType
}

/** The member `import` of the annex of the first entry in each change that an import, or its undo, makes to a party. */
export interface Mark extends ImportScope {
  added?: Part[]
  removed?: Part[]
  /** How many consecutive entries the change took. */
  entries: number
}
