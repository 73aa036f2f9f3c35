import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { checkUsable, idOf, readContract, readTrustBudget, termsOf } from '../../src/contracts/index.ts'
import { ContractTerms } from '../../src/protocol/contracts.ts'
import { describeShared, sharedPath } from '../support/shared.ts'
import { codes, ldp, NOW, refusal, trust, trustDocument, usd, withSchemas } from './documents.ts'

describeShared('the published example of a trust contract', () => {
  it('is accepted as written, and has expired', () => {
    const text = readFileSync(sharedPath('../reference/delegation-interfaces.txt'), 'utf8')
    const document = JSON.parse(text.slice(text.lastIndexOf('\n{\n'), text.lastIndexOf('\n}\n') + 2))
    const contract = readContract(document)
    expect(contract).toEqual(document)
    expect(idOf(contract)).toBe(document.meta.contract_id)
    expect(ContractTerms.parse(termsOf(contract))).toEqual({
      ...document.parties,
      max_duration_ms: 60_000,
      max_memory_mb: 512,
      max_ete: { currency: 'USD', per_month: 500 },
      expires: Date.UTC(2024, 3, 15, 10),
      failure_policy: 'fail_closed',
    })
    expect(codes(checkUsable(termsOf(contract), NOW))).toEqual(['contract_expired'])
  })
})

it('keeps extra fields and the nulls of a schema, drops other nulls, and leaves its argument alone', () => {
  const task_specification = { input_schema: { const: null }, output_schema: {} }
  const document = { objective: 'x', deadline: null, policy: { budget: null }, ticket: 7, task_specification }
  const copy = structuredClone(document)
  expect(readContract(document)).toEqual({ objective: 'x', policy: {}, ticket: 7, task_specification })
  expect(document).toEqual(copy)
})

it('gives terms without free text, in which * is no party', () => {
  const contract = ldp({ deadline: '2027-01-02T12:00:00.000123+02:00', parties: { delegator: 'a', delegatee: '*' } })
  expect(termsOf(contract)).toEqual({ delegator: 'a', deadline: NOW, failure_policy: 'fail_open' })
})

const nested = (depth) => (depth === 0 ? {} : { not: nested(depth - 1) })
const doubling = (levels) =>
  Object.fromEntries(
    Array.from({ length: levels + 1 }, (_, n) => {
      const next = { $ref: `#/$defs/d${n + 1}` }
      return [`d${n}`, n === levels ? {} : { allOf: [next, next] }]
    }),
  )
const cel = (source) => () => ldp({ success_criteria: ['prose', `cel: ${source}`] })
const hundreds = `[${Array(300).fill(1)}]`
const bomb = Array.from({ length: 14 }).reduce((inner) => `cel.bind(x, x + x + x + x + x + x, ${inner})`, 'x == ""')

it.each([
  [() => readContract(undefined), 'the contract'],
  [() => readContract([]), 'the contract: expected object'],
  [() => readContract({ goal: 'x' }), 'needs objective'],
  [() => trust({ meta: { created: '2027-01-01T00:00:00Z' } }), 'meta.expires is required'],
  [() => trust({ trust_bounds: {} }), 'trust_bounds.max_ete is required'],
  [() => trust({ trust_bounds: { max_ete: usd(1, 'per_week') } }), 'trust_bounds.max_ete.period'],
  [() => trust({ trust_bounds: { max_ete: usd(1), further_ete: [{ ...usd(1), currency: 'eur' }] } }), 'USD and EUR'],
  [() => trust({ failure_handling: { on_timeout: { type: 'pray' } } }), 'failure_handling.on_timeout.type'],
  [() => ldp({ deadline: 'tomorrow' }), 'deadline: must be an RFC 3339 time'],
  [() => ldp({ deadline: '2027-02-30T00:00:00Z' }), 'deadline'],
  [() => ldp({ deadline: '2027-02-03T00:00:00' }), 'deadline'],
  [() => ldp({ policy: { budget: { max_tokens: -1 } } }), 'policy.budget.max_tokens'],
  [() => ldp({ policy: { budget: { max_tokens: Number.NaN } } }), '"max_tokens": must be a finite number'],
  [() => ldp({ notes: 'x'.repeat(300_000) }), 'too large'],
  [() => ldp({ notes: 1n }), 'not plain JSON'],
  [() => withSchemas(nested(70)), 'nested too deep'],
  [() => withSchemas({ properties: { a: { type: 'text' } } }), 'output_schema.properties.a: type: must be one'],
  [() => withSchemas({ required: 'a' }), 'output_schema: required'],
  [() => withSchemas({ items: { $ref: 'https://schemas.invalid/a' } }), 'output_schema.items.$ref'],
  [() => withSchemas({ $ref: '#' }), 'output_schema.$ref: leads back to itself'],
  [() => withSchemas({ $defs: { a: { anyOf: [{ $ref: '#/$defs/a' }] } } }), '$defs.a.anyOf[0].$ref: leads back'],
  [() => withSchemas({ $ref: '#/$defs/d0', $defs: doubling(40) }), 'subschemas to one value'],
  [() => withSchemas({ $dynamicRef: '#a' }), '$dynamicRef: is not supported'],
  [() => withSchemas({ $id: 7 }), 'output_schema: has a bad $id'],
  [() => withSchemas({ properties: { ['k'.repeat(5000)]: {} } }), 'path longer'],
  [() => withSchemas({ $ref: '#/x', x: { pattern: '(a)\\1' } }), 'output_schema.$ref.pattern: the pattern'],
  [() => withSchemas({}, { patternProperties: { '(?=a)': {} } }), 'input_schema.patternProperties: the pattern'],
  [() => withSchemas({ pattern: '(abcdefghijklmnop){1000}' }), 'repeats too much'],
  [cel('output.'), 'success_criteria[1]: is not valid CEL'],
  [cel('outptu.a'), 'Unknown variable: outptu'],
  [cel('1 + 1'), 'must be true or false'],
  [cel('output.a.matches(output.b)'), 'literal pattern'],
  [cel('output.all(a, output.all(b, output.all(c, output.all(d, true))))'), 'more than 3 loops'],
  [cel(`${hundreds}.all(a, ${hundreds}.all(b, ${hundreds}.all(c, true))) || true`), '[1]: takes more work'],
  [cel(`cel.bind(x, "ab", ${bomb})`), '[1]: takes more work'],
  [() => trust({ verification: { pre_conditions: ['cel: output.ok'] } }), 'pre_conditions[0]: a pre-condition'],
  [() => readTrustBudget({ trust_bounds: { max_memory: 1 } }), 'trust_bounds has no field "max_memory"'],
])('refuses case %# by its place', (read, words) => {
  const message = refusal(read)
  expect(message).toMatch(/^INVALID_CONTRACT /)
  expect(message).toContain(words)
})

it.each(Object.keys(trustDocument()))('needs the section %s of a trust contract', (section) => {
  expect(refusal(() => trust({ [section]: null }))).toContain(`INVALID_CONTRACT ${section} is required`)
})
