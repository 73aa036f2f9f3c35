import fc from 'fast-check'
import { expect, test } from 'vitest'
import { checkQuorum, parseWitnessPolicy, policyOfWitnesses } from '../../src/audit/index.ts'
import { outsideWitness } from './outside-witness.ts'
import { smallLog } from './support.ts'

const now = Date.parse('2027-03-01T10:00:00Z')
const log = smallLog()
const witnesses = ['a', 'b', 'c', 'd'].map((name) => outsideWitness(name))
const [a, b, c, d] = witnesses
const iso = (ago) => new Date(now - ago * 1000).toISOString()

/** A cosignature of `size` entries, linked to a log of 10. */
const by = (witness, size, ago = 0, from = log) => ({
  checkpoint: witness.cosigned(from.note(size), now - ago * 1000).checkpoint,
  proof: from.proof(Math.min(size, 10), Math.max(size, 10)),
})
const check = (policy, others, more) => checkQuorum(log.note(10), log.key, { policy, now, ...more }, others)
const anyTwo = policyOfWitnesses([a.key, b.key, c.key], 2)

test('witnesses of different sizes vouch for the entries that enough of them cover', () => {
  expect(check(anyTwo, [by(a, 13, 5), by(b, 7, 60), by(c, 4, 1), by(d, 10)])).toMatchObject({
    met: false,
    witnessed_size: 7,
    witnessed_at: iso(60),
    witnesses: [{ size: 10 }, { size: 7 }, { size: 4 }],
  })
  expect(check(anyTwo, [by(a, 13, 5), by(b, 7, 0), by(b, 10, 9)])).toMatchObject({ met: true, witnessed_at: iso(9) })
  expect(check(anyTwo, [by(a, 10), by(a, 11)])).toMatchObject({ met: false, witnessed_size: 0, witnessed_at: null })
})

test('old and future cosignatures do not count', () => {
  const { met, witnesses } = check(anyTwo, [by(a, 10, 61), by(b, 10, 60), by(c, 10, -301)], { maxAgeMs: 60_000 })
  expect([met, ...witnesses.map(({ status }) => status)]).toEqual([false, 'too_old', 'cosigned', 'in_the_future'])
})

test('forgeries, forks and other logs are refused', () => {
  const moved = { checkpoint: log.note(10) + a.line(log.note(9), now), proof: [] }
  expect(() => check(anyTwo, [moved])).toThrow(/bad cosignature by "a"/)
  for (const size of [5, 10, 12])
    expect(() => check(anyTwo, [by(a, size, 0, smallLog({ history: 'b' }))])).toThrow(/^fork: "a" cosigned/)
  expect(() => check(anyTwo, [by(a, 10, 0, smallLog({ origin: 'other' }))])).toThrow(/another log/)
  expect(() => check(anyTwo, [by(a, 10, -1e12)])).toThrow(/no real time/)
  const namesake = outsideWitness('a')
  expect(check(policyOfWitnesses([a.key]), [by(namesake, 10)]).met).toBe(false)
})

const NESTED = `# Two operators
log ${log.key} https://log.example
witness A ${a.key} https://a.example
\twitness  B ${b.key}
witness C ${c.key}
witness D ${d.key}

group X 2 A B C
group both all X D
quorum both
`

test('a nested policy agrees with counting each entry', () => {
  const policy = parseWitnessPolicy(NESTED)
  const size = fc.integer({ min: 1, max: 12 })
  fc.assert(
    fc.property(fc.tuple(size, size, size, size), (sizes) => {
      const isWitnessed = (index) => sizes.slice(0, 3).filter((own) => own > index).length >= 2 && sizes[3] > index
      const expected = [...Array(10).keys()].filter(isWitnessed).length
      const others = witnesses.map((witness, n) => by(witness, sizes[n]))
      expect(check(policy, others)).toMatchObject({ witnessed_size: expected, met: expected === 10 })
    }),
    { seed: 19, numRuns: 15 },
  )
  expect(parseWitnessPolicy(`\ufeff${NESTED.replaceAll('\n', '\r\n')}`)).toEqual(policy)
  expect(check(parseWitnessPolicy('quorum none'), [])).toMatchObject({ met: true, witnessed_at: null })
  expect(() => check(parseWitnessPolicy(`log ${smallLog({ seed: 2 }).key}\nquorum none`), [])).toThrow(/no "log" line/)
})

test.each([
  [`witness A ${a.key}`, /no "quorum" line/],
  [`quorum A\nwitness A ${a.key}`, /line 1: no earlier line defines "A"/],
  [`witness A ${a.key}\nwitness B ${outsideWitness('other', a.pair).key}`, /line 2: .* given twice/],
  [`witness A ${a.key}\ngroup G 2 A A`, /may count only once/],
  [`witness A ${a.key}\ngroup G 0 A`, /from 1 to 1/],
  [`witness A ${a.key}\ngroup G 2 A`, /from 1 to 1/],
  [`witness none ${a.key}`, /already taken/],
  [`witness A ${log.key}`, /not an Ed25519 cosignature key/],
  [`witness ${a.key}`, /a line must be/],
  ['quorum none\nquorum none', /only one/],
])('bad policy %#', (text, cause) => expect(() => parseWitnessPolicy(text)).toThrow(cause))
