// The secrets that a server holds. The log says which is current, and which derived each key.
import { equalBytes } from '@noble/curves/utils.js'
import { bytesToHex } from '@noble/hashes/utils.js'
import type { ed25519Signer } from '#platform'
import type { Signer } from '../../credentials/keys.ts'
import { parseVerifierKey } from '../../log/note.ts'
import { fail } from '../../protocol/errors.ts'
import { logKeyAt, successionsOf } from '../../state/secrets.ts'
import { State } from '../../state/state.ts'
import { Secret } from './secret.ts'

export const newKeyId = (): string => bytesToHex(crypto.getRandomValues(new Uint8Array(12)))

export const isPresetKeyId = (keyId: string): boolean => keyId.startsWith('preset-')

interface KeyringOptions {
  ed25519?: typeof ed25519Signer
  /** Reads the secrets again, on a host where one can be added while it serves. */
  reread?: () => Uint8Array[]
}

export class Keyring {
  /** The log that the keys are for. Until it has an entry, the first secret is current. */
  state = new State()
  readonly #held: Secret[] = []
  readonly #options: KeyringOptions
  readonly #byLogKey = new Map<string, Secret>()

  constructor(secrets: Uint8Array[], options: KeyringOptions = {}) {
    this.#options = options
    this.#add(secrets)
  }

  /** They include any that the log has retired, or has yet to move to. */
  get held(): readonly Secret[] {
    return this.#held
  }

  get current(): Secret {
    return this.requireCurrent()
  }

  /** Throws if another replica has moved the log to a secret that this one was not given. */
  requireCurrent(): Secret {
    if (this.state.size === 0) return this.#held[0] as Secret
    const { log_key } = this.state.settings
    const secret = this.find(log_key)
    if (secret) return secret
    this.reread()
    return (
      this.find(log_key) ??
      fail('UNAVAILABLE', 'the registry has moved to a new secret, which this server lacks: restart it with that one')
    )
  }

  get log(): Signer {
    return this.current.log
  }

  /** A file that cannot be read adds no secret. Its error names a path, and a caller with no key can bring this about. */
  reread(): void {
    try {
      this.#add(this.#options.reread?.() ?? [])
    } catch {}
  }

  /** The secret behind a verifier key, if it is held. */
  find(logKey: string): Secret | undefined {
    const known = this.#byLogKey.get(logKey)
    if (known) return known
    const { publicKey } = parseVerifierKey(logKey)
    const secret = this.#held.find(({ log }) => equalBytes(log.publicKey, publicKey))
    if (secret) this.#byLogKey.set(logKey, secret)
    return secret
  }

  /** The secret that derives the keys which entry `index` names, if it is still held. */
  at(index: number): Secret | undefined {
    return this.find(logKeyAt(this.state, index))
  }

  /** The current secret, and then those held whose overlap has not ended by `time`. */
  inForce(time: number): Secret[] {
    const overlapping = successionsOf(this.state).filter(({ until }) => time < until)
    return [this.current, ...overlapping.flatMap(({ previous }) => this.find(previous) ?? [])]
  }

  issuer(keyId: string): Signer {
    return this.current.issuer(keyId)
  }

  /** `index` is the entry that named the key. A retried request may ask for it after a rotation. */
  apiKey(keyId: string, index = this.state.size): string {
    this.requireCurrent()
    return (this.at(index) ?? fail('CONFLICT', 'that API key is of a retired secret: replace it')).apiKey(keyId)
  }

  #add(secrets: Uint8Array[]): void {
    for (const bytes of secrets) {
      if (!this.#held.some((held) => held.is(bytes))) this.#held.push(new Secret(bytes, this.#options.ed25519))
    }
  }
}
