// C2SP signed notes, with Ed25519 keys.
import { equalBytes } from '@noble/curves/utils.js'
import { bytesToHex, concatBytes } from '@noble/hashes/utils.js'
import { LRUCache } from 'lru-cache'
import { sha256, toBase64, utf8 } from '#platform'
import type { Signer } from '../credentials/keys.ts'
import { verify } from '../platform/ed25519.ts'
import { fail, quote } from '../protocol/errors.ts'
import { asWritten, readBase64, refuse } from './text.ts'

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

/** A signature type of the signed-note format, and the words for it in messages. */
export interface KeyKind {
  type: number
  owner: string
  source: string
  algorithm: string
}

const LOG_KEY: KeyKind = { type: 1, owner: 'log', source: '/log/key serves it', algorithm: 'an Ed25519 key' }

export interface NoteSignature {
  name: string
  keyId: Uint8Array
  /** What follows the key id. */
  bytes: Uint8Array
  /** As it was written, with its newline. */
  line: string
}

/** A note whose form has been checked, but none of its signatures. */
export interface Note {
  text: string
  signatures: NoteSignature[]
}

function keyIdOf(name: string, publicKey: Uint8Array, { type, owner }: KeyKind = LOG_KEY): Uint8Array {
  if (!KEY_NAME.test(name)) {
    fail(
      'INVALID_KEY',
      `a ${owner}'s name must not be empty, or hold spaces, "+" or control characters (got ${quote(name)})`,
    )
  }
  return sha256(concatBytes(utf8(`${name}\n`), Uint8Array.of(type), publicKey)).subarray(0, KEY_ID_SIZE)
}

export const verifierKey = (name: string, publicKey: Uint8Array, kind = LOG_KEY): string =>
  `${name}+${bytesToHex(keyIdOf(name, publicKey, kind))}+${toBase64(concatBytes(Uint8Array.of(kind.type), publicKey))}`

/** No message repeats the key, in case a private one was pasted. */
export function parseKeyOfKind(vkey: string, kind: KeyKind): VerifierKey {
  const what = `the ${kind.owner} key`
  const [, name, id, encoded] = /^([^+]+)\+([\da-f]{8})\+(.{44,})$/i.exec(vkey.trim()) ?? []
  if (!name || !id || !encoded) fail('INVALID_KEY', `${what} must be written name+keyid+base64, as ${kind.source}`)
  const typed = readBase64(encoded, `the last part of ${what}`, 'INVALID_KEY')
  if (typed[0] !== kind.type || typed.length !== 33) fail('INVALID_KEY', `${what} is not ${kind.algorithm}`)
  const publicKey = typed.subarray(1)
  const keyId = keyIdOf(name, publicKey, kind)
  if (bytesToHex(keyId) !== id.toLowerCase()) {
    fail('INVALID_KEY', `${what}'s id does not fit its name and key: check that it was copied whole`)
  }
  return { name, keyId, publicKey }
}

export const parseVerifierKey = (vkey: string): VerifierKey => parseKeyOfKind(vkey, LOG_KEY)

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

  const read = readNote(written, what)
  const { text } = read
  const signatures = signaturesBy(read, key)
  const keyName = quote(`${key.name}+${bytesToHex(key.keyId)}`)
  if (signatures.length === 0) refuse(`${what} is not signed by the key ${keyName}: it may be from another log`)
  for (const { bytes } of signatures) {
    if (isSignature(bytes, utf8(text), key)) continue
    refuse(`${what} has a bad signature by the key ${keyName}: it was changed after signing, or forged`)
  }
  opened.set(cacheKey, text)
  return text
}

export const isSignature = (signature: Uint8Array, message: Uint8Array, { publicKey }: VerifierKey): boolean =>
  signature.length === 64 && verify(signature, message, publicKey, { zip215: false })

/** The signatures that name `key`. They are not verified. */
export const signaturesBy = ({ signatures }: Note, key: VerifierKey): NoteSignature[] =>
  signatures.filter(({ name, keyId }) => name === key.name && equalBytes(keyId, key.keyId))

/** The note, written without the signatures of any other key. */
export function signedOnlyBy(note: Note, keys: VerifierKey[]): string {
  const lines = new Set(keys.flatMap((key) => signaturesBy(note, key)).map(({ line }) => line))
  return `${note.text}\n${[...lines].join('')}`
}

export function readNote(given: string, what = 'the note'): Note {
  const note = asWritten(given, what)
  if (FORBIDDEN_CHARACTER.test(note)) refuse(`${what} holds a control character or an unpaired surrogate`)
  const blank = note.lastIndexOf('\n\n')
  if (blank < 0) refuse(`${what} has no signatures: a blank line and a line starting "— " must follow its text`)
  const lines = note.slice(blank + 2, -1).split('\n')
  if (lines.length > MAX_SIGNATURES) refuse(`${what} has more than ${MAX_SIGNATURES} signatures`)
  // Anyone can repeat a good line, and each copy would cost a verification.
  const signatures = [...new Set(lines)].map((line) => {
    const [, name = '', encoded = ''] = /^— (\S+) (\S+)$/.exec(line) ?? []
    if (!KEY_NAME.test(name))
      refuse(`${what} has a signature line that is not "— name base64" in UTF-8: ${quote(line)}`)
    const bytes = readBase64(encoded, `a signature of ${what}`)
    if (bytes.length <= KEY_ID_SIZE) refuse(`a signature of ${what} is cut short`)
    return { name, keyId: bytes.subarray(0, KEY_ID_SIZE), bytes: bytes.subarray(KEY_ID_SIZE), line: `${line}\n` }
  })
  return { text: note.slice(0, blank + 1), signatures }
}
