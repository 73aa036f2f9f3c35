// Parsed, `{},` takes twenty times its length, so a body's length alone does not bound its memory.
import { fail } from '../protocol/errors.ts'

/** A full batch of observations, each with the most hops and evidence, has fewer. */
export const MAX_VALUES = 750_000

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [...'"\\,[{'].map((character) => character.charCodeAt(0))

/** Each comma and opening bracket outside a string stands for a value. */
export function requireFewValues(json: string): void {
  if (json.length <= MAX_VALUES) return
  let values = 0
  let inString = false
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at)
    if (code === QUOTE) inString = !inString
    else if (code === BACKSLASH) at++
    else if (!inString && (code === COMMA || code === BRACKET || code === BRACE)) values++
  }
  if (values > MAX_VALUES) fail('TOO_LARGE', `the body has over ${MAX_VALUES} JSON values: send it in smaller batches`)
}
