// The checklist for a credential or a receipt, online and offline. A bad one gets a verdict, not an error.

import { type ParsedJws, parseJws } from '../credentials/jws.ts'
import { fail, LdpError } from '../protocol/errors.ts'
import { isSameJson } from '../protocol/parse.ts'
import { RECEIPT_TYPE, receiptPayload } from '../protocol/receipts.ts'
import type { Verification } from '../protocol/routes/evidence.ts'
import type { Logged } from '../state/observations/logged.ts'

type Kind = NonNullable<Verification['kind']>

/** A verifier calls `begin` before each check. A refusal that it throws fails that check, and leaves the rest unchecked. */
export class Checklist {
  readonly #results = new Map<string, 'passed' | 'failed'>()
  #current = ''
  #error: LdpError | undefined

  begin(name: string): void {
    this.#current = name
    this.#results.set(name, 'passed')
  }

  /** Makes a check that the later ones do not depend on, so that they go on even if it fails. */
  attempt(name: string, check: () => void): void {
    this.begin(name)
    try {
      check()
    } catch (error) {
      this.#refuse(error)
    }
  }

  /** Takes back a pass, for a check of which only a part could be made. */
  leaveUnchecked(name: string): void {
    this.#results.delete(name)
  }

  /** Reads the JWS and hands it to `verify`. `names` lists the checks of each kind, in the order in which they are shown. */
  async run(
    jws: string,
    names: Record<Kind, string[]>,
    verify: (kind: Kind, parsed: ParsedJws) => Promise<void>,
  ): Promise<Pick<Verification, 'valid' | 'error' | 'kind' | 'checks'>> {
    let kind: Kind | undefined
    try {
      this.begin('format')
      const parsed = parseJws(jws)
      kind = parsed.header.typ === RECEIPT_TYPE ? 'receipt' : 'attestation'
      await verify(kind, parsed)
    } catch (error) {
      this.#refuse(error)
    }
    return {
      valid: !this.#error,
      ...(this.#error && { error: this.#error.toJSON() }),
      ...(kind && { kind }),
      checks: names[kind ?? 'attestation'].map((check) => ({
        check,
        result: this.#results.get(check) ?? 'not_checked',
      })),
    }
  }

  #refuse(error: unknown): void {
    // An outage says nothing about the JWS.
    if (!(error instanceof LdpError) || error.retryable) throw error
    this.#results.set(this.#current, 'failed')
    this.#error ??= error
  }
}

/** `keyName` says which key the receipt was checked against. */
export function failReceiptSignature(keyName: string): never {
  fail('BAD_SIGNATURE', `the signature does not match ${keyName}: the receipt was changed, or is another registry's`)
}

export const isReceiptFor = (payload: unknown, { index, entry }: Logged, origin: string): boolean =>
  entry.kind === 'decision' && isSameJson(receiptPayload(entry, index, origin), payload)
