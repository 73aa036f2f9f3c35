// C2SP signed notes, with Ed25519 keys.
import { equalBytes } from '@noble/curves/utils.js'
import { bytesToHex, concatBytes } from '@noble/hashes/utils.js'
import { LRUCache } from 'lru-cache'
import { sha256, toBase64, utf8 } from '#platform'
import type { Signer } from '../credentials/keys.ts'
import { verify } from '../platform/ed25519.ts'
import { fail, quote } from '../protocol/errors.ts'
import { asWritten, readBase64, refuse } from './text.ts'

const ED25519_TYPE = Uint8Array.of(1)
const KEY_ID_SIZE = 4
const MAX_SIGNATURES = 100
const KEY_NAME = /^[^\s+\p{Cc}\p{Cs}]+$/u
const FORBIDDEN_CHARACTER = /[^\n -\u{10ffff}]|\p{Cs}/u

export type NoteSigner = Pick<Signer, 'publicKey' | 'sign'>

export interface VerifierKey {
  name: string
  keyId: Uint8Array
  publicKey: Uint8Array
}

function keyIdOf(name: string, publicKey: Uint8Array): Uint8Array {
  if (!KEY_NAME.test(name)) {
    fail(
      'INVALID_KEY',
      `a log's name must not be empty, or hold spaces, "+" or control characters (got ${quote(name)})`,
    )
  }
  return sha256(concatBytes(utf8(`${name}\n`), ED25519_TYPE, publicKey)).subarray(0, KEY_ID_SIZE)
}

export const verifierKey = (name: string, publicKey: Uint8Array): string =>
  `${name}+${bytesToHex(keyIdOf(name, publicKey))}+${toBase64(concatBytes(ED25519_TYPE, publicKey))}`

/** No message repeats the key, in case a private one was pasted. */
export function parseVerifierKey(vkey: string): VerifierKey {
  const [, name, id, encoded] = /^([^+]+)\+([\da-f]{8})\+(.{44})$/i.exec(vkey.trim()) ?? []
  if (!name || !id || !encoded)
    fail('INVALID_KEY', 'the log key must be written name+keyid+base64, as /log/key serves it')
  const typed = readBase64(encoded, 'the last part of the log key', 'INVALID_KEY')
  if (typed[0] !== ED25519_TYPE[0] || typed.length !== 33) fail('INVALID_KEY', 'the log key is not an Ed25519 key')
  const publicKey = typed.subarray(1)
  const keyId = keyIdOf(name, publicKey)
  if (bytesToHex(keyId) !== id.toLowerCase()) {
    fail('INVALID_KEY', "the log key's id does not fit its name and key: check that it was copied whole")
  }
  return { name, keyId, publicKey }
}

/** `text` ends with a newline. */
export function signNote(text: string, name: string, ...signers: NoteSigner[]): string {
  const line = (signer: NoteSigner): string =>
    `— ${name} ${toBase64(concatBytes(keyIdOf(name, signer.publicKey), signer.sign(utf8(text))))}\n`
  return `${text}\n${signers.map(line).join('')}`
}

// A page of proofs repeats one checkpoint, and checking its signature takes a millisecond.
const opened = new LRUCache<string, string>({ max: 16 })

/** The text of a note that `key` signed. Signatures by other keys, such as witnesses', are passed over. */
export function openNote(note: string, key: VerifierKey, what = 'the note'): string {
  const written = asWritten(note, what)
  const cacheKey = `${key.name}+${toBase64(key.publicKey)}\n${written}`
  const known = opened.get(cacheKey)
  if (known !== undefined) return known

  const { text, signatures } = splitNote(written, key, what)
  const keyName = quote(`${key.name}+${bytesToHex(key.keyId)}`)
  if (signatures.length === 0) refuse(`${what} is not signed by the key ${keyName}: it may be from another log`)
  for (const signature of signatures) {
    if (signature.length === 64 && verify(signature, utf8(text), key.publicKey, { zip215: false })) continue
    refuse(`${what} has a bad signature by the key ${keyName}: it was changed after signing, or forged`)
  }
  opened.set(cacheKey, text)
  return text
}

/** Checks the form of every signature, and returns those that name `key`. */
function splitNote(note: string, key: VerifierKey, what: string): { text: string; signatures: Uint8Array[] } {
  if (FORBIDDEN_CHARACTER.test(note)) refuse(`${what} holds a control character or an unpaired surrogate`)
  const blank = note.lastIndexOf('\n\n')
  if (blank < 0) refuse(`${what} has no signatures: a blank line and a line starting "— " must follow its text`)
  const lines = note.slice(blank + 2, -1).split('\n')
  if (lines.length > MAX_SIGNATURES) refuse(`${what} has more than ${MAX_SIGNATURES} signatures`)
  const signatures = lines.flatMap((line) => {
    const [, name = '', encoded = ''] = /^— (\S+) (\S+)$/.exec(line) ?? []
    if (!KEY_NAME.test(name))
      refuse(`${what} has a signature line that is not "— name base64" in UTF-8: ${quote(line)}`)
    const bytes = readBase64(encoded, `a signature of ${what}`)
    if (bytes.length <= KEY_ID_SIZE) refuse(`a signature of ${what} is cut short`)
    const isOwn = name === key.name && equalBytes(bytes.subarray(0, KEY_ID_SIZE), key.keyId)
    return isOwn ? [bytes.subarray(KEY_ID_SIZE)] : []
  })
  return { text: note.slice(0, blank + 1), signatures }
}
