// An issuer's own keys on disk, as PEM or JWK. No message repeats what a file holds.
import { createPrivateKey, createPublicKey, generateKeyPairSync, type JsonWebKey } from 'node:crypto'
import { mkdir, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { pinKey, type Signer, signerFromSeed } from '../credentials/keys.ts'
import { fail, within } from '../protocol/errors.ts'
import type { PublicJwk } from '../protocol/stored/claims.ts'
import { nameOf, readText } from './input.ts'

export async function makeKeyFile(path: string): Promise<void> {
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  try {
    await writeFile(path, pem, { flag: 'wx', mode: 0o600, flush: true })
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
    fail('CONFLICT', `${path} exists, and a key is never overwritten: choose another name`)
  }
}

/** `given` is a path, or the key itself. */
async function readJwk(given: string, flag: string): Promise<{ place: string; jwk: JsonWebKey }> {
  const isPasted = /^\s*\{|-----BEGIN/.test(given)
  const text = isPasted ? given.trim() : await readText(given)
  const place = isPasted ? flag : nameOf(given)
  try {
    if (!text.startsWith('{')) {
      const read = text.includes('PRIVATE KEY') ? createPrivateKey : createPublicKey
      return { place, jwk: read(text).export({ format: 'jwk' }) }
    }
    const json = JSON.parse(text)
    return { place, jwk: json.public_jwk ?? json }
  } catch {
    return fail('INVALID_KEY', `${place} is not a JWK or an unencrypted PEM key: \`vouchlog keys new FILE\` makes one`)
  }
}

export async function readSigner(given: string): Promise<Signer> {
  const { place, jwk } = await readJwk(given, '--key')
  if (typeof jwk.d !== 'string') fail('INVALID_KEY', `${place} is a public key: signing takes the private one`)
  const seed = Buffer.from(jwk.d, 'base64url')
  if (jwk.crv !== 'Ed25519' || seed.length !== 32) {
    fail('INVALID_KEY', `${place} is not an Ed25519 key: sign with another tool, and use \`vouchlog submit\``)
  }
  return signerFromSeed(seed)
}

/** Checked here, so that a private key given by mistake never leaves this machine. */
export async function readPublicKey(given: string | undefined): Promise<PublicJwk | undefined> {
  if (given === undefined) return undefined
  const { place, jwk } = await readJwk(given, '--public-key')
  if (jwk.d)
    fail(
      'INVALID_KEY',
      `${place} is a private key, and was not sent: \`vouchlog keys public FILE\` prints its public half`,
    )
  return within(place, () => pinKey(jwk).jwk)
}
