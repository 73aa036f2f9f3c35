// Compact JWS (RFC 7515): signing, strict parsing, and checking a signature against a key that the caller chose.

import { JOSEError } from 'jose/errors'
import { compactVerify } from 'jose/jws/compact/verify'
import { importJWK } from 'jose/key/import'
import { LRUCache } from 'lru-cache'
import { fromBase64url, toBase64url, utf8 } from '#platform'
import { fail, LdpError, quote } from '../protocol/errors.ts'
import { isObject } from '../protocol/is-object.ts'
import { LIMITS } from '../protocol/limits.ts'
import { parseJson } from '../protocol/parse.ts'
import type { PublicJwk } from '../protocol/stored/claims.ts'
import { isBase64url } from './base64url.ts'
import { kidOf, type Signer } from './keys.ts'

const KEY_TYPES = { EdDSA: 'OKP', Ed25519: 'OKP', ES256: 'EC' } as const
const PARTS = ['header', 'payload', 'signature']

/** The members that are read. `jwk`, `jku`, `x5u`, `x5c` and the rest are dropped, so they can confer nothing. */
export interface JwsHeader {
  readonly alg: keyof typeof KEY_TYPES
  readonly typ?: string
  readonly cty?: string
  readonly kid?: string
}

export interface ParsedJws {
  jws: string
  header: JwsHeader
  payload: unknown
}

export type SignatureCheck = (jws: string, key: PublicJwk) => Promise<boolean>

const encode = (value: object): string => toBase64url(utf8(JSON.stringify(value)))

let last = { did: '', typ: '', header: '' }

export function signJws(signer: Signer, typ: string, payload: object): string {
  const { did } = signer
  // Receipts and credentials come in runs with the same header.
  if (did !== last.did || typ !== last.typ) last = { did, typ, header: encode({ alg: 'EdDSA', typ, kid: kidOf(did) }) }
  const input = `${last.header}.${encode(payload)}`
  const jws = `${input}.${toBase64url(signer.sign(utf8(input)))}`
  checkSize(jws)
  return jws
}

/** Reads a JWS without checking its signature. */
export function parseJws(jws: string, limit?: number): ParsedJws {
  checkSize(jws, limit)
  const { header, payload } = split(jws)
  return { jws, header, payload: decode(payload, 'the JWS payload', false) }
}

function checkSize(jws: string, limit: number = LIMITS.credentialBytes): void {
  if (jws.length <= limit) return
  fail('TOO_LARGE', `the JWS is ${jws.length} bytes and the limit is ${limit}: link to large evidence`)
}

function split(jws: string): { header: JwsHeader; payload: string; signature: string } {
  const parts = jws.split('.', 4)
  if (parts.length !== 3) fail('INVALID_CREDENTIAL', 'a compact JWS has three parts: header.payload.signature')
  const bad = parts.findIndex((part) => !isBase64url(part))
  if (bad >= 0) {
    fail('INVALID_CREDENTIAL', `the JWS ${PARTS[bad]} is not canonical base64url: no padding, spaces or line breaks`)
  }
  const [header, payload, signature] = parts as [string, string, string]
  return { header: headers.memo(header), payload, signature }
}

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

function decode(part: string, what: string, keepNulls: boolean): unknown {
  try {
    return parseJson(decoder.decode(fromBase64url(part)), what, keepNulls)
  } catch (error) {
    return fail('INVALID_CREDENTIAL', error instanceof LdpError ? error.message : `${what} is not UTF-8`)
  }
}

// An issuer sends the same header with every credential. Decoding it each time would slow batches of them by 2 to 3%.
const headers = new LRUCache<string, JwsHeader>({ max: 256, memoMethod: readHeader })

function readHeader(part: string): JwsHeader {
  const members = decode(part, 'the JWS header', true)
  if (!isObject(members)) {
    fail('INVALID_CREDENTIAL', 'the JWS header must be a JSON object')
  }
  const { alg } = members
  if (typeof alg !== 'string' || !Object.hasOwn(KEY_TYPES, alg)) {
    fail('UNSUPPORTED_ALGORITHM', `the JWS header's alg must be EdDSA, Ed25519 or ES256 (got ${quote(alg)})`)
  }
  for (const name of ['crit', 'b64']) {
    if (name in members) fail('INVALID_CREDENTIAL', `the JWS header has ${name}: no extension is supported`)
  }
  const header: Record<string, string> & { alg: JwsHeader['alg'] } = { alg: alg as JwsHeader['alg'] }
  for (const name of ['typ', 'cty', 'kid']) {
    const value = members[name]
    if (typeof value === 'string') header[name] = value
    else if (value != null) fail('INVALID_CREDENTIAL', `the JWS header's ${name} must be text`)
  }
  return Object.freeze(header)
}

const importedKeys = new LRUCache<string, ReturnType<typeof importJWK>>({
  max: 1024,
  memoMethod(json) {
    const key: PublicJwk = JSON.parse(json)
    return importJWK(key, key.kty === 'OKP' ? 'EdDSA' : 'ES256')
  },
})

async function checkWithJose(jws: string, key: PublicJwk): Promise<boolean> {
  try {
    await compactVerify(jws, await importedKeys.memo(JSON.stringify(key)))
    return true
  } catch (error) {
    if (error instanceof JOSEError) return false
    throw error
  }
}

// OpenSSL accepts a signature whose R is the identity point and libsodium does not. Refusing it here makes every
// runtime give one verdict, which an audit depends on. No honest signer makes one.
const IDENTITY_R = /^AQA{40}[A-D]/

/** A check that leaves the Ed25519 arithmetic to `ed25519Check`. Keys must have passed `pinKey`. */
export function signatureCheckWith(ed25519Check: SignatureCheck): SignatureCheck {
  return (jws, key) => {
    if (!fits(jws, key)) return Promise.resolve(false)
    return key.kty === 'OKP' ? ed25519Check(jws, key) : checkWithJose(jws, key)
  }
}

function fits(jws: string, key: PublicJwk): boolean {
  try {
    const { header, signature } = split(jws)
    return KEY_TYPES[header.alg] === key.kty && signature.length === 86 && !IDENTITY_R.test(signature)
  } catch (error) {
    if (error instanceof LdpError) return false
    throw error
  }
}

export const checkSignature: SignatureCheck = signatureCheckWith(checkWithJose)
