// Routing decisions, and their receipts.

import { signJws } from '../../../credentials/jws.ts'
import { fail, quote } from '../../../protocol/errors.ts'
import { RECEIPT_TYPE, receiptPayload } from '../../../protocol/receipts.ts'
import type { Decision } from '../../../protocol/routes/routing.ts'
import { decisionIndex, type EntryOf } from '../../../protocol/stored/entries.ts'
import { makeDecision } from '../../../ranking/decision.ts'
import { unsignedDecision } from '../../../read-models/decisions.ts'
import { findContract, possibleIds } from '../../../state/contracts/contracts.ts'
import { reservedUntil } from '../../../state/contracts/reservations.ts'
import type { Decided } from '../../../state/observations/logged.ts'
import { forbid, oversees, requireOwnDomain } from '../../access/access.ts'
import { disclosedTargets } from '../../access/disclosure.ts'
import { requireRoomForReservation } from '../../access/quotas.ts'
import { readEntry } from '../../archive/entries.ts'
import type { Call, Handlers } from '../../call.ts'
import { resolveDelegates, resolveFilters } from './rankings.ts'

/** Ed25519 signs the same bytes the same way, so a receipt is signed when it is asked for, and never stored. */
export function describeDecision({ registry: { state, keyring }, caller }: Call, decided: Decided): Decision {
  const receipt = signJws(
    keyring.log,
    RECEIPT_TYPE,
    receiptPayload(decided.entry, decided.index, state.settings.origin),
  )
  return Object.assign(disclosedTargets(state, caller, unsignedDecision(state, decided)), { receipt })
}

export async function readDecision({ registry, caller }: Call, id: string): Promise<Decided> {
  const index = decisionIndex(id) ?? registry.state.size
  const entry = index < registry.state.size ? (await readEntry(registry.store, index)).entry : undefined
  if (entry?.kind !== 'decision') return fail('NOT_FOUND', `no decision has the id ${quote(id)}`)
  if (!oversees(caller) && entry.by !== caller.id) forbid(caller, "read another router's decisions")
  return { index, entry }
}

export const decisionHandlers = {
  async decide(call, asked) {
    const { registry } = call
    const { ledger, live } = registry
    const query = resolveFilters(registry.state, call.caller, asked)
    requireOwnDomain(call.caller, query.trust_domain)
    // An admin's ranking spans every domain, but its tasks must not.
    if (oversees(call.caller)) query.trust_domain ??= call.caller.trust_domain
    if (query.exclude) query.exclude = resolveDelegates(registry.state, call.caller, 'exclude', query.exclude)
    const named = query.contract_id
    const warming = registry.warm(query.skill, call.caller)
    if (warming) await warming
    const decision = await call.write(
      (transaction) => {
        const { state, by, at } = transaction
        const contract = named === undefined ? undefined : findContract(state, named, by)
        if (contract) query.contract_id = contract.id
        const body = makeDecision(state, live.ranker, {
          query,
          by,
          at,
          log_size: ledger.state.size,
          root: ledger.frontier.root(),
        })
        if (contract && body.exposure) {
          body.reserved_until = reservedUntil(contract.terms, at)
          if (body.reserved_until > at) requireRoomForReservation(state, by, contract.id, at)
        }
        return { index: transaction.append(body), entry: body as EntryOf<'decision'> }
      },
      { turn: 'first', contracts: named === undefined ? undefined : possibleIds(named, call.caller.id) },
    )
    return describeDecision(call, decision)
  },

  getDecision: async (call, { id }) => describeDecision(call, await readDecision(call, id)),
} satisfies Partial<Handlers>
