import type { ObservationSummary } from '../../protocol/stored/claims.ts'
import type { Entry, EntryOf } from '../../protocol/stored/entries.ts'
import type { Role } from '../../protocol/values.ts'
import type { Party } from '../rows.ts'
import type { State } from '../state.ts'

/** What one kind of entry means. No member is optional, so that a new kind cannot skip a check by leaving it out. */
export interface Kind<E extends Entry> {
  /** The roles that may write it, besides an admin. */
  authors: readonly Role[]
  /** The party in whose name it is written. Any author but an admin must be that party. */
  actsFor: ((entry: E, state: State) => string | undefined) | null
  /** Throws the refusal, if the entry may not follow `state`. Its author has already been checked. */
  admit: ((state: State, entry: E, author: Party) => void) | null
  /** Applies an admitted entry to the state that all ranking rules share. A rule may also keep tables of its own. */
  fold: ((state: State, entry: E, index: number) => void) | null
  /** The members that name a party. The entry is in those parties' histories, and in its author's. */
  parties: readonly (keyof E)[]
  /** Who may read it, besides its author, admins and auditors. */
  isReadableBy: (reader: Reader, entry: E) => boolean
  /** Whether its annex is kept to its parties, admins and auditors. Otherwise whoever reads the entry may read it. */
  hasPrivateAnnex: boolean
  partition: Partition
  /** Adds its keys in the search index, beyond those of its parties and of the whole log. */
  addIndexKeys: ((keys: number[], keyOf: KeyMaker, entry: E) => void) | null
}

/** The frequent kinds are indexed apart, so a search for a rare one skips them. Stored keys depend on this order. */
export const PARTITIONS = ['observation', 'decision', 'attestation', 'other'] as const
export type Partition = (typeof PARTITIONS)[number]

/** A party that asks to read an entry. `registry/access/access.ts` answers these questions about it. */
export interface Reader extends Pick<Party, 'id' | 'trust_domain'> {
  mayReadHistory(partyId: string): boolean
  mayReadReportsBy(partyId: string): boolean
  mayReadAttestation(attestation: { issuer: string; delegate_id: string; observed?: ObservationSummary }): boolean
}

/** Computes keys of the search index. `registry/search/index-keys.ts` describes each. */
export interface KeyMaker {
  task(taskId: string, reporter: string): [from: number, to: number]
  report(reporter: string, report: EntryOf<'observation'>): number
  decision(id: string): number
  link(name: string): number
  pick(router: string, taskId: string, delegateId: string): number
  fallbacks(decision: EntryOf<'decision'>): number[]
  contract(partition: Partition, id: string): number
  registration(contract: EntryOf<'contract'>): number[]
}
