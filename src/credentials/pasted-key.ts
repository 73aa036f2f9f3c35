// A public key, in the forms in which people paste one. No message repeats the text, which may be a secret.
import { base64 } from '@scure/base'
import { toBase64url } from '#platform'
import { fail } from '../protocol/errors.ts'
import type { PublicJwk } from '../protocol/stored/claims.ts'
import { pinKey } from './keys.ts'

/** The DER of a SubjectPublicKeyInfo is fixed up to the key's own bytes: RFC 8410 and RFC 5480. */
const ED25519_SPKI = /^MCowBQYDK2VwAyEA[A-Za-z\d+/]{42}[AEIMQUYcgkosw048]=$/
const P256_SPKI = /^MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE[A-Za-z\d+/]{85}[AQgw]==$/
const PEM = /-----BEGIN PUBLIC KEY-----([^-]*)-----END PUBLIC KEY-----/

function jwkOfPem(text: string): object {
  if (text.includes('PRIVATE KEY')) fail('INVALID_KEY', 'the key is private: keep it secret, and give the public key')
  const encoded = PEM.exec(text)?.[1]?.replace(/\s/g, '') ?? ''
  const part = (from: number, to?: number): string => toBase64url(base64.decode(encoded).subarray(from, to))
  if (ED25519_SPKI.test(encoded)) return { kty: 'OKP', crv: 'Ed25519', x: part(-32) }
  if (P256_SPKI.test(encoded)) return { kty: 'EC', crv: 'P-256', x: part(-64, -32), y: part(-32) }
  return fail('INVALID_KEY', 'this PEM is not a whole Ed25519 or P-256 public key')
}

function jwkOfJson(text: string): unknown {
  try {
    const json = JSON.parse(text)
    return json.public_jwk ?? json
  } catch {
    return fail('INVALID_KEY', 'this is not a JWK or a PEM key: `vouchlog keys new FILE` makes one')
  }
}

/** A JWK, a PEM, or the JSON that `vouchlog keys` prints. A private key is refused. */
export const pastedPublicKey = (text: string): PublicJwk =>
  pinKey(text.includes('-----BEGIN') ? jwkOfPem(text) : jwkOfJson(text)).jwk
