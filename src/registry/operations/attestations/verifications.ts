// Verifies a credential or a receipt against the log, now or as of an earlier time.

import { isSignedByLog } from '../../../audit/reading/log-key.ts'
import { readCredential } from '../../../credentials/attestation.ts'
import type { ParsedJws } from '../../../credentials/jws.ts'
import { uncheckedNote } from '../../../credentials/status-check.ts'
import { keysSince } from '../../../log/succession.ts'
import { fail } from '../../../protocol/errors.ts'
import type { Verification } from '../../../protocol/routes/evidence.ts'
import { decisionIndex } from '../../../protocol/stored/entries.ts'
import { copiedFrom } from '../../../protocol/text/copied.ts'
import { toTime } from '../../../protocol/values.ts'
import { Checklist, failReceiptSignature, isReceiptFor } from '../../../read-models/checklist.ts'
import { findAttestation } from '../../../state/attestations/attestations.ts'
import { candidateKeys, findSigning } from '../../../state/attestations/signers.ts'
import { examine, revocationOf, STATUS_CHECKS } from '../../../state/attestations/verdict.ts'
import { clockCorrections, timeAsRead } from '../../../state/log-time.ts'
import { keyHistoryOf } from '../../../state/secrets.ts'
import type { State } from '../../../state/state.ts'
import { mayReadEntry } from '../../access/access.ts'
import { readEntry } from '../../archive/entries.ts'
import type { Call, Handlers } from '../../call.ts'
import { checkHeldLists } from '../../outside-lists/checks.ts'
import { listSigners } from '../../outside-lists/held.ts'
import { type AsOf, isPresent, resolveAsOf, withState } from '../../past/as-of.ts'
import { unheardSince } from '../following/freshness.ts'
import { viewEntries } from '../log/history.ts'

const CHECKS = {
  attestation: ['format', 'key', 'signature', ...STATUS_CHECKS],
  receipt: ['format', 'signature', 'logged'],
}

/** Filled in as the checks go, so that a failure still shows what was known by then. */
type Findings = Partial<Verification>

async function describeRevocation(call: Call, log_index: number): Promise<NonNullable<Verification['revocation']>> {
  const { store, state } = call.registry
  const stored = await readEntry(store, log_index)
  const at = toTime(timeAsRead(clockCorrections(state), stored.entry.at, log_index))
  if (!mayReadEntry(state, call.caller, stored.entry)) return { log_index, at }
  const [view] = await viewEntries(call, [stored])
  const by = copiedFrom(stored.entry) ?? stored.entry.by
  return { log_index, at, by, reason: view?.annex?.reason as string | undefined }
}

async function checkAttestation(
  call: Call,
  list: Checklist,
  jws: string,
  asOf: AsOf & { isPast: boolean },
  found: Findings,
): Promise<void> {
  const credential = readCredential(jws)
  const read = <T>(use: (state: State) => T): Promise<T> => withState(call, asOf.size, credential.claim.skill, use)
  found.payload = credential.payload
  list.begin('key')
  await read((state) => candidateKeys(state, credential))
  list.begin('signature')
  const signing = await read((state) => findSigning(state, credential, call.registry.checkSignature))
  const own = await checkHeldLists(call, credential, signing, asOf.isPast ? asOf.time : undefined)
  // With no list of its own, a mirrored credential's revocation arrives only through its source's feed.
  const origin = own ? undefined : findAttestation(call.registry.state, credential.claim.id)?.mirrored?.origin
  const unheard = origin && (await unheardSince(call.registry, origin, signing.issuer.id, asOf.time))
  const doubt = own?.result === 'not_checked' ? uncheckedNote(own.reason) : unheard
  const revoked = await read((state) => {
    const { findings, checks } = examine(state, credential, signing, asOf.time)
    Object.assign(found, findings)
    for (const name of STATUS_CHECKS) {
      list.attempt(name, () => {
        checks[name]()
        if (name !== 'revocation') return
        if (own?.result === 'failed') throw own.error
        if (!doubt) return
        list.leaveUnchecked(name)
        findings.notes.push(doubt)
      })
    }
    return revocationOf(state, credential, signing.issuer)
  })
  if (own) found.status_signers = listSigners(call.registry, signing.issuer.id, signing.key.did)
  if (revoked === undefined) return
  found.revocation = await describeRevocation(call, revoked)
  const { at, by, reason } = found.revocation
  found.notes?.push(`It was revoked at ${at}${by ? ` by ${by}` : ''}.${reason ? ` The reason given: ${reason}` : ''}`)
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
        : checkAttestation(call, list, jws, { ...asOf, isPast: !isPresent(asked) }, found),
    )
    return { ...verdict, notes: [], ...found, as_of: toTime(asOf.time), log_size: asOf.size }
  },
} satisfies Partial<Handlers>
