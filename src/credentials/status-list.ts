// W3C Bitstring Status List 1.0, for revocation.
import { concatBytes } from '@noble/hashes/utils.js'
import { Gunzip, gzipSync } from 'fflate'
import { LRUCache } from 'lru-cache'
import { fromBase64url, toBase64url } from '#platform'
import { fail, LdpError } from '../protocol/errors.ts'
import { toTime } from '../protocol/values.ts'
import { isBase64url } from './base64url.ts'
import { withProof } from './data-integrity.ts'
import { BASE_CONTEXT, CREDENTIAL_TYP, refuse } from './data-model.ts'
import { signJws } from './jws.ts'
import type { Signer } from './keys.ts'

/** Entries in one list: the least that the standard allows. */
export const STATUS_LIST_SIZE = 131_072

/** How long a verifier may keep a list before it fetches it again. */
export const STATUS_LIST_TTL_MS = 300_000
/** How long a signed list is valid, and so how long a holder could show an old one to hide a revocation. */
const VALID_MS = 3_600_000

const MAX_LIST_BYTES = 2 * 1024 * 1024
/** Deflate expands about a thousandfold at most, so one step overshoots the limit by about a megabyte. */
const INFLATE_STEP = 1024

/** The `credentialStatus` of the credential at `index` in the list served at `url`. */
export function statusEntry(url: string, index: number): object {
  checkIndex(index, STATUS_LIST_SIZE)
  return {
    type: 'BitstringStatusListEntry',
    statusPurpose: 'revocation',
    statusListIndex: String(index),
    statusListCredential: url,
  }
}

export function signStatusList(signer: Signer, list: { url: string; revoked: Iterable<number>; at: number }): string {
  const credential = withProof(signer, {
    '@context': [BASE_CONTEXT],
    type: ['VerifiableCredential', 'BitstringStatusListCredential'],
    id: list.url,
    issuer: signer.did,
    validFrom: toTime(list.at),
    validUntil: toTime(list.at + VALID_MS),
    credentialSubject: {
      id: `${list.url}#list`,
      type: 'BitstringStatusList',
      statusPurpose: 'revocation',
      encodedList: encodeList(list.revoked),
      ttl: STATUS_LIST_TTL_MS,
    },
    iss: signer.did,
    iat: Math.floor(list.at / 1000),
    exp: Math.floor((list.at + VALID_MS) / 1000),
  })
  return signJws(signer, CREDENTIAL_TYP, credential)
}

/** The `encodedList` in which exactly these indexes are set. */
export function encodeList(revoked: Iterable<number>): string {
  const bits = new Uint8Array(STATUS_LIST_SIZE / 8)
  for (const index of revoked) {
    checkIndex(index, STATUS_LIST_SIZE)
    bits[index >> 3] = (bits[index >> 3] as number) | maskOf(index)
  }
  return `u${toBase64url(gzipSync(bits, { mtime: 0 }))}`
}

// A batch of credentials asks for the same list once for each.
const decoded = new LRUCache<string, Uint8Array>({
  maxSize: 4 * MAX_LIST_BYTES,
  sizeCalculation: (bits, encodedList) => bits.length + encodedList.length,
  memoMethod: decode,
})

/** The bitstring of an `encodedList`, which must not be changed. */
export const decodeList = (encodedList: string): Uint8Array => decoded.memo(encodedList)

function decode(encodedList: string): Uint8Array {
  const text = encodedList.slice(1)
  if (encodedList[0] !== 'u' || !isBase64url(text)) refuse('encodedList must be "u" followed by base64url')
  const bits = inflate(fromBase64url(text))
  if (bits.length * 8 < STATUS_LIST_SIZE) {
    refuse(`encodedList has ${bits.length * 8} entries: a status list has at least ${STATUS_LIST_SIZE}`)
  }
  return bits
}

function inflate(compressed: Uint8Array): Uint8Array {
  const chunks: Uint8Array[] = []
  let length = 0
  const gunzip = new Gunzip((chunk) => {
    length += chunk.length
    if (length > MAX_LIST_BYTES) fail('TOO_LARGE', `encodedList inflates past the limit of ${MAX_LIST_BYTES} bytes`)
    if (chunk.length > 0) chunks.push(chunk)
  })
  try {
    for (let at = 0; at < compressed.length; at += INFLATE_STEP) {
      gunzip.push(compressed.subarray(at, at + INFLATE_STEP), at + INFLATE_STEP >= compressed.length)
    }
    // fflate stops quietly where the input does. Gzip ends with the inflated length.
    const stated = compressed.subarray(-4).reduceRight((sum, byte) => sum * 256 + byte, 0)
    if (stated !== length) throw new Error('it is cut short or damaged')
  } catch (error) {
    if (error instanceof LdpError) throw error
    refuse(`encodedList is not whole gzip data: ${(error as Error).message}`)
  }
  return concatBytes(...chunks)
}

/** Whether the entry is set, which means revoked. An index outside the list is an error, never "not revoked". */
export function statusOf(bits: Uint8Array, index: number): boolean {
  checkIndex(index, bits.length * 8)
  return ((bits[index >> 3] as number) & maskOf(index)) !== 0
}

const maskOf = (index: number): number => 0x80 >> (index & 7)

function checkIndex(index: number, size: number): void {
  if (Number.isInteger(index) && index >= 0 && index < size) return
  refuse(`statusListIndex must be a whole number from 0 to ${size - 1} (got ${index})`)
}
