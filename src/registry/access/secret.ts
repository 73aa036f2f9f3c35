// Every key comes from a secret and a public key id, so the log and its secrets restore them all.
import { equalBytes } from '@noble/curves/utils.js'
import { hmac } from '@noble/hashes/hmac.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import { LRUCache } from 'lru-cache'
import { ed25519Signer, toBase64url, utf8 } from '#platform'
import { type Signer, signerFromSeed } from '../../credentials/keys.ts'
import { fail } from '../../protocol/errors.ts'
import type { RotationTerms } from '../../protocol/routes/rotation.ts'

const API_KEY = /^vl_([0-9a-f]{24})_([0-9a-f]{48})$/

/** One secret or several, newest first, with commas or white space between them. */
export function readSecrets(text: string, source: string): Uint8Array[] {
  const secrets = text.split(/[\s,]+/).filter(Boolean)
  if (secrets.length > 0 && secrets.every((hex) => /^[0-9a-f]{64}$/i.test(hex))) return secrets.map(hexToBytes)
  return fail(
    'INVALID_KEY',
    `${source} must be 64 hex digits, as from: openssl rand -hex 32. Separate several secrets with commas`,
  )
}

export class Secret {
  /** Signs checkpoints, receipts and status lists. */
  readonly log: Signer
  readonly #bytes: Uint8Array
  readonly #issuers: LRUCache<string, Signer>
  readonly #keyIds = new LRUCache<string, string>({ max: 10_000 })

  constructor(bytes: Uint8Array, ed25519: typeof ed25519Signer = ed25519Signer) {
    this.#bytes = bytes
    const memoMethod = (keyId: string): Signer => signerFromSeed(this.#derive('issuer key', keyId), ed25519)
    this.#issuers = new LRUCache({ max: 10_000, memoMethod })
    this.log = signerFromSeed(this.#derive('log key', ''), ed25519)
  }

  is(bytes: Uint8Array): boolean {
    return equalBytes(bytes, this.#bytes)
  }

  issuer(keyId: string): Signer {
    return this.#issuers.memo(keyId)
  }

  apiKey(keyId: string): string {
    return `vl_${keyId}_${bytesToHex(this.#derive('api key', keyId).subarray(0, 24))}`
  }

  /**
   * The key id that a presented API key proves. A key that an operator chose has a keyed hash as its id, so the log
   * can name it without telling anything about it. A wrong key gets an id that no party has.
   */
  keyIdOf(apiKey: string): string {
    const known = this.#keyIds.get(apiKey)
    if (known) return known
    const named = API_KEY.exec(apiKey)?.[1]
    const derived = named !== undefined && equalBytes(utf8(this.apiKey(named)), utf8(apiKey))
    const keyId = derived ? named : `preset-${bytesToHex(this.#derive('preset key', apiKey).subarray(0, 16))}`
    this.#keyIds.set(apiKey, keyId)
    return keyId
  }

  /** A keyed hash that only this registry's processes can make. */
  seal(text: string, purpose: 'session' | 'contract digest' = 'session'): Uint8Array {
    return this.#derive(purpose, text)
  }

  /** Shows that whoever asks to move to this secret, on these terms, has it. */
  rotationProof({ overlap_seconds, leaked_since }: RotationTerms): string {
    return toBase64url(this.#derive('rotation', `${overlap_seconds ?? ''}\n${leaked_since ?? ''}`))
  }

  #derive(purpose: string, keyId: string): Uint8Array {
    return hmac(sha256, this.#bytes, utf8(`vouchlog ${purpose}\n${keyId}`))
  }
}
