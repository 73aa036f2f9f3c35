import { Validator } from '@cfworker/json-schema'
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { checkChain } from '../../src/contracts/index.ts'
import { SEEDED, schemas } from './arbitraries.ts'
import { ldp, trust, usd, withSchemas } from './documents.ts'

const findings = (check, chain, options) => checkChain(chain, options).findings.filter((one) => one.check === check)
const compare = (output, input) => findings('output_fits_input', [withSchemas(output), withSchemas({}, input)])[0]
const object = (properties, rest) => ({ type: 'object', properties, required: Object.keys(properties), ...rest })
const list = (type) => ({ type: 'object', properties: { value: { type }, next: { $ref: '#' } } })

it.each([
  [object({ a: { type: 'integer' }, b: true }), object({ a: { type: 'number' } }), 'yes'],
  [{ enum: ['a', 'b'] }, { type: 'string', pattern: '^[a-c]$' }, 'yes'],
  [{ anyOf: [{ type: 'null' }, { type: 'string' }] }, { type: ['string', 'null'] }, 'yes'],
  [{ type: 'number', minimum: 1 }, { exclusiveMinimum: 0, description: 'positive' }, 'yes'],
  [list('integer'), list('number'), 'yes'],
  [list('number'), list('integer'), 'no', 'output.value'],
  [{ type: 'object' }, object({ a: true }), 'no', 'output'],
  [
    object({ a: { type: 'array', items: { maximum: 2 } } }),
    object({ a: { items: { maximum: 1 } } }),
    'no',
    'output.a[]',
  ],
  [object({ a: true, b: true }), object({ a: true }, { additionalProperties: false }), 'no', 'output.b'],
  [{ enum: ['a', 'z'] }, { enum: ['a', 'b'] }, 'no', 'output'],
  [{ type: 'string', pattern: '^a$' }, { pattern: 'a' }, 'cannot_tell', 'output'],
  [{ not: { type: 'string' } }, { maxLength: 1 }, 'cannot_tell', 'output'],
  [{ $schema: 'http://json-schema.org/draft-04/schema#', const: 1 }, { type: 'number' }, 'cannot_tell', 'output'],
])('compares schema pair %#', (output, input, answer, place = undefined) => {
  const found = compare(output, input)
  expect([found.answer, found.place]).toEqual([answer, place])
})

it('never says yes when some output would be refused', () => {
  const scalars = [null, true, -1, 0, 0.5, 1, 1.5, 2, 3, '', 'a', 'aa', [], {}]
  const holders = (v) => [[v], [0, v], [v, v, v], { a: v }, { b: v }, { c: v }, { aa: v }, { a: v, b: v }]
  const values = [...scalars, ...scalars.flatMap(holders), ...holders({ a: 0 }), ...holders(['a'])]
  let proofs = 0
  const property = fc.property(schemas, schemas, fc.boolean(), (output, other, related) => {
    const input = related ? { ...output, ...other } : other
    if (compare(output, input).answer !== 'yes') return
    proofs++
    const [source, target] = [output, input].map((schema) => new Validator(JSON.parse(JSON.stringify(schema))))
    expect(values.filter((value) => source.validate(value).valid && !target.validate(value).valid)).toEqual([])
  })
  fc.assert(property, { ...SEEDED, numRuns: 1000 })
  expect(proofs).toBeGreaterThan(150)
})

it.each([
  [{ max_ete: usd(10, 'per_day'), max_capabilities: { can_read: [] } }, 'yes'],
  [{ max_ete: usd(20, 'per_day'), max_capabilities: { can_read: [] } }, 'no', 'trust_bounds.max_ete'],
  [{ max_ete: usd(1), max_capabilities: { can_read: ['keys'] } }, 'no', 'trust_bounds.max_capabilities.can_read'],
  [{ max_ete: usd(1) }, 'no', 'trust_bounds.max_capabilities.can_read'],
  [
    { max_ete: { ...usd(1), currency: 'EUR' }, max_capabilities: { can_read: [] } },
    'cannot_tell',
    'trust_bounds.max_ete',
  ],
  [
    { max_ete: usd(1), max_capabilities: { can_read: [], can_fly: [] } },
    'cannot_tell',
    'trust_bounds.max_capabilities.can_fly',
  ],
])('compares grant %# with its parent', (trust_bounds, answer, place = undefined) => {
  const parent = ldp({ trust_bounds: { max_ete: usd(500), max_capabilities: { can_read: ['code'] } } })
  const found = findings('least_privilege', [parent, ldp({ trust_bounds })])
  expect(found.map((one) => [one.contract, one.answer, one.place])).toEqual([[1, answer, place]])
})

it.each([
  ['human_review', 1, undefined, 'yes'],
  ['format_check', 1, undefined, 'no'],
  ['sampling', 0.9, undefined, 'cannot_tell'],
  ['sampling', 0.9, 50, 'yes'],
  ['sampling', 0.9, 49, 'no'],
])('weighs %s at %d against 500, tolerating %s', (method, coverage, tolerance, answer) => {
  const contract = trust({ verification: { verification_methods: [{ method, coverage }] } })
  expect(checkChain([contract], { tolerance }).answer).toBe(answer)
})

it('finds a gap in a chain', () => {
  expect(findings('links', [trust(), trust()])).toMatchObject([{ answer: 'no', place: 'parties.delegator' }])
})
