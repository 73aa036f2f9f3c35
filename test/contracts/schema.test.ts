// On small values the library needs no limit, so it can judge a whole schema, and we must agree with it.
import { type Schema, validate } from '@cfworker/json-schema'
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { compileSchema } from '../../src/contracts/evaluation/schema.ts'
import { quote } from '../../src/protocol/errors.ts'

const Name = fc.constantFrom('a', 'b', 'ab', 'x/~ é', '0')
const Pattern = fc.constantFrom('^a', 'b$', '^.$', '[/é]')
const Small = fc.nat(2)
const Draft = fc.constantFrom(
  undefined,
  'http://json-schema.org/draft-04/schema#',
  'http://json-schema.org/draft-06/schema#',
  'http://json-schema.org/draft-07/schema#',
  'https://json-schema.org/draft/2019-09/schema',
  'https://json-schema.org/draft/2020-12/schema',
)

const listOf = <T>(item: fc.Arbitrary<T>): fc.Arbitrary<T[]> => fc.array(item, { minLength: 1, maxLength: 3 })
const mapOf = (key: fc.Arbitrary<string>, member: fc.Arbitrary<unknown>): fc.Arbitrary<object> =>
  fc.dictionary(key, member, { maxKeys: 3 })

function values(depth: number): fc.Arbitrary<unknown> {
  const plain = fc.oneof(Name, Small, fc.constantFrom(null, true, 1.5, 'a@b.co'))
  if (depth === 0) return plain
  return fc.oneof(plain, fc.array(values(depth - 1), { maxLength: 3 }), mapOf(Name, values(depth - 1)))
}

type Keywords = [names: string, held: fc.Arbitrary<unknown>][]

const ASSERTIONS: Keywords = [
  ['type', fc.constantFrom('object', 'array', 'string', 'integer')],
  ['const', values(1)],
  ['enum', listOf(values(1))],
  ['required', listOf(Name)],
  ['dependentRequired', mapOf(Name, listOf(Name))],
  ['pattern', Pattern],
  ['format', fc.constant('email')],
  ['uniqueItems', fc.boolean()],
  ['minimum exclusiveMaximum minLength maxItems minProperties minContains maxContains', Small],
]

const applicators = (sub: fc.Arbitrary<unknown>): Keywords => [
  ['not if then else contains propertyNames', sub],
  ['items additionalItems unevaluatedItems additionalProperties unevaluatedProperties', sub],
  ['allOf anyOf oneOf prefixItems items', listOf(sub)],
  ['properties dependentSchemas', mapOf(Name, sub)],
  ['patternProperties', mapOf(Pattern, sub)],
  ['dependencies', mapOf(Name, fc.oneof(sub, listOf(Name)))],
]

function schemas(depth: number, ...targets: string[]): fc.Arbitrary<Schema> {
  const keywords: Keywords = [
    ...ASSERTIONS,
    ...(depth > 0 ? applicators(fc.oneof(fc.boolean(), schemas(depth - 1, ...targets))) : []),
    ...targets.map((target): Keywords[number] => ['$ref', fc.constant(target)]),
  ]
  const entries = keywords.flatMap(([names, held]) => names.split(' ').map((name) => fc.tuple(fc.constant(name), held)))
  return fc.array(fc.oneof(...entries), { minLength: 1, maxLength: 2 + 3 * depth }).map(Object.fromEntries)
}

/** A schema with an embedded resource, which may be of another draft and refer back out. */
const Document = fc
  .tuple(schemas(2, '#/$defs/shared', 'urn:inner'), schemas(1), schemas(1, 'urn:outer#/$defs/shared'), Draft, Draft)
  .map(([root, shared, inner, outerDraft, innerDraft]) => {
    const $defs = { shared, inner: { ...inner, $id: 'urn:inner', $schema: innerDraft } }
    return JSON.stringify({ ...root, $id: 'urn:outer', $schema: outerDraft, $defs })
  })

function libraryMismatch(schema: Schema, value: unknown): string | undefined {
  const cause = validate(value, schema).errors.findLast(({ keyword }) => keyword !== 'false')
  if (!cause) return undefined
  const missing = cause.keyword === 'required' ? `: ${cause.error}` : ''
  return `the value at ${quote(cause.instanceLocation)} fails ${quote(cause.keywordLocation)}${missing}`
}

it("gives the library's verdict and place, in every draft", () => {
  fc.assert(
    fc.property(Document, fc.array(values(2), { minLength: 10 }), (text, tried) => {
      const { mismatch } = compileSchema(JSON.parse(text), 'schema')
      for (const value of tried) expect(mismatch(value)).toBe(libraryMismatch(JSON.parse(text), value))
    }),
    { numRuns: 1000 },
  )
})
