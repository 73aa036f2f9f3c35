import { generateKeyPairSync } from 'node:crypto'
import { ED25519_TORSION_SUBGROUP } from '@noble/curves/ed25519.js'
import { Point } from '@noble/ed25519'
import { base58 } from '@scure/base'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { didKey, didKeyToJwk, pinKey, signerFromSeed } from '../../src/credentials/keys.ts'
import { describeShared, sharedJson } from '../support/shared.ts'
import { b64u, damaged, fuzz, refusal, signer } from './support.ts'

const newJwk = (type, options, half = 'publicKey') => generateKeyPairSync(type, options)[half].export({ format: 'jwk' })
const p256 = newJwk('ec', { namedCurve: 'P-256' })
const okp = (bytes) => ({ kty: 'OKP', crv: 'Ed25519', x: b64u(bytes) })

describe('pinKey', () => {
  it.each([signer.jwk, p256])('keeps only the canonical members of a $crv key', (jwk) => {
    const pinned = pinKey({ ...jwk, kid: 'mine', use: 'sig', x5u: 'elsewhere', d: null })
    expect(pinned.jwk).toStrictEqual(jwk)
    expect(didKeyToJwk(pinned.did)).toEqual(jwk)
  })

  it('refuses a private key without repeating it', () => {
    const secret = newJwk('ed25519', {}, 'privateKey')
    expect(() => pinKey(secret)).toThrow(refusal('INVALID_KEY', /private/))
    for (const pasted of [secret, JSON.stringify(secret), [secret], { keys: [secret] }]) {
      expect(() => pinKey(pasted)).toThrow(expect.objectContaining({ message: expect.not.stringContaining(secret.d) }))
    }
  })

  it.each([
    ['text', 'z6Mk', /JSON object/],
    ['a key set', { keys: [signer.jwk] }, /JWK set/],
    ['X25519', newJwk('x25519'), /Ed25519/],
    ['P-384', newJwk('ec', { namedCurve: 'P-384' }), /P-256/],
    ['a short x', okp(new Uint8Array(31)), /32 bytes/],
    ['padding', { ...signer.jwk, x: `${signer.jwk.x}=` }, /canonical/],
    ['spare bits', { ...signer.jwk, x: `${signer.jwk.x.slice(0, -1)}B` }, /canonical/],
    ['no y', { ...p256, y: undefined }, /y must/],
    ['a point off P-256', { ...p256, y: p256.x }, /not a point/],
    ['a point off Ed25519', okp(Buffer.from('02'.padEnd(64, '0'), 'hex')), /not a point/],
    ['an unreduced coordinate', okp(Buffer.from(`ee${'ff'.repeat(30)}7f`, 'hex')), /not a point/],
  ])('refuses %s', (_, jwk, message) => {
    expect(() => pinKey(jwk)).toThrow(refusal('INVALID_KEY', message))
  })

  it.each(ED25519_TORSION_SUBGROUP)('refuses the small-order point %s, alone or added to a key', (hex) => {
    const torsion = Point.fromHex(hex)
    expect(() => pinKey(okp(torsion.toBytes()))).toThrow(refusal('WEAK_KEY', /small order/))
    if (torsion.is0()) return
    const mixed = okp(Point.fromBytes(signer.publicKey).add(torsion).toBytes())
    expect(() => pinKey(mixed)).toThrow(refusal('WEAK_KEY', /mixed order/))
    expect(() => didKeyToJwk(didKey(mixed))).toThrow(refusal('WEAK_KEY', /mixed order/))
  })

  it('raises only LdpErrors', () => {
    const coordinate = fc.oneof(fc.uint8Array({ minLength: 32, maxLength: 32 }).map(b64u), fc.jsonValue())
    const shaped = fc.tuple(fc.constantFrom(signer.jwk, p256), coordinate).map(([jwk, x]) => ({ ...jwk, x }))
    fuzz(fc.oneof(fc.jsonValue(), shaped), pinKey, ({ did, jwk }) => expect(didKeyToJwk(did)).toEqual(jwk), 400)
  })
})

describe('did:key', () => {
  it('gives a key one name', () => {
    const multikey = Uint8Array.of(0xed, 1, ...signer.publicKey)
    const x25519 = `did:key:z${base58.encode(multikey.with(0, 0xec))}`
    for (const did of [`did:key:u${b64u(multikey)}`, `${signer.did}#key`, signer.did.replace(':z', ':z1'), x25519]) {
      expect(() => didKeyToJwk(did)).toThrow(refusal('INVALID_KEY', /not the did:key/))
    }
    const names = fc.oneof(damaged(signer.did), damaged(didKey(p256)))
    fuzz(names, didKeyToJwk, (jwk, did) => expect(didKey(jwk)).toBe(did), 600)
  })
})

describeShared('published key vectors', () => {
  it('names both curves as the did:key specification does', () => {
    const { didKeyEd25519, didKeyP256 } = sharedJson('vectors/did.json')
    for (const { did, publicKeyJwk } of [...didKeyEd25519, ...didKeyP256]) {
      expect(pinKey(publicKeyJwk).did).toBe(did)
      expect(didKeyToJwk(did)).toEqual(publicKeyJwk)
    }
    for (const { did, seedHex } of didKeyEd25519) expect(signerFromSeed(Buffer.from(seedHex, 'hex')).did).toBe(did)
  })

  it('resolves neither did:web nor did:jwk', () => {
    const { didWeb, didJwk } = sharedJson('vectors/did.json')
    for (const { did } of [...didWeb, ...didJwk]) {
      expect(() => didKeyToJwk(did)).toThrow(refusal('INVALID_KEY', /no other DID is resolved/))
    }
  })
})
