// Which trust domains deal with which. Rankings, decisions, reports and every read go by this one relation.
import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Delegate, DroppedPeer, Party } from '../rows.ts'
import type { State } from '../state.ts'
import { acceptsWorkFrom } from './parties.ts'

/** Whether an admin lets `domain` use the delegates of `other`. */
export const trusts = (state: State, domain: string, other: string): boolean =>
  domain === other || !!state.peerings.get(domain)?.includes(other)

/** Whether parties of `domain` may route to the delegate and read about it. Across domains, both sides must agree. */
export const isOpenTo = (state: State, delegate: Delegate, domain: string): boolean =>
  acceptsWorkFrom(delegate, domain) && trusts(state, domain, delegate.trust_domain)

/** Whether the delegate must take a party's evidence. It cannot dodge a report by dropping a domain from its card. */
export function answersTo(delegate: Delegate, { role, trust_domain }: Party, at: number): boolean {
  if (role === 'admin' || acceptsWorkFrom(delegate, trust_domain)) return true
  return !!delegate.dropped_peers?.some(({ name, until }) => name === trust_domain && at < until)
}

/** The domains that the delegate still answers to after a new card that names only `peers`. */
export function droppedPeers(delegate: Delegate, peers: string[] | undefined, at: number): DroppedPeer[] | undefined {
  const { card, dropped_peers = [] } = delegate
  const latest = [...new Set(card?.trusted_peers)].map((name) => ({ name, until: at + LIMITS.droppedPeerMs }))
  const dropped = [...dropped_peers, ...latest].filter(({ name, until }) => at < until && !peers?.includes(name))
  return dropped.length > 0 ? dropped : undefined
}

export function requireFewDroppedPeers({ dropped_peers = [] }: Delegate): void {
  if (dropped_peers.length <= LIMITS.droppedPeers) return
  fail('TOO_LARGE', `trusted_peers: a delegate may drop at most ${LIMITS.droppedPeers} domains in a week`)
}
