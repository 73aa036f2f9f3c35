// An issuer that keeps its own key and signs with jose, using none of our code.
import { CompactSign, exportJWK, generateKeyPair } from 'jose'

export async function outsideKey(alg = 'EdDSA') {
  const { privateKey, publicKey } = await generateKeyPair(alg)
  const sign = (payload, header = {}) =>
    new CompactSign(new TextEncoder().encode(typeof payload === 'string' ? payload : JSON.stringify(payload)))
      .setProtectedHeader({ alg, typ: 'vc+jwt', ...header })
      .sign(privateKey)
  return { jwk: await exportJWK(publicKey), sign }
}

/** The least credential that is accepted. */
export const credential = (issuer, subject = {}, more = {}) => ({
  '@context': ['https://www.w3.org/ns/credentials/v2', 'https://www.w3.org/ns/credentials/undefined-terms/v2'],
  type: ['VerifiableCredential', 'QualityAttestation'],
  id: `urn:uuid:${crypto.randomUUID()}`,
  issuer,
  validFrom: '2026-01-01T00:00:00Z',
  credentialSubject: {
    delegate_id: 'a',
    model_version: 'v1',
    skill: 'code',
    claim_type: 'externally_benchmarked',
    benchmark: 'bench',
    quality_score: 0.8,
    sample_size: 500,
    ...subject,
  },
  ...more,
})

export const kidOf = (did) => `${did}#${did.slice('did:key:'.length)}`

export async function outsideIssuer(registry, id, { alg, ...more } = {}) {
  const key = await outsideKey(alg)
  const client = await registry.issuer(id, { public_jwk: key.jwk, ...more })
  const signed = (subject, members) => key.sign(credential(client.did, subject, members), { kid: kidOf(client.did) })
  return Object.assign(client, { key, signed })
}
