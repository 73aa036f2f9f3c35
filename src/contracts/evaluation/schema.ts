// JSON Schema validation with a limit on work. The library has no such limit, runs patterns on an engine that
// backtracks, and compares every pair for `uniqueItems`. So it is given only the assertions of one subschema at a
// time, and schema-visit.ts takes the value from one subschema to the next.

import { type OutputUnit, type Schema, type SchemaDraft, validate } from '@cfworker/json-schema'
import { quote, within } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/is-object.ts'
import type { JsonSchema } from '../document/model.ts'
import { compilePattern, type Pattern } from './pattern.ts'
import { indexSchema, type Lookup, type Subschema } from './schema-shape.ts'
import { ASSERTIONS, type Rules, Visit } from './schema-visit.ts'
import { listKeys, meterReads, spend, textSteps } from './work-meter.ts'

export interface CompiledSchema {
  root: Schema
  lookup: Lookup
  /** Why `value`, which is plain JSON, does not fit the schema or one of its subschemas; undefined if it does. */
  mismatch(value: unknown, node?: Subschema): string | undefined
}

const NO_REFERENCES: Lookup = {}

const SINCE_2019 = ['dependentSchemas', 'unevaluatedProperties', 'unevaluatedItems', 'minContains', 'maxContains']
/** The other keywords that each draft lacks. A schema that names no draft has them all. */
const LACKS: Record<SchemaDraft, string[]> = {
  '4': [...SINCE_2019, 'prefixItems', 'if', 'propertyNames', 'contains'],
  '7': [...SINCE_2019, 'prefixItems'],
  '2019-09': ['prefixItems'],
  '2020-12': ['additionalItems'],
}
const DRAFT_URI =
  /^https?:\/\/json-schema\.org\/draft-0([47])\/schema#?$|^https:\/\/json-schema\.org\/draft\/(2019-09|2020-12)\/schema#?$/

/** The draft of each subschema: that of the innermost resource with a `$schema`, which the index lists first. */
function draftsIn(lookup: Lookup): Map<Subschema, SchemaDraft | undefined> {
  const drafts = new Map<Subschema, SchemaDraft | undefined>()
  for (const [uri, node] of Object.entries(lookup)) {
    const declared = (lookup[uri.replace(/#.*/, '')] as Schema | undefined)?.$schema
    if (!declared || drafts.has(node)) continue
    const [, early, late] = DRAFT_URI.exec(declared) ?? []
    drafts.set(node, (early ?? late) as SchemaDraft | undefined)
  }
  return drafts
}

function rulesIn(node: Schema, draft: SchemaDraft | undefined): Rules {
  // Before 2019, `$ref` hides the keywords beside it.
  const onlyRef = node.$ref !== undefined && (draft === '4' || draft === '7')
  const entries = Object.entries(node).filter(([name]) =>
    onlyRef ? name === '$ref' : !(draft && LACKS[draft].includes(name)),
  )
  const assertions: Schema = Object.fromEntries(entries.filter(([name]) => ASSERTIONS.includes(name)))
  const names = [node.properties, node.patternProperties, node.dependentSchemas].map((map) => Object.keys(map ?? {}))
  const lists = [node.enum, node.const, node.required, node.dependentRequired, node.dependencies, names]
  const weight = 4 + textSteps(JSON.stringify(lists).length)
  const readsText = node.minLength !== undefined || node.maxLength !== undefined || node.format !== undefined
  const compares = node.enum !== undefined || node.const !== undefined
  return {
    draft,
    keywords: Object.fromEntries(entries),
    assert(value: unknown): OutputUnit[] {
      spend(weight + (readsText && typeof value === 'string' ? textSteps(value.length) : 0))
      // The library lists an object's keys, and goes deeper only to compare it.
      if (!compares && isObject(value)) listKeys(value)
      return validate(compares ? meterReads(value) : value, assertions, draft, NO_REFERENCES).errors
    },
  }
}

export function compileSchema(schema: JsonSchema, place: string): CompiledSchema {
  const root: Schema = structuredClone(schema)
  const { lookup, places } = indexSchema(root, place)
  const drafts = draftsIn(lookup)
  const patterns = new Map<string, Pattern>()
  for (const [node, at] of places) {
    const learn = (source: string, keyword: string): void => {
      if (patterns.has(source)) return
      within(`${at}.${keyword}`, () => patterns.set(source, compilePattern(source, 'ecmascript')))
    }
    if (node.pattern !== undefined) learn(node.pattern, 'pattern')
    for (const source of Object.keys(node.patternProperties ?? {})) learn(source, 'patternProperties')
    // `url` is the library's own format, and its pattern backtracks exponentially.
    if (node.format === 'url') node.format = 'uri'
  }
  const known = new Map([...places.keys()].map((node) => [node, new Map<SchemaDraft | undefined, Rules>()]))
  const rulesOf = (node: Schema, inherited?: SchemaDraft): Rules => {
    const draft = drafts.get(node) ?? inherited
    const byDraft = known.get(node) as Map<SchemaDraft | undefined, Rules>
    const rules = byDraft.get(draft) ?? rulesIn(node, draft)
    byDraft.set(draft, rules)
    return rules
  }
  return {
    root,
    lookup,
    mismatch(value: unknown, node: Subschema = root): string | undefined {
      const { failure } = new Visit({ lookup, patterns, rulesOf }, node, value)
      return failure && `the value at ${quote(`#${failure.at}`)} fails ${quote(`#${failure.rule}`)}${failure.detail}`
    },
  }
}
