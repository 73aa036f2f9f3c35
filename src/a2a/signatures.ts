// Checks an agent card's detached signatures against a key that the caller pinned. `kid` and `jku` are not trusted.
import { canonicalizeAgentCard } from '@a2a-js/sdk'
import canonicalize from 'canonicalize'
import { errors, flattenedVerify } from 'jose'
import { z } from 'zod'
import { toBase64url, utf8 } from '#platform'
import { didKeyToJwk } from '../credentials/keys.ts'
import { fail } from '../protocol/errors.ts'
import { parse, parseJson } from '../protocol/parse.ts'

type Members = Record<string, unknown>

const Signed = z.object({ signatures: z.array(z.object({ protected: z.string(), signature: z.string() })).max(16) })

/** The members that A2A 1.0 neither requires nor marks `optional`: at their default value they are not signed. */
const UNSIGNED_AT_DEFAULT = [
  /^\/(securitySchemes|securityRequirements)$/,
  /^\/supportedInterfaces\/\d+\/tenant$/,
  /^\/capabilities\/extensions(\/\d+\/(uri|description|required))?$/,
  /^\/skills\/\d+\/(examples|inputModes|outputModes|securityRequirements)$/,
  /^\/securitySchemes\/.+\/(description|bearerFormat|refreshUrl|oauth2MetadataUrl|pkceRequired)$/,
  /^(\/skills\/\d+)?\/securityRequirements\/\d+\/schemes(\/.+\/list)?$/,
]

const isEmpty = (value: unknown): boolean =>
  value === null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0)

function withoutDefaults(value: unknown, path = ''): unknown {
  if (typeof value !== 'object' || value === null || path.endsWith('/params')) return value
  if (Array.isArray(value)) return value.map((item, index) => withoutDefaults(item, `${path}/${index}`))
  const isKept = ([name, member]: [string, unknown]): boolean =>
    member !== null &&
    !((isEmpty(member) || member === false) && UNSIGNED_AT_DEFAULT.some((place) => place.test(`${path}/${name}`)))
  const kept = Object.entries(value).filter(isKept)
  return Object.fromEntries(kept.map(([name, member]) => [name, withoutDefaults(member, `${path}/${name}`)]))
}

/** What a signer may have signed, fullest first: the card as written, the specification's form, and the SDKs'. */
const FORMS: ((card: Members) => string)[] = [
  (card) => canonicalize(card) as string,
  (card) => canonicalize(withoutDefaults(card)) as string,
  (card) => canonicalizeAgentCard(card as never),
]

function inForm(form: (card: Members) => string, card: Members): string[] {
  try {
    return [form(card)]
  } catch {
    // A card that cannot be put in a form was not signed in it.
    return []
  }
}

export const isSigned = ({ signatures }: Members): boolean => Array.isArray(signatures) && signatures.length > 0

/** The part of the card in `text` that `did` signed, and the names of the members that are left out of it. */
export async function coveredPart(text: string, did: string): Promise<{ covered: unknown; uncovered: string[] }> {
  const written = parseJson(text, 'it', true) as Members
  if (!isSigned(written)) fail('BAD_SIGNATURE', `it is not signed, and its key is pinned as ${did}`)
  const { signatures } = parse(Signed, written, 'the card', 'INVALID_FILE')
  const { signatures: _signatures, ...card } = written
  const key = { ...didKeyToJwk(did) }
  const algorithms = key.kty === 'OKP' ? ['EdDSA', 'Ed25519'] : ['ES256']
  for (const payload of new Set(FORMS.flatMap((form) => inForm(form, card)))) {
    for (const signature of signatures) {
      try {
        await flattenedVerify({ ...signature, payload: toBase64url(utf8(payload)) }, key, { algorithms })
      } catch (error) {
        if (error instanceof errors.JOSEError) continue
        throw error
      }
      const covered = parseJson(payload, 'it') as Members
      return { covered, uncovered: Object.keys(card).filter((name) => !(name in covered) && !isEmpty(card[name])) }
    }
  }
  return fail('BAD_SIGNATURE', `no signature on it is by ${did}: the card has changed since, or another key signed it`)
}
