// Whether every value that one schema allows, another allows too. The question is undecidable in general, so this
// proves what it can. Ignoring a keyword of the source only widens it; no keyword of the target is ever ignored.
import type { Schema } from '@cfworker/json-schema'
import { LdpError, quote } from '../../protocol/errors.ts'
import { label } from '../document/paths.ts'
import type { CompiledSchema } from '../evaluation/schema.ts'
import { isAssertion, JSON_TYPES, type Subschema, targetOf } from '../evaluation/schema-shape.ts'
import { metered, spend } from '../evaluation/work-meter.ts'

export interface Answer {
  answer: 'yes' | 'no' | 'cannot_tell'
  place?: string
  reason?: string
}

export const YES: Answer = { answer: 'yes' }

/** The first no, or else the first cannot_tell, or else yes. */
export const allOf = (answers: Answer[]): Answer =>
  answers.find(({ answer }) => answer === 'no') ?? answers.find(({ answer }) => answer !== 'yes') ?? YES

const unsure = (found: Answer): Answer => (found.answer === 'no' ? { ...found, answer: 'cannot_tell' } : found)

type JsonType = (typeof JSON_TYPES)[number]
const NUMBERS: JsonType[] = ['number', 'integer']

/** Keywords that bound a size: the types they apply to, +1 for a floor or -1 for a ceiling, and the strict twin. */
const RANGES: Record<string, [JsonType[], 1 | -1, string?]> = {
  minimum: [NUMBERS, 1, 'exclusiveMinimum'],
  maximum: [NUMBERS, -1, 'exclusiveMaximum'],
  exclusiveMinimum: [NUMBERS, 1],
  exclusiveMaximum: [NUMBERS, -1],
  minLength: [['string'], 1],
  maxLength: [['string'], -1],
  minItems: [['array'], 1],
  maxItems: [['array'], -1],
}
/** Keywords that are only known to hold when the source says the very same. */
const LITERAL: Record<string, JsonType[]> = {
  pattern: ['string'],
  format: ['string'],
  multipleOf: NUMBERS,
  uniqueItems: ['array'],
  minProperties: ['object'],
  maxProperties: ['object'],
}
/** A source that uses only these is analysed completely, so a failed proof means no. */
const PLAIN = new Set(['type', 'properties', 'required', 'additionalProperties', 'items', ...Object.keys(RANGES)])
const MAX_DEPTH = 64

const assertionsOf = (node: Schema): string[] => Object.keys(node).filter(isAssertion)
const typesOf = (node: Schema): JsonType[] => (node.type === undefined ? [...JSON_TYPES] : [node.type].flat())
const own = (members: Schema['properties'], name: string): Subschema | undefined =>
  members && Object.hasOwn(members, name) ? members[name] : undefined

/** The schema that the source holds a member to. Under `patternProperties`, one that is not named may be anything. */
const memberOf = (node: Schema, name?: string): Subschema =>
  (name === undefined ? undefined : own(node.properties, name)) ??
  (node.patternProperties ? true : (node.additionalProperties ?? true))

class Prover {
  /** Pairs being proved further out. One recurs only for a part of the value, so it is assumed to hold, by induction. */
  readonly #open: [Subschema, Subschema][] = []
  readonly #source: CompiledSchema
  readonly #target: CompiledSchema

  constructor(source: CompiledSchema, target: CompiledSchema) {
    this.#source = source
    this.#target = target
  }

  fits(from: Subschema, to: Subschema, place: string): Answer {
    spend(50)
    if (from === false || to === true || this.#open.some(([a, b]) => a === from && b === to)) return YES
    if (this.#open.length > MAX_DEPTH) return { answer: 'cannot_tell', place, reason: 'the schemas nest too deep' }
    this.#open.push([from, to])
    const found = this.#split(from === true ? {} : from, to, place)
    this.#open.pop()
    return found
  }

  /** Takes the source apart until it is one plain schema. */
  #split(from: Schema, to: Schema | false, place: string): Answer {
    const alone = (found: Answer): Answer => (assertionsOf(from).length === 1 ? found : unsure(found))
    if (from.$ref !== undefined) return alone(this.fits(targetOf(from, this.#source.lookup) ?? true, to, place))
    const booleans = from.type === 'boolean' ? [true, false] : undefined
    const values: unknown[] | undefined = 'const' in from ? [from.const] : (from.enum ?? booleans)
    if (values) {
      const stray = values.findIndex((v) => !this.#source.mismatch(v, from) && this.#target.mismatch(v, to))
      return stray < 0 ? YES : { answer: 'no', place, reason: `may be ${quote(values[stray])}, which is not accepted` }
    }
    const direct = this.#plain(from, to, place)
    if (direct.answer === 'yes' || from.allOf?.some((part: Subschema) => this.fits(part, to, place).answer === 'yes')) {
      return YES
    }
    const branches: Subschema[] | undefined = from.anyOf ?? from.oneOf
    if (!branches) return assertionsOf(from).every((keyword) => PLAIN.has(keyword)) ? direct : unsure(direct)
    const each = allOf(branches.map((branch) => this.fits(branch, to, place)))
    return from.anyOf ? alone(each) : unsure(each)
  }

  #plain(from: Schema, to: Schema | false, place: string): Answer {
    if (to === false) return { answer: 'no', place, reason: 'may be present, which is not accepted' }
    return allOf(assertionsOf(to).map((keyword) => this.#keeps(from, to, keyword, place)))
  }

  /** Whether the source implies one keyword of the target. */
  #keeps(from: Schema, to: Schema, keyword: string, place: string): Answer {
    const types = typesOf(from)
    const may = (...some: JsonType[]): boolean => some.some((type) => types.includes(type))
    const unless = (holds: boolean, answer: Answer['answer'], reason: string): Answer =>
      holds ? YES : { answer, place, reason }
    const needs = `the input needs ${keyword} ${quote(to[keyword])}`
    const range = RANGES[keyword]
    if (range) {
      const [kinds, sign, twin = keyword] = range
      const floor = sign === 1 && kinds !== NUMBERS ? 0 : Number.NEGATIVE_INFINITY
      const least = Math.max(floor, ...[keyword, twin].map((name) => sign * from[name]).filter(Number.isFinite))
      const inclusive = from[keyword === 'exclusiveMinimum' ? 'minimum' : 'maximum'] ?? Number.NaN
      const clear = keyword.startsWith('exclusive') && sign * inclusive > sign * to[keyword]
      const holds = !may(...kinds) || clear || least >= sign * to[keyword]
      // Between two whole numbers, a gap in the bounds may hold no value.
      const narrow = kinds === NUMBERS && !may('number') && sign * to[keyword] - least <= 1
      return unless(holds, narrow ? 'cannot_tell' : 'no', needs)
    }
    const kinds = LITERAL[keyword]
    if (kinds) return unless(!may(...kinds) || from[keyword] === to[keyword], 'cannot_tell', needs)
    switch (keyword) {
      case 'type': {
        const accepted = typesOf(to)
        const stray = types.find(
          (type) => !accepted.includes(type) && !(type === 'integer' && accepted.includes('number')),
        )
        return unless(!stray, 'no', `may be of type ${stray}, but ${needs}`)
      }
      case 'required': {
        const missing = may('object') ? to.required?.find((name) => !from.required?.includes(name)) : undefined
        return unless(missing === undefined, 'no', `may lack ${quote(missing)}, which the input requires`)
      }
      case 'properties':
      case 'additionalProperties':
        return may('object') ? this.#members(from, to, keyword, place) : YES
      case 'items': {
        if (!may('array')) return YES
        const tuple = [from, to].some((node) => Array.isArray(node.items) || node.prefixItems)
        if (tuple) return unless(false, 'cannot_tell', 'tuples are not compared')
        return this.fits((from.items ?? true) as Subschema, to.items as Subschema, `${place}[]`)
      }
      case '$ref':
        return this.fits(from, targetOf(to, this.#target.lookup) ?? false, place)
      case 'allOf':
        return allOf(to[keyword]?.map((part: Subschema) => this.fits(from, part, place)) ?? [])
      case 'anyOf': {
        const fitted = to[keyword]?.some((part: Subschema) => this.fits(from, part, place).answer === 'yes')
        return unless(fitted === true, 'cannot_tell', 'fits no single branch of anyOf')
      }
      case 'enum':
      case 'const':
        return unless(false, assertionsOf(from).length <= 1 && may('string') ? 'no' : 'cannot_tell', needs)
      default:
        return unless(false, 'cannot_tell', `${keyword} is not compared`)
    }
  }

  #members(from: Schema, to: Schema, keyword: string, place: string): Answer {
    const member = (name: string, schema: Subschema): Answer =>
      this.fits(memberOf(from, name), schema, `${place}.${label(name)}`)
    if (keyword === 'properties') {
      return allOf(Object.entries<Subschema>(to.properties ?? {}).map(([name, schema]) => member(name, schema)))
    }
    const rest = to.additionalProperties ?? true
    const others = Object.keys(from.properties ?? {}).filter((name) => own(to.properties, name) === undefined)
    const found = allOf([...others.map((name) => member(name, rest)), this.fits(memberOf(from), rest, `${place}.*`)])
    return to.patternProperties ? unsure(found) : found
  }
}

/** Whether every output that `source` allows is an input that `target` accepts. */
export function fits(source: CompiledSchema, target: CompiledSchema): Answer {
  const texts = [source, target].map(({ root }) => JSON.stringify(root))
  if (texts[0] === texts[1]) return YES
  const place = 'output'
  // Draft 4 has no `const`, and gives the exclusive bounds another meaning.
  if (texts.some((text) => /draft-04|"\$vocabulary"|"exclusiveM..imum":(true|false)/.test(text))) {
    return { answer: 'cannot_tell', place, reason: 'draft 4 and custom vocabularies are not compared' }
  }
  try {
    return metered(0, () => new Prover(source, target).fits(source.root, target.root, place))
  } catch (error) {
    if (!(error instanceof LdpError)) throw error
    return { answer: 'cannot_tell', place, reason: `comparing the schemas ${error.message}` }
  }
}
