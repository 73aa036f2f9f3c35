import type { ContractTerms } from '../protocol/contracts.ts'
import type { EntryOf } from '../protocol/entries.ts'
import type { State } from './state.ts'

export interface ContractRecord {
  id: string
  registered_by: string
  log_index: number
  digest: string
  terms: ContractTerms
}

export function addContract(state: State, { id, by, digest, terms }: EntryOf<'contract'>, index: number): void {
  state.contracts.set(id, { id, registered_by: by, log_index: index, digest, terms })
}
