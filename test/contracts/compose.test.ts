import fc from 'fast-check'
import { expect, it } from 'vitest'
import { compose, readContract, termsOf } from '../../src/contracts/index.ts'
import { contracts, SEEDED } from './arbitraries.ts'
import { ldp, refusal, trust, usd } from './documents.ts'

const hop = (delegator, delegatee, sections) => trust({ parties: { delegator, delegatee }, ...sections })

it('intersects bounds, unites checks and cascades failures', () => {
  const first = hop('a', 'b', {
    ticket: 7,
    trust_bounds: { max_ete: usd(500), max_capabilities: { can_network: ['api'], can_read: ['code', 'docs'] } },
    verification: { invariants: ['offline'], verification_methods: [{ method: 'sampling', coverage: 0.5 }] },
    failure_handling: { on_timeout: { type: 'escalate' } },
  })
  const second = hop('b', 'c', {
    trust_bounds: { max_ete: usd(20, 'per_day'), max_capabilities: { can_network: [], can_read: ['code'] } },
    verification: { invariants: ['quiet'], verification_methods: [{ method: 'sampling', coverage: 0.1 }] },
    failure_handling: { on_timeout: { type: 'retry' } },
  })
  const composed = compose([first, second])
  expect(composed).toMatchObject({
    parties: { delegator: 'a', via: ['b'], delegatee: 'c' },
    trust_bounds: { max_capabilities: { can_network: [], can_read: ['code'] } },
    verification: { invariants: ['offline', 'quiet'], verification_methods: [{ method: 'sampling', coverage: 0.5 }] },
    failure_handling: { on_timeout: { type: 'retry', cascade: [{ type: 'escalate' }] } },
    composed_from: [first, second],
  })
  expect(termsOf(composed).max_ete).toEqual({ currency: 'USD', per_day: 20, per_month: 500 })
})

it('chains parties through anyone, and uses up depth', () => {
  const composed = compose([hop('a', '*', { policy: { max_delegation_depth: 3 } }), hop('b', 'c'), hop('*', '*')])
  expect(composed.parties).toEqual({ delegator: 'a', via: ['b', 'c'], delegatee: '*' })
  expect(composed.policy.max_delegation_depth).toBe(1)
})

it.each([
  [[], 'from 1 to 32'],
  [[hop('a', 'b'), hop('c', 'd')], 'contracts[1]: parties.delegator: is "c"'],
  [[hop('a', 'b'), hop('b', 'c'), hop('c', 'a')], 'contracts[2]: parties: the chain comes back to "a"'],
  [[ldp({ policy: { max_delegation_depth: 1 } }), ldp(), ldp()], 'contracts[2]: policy.max_delegation_depth'],
  [
    [hop('a', 'b'), hop('b', 'c', { trust_bounds: { max_ete: { ...usd(1, 'per_day'), currency: 'EUR' } } })],
    'contracts[1]: trust_bounds.max_ete.currency: USD and EUR',
  ],
])('refuses chain %#', (chain, words) => expect(refusal(() => compose(chain))).toContain(words))

it('is associative, and gives a contract that reads back the same', () => {
  const property = fc.property(contracts, contracts, contracts, (a, b, c) => {
    const whole = compose([a, b, c])
    expect(compose([compose([a, b]), c])).toEqual(whole)
    expect(compose([a, compose([b, c])])).toEqual(whole)
    expect(readContract(JSON.parse(JSON.stringify(whole)))).toStrictEqual(whole)
  })
  fc.assert(property, SEEDED)
})

it('never widens a bound or drops a check', () => {
  const numbers = (contract) => {
    const { max_ete, ...terms } = termsOf(contract)
    return { ...terms, ...max_ete }
  }
  const grants = ({ trust_bounds: bounds }) => ({ ...bounds?.max_capabilities, sees: bounds?.max_information?.sees })
  const permits = (list, name) => !list || list.includes('*') || list.includes(name)
  const duties = ({ success_criteria, policy, verification, trust_bounds }) => [
    success_criteria ?? [],
    policy?.safety_constraints ?? [],
    verification?.post_conditions ?? [],
    verification?.invariants ?? [],
    trust_bounds?.max_information?.does_not_see ?? [],
  ]
  const property = fc.property(fc.array(contracts, { minLength: 1, maxLength: 3 }), (chain) => {
    const whole = compose(chain)
    for (const link of chain) {
      for (const [name, limit] of Object.entries(numbers(link))) {
        if (typeof limit === 'number') expect(numbers(whole)[name]).toBeLessThanOrEqual(limit)
        if (limit === 'fail_closed') expect(numbers(whole)[name]).toBe(limit)
      }
      for (const [kind, list] of Object.entries(grants(link))) {
        const refused = ['x', 'y', 'z', 'other'].filter((name) => !permits(list, name))
        expect(refused.filter((name) => permits(grants(whole)[kind], name))).toEqual([])
      }
      expect(duties(whole)).toEqual(duties(link).map((list) => expect.arrayContaining(list)))
    }
  })
  fc.assert(property, SEEDED)
})
