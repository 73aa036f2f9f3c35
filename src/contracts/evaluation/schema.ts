// JSON Schema validation with a limit on work. The library has no such limit and takes no pattern engine, so it is
// given a schema and a value that charge the meter as it reads them.
import { type Schema, validate } from '@cfworker/json-schema'
import { quote, within } from '../../protocol/errors.ts'
import type { JsonSchema } from '../document/model.ts'
import { compilePattern, type Pattern } from './pattern.ts'
import { indexSchema, type Lookup, type Subschema } from './schema-shape.ts'
import { spend, textSteps } from './work-meter.ts'

export interface CompiledSchema {
  root: Schema
  lookup: Lookup
  /** Why `value`, which is plain JSON, does not fit the schema or one of its subschemas; undefined if it does. */
  mismatch(value: unknown, node?: Subschema): string | undefined
}

/** The length of the text that the validator read last. Text has no parts, so that is the text under examination. */
let textLength = 0

const charging: ProxyHandler<object> = {
  get(target: object, key: string | symbol): unknown {
    spend(1)
    return meterReads(Reflect.get(target, key))
  },
  ownKeys(target: object): (string | symbol)[] {
    const keys = Reflect.ownKeys(target) as string[]
    textLength = keys.reduce((longest, key) => Math.max(longest, key.length), 0)
    spend(keys.reduce((steps, key) => steps + 2 + textSteps(key.length), 0))
    return keys
  },
}

function meterReads(value: unknown): unknown {
  textLength = typeof value === 'string' ? value.length : 0
  return typeof value === 'object' && value !== null ? new Proxy(value, charging) : value
}

/** The validator reads `$ref` once each time that it applies a subschema. */
function chargeOnUse(node: Schema): void {
  const { $ref } = node
  const lists = [node.enum, node.const, node.required, node.dependentRequired, Object.keys(node.properties ?? {})]
  const weight = 4 + textSteps(JSON.stringify([lists, node.dependencies]).length)
  const readsText = node.minLength !== undefined || node.maxLength !== undefined || node.format !== undefined
  Object.defineProperty(node, '$ref', {
    get(): string | undefined {
      spend(weight + (readsText ? textSteps(textLength) : 0))
      return $ref
    },
  })
}

/**
 * The validator builds its patterns with the global `RegExp`, which backtracks, and has no option for another engine.
 * For the length of one synchronous call, in which no other code runs, that name yields this schema's RE2 programs.
 */
function withPatterns<T>(patterns: Map<string, Pattern>, work: () => T): T {
  if (patterns.size === 0) return work()
  const native = RegExp
  globalThis.RegExp = new Proxy<RegExpConstructor>(native, {
    construct: (_: unknown, [source, flags]: [string, string]): object =>
      patterns.get(source) ?? new native(source, flags),
  })
  try {
    return work()
  } finally {
    globalThis.RegExp = native
  }
}

export function compileSchema(schema: JsonSchema, place: string): CompiledSchema {
  const root: Schema = structuredClone(schema)
  const { lookup, places } = indexSchema(root, place)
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
    chargeOnUse(node)
  }
  return {
    root,
    lookup,
    mismatch(value: unknown, node: Subschema = root): string | undefined {
      const { errors } = withPatterns(patterns, () => validate(meterReads(value), node, undefined, lookup))
      // Errors run from the outside in. Their own wording quotes the value, which must not reach a report.
      const cause = errors.findLast(({ keyword }) => keyword !== 'false') ?? errors[0]
      if (!cause) return undefined
      const missing = cause.keyword === 'required' ? `: ${cause.error}` : ''
      return `the value at ${quote(cause.instanceLocation)} fails ${quote(cause.keywordLocation)}${missing}`
    },
  }
}
