// Registering and reading contracts.

import { sha256, toBase64url } from '#platform'
import { idOf, termsOf } from '../../../contracts/document/terms.ts'
import { remainingExposure } from '../../../contracts/rules/exposure.ts'
import { checkUsable } from '../../../contracts/rules/usage.ts'
import type { ContractTerms } from '../../../protocol/contracts.ts'
import { fail, quote, within } from '../../../protocol/errors.ts'
import { canonicalJson } from '../../../protocol/parse.ts'
import type { ContractView } from '../../../protocol/routes/contracts.ts'
import type { Entry, EntryOf } from '../../../protocol/stored/entries.ts'
import { optionalTime } from '../../../protocol/values.ts'
import {
  ASSIGNED_PREFIX,
  assignedId,
  findContract,
  holds,
  possibleIds,
  registered,
} from '../../../state/contracts/contracts.ts'
import { reservedUnder } from '../../../state/contracts/reservations.ts'
import type { RegisteredContract } from '../../../state/rows.ts'
import { retirementAfter } from '../../../state/secrets.ts'
import type { State } from '../../../state/state.ts'
import { oversees, reportableDelegate } from '../../access/access.ts'
import type { Secret } from '../../access/secret.ts'
import { pageOfEntries } from '../../archive/paging.ts'
import type { Call, Handlers } from '../../call.ts'
import type { Registry } from '../../registry.ts'
import { readContracts } from '../../search/contract-index.ts'
import { currentIndexKeys, topicKey, WHOLE_LOG } from '../../search/index-keys.ts'
import { reportOn } from './contract-report.ts'

/** The schema and CEL libraries are slow to load, so they are loaded with the first contract. */
const reader = (): Promise<typeof import('../../../contracts/index.ts')> => import('../../../contracts/index.ts')

/** The digest is keyed, so that an erased document cannot be confirmed by guessing it. */
function digestOf(secret: Secret, contract: unknown): string {
  return toBase64url(secret.seal(toBase64url(sha256(canonicalJson(contract))), 'contract digest'))
}

/** A digest cannot be made again without its secret, so after a rotation the logged document is compared instead. */
async function wasLoggedAs(
  { store, state }: Registry,
  { log_index }: RegisteredContract,
  contract: unknown,
): Promise<boolean> {
  const [found] = retirementAfter(state, log_index) ? await store.annexes(log_index, log_index + 1, 1) : []
  return !!found && canonicalJson(JSON.parse(found[1]).contract) === canonicalJson(contract)
}

/** A contract keeps its own id where that is free. No party's choice of id can stand in another's way. */
function idFor(state: State, by: string, stated: string | undefined, digest: string): string {
  if (stated === undefined) return assignedId(by, digest)
  const isTaken = stated.startsWith(ASSIGNED_PREFIX) || state.contracts?.get(stated)
  return findContract(state, stated, by)?.id ?? (isTaken ? assignedId(by, stated) : stated)
}

const statusOf = (terms: ContractTerms, now: number): ContractView['status'] =>
  checkUsable(terms, now).length === 0 ? 'usable' : 'expired'

function describeContract(
  state: State,
  { id, registered_by, log_index, terms }: RegisteredContract,
  now: number,
): ContractView {
  const { max_ete, deadline, expires } = terms
  const status = statusOf(terms, now)
  return {
    id,
    registered_by,
    log_index,
    status,
    terms: { ...terms, deadline: optionalTime(deadline), expires: optionalTime(expires) },
    remaining_exposure: max_ete && {
      ...remainingExposure(max_ete, reservedUnder(state, id, now), now),
      ...(status === 'expired' && { amount: 0 }),
      currency: max_ete.currency,
    },
  }
}

async function readable({ registry: { store, state }, caller }: Call, id: string): Promise<RegisteredContract> {
  const contracts = await readContracts(store, state, possibleIds(id, caller.id))
  const contract = findContract({ contracts }, id, caller.id) ?? (oversees(caller) ? contracts.get(id) : undefined)
  return contract ?? fail('NOT_FOUND', `no contract that ${quote(caller.id)} may read has the id ${quote(id)}`)
}

export const contractHandlers = {
  async registerContract(call, document) {
    const contract = (await reader()).readContract(document)
    const { keyring } = call.registry
    const digests = new Map(keyring.held.map((secret) => [secret, digestOf(secret, contract)]))
    const stated = idOf(contract)
    const terms = termsOf(contract)
    const contracts = [...digests.values()].flatMap((digest) => possibleIds(stated ?? digest, call.caller.id))
    return call.write(
      async (transaction) => {
        const { state, by, at } = transaction
        // A document that was registered under an earlier secret keeps its id, and so the exposure reserved under it.
        const isKnown = (digest: string): boolean =>
          state.contracts?.get(idFor(state, by, stated, digest))?.digest === digest
        const digest =
          [...digests.values()].find(isKnown) ??
          digests.get(keyring.current) ??
          fail('UNAVAILABLE', "the registry's secret has just changed: try again")
        const id = idFor(state, by, stated, digest)
        const known = state.contracts?.get(id)
        const delegator = state.parties.get(terms.delegator ?? by)
        if (delegator?.role === 'delegate') reportableDelegate(state, call.caller, delegator.id, at)
        const log_index =
          known && (known.digest === digest || (await wasLoggedAs(call.registry, known, contract)))
            ? known.log_index
            : transaction.append({ kind: 'contract', id, digest, terms }, { contract })
        const notes = []
        if (stated !== undefined && id !== stated)
          notes.push('Its own id was not free, so the log knows it by this one. Either will do in your requests.')
        if (checkUsable(terms, at).length > 0)
          notes.push('It is past its expiry or deadline, so no decision can be made under it.')
        return { id, log_index, notes }
      },
      { contracts },
    )
  },

  async composeContracts(_call, { contracts }) {
    const { compose, readContract } = await reader()
    const chain = contracts.map((document, position) => within(`contracts[${position}]`, () => readContract(document)))
    return { contract: compose(chain) }
  },

  async listContracts({ registry: { store, state, ledger }, caller }, { status, ...paging }) {
    const now = ledger.now()
    const terms = oversees(caller)
      ? [topicKey('other', WHOLE_LOG)]
      : [topicKey('other', caller.id), currentIndexKeys(state).delegator(caller.id)]
    const keep = (entry: Entry): boolean =>
      entry.kind === 'contract' &&
      (oversees(caller) || holds(caller.id, registered(entry, 0))) &&
      (!status || statusOf(entry.terms, now) === status)
    const { page, next_cursor } = await pageOfEntries(store, terms, { from: 0, to: state.size }, paging, keep)
    const contracts = page.map(({ index, entry }) =>
      describeContract(state, registered(entry as EntryOf<'contract'>, index), now),
    )
    return { contracts, next_cursor }
  },

  async getContract(call, { id }) {
    const { store, state, ledger } = call.registry
    const record = await readable(call, id)
    const annex = (await store.annexesAt([record.log_index])).get(record.log_index)
    return { ...describeContract(state, record, ledger.now()), contract: annex ? JSON.parse(annex).contract : null }
  },

  contractReport: async (call, query) => reportOn(call.registry, await readable(call, query.id), query),
} satisfies Partial<Handlers>
