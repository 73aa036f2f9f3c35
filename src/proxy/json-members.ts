// Edits the top level of a JSON object as text. Parsing it and writing it again would round integers above 2^53, as a
// `seed` may be, and reorder members whose names are numbers.
import { MAX_VALUES } from '../http/json-values.ts'
import { fail } from '../protocol/errors.ts'

const STRUCTURE = /["{}[\],]/g
/** Far beyond any tool's schema, and well within what code that recurses can take. */
const MAX_DEPTH = 256

export interface Member {
  name: string
  /** With its name, as it was written. */
  text: string
}

/** The index of the quote that closes the string which opens at `open`. */
function closingQuote(json: string, open: number): number {
  for (let at = json.indexOf('"', open + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0
    while (json[at - 1 - backslashes] === '\\') backslashes++
    if (backslashes % 2 === 0) return at
  }
  return json.length
}

/** It refuses text that would be too costly to parse, so it can come first. The members mean something only if it parses. */
export function membersOf(json: string): Member[] {
  const members: Member[] = []
  let depth = 0
  let values = 0
  let start = 0
  let name: string | undefined
  STRUCTURE.lastIndex = 0
  while (STRUCTURE.test(json)) {
    const at = STRUCTURE.lastIndex - 1
    const mark = json[at]
    if (mark === '"') {
      STRUCTURE.lastIndex = closingQuote(json, at) + 1
      if (name !== undefined) continue
      name = JSON.parse(json.slice(at, STRUCTURE.lastIndex))
      start = at
      continue
    }
    const closes = mark === '}' || mark === ']'
    if (!closes && ++values > MAX_VALUES) fail('TOO_LARGE', `the body has over ${MAX_VALUES} JSON values`)
    if (mark === '{' || mark === '[') {
      if (++depth > MAX_DEPTH) fail('INVALID_JSON', `the body is nested too deep: the limit is ${MAX_DEPTH} levels`)
    } else if (closes ? --depth === 0 : depth === 1) {
      if (name !== undefined) members.push({ name, text: json.slice(start, at) })
      name = undefined
      if (closes) break
    }
  }
  return members
}

/** The object with `changes` first, in place of any members that had their names. An undefined one is only removed. */
export function objectText(members: Member[], changes: Record<string, unknown> = {}): string {
  const added = JSON.stringify(changes).slice(1, -1)
  const kept = members.filter(({ name }) => !Object.hasOwn(changes, name)).map(({ text }) => text)
  return `{${(added ? [added, ...kept] : kept).join(',')}}`
}
