// Routing decisions, and their receipts.

import { signJws } from '../../../credentials/jws.ts'
import { fail, quote } from '../../../protocol/errors.ts'
import type { DecisionQuery } from '../../../protocol/rankings.ts'
import { RECEIPT_TYPE, receiptPayload } from '../../../protocol/receipts.ts'
import type { Decision } from '../../../protocol/routes/routing.ts'
import { decisionIndex, type EntryOf } from '../../../protocol/stored/entries.ts'
import { makeDecision } from '../../../ranking/decision.ts'
import type { Ranker } from '../../../ranking/rule.ts'
import { unsignedDecision } from '../../../read-models/decisions.ts'
import { findContract, possibleIds } from '../../../state/contracts/contracts.ts'
import { reservedUntil } from '../../../state/contracts/reservations.ts'
import type { LoggedDecision } from '../../../state/observations/logged.ts'
import { forbid, oversees, requireOwnDomain } from '../../access/access.ts'
import { disclosedTargets } from '../../access/disclosure.ts'
import { requireRoomForReservation } from '../../access/quotas.ts'
import { readEntry } from '../../archive/entries.ts'
import type { Call, Handlers } from '../../call.ts'
import type { Ledger } from '../../ledger/ledger.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { warmRanker } from '../../past/as-of.ts'
import { resolveDelegates, resolveFilters } from './filters.ts'

export const decisionHandlers = {
  async decide(call, asked) {
    const { apply, contracts } = await prepareDecision(call, asked)
    const decided = await call.write(apply, { batching: 'first', contracts })
    return describeDecision(call, decided)
  },

  getDecision: async (call, { id }) => describeDecision(call, await readDecision(call, id)),
} satisfies Partial<Handlers>

export interface PreparedDecision {
  /** Appends the decision, or throws and changes nothing. */
  apply(transaction: Transaction): LoggedDecision
  contracts?: string[]
}

/** Does all that a decision needs before its write. */
export async function prepareDecision(call: Call, asked: DecisionQuery): Promise<PreparedDecision> {
  const { registry, caller } = call
  const query = resolveQuery(call, asked)
  const ranker = await warmRanker(registry, query.skill, caller)
  const contracts = query.contract_id === undefined ? undefined : possibleIds(query.contract_id, caller.id)
  const apply = (transaction: Transaction): LoggedDecision => logDecision(transaction, registry.ledger, ranker, query)
  return { apply, contracts }
}

/** The query as it will be logged: its ids are checked, and it keeps to a trust domain. */
function resolveQuery({ registry: { state }, caller }: Call, asked: DecisionQuery): DecisionQuery {
  const query = resolveFilters(state, caller, asked)
  requireOwnDomain(caller, query.trust_domain)
  // An admin's ranking spans every domain, but its tasks must not.
  if (oversees(caller)) query.trust_domain ??= caller.trust_domain
  if (query.exclude) query.exclude = resolveDelegates(state, caller, 'exclude', query.exclude)
  return query
}

/** Picks from the committed log, reserves exposure under the contract if there is one, and appends the entry. */
function logDecision(transaction: Transaction, ledger: Ledger, ranker: Ranker, query: DecisionQuery): LoggedDecision {
  const { state, by, at } = transaction
  const contract = query.contract_id === undefined ? undefined : findContract(state, query.contract_id, by)
  if (contract) query.contract_id = contract.id
  const body = makeDecision(state, ranker, { query, by, at, log_size: ledger.state.size, root: ledger.frontier.root() })
  if (contract && body.exposure) {
    body.reserved_until = reservedUntil(contract.terms, at)
    if (body.reserved_until > at) requireRoomForReservation(state, by, contract.id, at)
  }
  return { index: transaction.append(body), entry: body as EntryOf<'decision'> }
}

/** The reply. Ed25519 signs the same bytes the same way, so the receipt is signed on demand and never stored. */
export function describeDecision({ registry: { state, keyring }, caller }: Call, decided: LoggedDecision): Decision {
  const decision = unsignedDecision(state, decided) as Decision
  const payload = receiptPayload(decided.entry, decided.index, state.settings.origin)
  decision.receipt = signJws(keyring.log, RECEIPT_TYPE, payload)
  return disclosedTargets(state, caller, decision)
}

export async function readDecision({ registry, caller }: Call, id: string): Promise<LoggedDecision> {
  const index = decisionIndex(id) ?? registry.state.size
  const entry = index < registry.state.size ? (await readEntry(registry.store, index)).entry : undefined
  if (entry?.kind !== 'decision') return fail('NOT_FOUND', `no decision has the id ${quote(id)}`)
  if (!oversees(caller) && entry.by !== caller.id) forbid(caller, "read another router's decisions")
  return { index, entry }
}
