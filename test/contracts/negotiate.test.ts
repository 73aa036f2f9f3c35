import fc from 'fast-check'
import { expect, it } from 'vitest'
import { auction, idOf, negotiate, readTrustBudget } from '../../src/contracts/index.ts'
import { budgets, contracts, SEEDED } from './arbitraries.ts'
import { NOW, refusal, trust, trustDocument, usd } from './documents.ts'

const budget = readTrustBudget({ trust_bounds: { max_ete: usd(100), max_capabilities: { can_network: [] } } })
const offer = (max_ete, meta, can_network = []) =>
  trust({
    trust_bounds: { max_ete, max_capabilities: { can_network } },
    meta: { ...trustDocument().meta, contract_id: 'offer', ...meta },
  })
const open = { renegotiation_allowed: true }
const euros = { ...usd(1), currency: 'EUR' }

it('accepts what is within the budget', () => {
  expect(negotiate(offer(usd(100)), budget, NOW)).toMatchObject({ outcome: 'accept', contract: offer(usd(100)) })
})

it('counters with the offer cut down, under no id', () => {
  const { outcome, contract, reasons } = negotiate(offer(usd(101), open, ['api']), budget, NOW)
  expect([outcome, reasons.length, idOf(contract)]).toEqual(['counter', 2, undefined])
  expect(contract.trust_bounds).toEqual(budget.trust_bounds)
})

it.each([
  [offer(usd(101)), 'meta.renegotiation_allowed'],
  [offer(euros, open), 'trust_bounds.max_ete'],
  [offer(usd(1), { expires: '2027-01-01T00:00:00Z' }), 'meta.expires'],
])('declines offer %#', (contract, place) => {
  const { outcome, reasons } = negotiate(contract, budget, NOW)
  expect([outcome, reasons.at(-1).place]).toEqual(['decline', place])
})

it('would accept any counter that it makes', () => {
  const property = fc.property(contracts, budgets.map(readTrustBudget), (contract, limits) => {
    const answer = negotiate({ ...contract, meta: { ...contract.meta, ...open } }, limits, NOW)
    expect(negotiate(answer.contract, limits, NOW).outcome).toBe('accept')
  })
  fc.assert(property, SEEDED)
})

const bid = (delegatee, max_ete, bounds) =>
  trust({ parties: { delegator: 'a', delegatee }, trust_bounds: { max_ete, ...bounds }, quality_score: 1 })
const evidence = Object.entries({ weak: 0.5, daily: 0.9, modest: 0.8, narrow: 0.7, best: 0.99 }).map(
  ([delegate_id, low]) => ({ delegate_id, trust_score: low, quality: { low } }),
)
const rules = {
  evidence: [...evidence, { delegate_id: 'boaster', trust_score: null, quality: { low: 0.99 } }],
  min_quality: 0.7,
  now: NOW,
}

it('gives an auction to the capable bidder that asks the least', () => {
  const { ranked, excluded } = auction(
    [
      ...['weak', 'boaster', 'stranger', '*'].map((id) => bid(id, usd(1))),
      bid('daily', usd(10, 'per_day')),
      bid('modest', usd(50)),
      bid('best', usd(50)),
      bid('narrow', usd(50), { max_capabilities: { can_network: [] } }),
    ],
    rules,
  )
  expect(ranked.map(({ delegate_id }) => delegate_id)).toEqual(['narrow', 'best', 'modest', 'daily'])
  expect(excluded.map(({ delegate_id }) => delegate_id)).toEqual(['weak', 'boaster', 'stranger', '*'])
})

it('compares no two currencies, but a budget leaves the odd one out', () => {
  const bids = [bid('best', usd(5)), bid('modest', euros)]
  expect(refusal(() => auction(bids, rules))).toContain('USD and EUR')
  const { ranked } = auction(bids, { ...rules, budget: readTrustBudget({ trust_bounds: { max_ete: usd(9) } }) })
  expect(ranked.map(({ delegate_id }) => delegate_id)).toEqual(['best'])
})
