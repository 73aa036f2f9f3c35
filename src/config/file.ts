// What the proxy's and the relay's files have in common. No refusal prints an address or a secret.
import { parse as parseYaml } from 'yaml'
import type { z } from 'zod'
import { fail } from '../protocol/errors.ts'
import { parse } from '../protocol/parse.ts'

export type Environment = Record<string, string | undefined>

export const HEADER_VALUE = /^[ -~]+$/

function readYaml(text: string): unknown {
  try {
    // The specification counts a lone CR as a line break, and the library does not.
    return parseYaml(text.replace(/\r\n?/g, '\n'), { merge: true, logLevel: 'error' })
  } catch (error) {
    // The lines after the first quote the file.
    return fail('INVALID_FILE', `the file is not YAML or JSON: ${(error as Error).message.split(/:?\n/)[0]}`)
  }
}

/** `text` is YAML or JSON. */
export const parseConfig = <Schema extends z.ZodType>(schema: Schema, text: string): z.infer<Schema> =>
  parse(schema, readYaml(text) ?? {}, 'the file', 'INVALID_FILE')

export function requireUrl(place: string, text: string): void {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url && /^https?:$/.test(url.protocol) && url.username + url.password === '') return
  fail('INVALID_FILE', `${place}: must be an http or https URL with no user name or password`)
}

/** The value of the variable that the file names at `place`. */
export function secretIn(env: Environment, place: string, name: string | undefined): string | undefined {
  if (name === undefined) return undefined
  const secret = env[name]?.trim()
  if (secret && HEADER_VALUE.test(secret)) return secret
  const reason = /^[A-Z_][A-Z\d_]*$/.test(name)
    ? `the environment variable ${name} is ${secret ? 'not printable ASCII' : 'not set'}`
    : 'must be the name of an environment variable that is set, and not the key itself'
  return fail('INVALID_FILE', `${place}: ${reason}`)
}
