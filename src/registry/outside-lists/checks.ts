// What the held lists say of a credential that was signed elsewhere.
import type { Credential } from '../../credentials/attestation.ts'
import { checkStatus, type KnownList, type StatusFinding, uncheckedNote } from '../../credentials/status-check.ts'
import { statusEntriesOf } from '../../credentials/status-entries.ts'
import type { Entered } from '../../protocol/routes/evidence.ts'
import { findAttestation, sealOf } from '../../state/attestations/attestations.ts'
import type { Signing } from '../../state/attestations/signers.ts'
import type { Call } from '../call.ts'
import { heldList, listSigners, usableList } from './held.ts'

/** A batch reads each list once. Nothing is kept between requests, since another replica may have taken a newer list. */
const reads = new WeakMap<Call, Map<string, Promise<KnownList | undefined>>>()

function readOnce(call: Call, issuer: string, url: string): Promise<KnownList | undefined> {
  const lists = reads.get(call) ?? new Map()
  const name = `${issuer}\n${url}`
  if (!lists.has(name)) reads.set(call, lists.set(name, heldList(call.registry, issuer, url)))
  return lists.get(name)
}

/** Undefined if the log alone decides: the credential names no list, or one that this registry makes from its log. */
export async function checkHeldLists(
  call: Call,
  { jws, claim, status }: Pick<Credential, 'jws' | 'claim' | 'status'>,
  { issuer, key }: Signing,
  asOf?: number,
): Promise<StatusFinding | undefined> {
  const { registry } = call
  const logged = findAttestation(registry.state, claim.id)
  if (logged?.status_index !== undefined && logged.seal === sealOf(jws)) return undefined
  const entries = statusEntriesOf(status)
  if (entries.length === 0) return undefined
  return checkStatus(
    entries,
    async (url) => usableList(await readOnce(call, issuer.id, url), listSigners(registry, issuer.id, key.did)),
    { now: registry.time, asOf },
  )
}

/** The answer to a submission, with what was found in the credential's own lists. */
export function withFinding(entered: Entered, finding: StatusFinding | undefined): Entered {
  if (!finding) return entered
  if (finding.result === 'not_checked') entered.notes.push(uncheckedNote(finding.reason))
  return Object.assign(entered, { status_list: finding.result })
}
