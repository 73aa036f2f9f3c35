import fc from 'fast-check'
import { CompactSign, exportJWK, generateKeyPair } from 'jose'
import { describe, expect, it, vi } from 'vitest'
import { isBase64url } from '../../src/credentials/base64url.ts'
import { checkSignature, parseJws, signJws } from '../../src/credentials/jws.ts'
import { pinKey, signerFromSeed } from '../../src/credentials/keys.ts'
import { describeShared, sharedJson } from '../support/shared.ts'
import { b64u, damaged, fuzz, header, rawJws, refusal, signer, signingInput, stranger } from './support.ts'

const payload = { no: false, zero: 0, empty: '', accents: 'naïve 模型 🙂', small: 1e-6 }
const jws = signJws(signer, 'vc+jwt', payload)

describe('parseJws', () => {
  it('returns what was signed', () => {
    expect(parseJws(jws)).toEqual({ jws, header, payload })
  })

  it.each(['none', 'None', 'HS256', 'RS256', 'ES256K', 'toString', undefined, ['EdDSA']])('refuses alg %j', (alg) => {
    expect(() => parseJws(rawJws({ alg }, {}, () => []))).toThrow(refusal('UNSUPPORTED_ALGORITHM', /alg/))
  })

  it.each([
    ['two parts', signingInput(jws), /three parts/],
    ['five parts', `${jws}.AA.AA`, /three parts/],
    ['padding', `${jws}==`, /signature is not canonical/],
    ['a final newline', `${jws}\n`, /line breaks/],
    ['spare bits', `${jws.slice(0, -1)}B`, /signature is not canonical/],
    ['crit', rawJws({ ...header, crit: ['exp'] }, {}), /crit/],
    ['a null crit', rawJws({ ...header, crit: null }, {}), /crit/],
    ['b64', rawJws({ ...header, b64: true }, {}), /b64/],
    ['a numeric kid', rawJws({ ...header, kid: 7 }, {}), /kid must be text/],
    ['a null header', rawJws(null, {}), /JSON object/],
    ['a detached payload', rawJws(header, Buffer.alloc(0)), /payload is not JSON/],
    ['Latin-1', rawJws(header, Buffer.from('"é"', 'latin1')), /not UTF-8/],
    ['deep nesting', rawJws(header, Buffer.from('['.repeat(9000) + ']'.repeat(9000))), /too deep/],
  ])('refuses %s', (_, text, message) => {
    expect(() => parseJws(text)).toThrow(refusal('INVALID_CREDENTIAL', message))
  })

  it('neither reads nor writes an oversized JWS', () => {
    const large = { text: 'x'.repeat(30_000) }
    expect(() => parseJws(rawJws(header, large))).toThrow(refusal('TOO_LARGE', /limit/))
    expect(() => signJws(signer, 'JWT', large)).toThrow(refusal('TOO_LARGE', /limit/))
  })

  it('raises only LdpErrors', () => {
    const headers = fc.jsonValue().map((value) => rawJws(value, {}, () => []))
    fuzz(fc.oneof(damaged(jws), headers, fc.string({ unit: 'binary' })), parseJws)
  })

  it('calls base64url canonical exactly when encoding gives it back', () => {
    const property = fc.property(fc.stringMatching(/^[\w=+-]{0,9}$/), (text) => {
      expect(isBase64url(text)).toBe(b64u(Buffer.from(text, 'base64url')) === text)
    })
    fc.assert(property, { seed: 1, numRuns: 3000 })
  })
})

describe('checkSignature', () => {
  it('accepts both names of the algorithm, from the right key only', async () => {
    expect(await checkSignature(jws, signer.jwk)).toBe(true)
    expect(await checkSignature(rawJws({ alg: 'Ed25519' }, {}), signer.jwk)).toBe(true)
    expect(await checkSignature(jws, stranger.jwk)).toBe(false)
  })

  it('fails when any character changes', async () => {
    const changed = [...jws].map((char, i) => jws.slice(0, i) + (char === 'A' ? 'B' : 'A') + jws.slice(i + 1))
    expect(await Promise.all(changed.map((text) => checkSignature(text, signer.jwk)))).not.toContain(true)
  })

  it('holds the algorithm to the key', async () => {
    const { privateKey, publicKey } = await generateKeyPair('ES256')
    const { jwk } = pinKey(await exportJWK(publicKey))
    const es256 = await new CompactSign(Buffer.from('{}')).setProtectedHeader({ alg: 'ES256' }).sign(privateKey)
    expect(await checkSignature(es256, jwk)).toBe(true)
    expect(await checkSignature(es256, signer.jwk)).toBe(false)
    expect(await checkSignature(jws, jwk)).toBe(false)
    expect(await checkSignature(rawJws({ alg: 'ES256' }, {}), signer.jwk)).toBe(false)
  })

  it('takes no key from the header, and fetches none', async () => {
    const fetch = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('no fetch is expected'))
    const keys = { jwk: stranger.jwk, jku: 'https://keys.invalid/', x5u: 'https://keys.invalid/', x5c: ['AA=='] }
    const forged = rawJws({ ...header, ...keys }, {}, stranger.sign)
    expect(parseJws(forged).header).toEqual(header)
    expect(await checkSignature(forged, signer.jwk)).toBe(false)
    expect(fetch).not.toHaveBeenCalled()
    fetch.mockRestore()
  })
})

describeShared('published JWS vectors', () => {
  it('reproduces and verifies the signature of RFC 8037', async () => {
    const { privateJwk, compact } = sharedJson('vectors/rfc8037-jws.json')
    const { sign, jwk } = signerFromSeed(Buffer.from(privateJwk.d, 'base64url'))
    expect(b64u(sign(Buffer.from(signingInput(compact))))).toBe(compact.split('.')[2])
    expect(await checkSignature(compact, jwk)).toBe(true)
  })

  it('agrees on every signature of the VC-JOSE-COSE suite', async () => {
    for (const { jws, publicKeyJwk, signatureValid } of sharedJson('vectors/vc-jose.json').cases) {
      expect(await checkSignature(jws, pinKey(publicKeyJwk).jwk)).toBe(signatureValid)
    }
  })
})
