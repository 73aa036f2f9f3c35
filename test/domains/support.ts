import { DAY_MS } from '../../src/protocol/values.ts'
import { manualClock, startRegistry } from '../support/registry.ts'

export const WEEK_MS = 7 * DAY_MS

export const openTo = (name, ...trusted_peers) => ({ trust_domain: { name, allow_cross_domain: true, trusted_peers } })

/** `vault` is closed in the bank, and `vendor` is in `default`. */
export async function twoDomains(options) {
  const clock = manualClock()
  const registry = await startRegistry({ clock, ...options })
  const teller = await registry.enrol('teller', 'router', { trust_domain: 'bank' })
  const outsider = await registry.enrol('outsider', 'router')
  const vendor = await registry.enrol('vendor', 'delegate', { skills: ['code'] })
  await registry.delegate('vault', { trust_domain: { name: 'bank' } })
  return {
    registry,
    clock,
    teller,
    outsider,
    vendor,
    trust: (name, ...trusted_peers) => registry.admin.setTrustedPeers({ name, trusted_peers }),
    accept: (...peers) =>
      vendor.putCard({
        delegate_id: 'vendor',
        model_version: 'v1',
        capabilities: [{ name: 'code' }],
        ...openTo('default', ...peers),
      }),
  }
}

/** Logs entries as the release did, or in bulk: past the checks that only new requests meet. */
export const logged = (registry, by, bodies) =>
  registry
    .server()
    .registry.ledger.write({ by, apply: (transaction) => bodies.map((body) => transaction.append(body)) })
