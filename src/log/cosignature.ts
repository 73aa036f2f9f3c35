// C2SP Ed25519 cosignatures: a witness's word that, at a stated time, a checkpoint was the latest it had seen of a log.
import { concatBytes } from '@noble/hashes/utils.js'
import { toBase64, utf8 } from '#platform'
import { quote } from '../protocol/errors.ts'
import {
  isSignature,
  type KeyKind,
  type Note,
  type NoteSigner,
  parseKeyOfKind,
  signaturesBy,
  type VerifierKey,
  verifierKey,
} from './note.ts'
import { refuse } from './text.ts'

const WITNESS_KEY: KeyKind = {
  type: 4,
  owner: 'witness',
  source: 'the witness publishes it',
  algorithm: 'an Ed25519 cosignature key, whose last part begins with "B"',
}
const TIMESTAMP_SIZE = 8
/** The end of the year 9999, after which a time cannot be written in RFC 3339. */
const LAST_SECOND = 253_402_300_799

export interface Cosignature {
  /** In milliseconds since 1970. */
  at: number
  /** The signature line, with its newline. */
  line: string
}

export const witnessKey = (name: string, publicKey: Uint8Array): string => verifierKey(name, publicKey, WITNESS_KEY)

export const parseWitnessKey = (vkey: string): VerifierKey => parseKeyOfKind(vkey, WITNESS_KEY)

const signedMessage = (text: string, seconds: number): Uint8Array => utf8(`cosignature/v1\ntime ${seconds}\n${text}`)

/** The signature line for a checkpoint's `text`. `now` is in milliseconds. */
export function cosign(text: string, { name, keyId }: VerifierKey, signer: NoteSigner, now: number): string {
  const seconds = Math.floor(now / 1000)
  const timestamp = new Uint8Array(TIMESTAMP_SIZE)
  new DataView(timestamp.buffer).setBigUint64(0, BigInt(seconds))
  return `— ${name} ${toBase64(concatBytes(keyId, timestamp, signer.sign(signedMessage(text, seconds))))}\n`
}

/** The witness's latest cosignature on the note, if it has one. A line that names its key and is not its own is refused. */
export function cosignatureBy(note: Note, key: VerifierKey): Cosignature | undefined {
  const cosignatures = signaturesBy(note, key).map(({ bytes, line }) => {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    const seconds = bytes.length > TIMESTAMP_SIZE ? Number(view.getBigUint64(0)) : 0
    if (!isSignature(bytes.subarray(TIMESTAMP_SIZE), signedMessage(note.text, seconds), key)) {
      refuse(`the checkpoint has a bad cosignature by ${quote(key.name)}: it is of another checkpoint, or forged`)
    }
    if (seconds === 0 || seconds > LAST_SECOND) refuse(`the cosignature by ${quote(key.name)} has no real time`)
    return { at: seconds * 1000, line }
  })
  return cosignatures.sort((a, b) => b.at - a.at)[0]
}
