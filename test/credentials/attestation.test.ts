import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { checkTimes, readCredential, signAttestation } from '../../src/credentials/attestation.ts'
import { parseJws } from '../../src/credentials/jws.ts'
import { kidOf } from '../../src/credentials/keys.ts'
import { Claim } from '../../src/protocol/stored/claims.ts'
import { itWithPyJwt, verifyWithDidJwt, verifyWithPyJwt } from '../support/outside-verifiers.ts'
import { describeShared, sharedJson } from '../support/shared.ts'
import { fuzz, header, rawJws, refusal, signer, signingInput, stranger } from './support.ts'

const BASE = 'https://www.w3.org/ns/credentials/v2'
const UNDEFINED_TERMS = 'https://www.w3.org/ns/credentials/undefined-terms/v2'
const NOW = Date.parse('2025-01-02T10:00:00Z')
const MINUTE = 60_000
const id = 'urn:uuid:6f1c1f0e-52a4-4a5c-9d53-0d8f1f6f2b11'
const subject = {
  delegate_id: 'ldp:delegate:réparateur',
  model_version: '2024.11',
  skill: 'code-repair',
  claim_type: 'externally_benchmarked',
  benchmark: 'swe-bench-verified',
  quality_score: 0.792,
  sample_size: 500,
}
const observed = {
  log_size: 9,
  self_reported_share: 0,
  sources: [{ source: 'router', count: 4, mean: 1e-6, self_reported: false }],
}
const summary = { type: 'ObservationSummary', ...observed }
const least = {
  '@context': [BASE, UNDEFINED_TERMS],
  type: ['VerifiableCredential', 'QualityAttestation'],
  id,
  issuer: signer.did,
  validFrom: '2025-01-02T10:00:00Z',
  credentialSubject: subject,
}
const claim = { ...subject, id, valid_from: NOW }
const input = { subject, id, issuedAt: NOW + 999, validFrom: NOW }
const everything = {
  ...input,
  status: { list: 'https://registry.example/status/0', index: 94_567 },
  evidence: [{ sha256: 'ab' }, { type: 'Report', passed: false }],
  observed,
}
const full = signAttestation(signer, { ...everything, validUntil: NOW + MINUTE })

const read = (changes, headerChanges = {}) =>
  readCredential(rawJws({ ...header, ...headerChanges }, { ...least, ...changes }, () => []))
const about = (changes) => ({ credentialSubject: { ...subject, ...changes } })

describe('signAttestation', () => {
  it('writes what readCredential reads', () => {
    const credential = readCredential(full)
    expect(credential).toMatchObject({ issuer: signer.did, kid: header.kid, issuedAt: NOW })
    expect(credential.claim).toStrictEqual({ ...claim, valid_until: NOW + MINUTE, observed })
    expect(credential.payload.evidence).toEqual([
      { type: 'Evidence', sha256: 'ab' },
      { type: 'Report', passed: false },
      summary,
    ])
    expect(credential.status).toEqual({
      type: 'BitstringStatusListEntry',
      statusPurpose: 'revocation',
      statusListIndex: '94567',
      statusListCredential: 'https://registry.example/status/0',
    })
  })

  it.each([
    [{ evidence: [summary] }, 'INVALID_REQUEST', /from_observations/],
    [{ evidence: [{ type: ['Report', 'ObservationSummary'] }] }, 'INVALID_REQUEST', /from_observations/],
    [{ evidence: [{ type: 5 }] }, 'INVALID_REQUEST', /evidence\[0\].type/],
    [{ validUntil: NOW - 1 }, 'INVALID_CREDENTIAL', /validUntil/],
    [{ subject: { ...subject, benchmark: undefined } }, 'INVALID_CREDENTIAL', /benchmark is required/],
  ])('refuses to sign %j', (changes, code, message) => {
    expect(() => signAttestation(signer, { ...input, ...changes })).toThrow(refusal(code, message))
  })

  const forged = `${signingInput(signAttestation(signer, input))}.${full.split('.')[2]}`

  const lasting = signAttestation(signer, { ...everything, validUntil: Date.now() + 60 * MINUTE })

  it.each([NOW + 1, Date.parse('9999-12-31T23:59:59.999Z')])('ends the claim at a validUntil of %d', (validUntil) => {
    expect(readCredential(signAttestation(signer, { ...input, validUntil })).claim.valid_until).toBe(validUntil)
  })

  it('is verified by did-jwt, until it expires', async () => {
    expect(await verifyWithDidJwt(lasting)).toEqual(parseJws(lasting).payload)
    await expect(verifyWithDidJwt(full)).rejects.toThrow(/expired/)
    await expect(verifyWithDidJwt(forged)).rejects.toThrow(/invalid_signature/)
  })

  itWithPyJwt('is verified by PyJWT, until it expires', () => {
    expect(verifyWithPyJwt(lasting, signer.jwk)).toEqual(parseJws(lasting).payload)
    expect(() => verifyWithPyJwt(full, signer.jwk)).toThrow(/ExpiredSignatureError/)
    expect(() => verifyWithPyJwt(forged, signer.jwk)).toThrow(/InvalidSignatureError/)
  })
})

describe('readCredential', () => {
  it.each([
    ['the least', {}, {}],
    ['an issuer object', { issuer: { id: signer.did, name: 'Lab' } }, {}],
    ['nulls', { validUntil: null, exp: null, evidence: null, ...about({ latency_p50_ms: null }) }, { cty: null }],
    ['extra fields', { name: 'x', ...about({ valid_until: 1, observed, note: 'x' }) }, { extra: 1 }],
    ['agreeing claims', { iss: signer.did, jti: id, sub: 'did:x:1', ...about({ id: 'did:x:1' }) }, {}],
    ['a list of one subject', { credentialSubject: [subject] }, {}],
    ['a lone item of evidence', { evidence: { type: 'Report' } }, {}],
    ['an offset', { validFrom: '2025-01-02T11:00:00+01:00' }, {}],
    ['a context of its own', { '@context': [BASE, { '@vocab': 'https://lab.example/#' }] }, {}],
    ['full media types', {}, { typ: 'application/vc+jwt', cty: 'vc' }],
    ['a kid relative to iss', { iss: signer.did }, { kid: header.kid.slice(signer.did.length) }],
  ])('accepts %s', (_, changes, headerChanges) => {
    const credential = read(changes, headerChanges)
    expect(credential.claim).toStrictEqual(claim)
    expect(credential.issuer).toBe(signer.did)
  })

  it('accepts an enrolled id as the issuer, with any kid or none', () => {
    expect(read({ issuer: 'swe bench' }, { kid: 'k1' })).toMatchObject({ issuer: 'swe bench', kid: 'k1' })
    expect(read({ issuer: 'swe bench' }, { kid: undefined }).kid).toBeUndefined()
  })

  it('ends a claim at the earlier of validUntil and exp', () => {
    const validUntil = '2025-01-02T10:01:00Z'
    expect(read({ validUntil, exp: NOW / 1000 + 30 }).claim.valid_until).toBe(NOW + 30_000)
    expect(read({ validUntil, exp: 253_402_300_799 }).claim.valid_until).toBe(NOW + MINUTE)
  })

  it.each([
    [{}, { typ: 'JWT' }, /typ must/],
    [{}, { typ: undefined }, /typ must/],
    [{}, { cty: 'vp' }, /cty must/],
    [{}, { kid: kidOf(stranger.did) }, /kid must/],
    [{}, { kid: `${signer.did}x` }, /kid must/],
    [{ vc: {} }, {}, /^vc: /],
    [{ vp: {} }, {}, /^vp: /],
    [{ '@context': [UNDEFINED_TERMS, BASE] }, {}, /@context must begin/],
    [{ '@context': [BASE] }, {}, /@context must end/],
    [{ '@context': [BASE, UNDEFINED_TERMS, 'https://lab.example/'] }, {}, /@context must end/],
    [{ type: 'VerifiableCredential' }, {}, /QualityAttestation/],
    [{ type: ['QualityAttestation'] }, {}, /VerifiableCredential/],
    [{ id: undefined }, {}, /id is required/],
    [{ id: '17' }, {}, /id: must be a URL/],
    [{ issuer: { name: 'Lab' } }, {}, /^issuer/],
    [{ iss: stranger.did }, {}, /iss must equal issuer/],
    [{ jti: 'urn:other' }, {}, /jti must equal id/],
    [{ sub: 'did:x:2', ...about({ id: 'did:x:1' }) }, {}, /sub must equal/],
    [{ validFrom: '2025-01-02T10:00:00' }, {}, /validFrom: must be an RFC 3339/],
    [{ validFrom: '2025-02-30T10:00:00Z' }, {}, /validFrom: must be an RFC 3339/],
    [{ validUntil: '2025-01-02T09:59:59Z' }, {}, /validUntil .* before validFrom/],
    [{ iat: NOW }, {}, /iat: .* not milliseconds/],
    [{ exp: NOW }, {}, /exp: .* not milliseconds/],
    [{ nbf: NOW }, {}, /nbf: .* not milliseconds/],
    [{ credentialStatus: { id: 'urn:x' } }, {}, /credentialStatus.*type/],
    [{ credentialSchema: { type: 'JsonSchema' } }, {}, /credentialSchema.*id/],
    [{ evidence: [{ sha256: 'ab' }] }, {}, /evidence\[0\].type/],
    [{ evidence: [{ ...summary, log_size: -1 }] }, {}, /evidence: log_size/],
    [{ evidence: [summary, summary] }, {}, /more than one/],
    [{ credentialSubject: [subject, subject] }, {}, /2 subjects/],
    [about({ quality_score: 85 }), {}, /quality_score: must be from 0 to 1/],
    [about({ sample_size: 0 }), {}, /sample_size/],
    [about({ claim_type: 'self_claimed' }), {}, /claim_type/],
    [about({ benchmark: null }), {}, /benchmark is required/],
  ])('refusal %#: names the field', (changes, headerChanges, message) => {
    expect(() => read(changes, headerChanges)).toThrow(refusal('INVALID_CREDENTIAL', message))
  })

  it('returns a sound claim or raises an LdpError, whatever a member holds', () => {
    const { payload } = parseJws(full)
    const names = [...Object.keys(payload), 'exp', 'nbf', 'sub', 'jti', 'credentialSchema', '__proto__']
    const change = (keys) => fc.dictionary(fc.constantFrom(...keys), fc.jsonValue(), { maxKeys: 2 })
    const changes = fc.oneof(change(names), change(Object.keys(subject)).map(about))
    const payloads = fc.oneof(
      fc.jsonValue(),
      changes.map((members) => ({ ...payload, ...members })),
    )
    const readPayload = (value) => readCredential(rawJws(header, value, () => []))
    fuzz(payloads, readPayload, ({ claim }) => expect(Claim.parse(claim)).toEqual(claim), 3000)
  })
})

describe('checkTimes', () => {
  it.each([
    ['validFrom', { validFrom: '2025-01-02T10:05:00Z' }],
    ['iat', { iat: NOW / 1000 + 300 }],
    ['nbf', { nbf: NOW / 1000 + 300 }],
  ])('lets %s run five minutes ahead and no more', (name, changes) => {
    expect(() => checkTimes(read(changes), NOW)).not.toThrow()
    expect(() => checkTimes(read(changes), NOW - 1)).toThrow(refusal('CREDENTIAL_NOT_YET_VALID', `^${name} is`))
  })

  it('expires a credential on the dot', () => {
    expect(() => checkTimes(readCredential(full), NOW + MINUTE - 1)).not.toThrow()
    expect(() => checkTimes(readCredential(full), NOW + MINUTE)).toThrow(refusal('CREDENTIAL_EXPIRED', /10:01:00/))
  })
})

describeShared('the VC-JOSE-COSE suite', () => {
  it('has each credential refused for its own reason', () => {
    const notOurs = /iat: must be a number of seconds/
    const reasons = { 6: notOurs, 8: notOurs, 12: notOurs, 13: /typ must/, 15: /^v[cp]: / }
    for (const { jws, suiteTest } of sharedJson('vectors/vc-jose.json').cases) {
      expect(() => readCredential(jws)).toThrow(refusal('INVALID_CREDENTIAL', reasons[suiteTest]))
    }
  })

  it('has its envelopes accepted around a quality claim', () => {
    for (const envelope of Object.values(sharedJson('vectors/vc-jose.json').unsecuredCredentials)) {
      const credential = read({ ...envelope, type: least.type, credentialSubject: subject })
      expect(credential).toMatchObject({ issuer: envelope.issuer, claim: { id: envelope.id } })
    }
  })
})
