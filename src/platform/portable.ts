// Byte and Ed25519 primitives for any runtime. `#platform` resolves to node.ts where node:crypto exists.
import { sha256 as nobleSha256 } from '@noble/hashes/sha2.js'
import { base64, base64urlnopad } from '@scure/base'
import { sign } from './ed25519.ts'

const encoder = new TextEncoder()

export const utf8 = (text: string): Uint8Array => encoder.encode(text)
export const sha256 = (data: Uint8Array | string): Uint8Array =>
  nobleSha256(typeof data === 'string' ? utf8(data) : data)
export const toBase64 = (bytes: Uint8Array): string => base64.encode(bytes)
export const toBase64url = (bytes: Uint8Array): string => base64urlnopad.encode(bytes)
/** Callers check the alphabet first: the two platforms differ in what else they tolerate. */
export const fromBase64url = (text: string): Uint8Array => base64urlnopad.decode(text)

export function ed25519Signer(seed: Uint8Array): (message: Uint8Array) => Uint8Array {
  return (message) => sign(message, seed)
}
