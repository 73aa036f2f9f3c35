// The pieces that notes, checkpoints and proof files are written in.
import { base64 } from '@scure/base'
import { type ErrorCode, fail, quote } from '../protocol/errors.ts'
import { HASH_SIZE, isSize } from './merkle.ts'

/** Room for a hundred post-quantum cosignatures. */
const MAX_LENGTH = 512 * 1024
const MAX_HASHES = 63

export function refuse(message: string): never {
  fail('INVALID_PROOF', message)
}

/** Undoes what editors and shells do to a file: a byte order mark, CRLF, a final newline lost or doubled. */
export function asWritten(text: string, what: string): string {
  if (text.length > MAX_LENGTH) refuse(`${what} is longer than the limit of ${MAX_LENGTH} characters`)
  const trimmed = text.trim()
  if (trimmed === '') refuse(`${what} is empty`)
  return `${trimmed.replaceAll('\r\n', '\n')}\n`
}

export function readBase64(text: string, what: string, code: ErrorCode = 'INVALID_PROOF'): Uint8Array {
  try {
    return base64.decode(text)
  } catch {
    return fail(code, `${what} is not padded base64`)
  }
}

export function readHash(text: string, what: string): Uint8Array {
  const hash = readBase64(text, what)
  if (hash.length !== HASH_SIZE) refuse(`${what} must be ${HASH_SIZE} bytes, not ${hash.length}`)
  return hash
}

export function readProofLines(lines: readonly string[]): Uint8Array[] {
  if (lines.length > MAX_HASHES) refuse(`the proof has more than ${MAX_HASHES} hashes`)
  return lines.map((line, i) => readHash(line, `hash ${i + 1} of the proof`))
}

export function readDecimal(text: string, what: string): number {
  if (/^(0|[1-9]\d*)$/.test(text) && isSize(Number(text))) return Number(text)
  return refuse(`${what} must be a whole number below 2^53, with no leading zero (got ${quote(text)})`)
}
