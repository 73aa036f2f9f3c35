// Verdicts on credentials and receipts. A bad one is an answer, not an error.
import { readCredential } from '../../../credentials/attestation.ts'
import { parseJws } from '../../../credentials/jws.ts'
import { fail, LdpError } from '../../../protocol/errors.ts'
import { isSameJson } from '../../../protocol/parse.ts'
import { RECEIPT_TYPE, receiptPayload } from '../../../protocol/receipts.ts'
import type { Verification } from '../../../protocol/routes/evidence.ts'
import { decisionIndex } from '../../../protocol/stored/entries.ts'
import { toTime } from '../../../protocol/values.ts'
import { candidateKeys, findSigning } from '../../../state/attestations/signers.ts'
import { examine, STANDING_CHECKS } from '../../../state/attestations/verdict.ts'
import { readEntry } from '../../archive/entries.ts'
import type { Call, Handlers } from '../../call.ts'
import { type AsOf, resolveAsOf, withState } from '../../past/as-of.ts'
import type { Registry } from '../../registry.ts'

const ATTESTATION_CHECKS = ['format', 'key', 'signature', ...STANDING_CHECKS]
const RECEIPT_CHECKS = ['format', 'signature', 'logged']

/** Runs named checks in order, and keeps the first refusal. */
class Checklist {
  readonly #results = new Map<string, 'passed' | 'failed'>()
  error: LdpError | undefined

  async run<T>(name: string, check: () => T | Promise<T>): Promise<T | undefined> {
    try {
      const value = await check()
      this.#results.set(name, 'passed')
      return value
    } catch (error) {
      if (!(error instanceof LdpError) || error.retryable) throw error
      this.#results.set(name, 'failed')
      this.error ??= error
      return undefined
    }
  }

  report(names: string[]): Verification['checks'] {
    return names.map((check) => ({ check, result: this.#results.get(check) ?? 'not_checked' }))
  }
}

async function verifyAttestation(
  call: Call,
  jws: string,
  { size, time }: AsOf,
  list: Checklist,
): Promise<Partial<Verification>> {
  const credential = await list.run('format', () => readCredential(jws))
  if (!credential) return {}
  const { skill } = credential.claim
  const { payload } = credential
  if (!(await list.run('key', () => withState(call, size, skill, (state) => candidateKeys(state, credential)))))
    return { payload }
  const signing = await list.run('signature', () =>
    withState(call, size, skill, (state) => findSigning(state, credential, call.registry.checkSignature)),
  )
  if (!signing) return { payload }
  return withState(call, size, skill, async (state) => {
    const { findings, checks } = examine(state, credential, signing.issuer.id, signing.key.did, time)
    await Promise.all(STANDING_CHECKS.map((name) => list.run(name, checks[name])))
    return { ...findings, payload }
  })
}

async function verifyReceipt(
  registry: Registry,
  jws: string,
  payload: Record<string, unknown>,
  { size }: AsOf,
  list: Checklist,
): Promise<Partial<Verification>> {
  await list.run('signature', async () => {
    if (await registry.checkSignature(jws, registry.keyring.log.jwk)) return
    fail(
      'BAD_SIGNATURE',
      "the signature does not match this registry's key: the receipt was changed, or is another registry's",
    )
  })
  if (list.error) return {}
  const index = decisionIndex(String(payload.id)) ?? size
  await list.run('logged', async () => {
    const entry = index < size ? (await readEntry(registry.store, index)).entry : undefined
    const logged = entry?.kind === 'decision' && receiptPayload(entry, index, registry.state.settings.origin)
    if (!isSameJson(logged, payload))
      fail('NOT_FOUND', `the first ${size} entries of the log do not hold this decision`)
  })
  return { id: String(payload.id), log_index: list.error ? undefined : index, payload }
}

export const verificationHandlers = {
  async verify(call, { jws, ...asked }) {
    const { registry } = call
    const moment = await resolveAsOf(registry, call.caller, asked)
    const list = new Checklist()
    const parsed = await list.run('format', () => parseJws(jws))
    const isReceipt = parsed?.header.typ === RECEIPT_TYPE
    const findings = isReceipt
      ? await verifyReceipt(registry, jws, parsed.payload as Record<string, unknown>, moment, list)
      : parsed && (await verifyAttestation(call, jws, moment, list))
    return {
      valid: !list.error,
      error: list.error?.toJSON(),
      kind: parsed && (isReceipt ? 'receipt' : 'attestation'),
      checks: list.report(isReceipt ? RECEIPT_CHECKS : ATTESTATION_CHECKS),
      notes: [],
      ...findings,
      as_of: toTime(moment.time),
      log_size: moment.size,
    }
  },
} satisfies Partial<Handlers>
