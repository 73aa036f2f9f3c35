// Every key comes from one secret and a public key id, so the log and that secret restore them all.
import { equalBytes } from '@noble/curves/utils.js'
import { hmac } from '@noble/hashes/hmac.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import { LRUCache } from 'lru-cache'
import { ed25519Signer, utf8 } from '#platform'
import { type Signer, signerFromSeed } from '../../credentials/keys.ts'
import { fail } from '../../protocol/errors.ts'

const API_KEY = /^vl_([0-9a-f]{24})_([0-9a-f]{48})$/

export const newKeyId = (): string => bytesToHex(crypto.getRandomValues(new Uint8Array(12)))

export function readSecret(text: string, source: string): Uint8Array {
  const hex = text.trim()
  return /^[0-9a-f]{64}$/i.test(hex)
    ? hexToBytes(hex)
    : fail('INVALID_KEY', `${source} must be 64 hex digits, as from: openssl rand -hex 32`)
}

export class Keyring {
  /** Signs checkpoints, receipts and status lists. */
  readonly log: Signer
  readonly #secret: Uint8Array
  readonly #issuers: LRUCache<string, Signer>
  readonly #keyIds = new LRUCache<string, string>({ max: 10_000 })

  constructor(secret: Uint8Array, ed25519: typeof ed25519Signer = ed25519Signer) {
    this.#secret = secret
    const memoMethod = (keyId: string): Signer => signerFromSeed(this.#derive('issuer key', keyId), ed25519)
    this.#issuers = new LRUCache({ max: 10_000, memoMethod })
    this.log = signerFromSeed(this.#derive('log key', ''), ed25519)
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

  #derive(purpose: string, keyId: string): Uint8Array {
    return hmac(sha256, this.#secret, utf8(`vouchlog ${purpose}\n${keyId}`))
  }
}

export const isPresetKeyId = (keyId: string): boolean => keyId.startsWith('preset-')
