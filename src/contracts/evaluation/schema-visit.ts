// Applies one subschema to one value, and its own subschemas to that value or its members. Of several failures the
// last and innermost is reported, so the order of the keywords here decides the place in a message.
import { encodePointer, type OutputUnit, type Schema, type SchemaDraft } from '@cfworker/json-schema'
import { canonicalJson } from '../../protocol/parse.ts'
import type { Pattern } from './pattern.ts'
import { type Lookup, type Subschema, targetOf } from './schema-shape.ts'
import { listKeys, spend, textSteps } from './work-meter.ts'

const KINDS = ['type', 'const', 'enum']
const BOUNDS = [
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'minLength', 'maxLength'],
  ...['minItems', 'maxItems', 'required', 'minProperties', 'maxProperties'],
]
/** The keywords that the library checks. None holds a schema or a pattern. */
export const ASSERTIONS = [...KINDS, ...BOUNDS, 'dependentRequired', 'format']

export interface Rules {
  draft?: SchemaDraft
  /** The subschema without the keywords that its draft ignores. */
  keywords: Schema
  /** The library's errors for its assertions. */
  assert(value: unknown): OutputUnit[]
}

interface Program {
  lookup: Lookup
  patterns: Map<string, Pattern>
  /** A subschema with no draft of its own takes that of the one that refers to it. */
  rulesOf(node: Schema, inherited?: SchemaDraft): Rules
}

/** `at` points into the value, and `rule` into the schema. The schema `false` has no rule to point at. */
interface Failure {
  at: string
  rule: string
  detail: string
}

type Key = string | number

const pointer = (key?: Key): string => (key === undefined ? '' : `/${encodePointer(String(key))}`)

export class Visit {
  failure: Failure | undefined
  /** The members that a subschema has covered, which `unevaluatedProperties` and `unevaluatedItems` pass over. */
  readonly #evaluated = new Set<Key>()
  readonly #program: Program
  readonly #value: unknown
  readonly #draft: SchemaDraft | undefined
  readonly #errors: OutputUnit[] = []
  #memberFailed = false

  constructor(program: Program, node: Subschema, value: unknown, inherited?: SchemaDraft) {
    this.#program = program
    this.#value = value
    if (typeof node === 'boolean') {
      spend(1)
      if (!node) this.failure = { at: '', rule: '', detail: '' }
      return
    }
    const { draft, keywords, assert } = program.rulesOf(node, inherited)
    this.#draft = draft
    this.#errors = assert(value)
    if (node.$ref !== undefined) this.#absorb(this.#inPlace('$ref', targetOf(node, program.lookup) as Subschema))
    this.#asserted(KINDS)
    this.#logic(keywords)
    this.#asserted(BOUNDS)
    if (typeof value === 'string') this.#text(keywords, value)
    else if (Array.isArray(value)) this.#list(keywords, value)
    else if (typeof value === 'object' && value !== null) {
      this.#names(keywords, value)
      this.#object(keywords, value)
    }
  }

  #fail(keyword: string, detail = ''): void {
    this.failure = { at: '', rule: `/${keyword}`, detail }
  }

  /** Only the library's words for `required` are passed on: others quote the value, which must not reach a report. */
  #asserted(keywords: string[]): void {
    const last = this.#errors.findLast(({ keyword }) => keywords.includes(keyword))
    if (last) this.#fail(last.keyword, last.keyword === 'required' ? `: ${last.error}` : '')
  }

  /** Takes the failure of the subschema that `keyword` holds under `name`, which was applied to the member `key`. */
  #blame({ failure }: Visit, keyword: string, name?: Key, key?: Key): void {
    if (!failure?.rule) return
    this.failure = { ...failure, at: pointer(key) + failure.at, rule: `/${keyword}${pointer(name)}${failure.rule}` }
  }

  #absorb(inner: Visit): void {
    spend(textSteps(inner.#evaluated.size))
    for (const key of inner.#evaluated) this.#evaluated.add(key)
  }

  #try(node: Subschema, value: unknown = this.#value): Visit {
    return new Visit(this.#program, node, value, this.#draft)
  }

  #inPlace(keyword: string, node: Subschema, name?: Key): Visit {
    const inner = new Visit(this.#program, node, this.#value, this.#draft)
    if (inner.failure) this.#fail(keyword === 'then' || keyword === 'else' ? 'if' : keyword)
    this.#blame(inner, keyword, name)
    return inner
  }

  #absorbValid(inner: Visit): boolean {
    if (!inner.failure) this.#absorb(inner)
    return !inner.failure
  }

  #member(keyword: string, node: Subschema, key: Key, name?: Key): boolean {
    const inner = new Visit(this.#program, node, (this.#value as Record<Key, unknown>)[key], this.#draft)
    if (!inner.failure || typeof key === 'number') this.#evaluated.add(key)
    if (!inner.failure) return true
    this.#memberFailed = true
    this.#fail(keyword)
    this.#blame(inner, keyword, name, key)
    return false
  }

  /** Applies `node` to the members that are left, unless one has failed already. */
  #rest(keyword: string, node: Subschema | undefined, done: Set<Key>): void {
    if (node === undefined || this.#memberFailed) return
    const keys = Array.isArray(this.#value) ? this.#value.keys() : listKeys(this.#value as object)
    spend(textSteps(done.size))
    for (const key of keys) if (!done.has(key)) this.#member(keyword, node, key)
  }

  #matches(pattern: string, text: string): boolean {
    return (this.#program.patterns.get(pattern) as Pattern).test(text)
  }

  #logic(node: Schema): void {
    if (node.not !== undefined && !this.#try(node.not).failure) this.#fail('not')
    for (const keyword of ['anyOf', 'allOf', 'oneOf'] as const) {
      const branches = node[keyword]?.map((branch) => this.#try(branch))
      if (!branches) continue
      const valid = branches.filter((branch) => this.#absorbValid(branch)).length
      if ({ anyOf: valid > 0, allOf: valid === branches.length, oneOf: valid === 1 }[keyword]) continue
      this.#fail(keyword)
      for (const [index, branch] of branches.entries()) this.#blame(branch, keyword, index)
    }
    if (node.if === undefined) return
    const taken = this.#absorbValid(this.#try(node.if)) ? 'then' : 'else'
    this.#absorbValid(this.#inPlace(taken, node[taken] ?? true))
  }

  #text({ pattern }: Schema, text: string): void {
    if (pattern !== undefined && !this.#matches(pattern, text)) this.#fail('pattern')
    this.#asserted(['format'])
  }

  /** The keywords that depend on which names an object has. */
  #names({ propertyNames, dependentSchemas, dependencies }: Schema, object: object): void {
    for (const key of propertyNames === undefined ? [] : listKeys(object)) {
      const inner = this.#try(propertyNames as Subschema, key)
      if (inner.failure) this.#fail('propertyNames')
      this.#blame(inner, 'propertyNames', undefined, key)
    }
    this.#asserted(['dependentRequired'])
    for (const key in dependentSchemas) {
      if (!Object.hasOwn(object, key)) continue
      this.#absorbValid(this.#inPlace('dependentSchemas', dependentSchemas[key] as Subschema, key))
    }
    for (const key in dependencies) {
      if (!Object.hasOwn(object, key)) continue
      const held = dependencies[key] as Subschema | string[]
      this.#inPlace('dependencies', Array.isArray(held) ? held.every((name) => Object.hasOwn(object, name)) : held, key)
    }
  }

  #object(node: Schema, object: object): void {
    const { properties, patternProperties } = node
    const named = new Set<Key>()
    for (const key in properties) {
      if (Object.hasOwn(object, key) && !this.#member('properties', properties[key] as Subschema, key, key)) return
      named.add(key)
    }
    for (const pattern in patternProperties) {
      for (const key of listKeys(object).filter((key) => this.#matches(pattern, key))) {
        this.#member('patternProperties', patternProperties[pattern] as Subschema, key, pattern)
        named.add(key)
      }
    }
    this.#rest('additionalProperties', node.additionalProperties, named)
    this.#rest('unevaluatedProperties', node.unevaluatedProperties, this.#evaluated)
  }

  #list(node: Schema, list: unknown[]): void {
    let next = 0
    for (const keyword of ['prefixItems', 'items'] as const) {
      const held = node[keyword]
      for (; next < list.length; next++) {
        const [item, name] = Array.isArray(held) ? [held[next], next] : [held]
        if (item === undefined || !this.#member(keyword, item, next, name)) break
      }
    }
    if (node.items !== undefined && node.additionalItems !== undefined) {
      this.#rest('additionalItems', node.additionalItems, new Set([...list.keys()].slice(0, next)))
    }
    if (node.contains !== undefined) this.#contains(node, list)
    this.#rest('unevaluatedItems', node.unevaluatedItems, this.#evaluated)
    if (node.uniqueItems && list.length > 1 && new Set(list.map(textOf)).size < list.length) this.#fail('uniqueItems')
  }

  #contains({ contains, minContains, maxContains = Number.POSITIVE_INFINITY }: Schema, list: unknown[]): void {
    const least = minContains ?? 1
    const tried = list.length < least ? [] : [...list.keys()]
    const found = tried.filter((index) => !this.#try(contains as Subschema, list[index]).failure)
    for (const index of found) this.#evaluated.add(index)
    if (found.length < least) this.#fail(minContains === undefined ? 'contains' : 'minContains')
    else if (found.length > maxContains) this.#fail('maxContains')
  }
}

/** Equal values have equal text, so a set finds a repeat without comparing pairs. */
function textOf(value: unknown): string {
  const text = canonicalJson(value)
  spend(1 + 2 * textSteps(text.length))
  return text
}
