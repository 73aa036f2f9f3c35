// Registering and reading contracts.

import { sha256, toBase64url } from '#platform'
import { remainingExposure } from '../../contracts/exposure.ts'
import { idOf, termsOf } from '../../contracts/terms.ts'
import { checkUsable } from '../../contracts/usage.ts'
import { fail, quote, within } from '../../protocol/errors.ts'
import { canonicalJson } from '../../protocol/parse.ts'
import type { ContractView } from '../../protocol/routes/contracts.ts'
import { optionalTime } from '../../protocol/values.ts'
import { ASSIGNED_PREFIX, assignedId, type ContractRecord, findContract, holds } from '../../state/contracts.ts'
import type { State } from '../../state/state.ts'
import { oversees, reportableDelegate } from '../access.ts'
import type { Call, Handlers } from '../call.ts'
import type { Keyring } from '../keyring.ts'
import { pageOf } from '../paging.ts'
import { requireRoomForContract } from '../quotas.ts'
import { reportOn } from './contract-report.ts'

/** The schema and CEL libraries wait for the first contract. */
const reader = (): Promise<typeof import('../../contracts/index.ts')> => import('../../contracts/index.ts')

/** Keyed, so that an erased document cannot be confirmed by guessing it. */
function digestOf(keyring: Keyring, contract: unknown): string {
  return toBase64url(keyring.seal(toBase64url(sha256(canonicalJson(contract))), 'contract digest'))
}

/** A contract keeps its own id where that is free. No party's choice of id can stand in another's way. */
function idFor(state: State, by: string, stated: string | undefined, digest: string): string {
  if (stated === undefined) return assignedId(by, digest)
  const isTaken = stated.startsWith(ASSIGNED_PREFIX) || state.contracts.get(stated)
  return findContract(state, stated, by)?.id ?? (isTaken ? assignedId(by, stated) : stated)
}

function viewOf({ id, registered_by, log_index, terms, reserved }: ContractRecord, now: number): ContractView {
  const { max_ete, deadline, expires } = terms
  return {
    id,
    registered_by,
    log_index,
    status: checkUsable(terms, now).length === 0 ? 'usable' : 'expired',
    terms: { ...terms, deadline: optionalTime(deadline), expires: optionalTime(expires) },
    remaining_exposure: max_ete && { ...remainingExposure(max_ete, reserved, now), currency: max_ete.currency },
  }
}

function readable({ registry: { state }, caller }: Call, id: string): ContractRecord {
  const contract = findContract(state, id, caller.id) ?? (oversees(caller) ? state.contracts.get(id) : undefined)
  return contract ?? fail('NOT_FOUND', `no contract that ${quote(caller.id)} may read has the id ${quote(id)}`)
}

export const contractHandlers = {
  async registerContract(call, document) {
    const contract = (await reader()).readContract(document)
    const digest = digestOf(call.registry.keyring, contract)
    const stated = idOf(contract)
    const terms = termsOf(contract)
    return call.write((transaction) => {
      const { state, by, at } = transaction
      const id = idFor(state, by, stated, digest)
      const known = state.contracts.get(id)
      if (!known) requireRoomForContract(state, by)
      const delegator = state.parties.get(terms.delegator ?? by)
      if (delegator?.role === 'delegate') reportableDelegate(state, call.caller, delegator.id, at)
      const log_index =
        known?.digest === digest
          ? known.log_index
          : transaction.append({ kind: 'contract', id, digest, terms }, { contract })
      const notes = []
      if (stated !== undefined && id !== stated)
        notes.push('Its own id was not free, so the log knows it by this one. Either will do in your requests.')
      if (checkUsable(terms, at).length > 0)
        notes.push('It is past its expiry or deadline, so no decision can be made under it.')
      return { id, log_index, notes }
    })
  },

  async composeContracts(_call, { contracts }) {
    const { compose, readContract } = await reader()
    const chain = contracts.map((document, place) => within(`contracts[${place}]`, () => readContract(document)))
    return { contract: compose(chain) }
  },

  listContracts({ registry, caller }, { status, ...paging }) {
    const now = registry.ledger.now()
    const keep = (contract: ContractRecord): boolean =>
      (oversees(caller) || holds(caller.id, contract)) && (!status || viewOf(contract, now).status === status)
    const { page, next_cursor } = pageOf(registry.state.contracts.values, keep, paging)
    return { contracts: page.map((contract) => viewOf(contract, now)), next_cursor }
  },

  async getContract(call, { id }) {
    const { store, ledger } = call.registry
    const record = readable(call, id)
    const annex = (await store.annexesAt([record.log_index])).get(record.log_index)
    return { ...viewOf(record, ledger.now()), contract: annex ? JSON.parse(annex).contract : null }
  },

  contractReport: (call, query) => reportOn(call.registry, readable(call, query.id), query),
} satisfies Partial<Handlers>
