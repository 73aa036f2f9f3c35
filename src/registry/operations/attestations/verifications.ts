// Verifies a credential or a receipt against the log, now or as of an earlier time.

import { isSignedByLog } from '../../../audit/reading/log-key.ts'
import { readCredential } from '../../../credentials/attestation.ts'
import type { ParsedJws } from '../../../credentials/jws.ts'
import { keysSince } from '../../../log/succession.ts'
import { fail } from '../../../protocol/errors.ts'
import type { Verification } from '../../../protocol/routes/evidence.ts'
import { decisionIndex } from '../../../protocol/stored/entries.ts'
import { toTime } from '../../../protocol/values.ts'
import { Checklist, failReceiptSignature, isReceiptFor } from '../../../read-models/checklist.ts'
import { candidateKeys, findSigning } from '../../../state/attestations/signers.ts'
import { examine, STATUS_CHECKS } from '../../../state/attestations/verdict.ts'
import { keyHistoryOf } from '../../../state/secrets.ts'
import type { State } from '../../../state/state.ts'
import { readEntry } from '../../archive/entries.ts'
import type { Call, Handlers } from '../../call.ts'
import { type AsOf, resolveAsOf, withState } from '../../past/as-of.ts'

const CHECKS = {
  attestation: ['format', 'key', 'signature', ...STATUS_CHECKS],
  receipt: ['format', 'signature', 'logged'],
}

/** Filled in as the checks go, so that a failure still shows what was known by then. */
type Findings = Partial<Verification>

async function checkAttestation(call: Call, list: Checklist, jws: string, asOf: AsOf, found: Findings): Promise<void> {
  const credential = readCredential(jws)
  const read = <T>(use: (state: State) => T): Promise<T> => withState(call, asOf.size, credential.claim.skill, use)
  found.payload = credential.payload
  list.begin('key')
  await read((state) => candidateKeys(state, credential))
  list.begin('signature')
  const signing = await read((state) => findSigning(state, credential, call.registry.checkSignature))
  await read((state) => {
    const { findings, checks } = examine(state, credential, signing, asOf.time)
    Object.assign(found, findings)
    for (const name of STATUS_CHECKS) list.attempt(name, checks[name])
  })
}

async function checkReceipt(
  call: Call,
  list: Checklist,
  receipt: ParsedJws,
  size: number,
  found: Findings,
): Promise<void> {
  const { store, state, checkSignature } = call.registry
  list.begin('signature')
  const id = String((receipt.payload as Record<string, unknown>).id)
  const index = decisionIndex(id) ?? size
  // A retired key signs only for the decisions before its succession, and the log must still hold each of those.
  const keys = keysSince(keyHistoryOf(state), index)
  if (!(await isSignedByLog(receipt.jws, keys, checkSignature))) failReceiptSignature("this registry's key")
  list.begin('logged')
  found.payload = receipt.payload as Record<string, unknown>
  found.id = id
  if (index >= size || !isReceiptFor(found.payload, await readEntry(store, index), state.settings.origin)) {
    fail('NOT_FOUND', `the first ${size} entries of the log do not hold this decision`)
  }
  found.log_index = index
}

export const verificationHandlers = {
  async verify(call, { jws, ...asked }) {
    const asOf = await resolveAsOf(call.registry, call.caller, asked)
    const list = new Checklist()
    const found: Findings = {}
    const verdict = await list.run(jws, CHECKS, (kind, parsed) =>
      kind === 'receipt'
        ? checkReceipt(call, list, parsed, asOf.size, found)
        : checkAttestation(call, list, jws, asOf, found),
    )
    return { ...verdict, notes: [], ...found, as_of: toTime(asOf.time), log_size: asOf.size }
  },
} satisfies Partial<Handlers>
