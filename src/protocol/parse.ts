// The one place where outside JSON becomes typed values, and where a refusal is put into words.

import { z } from 'zod'
import { type ErrorCode, fail, quote } from './errors.ts'
import { isObject } from './is-object.ts'
import { LIMITS } from './limits.ts'
import { plural } from './text/words.ts'

/** Parses JSON of bounded depth. `null` means absent, so members that hold it are dropped unless `keepNulls`. */
export function parseJson(text: string, what: string, keepNulls = false): unknown {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    fail('INVALID_JSON', `${what} is not JSON: ${(error as Error).message}`)
  }
  checkAndDropNulls(value, what, keepNulls, 1)
  return value
}

// Inside a JSON Schema, `"const": null` and `"default": null` mean what they say.
const holdsSchema = (name: string): boolean => name === 'input_schema' || name === 'output_schema'

function checkAndDropNulls(value: unknown, what: string, keepNulls: boolean, depth: number): void {
  if (typeof value !== 'object' || value === null) return
  if (depth > LIMITS.jsonDepth)
    fail('INVALID_JSON', `${what} is nested too deep: the limit is ${LIMITS.jsonDepth} levels`)
  if (Array.isArray(value)) {
    for (const item of value) checkAndDropNulls(item, what, keepNulls, depth + 1)
    return
  }
  const members = value as Record<string, unknown>
  for (const name in members) {
    const member = members[name]
    if (member === null && !keepNulls) delete members[name]
    else if (typeof member === 'object') checkAndDropNulls(member, what, keepNulls || holdsSchema(name), depth + 1)
  }
}

/** Checks `value` against `schema`. The refusal names each field, what it held and what would be right. */
export function parse<S extends z.ZodType>(
  schema: S,
  value: unknown,
  what: string,
  code: ErrorCode = 'INVALID_REQUEST',
  abortEarly = false,
): z.output<S> {
  const result = quickest(schema).safeParse(
    value,
    abortEarly ? ({ abortEarly } as z.core.ParseContext<z.core.$ZodIssue>) : undefined,
  )
  if (result.success) return result.data
  const { issues } = result.error
  const named = issues.slice(0, 3).map((issue) => describe(issue, value, what))
  if (issues.length > named.length) named.push(`and ${issues.length - named.length} more`)
  return fail(code, named.join('; '))
}

const COMPILE_AFTER = 100
const usage = new WeakMap<z.ZodType, { uses: number; schema: z.ZodType }>()

/** Compiling takes milliseconds, so only busy schemas are compiled. It saves 1.5 µs, or 4%, of an observation. */
function quickest<S extends z.ZodType>(schema: S): S {
  const used = usage.get(schema) ?? { uses: 0, schema }
  if (++used.uses === 1) usage.set(schema, used)
  else if (used.uses === COMPILE_AFTER) used.schema = z.compile(schema)
  return used.schema as S
}

function describe(issue: z.core.$ZodIssue, root: unknown, what: string): string {
  if (issue.code === 'invalid_union') {
    // Where the value has the shape of just one alternative, the fault is in one of its members.
    const [inner, another] = issue.errors.flatMap(([first]) => (first?.path.length ? [first] : []))
    if (inner && !another) return describe({ ...inner, path: [...issue.path, ...inner.path] }, root, what)
  }
  const path = issue.path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step).slice(0, 64)}`))
  const place = path.join('').replace(/^\./, '') || what
  if (issue.code === 'unrecognized_keys') {
    return `${place} has no field ${issue.keys.slice(0, 5).map(quote).join(', ')}: check the spelling, or leave it out`
  }
  const held = issue.path.reduce<unknown>((at, step) => (at as Record<PropertyKey, unknown> | undefined)?.[step], root)
  if (held === undefined && issue.code !== 'custom') return `${place} is required`
  const found = held === undefined || typeof held === 'object' ? '' : ` (got ${quote(held)})`
  return `${place}: ${inPlainWords(issue)}${found}`
}

const UNITS: Record<string, string> = { string: 'character', array: 'item' }

/** Rewords zod's own messages. One that a schema gives is kept. */
function inPlainWords(issue: z.core.$ZodIssue): string {
  if ((issue.code !== 'too_small' && issue.code !== 'too_big') || !/^Too (small|big): /.test(issue.message)) {
    return issue.message
      .replace(/^Invalid option: expected/, 'must be')
      .replace(/^Invalid input: expected int,.*/, 'must be a whole number')
      .replace(/^Invalid input: /, '')
  }
  const isLow = issue.code === 'too_small'
  const [bound, unit] = [Number(isLow ? issue.minimum : issue.maximum), UNITS[issue.origin]]
  const [inclusive, exclusive] = isLow ? ['at least', 'over'] : ['at most', 'under']
  if (!unit) return `must be ${issue.inclusive === false ? exclusive : inclusive} ${bound}`
  return isLow && bound === 1
    ? 'must not be empty'
    : `must have ${issue.exact ? 'exactly' : inclusive} ${plural(bound, unit)}`
}

/** Equal values give equal text, whatever the order of their members. Unlike RFC 8785, it takes any JSON. */
export const canonicalJson = (value: unknown): string => JSON.stringify(value, withSortedMembers)

function withSortedMembers(_name: string, value: unknown): unknown {
  if (!isObject(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}

/** Whether two values would be equal as JSON, where an undefined member is an absent one. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b
  if (Array.isArray(a) !== Array.isArray(b) || (Array.isArray(a) && a.length !== (b as unknown[]).length)) return false
  const [left, right] = [a, b] as [Record<string, unknown>, Record<string, unknown>]
  for (const name in left)
    if (!isSameJson(left[name], Object.hasOwn(right, name) ? right[name] : undefined)) return false
  for (const name in right) if (right[name] !== undefined && !Object.hasOwn(left, name)) return false
  return true
}
