import fc from 'fast-check'
import { expect } from 'vitest'
import { kidOf, signerFromSeed } from '../../src/credentials/keys.ts'
import { LdpError } from '../../src/protocol/errors.ts'

export const seedOf = (byte) => new Uint8Array(32).fill(byte)
export const signer = signerFromSeed(seedOf(1))
export const stranger = signerFromSeed(seedOf(2))

export const b64u = (bytes) => Buffer.from(bytes).toString('base64url')

export const signingInput = (jws) => jws.slice(0, jws.lastIndexOf('.'))

/** A JWS with any header and payload: JSON values, or bytes as they are. */
export function rawJws(header, payload, sign = signer.sign) {
  const input = [header, payload].map((part) => b64u(Buffer.isBuffer(part) ? part : JSON.stringify(part))).join('.')
  return `${input}.${b64u(sign(Buffer.from(input)))}`
}

export const header = { alg: 'EdDSA', typ: 'vc+jwt', kid: kidOf(signer.did) }

export const refusal = (code, message) =>
  expect.objectContaining({ name: 'LdpError', code, message: expect.stringMatching(message) })

/** `text` with a few stretches replaced. */
export const damaged = (text) =>
  fc
    .array(
      fc.tuple(
        fc.nat(text.length),
        fc.nat(4),
        fc.oneof(fc.constantFrom('', '\n', '\0', '.', '=', '+', ' ', '\ud800'), fc.string({ maxLength: 2 })),
      ),
      { minLength: 1, maxLength: 3 },
    )
    .map((edits) => edits.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(at + cut), text))

/** Whatever the input, `read` returns or refuses with a 4xx LdpError. `accepted` checks what it returns. */
export function fuzz(inputs, read, accepted = () => {}, numRuns = 1500) {
  let refused = 0
  const property = fc.property(inputs, (input) => {
    try {
      accepted(read(input), input)
    } catch (error) {
      if (!(error instanceof LdpError && error.status < 500)) throw error
      refused++
    }
  })
  fc.assert(property, { seed: 1, numRuns })
  expect(refused).toBeGreaterThan(0)
}
