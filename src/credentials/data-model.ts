// The rules of the VC Data Model 2.0 and VC-JOSE-COSE that hold for any credential.
import { z } from 'zod'
import { fail, quote } from '../protocol/errors.ts'
import { Id, Time } from '../protocol/values.ts'
import type { JwsHeader } from './jws.ts'
import { DID_KEY_PREFIX } from './keys.ts'

export const CREDENTIAL_TYP = 'vc+jwt'
export const BASE_CONTEXT = 'https://www.w3.org/ns/credentials/v2'
export const UNDEFINED_TERMS_CONTEXT = 'https://www.w3.org/ns/credentials/undefined-terms/v2'

/** The end of the year 9999. Any time since 1978, written in milliseconds, is beyond it. */
const MAX_SECONDS = 253_402_300_799

export const URL_FORM = /^[a-z][a-z\d+.-]*:\S+$/i

const Seconds = z
  .number('must be a number of seconds since 1970')
  .min(0, 'must be a number of seconds since 1970')
  .max(MAX_SECONDS, 'must be in seconds since 1970, not milliseconds')
const Types = z.union([z.string().min(1), z.array(z.string()).min(1)], 'must be a name or a list of names')
const Forbidden = z.undefined('is a claim of VC 1.1: in VC 2.0 the payload is the credential itself').optional()

export const toList = <T>(value: T | T[] | undefined): T[] =>
  Array.isArray(value) ? value : value === undefined ? [] : [value]

const oneOrMore = <S extends z.ZodType>(item: S): z.ZodOptional<z.ZodType<z.output<S>[]>> =>
  z.preprocess(toList, z.array(item)).optional()

export const Typed = z.looseObject({ type: Types })

/** A credential's members, apart from its subject. */
export const Envelope = z.object({
  vc: Forbidden,
  vp: Forbidden,
  '@context': z.array(z.unknown()),
  type: Types,
  id: Id.regex(URL_FORM, 'must be a URL, such as urn:uuid:…'),
  issuer: z.union([Id, z.object({ id: Id })], 'must be a did:key or an enrolled id, as text or as {"id": …}'),
  validFrom: Time,
  validUntil: Time.optional(),
  credentialStatus: oneOrMore(z.object({ type: Types })),
  credentialSchema: oneOrMore(z.object({ id: z.string(), type: Types })),
  evidence: oneOrMore(Typed),
  iss: z.string().optional(),
  sub: z.string().optional(),
  jti: z.string().optional(),
  iat: Seconds.optional(),
  nbf: Seconds.optional(),
  exp: Seconds.optional(),
})
type Envelope = z.infer<typeof Envelope>

export function refuse(message: string): never {
  fail('INVALID_CREDENTIAL', message)
}

// RFC 7515 makes the "application/" optional, and media types have no case.
export function checkMediaTypes({ typ, cty }: JwsHeader): void {
  if (!/^(application\/)?vc\+jwt$/i.test(typ ?? '')) {
    refuse(`the JWS header's typ must be "${CREDENTIAL_TYP}" (got ${quote(typ)})`)
  }
  if (cty !== undefined && !/^(application\/)?vc$/i.test(cty)) {
    refuse(`the JWS header's cty must be "vc" or absent (got ${quote(cty)})`)
  }
}

/** Contexts are never fetched, so an issuer's own is taken to define the terms that the base leaves out. */
export function checkContexts(contexts: unknown[]): void {
  if (contexts[0] !== BASE_CONTEXT) refuse(`@context must begin with "${BASE_CONTEXT}"`)
  if (contexts.length === 1 || contexts.slice(0, -1).includes(UNDEFINED_TERMS_CONTEXT)) {
    refuse(`@context must end with "${UNDEFINED_TERMS_CONTEXT}", or name a context that defines the subject's terms`)
  }
}

/** JWT claims may repeat the credential's members, but never contradict them. */
export function checkJwtClaims({ iss, sub, jti, id }: Envelope, issuer: string, subjectId: unknown): void {
  const agree = (claim: string, value: unknown, member: string, expected: unknown): void => {
    if (value === undefined || expected === undefined || value === expected) return
    refuse(`${claim} must equal ${member}, ${quote(expected)} (got ${quote(value)})`)
  }
  agree('iss', iss, 'issuer', issuer)
  agree('jti', jti, 'id', id)
  agree('sub', sub, 'credentialSubject.id', subjectId)
}

/** A did:key has one key, so any name for it will do, except one that says it is another's. */
export function checkKid({ kid }: JwsHeader, issuer: string): void {
  if (!issuer.startsWith(DID_KEY_PREFIX) || !kid?.startsWith('did:') || kid.split(/[#?/]/, 1)[0] === issuer) return
  refuse(`the JWS header's kid must not name another DID than the issuer, ${quote(issuer)} (got ${quote(kid)})`)
}
