// The primitives of portable.ts on node:crypto, which is several times faster.
import { Buffer } from 'node:buffer'
import { createPrivateKey, hash, sign } from 'node:crypto'

const PKCS8_ED25519_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex')

const view = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)

export const utf8 = (text: string): Uint8Array => Buffer.from(text)
// A digest returned as text and copied into Buffer's pool is quicker than one returned in a buffer of its own.
export const sha256 = (data: Uint8Array | string): Uint8Array => Buffer.from(hash('sha256', data, 'binary'), 'binary')
export const toBase64 = (bytes: Uint8Array): string => view(bytes).toString('base64')
export const toBase64url = (bytes: Uint8Array): string => view(bytes).toString('base64url')
export const fromBase64url = (text: string): Uint8Array => Buffer.from(text, 'base64url')

export function ed25519Signer(seed: Uint8Array): (message: Uint8Array) => Uint8Array {
  const key = createPrivateKey({ key: Buffer.concat([PKCS8_ED25519_PREFIX, seed]), format: 'der', type: 'pkcs8' })
  return (message) => sign(null, message, key)
}
