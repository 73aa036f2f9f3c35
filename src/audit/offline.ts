// Verifies a credential or a receipt with no server: only a proof of its entry, and the log's key.

import { checkTimes, readCredential } from '../credentials/attestation.ts'
import { checkSignature, type ParsedJws } from '../credentials/jws.ts'
import { didKeyToJwk } from '../credentials/keys.ts'
import { type KeyHistory, keyHistory, keysSince } from '../log/succession.ts'
import { parseProof, verifyProof } from '../log/tlog-proof.ts'
import { fail } from '../protocol/errors.ts'
import type { Verification } from '../protocol/routes/evidence.ts'
import type { Entry } from '../protocol/stored/entries.ts'
import { toTime } from '../protocol/values.ts'
import { Checklist, failReceiptSignature, isReceiptFor } from '../read-models/checklist.ts'
import { checkSignedEntry } from '../state/attestations/signers.ts'
import { isSignedByLog } from './reading/log-key.ts'
import { leafText, readStrictly } from './reading/strict-entry.ts'

export interface ProvenEntry {
  log_index: number
  /** The size of the proof's checkpoint. */
  log_size: number
  origin: string
  entry: Entry
}

export interface OfflineOptions {
  /** A `.tlog-proof` whose `extra` line holds the entry, as the registry serves it. */
  proof: string
  logKey: string
  /** From `/log/successions`, if the log has changed its key. The proof must then be under the current one. */
  successions?: readonly string[]
  /** The time at which a credential must be valid, in milliseconds since 1970. */
  now: number
}

export type OfflineVerdict = Pick<
  Verification,
  'valid' | 'error' | 'kind' | 'checks' | 'id' | 'issuer' | 'payload' | 'status_signers'
> &
  Partial<Pick<ProvenEntry, 'log_index' | 'log_size'>> & { logged_at?: string; cannot_know: string[] }

const CHECKS = {
  attestation: ['format', 'proof', 'logged', 'signature', 'time', 'revocation'],
  receipt: ['format', 'proof', 'signature', 'logged'],
}

export const SAME_LOG = 'whether the registry shows everyone this same log'
const RETIRED_KEY = 'whether the registry has since retired this log key'
const CANNOT_KNOW = {
  attestation: [
    'whether the log has since revoked or superseded it',
    'whether its key has been declared compromised, or its issuer suspended',
    "whether the key was that issuer's, and the issuer accredited: only the registry's word, until the log is audited",
    SAME_LOG,
    RETIRED_KEY,
  ],
  receipt: ['whether the pick followed from the evidence: only an audit runs the rule again', SAME_LOG, RETIRED_KEY],
}

/** The entry that a proof holds, once it is shown to be in the log. Throws otherwise. */
export function openProof(proof: string, logKey: string): ProvenEntry {
  const { extra } = parseProof(proof)
  if (!extra)
    fail('INVALID_PROOF', 'the proof has no "extra" line, which holds the entry: save it as the registry serves it')
  const { index, checkpoint } = verifyProof(proof, extra, logKey)
  return {
    log_index: index,
    log_size: checkpoint.size,
    origin: checkpoint.origin,
    entry: readStrictly(leafText(extra)),
  }
}

async function checkAttestation(list: Checklist, jws: string, proven: ProvenEntry, now: number): Promise<void> {
  const { log_index, entry } = proven
  list.begin('logged')
  if (entry.kind !== 'attestation' || entry.jws !== jws) {
    fail(
      'INVALID_PROOF',
      `the proof is of entry ${log_index}, which does not hold this credential: one was changed or mixed up`,
    )
  }
  if (entry.revoked) fail('CREDENTIAL_REVOKED', `it had been revoked before entry ${log_index} mirrored it`)
  list.begin('signature')
  // All that is known of the issuer offline is the key that the entry names.
  const credential = await checkSignedEntry(entry, didKeyToJwk(entry.did), checkSignature)
  list.begin('time')
  checkTimes(credential, now)
}

async function checkReceipt(list: Checklist, receipt: ParsedJws, proven: ProvenEntry, keys: KeyHistory): Promise<void> {
  const { log_index: index, origin, entry } = proven
  list.begin('signature')
  if (!(await isSignedByLog(receipt.jws, keysSince(keys, index)))) failReceiptSignature("the log's key")
  list.begin('logged')
  if (isReceiptFor(receipt.payload, { index, entry }, origin)) return
  fail('INVALID_PROOF', `the proof is of entry ${index}, which is not this receipt's decision`)
}

/** A bad credential, receipt or proof is a verdict, not an error. */
export async function verifyOffline(
  jws: string,
  { proof, logKey, successions = [], now }: OfflineOptions,
): Promise<OfflineVerdict> {
  const keys = keyHistory(logKey, successions)
  const list = new Checklist()
  const findings: Omit<OfflineVerdict, 'valid' | 'checks'> = { cannot_know: [] }
  const verdict = await list.run(jws, CHECKS, async (kind, parsed) => {
    if (kind === 'attestation') readCredential(jws)
    list.begin('proof')
    const proven = openProof(proof, keys.current)
    await (kind === 'receipt' ? checkReceipt(list, parsed, proven, keys) : checkAttestation(list, jws, proven, now))
    const { log_index, log_size, entry } = proven
    const issuer = entry.kind === 'attestation' ? entry.issuer : undefined
    const payload = parsed.payload as { id: string }
    Object.assign(findings, { id: payload.id, issuer, log_index, log_size, logged_at: toTime(entry.at), payload })
    findings.cannot_know = CANNOT_KNOW[kind]
    if (entry.kind === 'attestation' && 'credentialStatus' in payload) findings.status_signers = [entry.did]
  })
  return { ...verdict, ...findings }
}
