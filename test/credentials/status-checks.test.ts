// Hosted credentials, checked against a real server by Digital Bazaar's `checkStatus`, with its defaults.
import { createHash, createPublicKey, verify } from 'node:crypto'
import { contexts } from '@digitalbazaar/credentials-context'
import { checkStatus } from '@digitalbazaar/vc-bitstring-status-list'
import { base58 } from '@scure/base'
import canonicalize from 'canonicalize'
import { decodeJwt } from 'jose'
import { expect, test } from 'vitest'
import { verifyWithDidJwt } from '../support/outside-verifiers.ts'
import { claim, manualClock, startRegistry } from '../support/registry.ts'

const hash = (value) => createHash('sha256').update(canonicalize(value)).digest()

/** The proof of eddsa-jcs-2022, by Node's own Ed25519. */
const suite = {
  type: 'DataIntegrityProof',
  matchProof: async ({ proof }) => proof.cryptosuite === 'eddsa-jcs-2022',
  async verifyProof({ proof: { proofValue, ...options }, document }) {
    const [controller, multikey] = options.verificationMethod.split('#')
    const x = Buffer.from(base58.decode(multikey.slice(1)).subarray(2)).toString('base64url')
    const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } })
    const verified = verify(
      null,
      Buffer.concat([hash(options), hash(document)]),
      key,
      base58.decode(proofValue.slice(1)),
    )
    return { verified, verificationMethod: { id: options.verificationMethod, controller } }
  },
}

async function documentLoader(url) {
  if (contexts.has(url)) return { document: contexts.get(url) }
  if (url.startsWith('http://127.0.0.1:')) return { document: await verifyWithDidJwt(await (await fetch(url)).text()) }
  return {
    document: { '@context': 'https://www.w3.org/ns/did/v1', id: url, assertionMethod: [`${url}#${url.slice(8)}`] },
  }
}

async function isRevoked({ jws }) {
  const { error, results } = await checkStatus({ credential: decodeJwt(jws), documentLoader, suite })
  if (error) throw error
  return results[0].status
}

test("a credential's list has the credential's issuer, even after a rotation", async () => {
  const registry = await startRegistry()
  await registry.delegate('a')
  const [one, two] = [await registry.issuer('one'), await registry.issuer('two')]
  const issued = [await one.attest(claim('a', 0.5)), await two.attest(claim('a', 0.6))]
  await registry.admin.rotateKey({ id: 'one' })
  issued.push(await one.attest(claim('a', 0.7)))
  expect(await Promise.all(issued.map(isRevoked))).toEqual([false, false, false])
  await one.revoke({ id: issued[0].id, reason: 'mistaken' })
  expect(await Promise.all(issued.map(isRevoked))).toEqual([true, false, false])
  await expect(one.statusList({ list: 0, issuer: 'one' })).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

test('a list expires, is renewed though nothing changed, and can be read from any origin', async () => {
  const clock = manualClock()
  const registry = await startRegistry({ clock })
  for (const path of ['/v1/status-lists/0', `/v1/status-lists/0?issuer=${(await registry.issuer('lab')).did}`]) {
    for (let hour = 0; hour < 2; hour++, clock.advance(3_600_000)) {
      const response = await fetch(registry.url() + path)
      expect(response.headers.get('access-control-allow-origin')).toBe('*')
      expect(decodeJwt(await response.text())).toMatchObject({
        validFrom: clock.iso(),
        validUntil: clock.iso(3_600_000),
      })
    }
  }
})
