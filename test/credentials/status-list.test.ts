import { createHash } from 'node:crypto'
import { gunzipSync, gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { parseJws } from '../../src/credentials/jws.ts'
import {
  decodeList,
  encodeList,
  STATUS_LIST_SIZE,
  signStatusList,
  statusOf,
} from '../../src/credentials/status-list.ts'
import { statusWithDigitalBazaar, verifyWithDidJwt } from '../support/outside-verifiers.ts'
import { describeShared, sharedJson } from '../support/shared.ts'
import { b64u, damaged, fuzz, refusal, signer } from './support.ts'

const url = 'https://registry.example/status/0'
const revoked = [0, 7, 9, 94_567, STATUS_LIST_SIZE - 1]
const setIn = (bits) => [...Array(bits.length * 8).keys()].filter((index) => statusOf(bits, index))
const encoded = (bytes) => `u${b64u(gzipSync(bytes))}`

describe('status lists', () => {
  it('are read by did-jwt and @digitalbazaar/vc-bitstring-status-list', async () => {
    const list = await verifyWithDidJwt(signStatusList(signer, { url, revoked: new Set(revoked), at: Date.now() }))
    expect(list).toMatchObject({
      id: url,
      type: ['VerifiableCredential', 'BitstringStatusListCredential'],
      credentialSubject: { type: 'BitstringStatusList', statusPurpose: 'revocation' },
    })
    for (const index of [...revoked, 1, 8, 94_566]) {
      expect(await statusWithDigitalBazaar(list.credentialSubject.encodedList, index)).toBe(revoked.includes(index))
    }
  })

  it('fit in a JWS even when they do not compress', () => {
    const noise = createHash('shake256', { outputLength: STATUS_LIST_SIZE / 8 }).digest()
    const { payload } = parseJws(signStatusList(signer, { url, revoked: setIn(noise), at: 0 }))
    expect(noise.equals(decodeList(payload.credentialSubject.encodedList))).toBe(true)
  })

  it.each([-1, 0.5, Number.NaN, STATUS_LIST_SIZE])('have no index %d', (index) => {
    expect(() => encodeList([index])).toThrow(refusal('INVALID_CREDENTIAL', /statusListIndex/))
    expect(() => statusOf(decodeList(encodeList([])), index)).toThrow(refusal('INVALID_CREDENTIAL', /statusListIndex/))
  })

  it.each([
    ['no prefix', encodeList([]).slice(1), 'INVALID_CREDENTIAL', /"u"/],
    ['no data', 'u', 'INVALID_CREDENTIAL', /0 entries/],
    ['too few entries', encoded(new Uint8Array(100)), 'INVALID_CREDENTIAL', /800 entries/],
    ['plain bytes', `u${b64u(new Uint8Array(16_384))}`, 'INVALID_CREDENTIAL', /gzip/],
    ['its end cut off', encodeList(revoked).slice(0, 41), 'INVALID_CREDENTIAL', /gzip/],
    ['a huge inflated size', encoded(new Uint8Array(20_000_000)), 'TOO_LARGE', /limit/],
  ])('are refused with %s', (_, list, code, message) => {
    expect(() => decodeList(list)).toThrow(refusal(code, message))
  })

  it('raise only LdpErrors', () => {
    fuzz(fc.oneof(damaged(encodeList(revoked)), fc.string()), decodeList)
  })
})

describeShared('published status lists', () => {
  it('decode to the stated bits, and encode to the same bytes', () => {
    const inflate = (list) => gunzipSync(Buffer.from(list.slice(1), 'base64url'))
    for (const { encodedList, entries, setIndexes } of sharedJson('vectors/status-lists.json').bitstring) {
      const bits = decodeList(encodedList)
      expect([bits.length * 8, setIn(bits)]).toEqual([entries, setIndexes])
      expect(inflate(encodeList(setIndexes)).equals(inflate(encodedList))).toBe(true)
    }
  })
})
