// Public keys, their names (did:key), and signers.

import { p256 } from '@noble/curves/nist.js'
import { concatBytes } from '@noble/hashes/utils.js'
import { base58 } from '@scure/base'
import { LRUCache } from 'lru-cache'
import { fromBase64url, ed25519Signer as platformSigner, toBase64url } from '#platform'
import { getPublicKey, Point } from '../platform/ed25519.ts'
import { fail, quote } from '../protocol/errors.ts'
import { isObject } from '../protocol/is-object.ts'
import type { PublicJwk } from '../protocol/stored/claims.ts'
import { isBase64url } from './base64url.ts'

export const DID_KEY_PREFIX = 'did:key:'

const ED25519_CODEC = Uint8Array.of(0xed, 0x01)
const P256_CODEC = Uint8Array.of(0x80, 0x24)
const PRIVATE_MEMBERS = ['d', 'p', 'q', 'dp', 'dq', 'qi', 'oth', 'k', 'priv']
const DID_KEY = /^did:key:z[1-9A-HJ-NP-Za-km-z]{47,48}$/

export interface Signer {
  did: string
  jwk: PublicJwk
  publicKey: Uint8Array
  sign(message: Uint8Array): Uint8Array
}

export function signerFromSeed(seed: Uint8Array, ed25519Signer: typeof platformSigner = platformSigner): Signer {
  const publicKey = getPublicKey(seed)
  const jwk = ed25519Jwk(publicKey)
  return { did: didKey(jwk), jwk, publicKey, sign: ed25519Signer(seed) }
}

/** Checks a pasted public JWK. No message repeats what was pasted, which may be a secret. */
export function pinKey(pasted: unknown): { did: string; jwk: PublicJwk } {
  if (!isObject(pasted)) {
    fail('INVALID_KEY', 'the key must be a public JWK: a JSON object with kty, crv and x')
  }
  const members = pasted as Record<string, unknown>
  const secret = PRIVATE_MEMBERS.find((name) => members[name] != null)
  if (secret) fail('INVALID_KEY', `the key is private (it has "${secret}"): keep it secret, and send the public key`)
  const jwk = publicMembers(members)
  return { did: didKey(jwk), jwk }
}

function publicMembers({ kty, crv, x, y, keys }: Record<string, unknown>): PublicJwk {
  if (kty === 'OKP' && crv === 'Ed25519') return checkedEd25519(coordinate('x', x))
  if (kty === 'EC' && crv === 'P-256') return checkedP256(uncompressed(coordinate('x', x), coordinate('y', y)))
  if (Array.isArray(keys)) fail('INVALID_KEY', 'the key is a JWK set: send one item of its "keys"')
  return fail('INVALID_KEY', 'the key must have kty "OKP" and crv "Ed25519", or kty "EC" and crv "P-256"')
}

function coordinate(name: string, value: unknown): Uint8Array {
  if (typeof value === 'string' && value.length === 43 && isBase64url(value)) return fromBase64url(value)
  return fail('INVALID_KEY', `the key's ${name} must be 32 bytes in canonical base64url: 43 characters, no padding`)
}

const uncompressed = (x: Uint8Array, y: Uint8Array): Uint8Array => concatBytes(Uint8Array.of(4), x, y)
const ed25519Jwk = (bytes: Uint8Array): PublicJwk => ({ kty: 'OKP', crv: 'Ed25519', x: toBase64url(bytes) })

function onCurve<P>(curve: string, decode: () => P): P {
  try {
    return decode()
  } catch {
    return fail('INVALID_KEY', `the key is not a point on the ${curve} curve: check that it was copied whole`)
  }
}

function checkedEd25519(bytes: Uint8Array): PublicJwk {
  const point = onCurve('Ed25519', () => Point.fromBytes(bytes, false))
  if (point.isSmallOrder())
    fail('WEAK_KEY', 'the key is a point of small order, for which anyone can sign: make a new key')
  if (!point.isTorsionFree()) {
    fail('WEAK_KEY', 'the key is a point of mixed order, on whose signatures verifiers disagree: make a new key')
  }
  return ed25519Jwk(bytes)
}

function checkedP256(bytes: Uint8Array): PublicJwk {
  const point = onCurve('P-256', () => p256.Point.fromBytes(bytes).toBytes(false))
  return { kty: 'EC', crv: 'P-256', x: toBase64url(point.subarray(1, 33)), y: toBase64url(point.subarray(33)) }
}

export function didKey(jwk: PublicJwk): string {
  const x = fromBase64url(jwk.x)
  const multikey =
    jwk.kty === 'OKP'
      ? concatBytes(ED25519_CODEC, x)
      : concatBytes(P256_CODEC, p256.Point.fromBytes(uncompressed(x, fromBase64url(jwk.y))).toBytes(true))
  return `${DID_KEY_PREFIX}z${base58.encode(multikey)}`
}

// Checking a point's order takes milliseconds.
const decoded = new LRUCache<string, PublicJwk>({ max: 1024, memoMethod: (did) => Object.freeze(decodeDidKey(did)) })

/** The key that a did:key spells, held to the rules of `pinKey`. */
export const didKeyToJwk = (did: string): PublicJwk => decoded.memo(did)

function decodeDidKey(did: string): PublicJwk {
  if (DID_KEY.test(did)) {
    const multikey = base58.decode(did.slice(DID_KEY_PREFIX.length + 1))
    const key = multikey.subarray(2)
    const has = (codec: Uint8Array): boolean => codec.every((byte, i) => multikey[i] === byte)
    if (has(ED25519_CODEC) && key.length === 32) return checkedEd25519(key)
    if (has(P256_CODEC) && key.length === 33) return checkedP256(key)
  }
  return fail(
    'INVALID_KEY',
    `${quote(did)} is not the did:key of an Ed25519 (z6Mk…) or P-256 (zDna…) key; no other DID is resolved`,
  )
}

/** The one verification method of a did:key. */
export const kidOf = (did: string): string => `${did}#${did.slice(DID_KEY_PREFIX.length)}`
