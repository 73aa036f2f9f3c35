import { fail } from '../protocol/errors.ts'
import { parseJson } from '../protocol/parse.ts'

/** The credential or receipt in `text`: bare, in quotes, or in the JSON that the API and `--json` give. */
export function pastedJws(text: string, what: string): string {
  // A JWS holds no white space, but mail and terminals wrap it.
  const joined = text.replace(/\s/g, '')
  if (joined === '') fail('INVALID_FILE', `${what} is empty`)
  if (!joined.startsWith('{')) return joined.replace(/^(?:"(?:jws|receipt)":)?["'`“‘](.*)["'`”’],?$/, '$1')
  const { jws, receipt } = parseJson(joined, what) as Record<string, unknown>
  const held = jws ?? receipt
  return typeof held === 'string' ? held : fail('INVALID_FILE', `${what} is JSON with no "jws" or "receipt" to verify`)
}
