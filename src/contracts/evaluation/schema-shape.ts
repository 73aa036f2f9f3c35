// Refuses a JSON Schema that is malformed, points outside itself, or would loop or multiply without reading any data.
import { dereference, type Schema } from '@cfworker/json-schema'
import { z } from 'zod'
import { quote, within } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import { Count } from '../../protocol/values.ts'
import { CONTRACT_LIMITS } from '../document/limits.ts'
import { label, refuse } from '../document/paths.ts'

export type Subschema = Schema | boolean
export type Lookup = Record<string, Subschema>

export const JSON_TYPES = ['null', 'boolean', 'object', 'array', 'number', 'integer', 'string'] as const

const all = <T>(names: string, value: T): Record<string, T> =>
  Object.fromEntries(names.split(' ').map((name) => [name, value]))

const Sub = z.union([z.boolean(), z.looseObject({})], 'must be a schema: an object, true or false')
const Names = z.array(z.string())
const Type = z.enum(JSON_TYPES)

/** Keywords that hold schemas, by whether those apply to the value itself. */
const IN_PLACE = {
  ...all('not if then else', Sub),
  ...all('allOf anyOf oneOf', z.array(Sub).min(1)),
  dependentSchemas: z.record(z.string(), Sub),
  dependencies: z.record(z.string(), z.union([Sub, Names])),
}
const ELSEWHERE = {
  ...all('additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames', Sub),
  ...all('properties patternProperties definitions $defs', z.record(z.string(), Sub)),
  prefixItems: z.array(Sub),
  items: z.union([Sub, z.array(Sub)]),
}
const BY_NAME = new Set(['dependentSchemas', 'dependencies', 'properties', 'patternProperties', 'definitions', '$defs'])

const Keywords = z
  .object({
    ...IN_PLACE,
    ...ELSEWHERE,
    ...all('$ref pattern format', z.string()),
    ...all('$dynamicRef $recursiveRef', z.never('is not supported: use $ref')),
    ...all('minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains', Count),
    ...all('minimum maximum', z.number()),
    ...all('exclusiveMinimum exclusiveMaximum', z.union([z.number(), z.boolean()], 'must be a number')),
    type: z.union([Type, z.array(Type)], `must be one or more of ${JSON_TYPES.join(', ')}`),
    enum: z.array(z.unknown()),
    multipleOf: z.number().positive(),
    uniqueItems: z.boolean(),
    required: Names,
    dependentRequired: z.record(z.string(), Names),
  })
  .partial()

/** Whether the validator acts on `keyword`; the rest are annotations. */
export const isAssertion = (keyword: string): boolean =>
  keyword === 'const' || (Object.hasOwn(Keywords.shape, keyword) && keyword !== '$defs' && keyword !== 'definitions')

export const targetOf = (node: Schema, lookup: Lookup): Subschema | undefined => lookup[node.__absolute_ref__ ?? '']

function children(node: Schema, keywords: object, place: string): [Subschema, string][] {
  return Object.entries(node).flatMap(([keyword, held]): [Subschema, string][] => {
    if (!Object.hasOwn(keywords, keyword)) return []
    if (Array.isArray(held)) return held.map((child, index) => [child, `${place}.${keyword}[${index}]`])
    if (!BY_NAME.has(keyword)) return [[held, `${place}.${keyword}`]]
    const members = Object.entries<Subschema>(held).filter(([, child]) => !Array.isArray(child))
    return members.map(([name, child]) => [child, `${place}.${keyword}.${label(name)}`])
  })
}

/** The library indexes every object by its full URI, so their number and length are bounded before it starts. */
function index(root: Schema, place: string): Lookup {
  const { schemaNodes, schemaPointerLength } = CONTRACT_LIMITS
  let nodes = 0
  const measure = (value: unknown, length: number): void => {
    if (typeof value !== 'boolean' && (typeof value !== 'object' || value === null)) return
    const id = (value as Schema).$id ?? (value as Schema).id
    const base = length + (typeof id === 'string' ? id.length : 0)
    if (++nodes > schemaNodes) refuse(place, `is too large: the limit is ${schemaNodes} objects and lists`)
    if (base > schemaPointerLength) refuse(place, `has a path longer than ${schemaPointerLength} characters`)
    for (const [name, member] of Object.entries(value)) measure(member, base + name.length + 1)
  }
  measure(root, 0)
  try {
    return dereference(root)
  } catch (error) {
    return refuse(place, `has a bad $id or $ref: ${quote((error as Error).message)}`)
  }
}

/** Every subschema that can be reached, with its place, and the index that resolves references. */
export function indexSchema(root: Schema, rootPlace: string): { lookup: Lookup; places: Map<Schema, string> } {
  const lookup = index(root, rootPlace)
  const places = new Map([[root, rootPlace]])
  const fanOuts = new Map<Schema, number | 'open'>()

  const fanOut = (node: Subschema, place: string, depth: number): number => {
    if (typeof node === 'boolean') return 1
    const known = fanOuts.get(node)
    if (known === 'open') refuse(place, 'leads back to itself without going into the value, so it would never end')
    if (known !== undefined) return known
    fanOuts.set(node, 'open')
    places.set(node, place)
    within(place, () => parse(Keywords, node, 'the schema', 'INVALID_CONTRACT'))
    const applied = children(node, IN_PLACE, place)
    if (node.$ref !== undefined) {
      const target = targetOf(node, lookup)
      if (target === undefined) refuse(`${place}.$ref`, `${quote(node.$ref)} is not in this schema; none is fetched`)
      applied.push([target, `${place}.$ref`])
    }
    const { schemaFanOut, schemaReferenceDepth } = CONTRACT_LIMITS
    if (depth > schemaReferenceDepth) refuse(rootPlace, `chains more than ${schemaReferenceDepth} subschemas`)
    const total = applied.reduce((sum, [child, at]) => sum + fanOut(child, at, depth + 1), 1)
    if (total > schemaFanOut) refuse(place, `applies more than ${schemaFanOut} subschemas to one value`)
    fanOuts.set(node, total)
    return total
  }

  // A Map's iterator also visits what is added on the way.
  for (const [node, place] of places) {
    fanOut(node, place, 0)
    for (const [child, at] of children(node, ELSEWHERE, place)) {
      if (typeof child === 'object' && !places.has(child)) places.set(child, at)
    }
  }
  return { lookup, places }
}
