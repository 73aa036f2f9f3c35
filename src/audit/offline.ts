import { checkTimes, readCredential } from '../credentials/attestation.ts'
import { checkSignature, parseJws } from '../credentials/jws.ts'
import { didKeyToJwk } from '../credentials/keys.ts'
import { parseVerifierKey } from '../log/note.ts'
import { parseProof, verifyProof } from '../log/tlog-proof.ts'
import { fail, LdpError } from '../protocol/errors.ts'
import { isSameJson } from '../protocol/parse.ts'
import { RECEIPT_TYPE, receiptPayload } from '../protocol/receipts.ts'
import type { Verification } from '../protocol/routes/evidence.ts'
import type { Entry } from '../protocol/stored/entries.ts'
import { toTime } from '../protocol/values.ts'
import { checkAttestationEntry } from '../state/attestations/signers.ts'
import type { Party } from '../state/rows.ts'
import { State } from '../state/state.ts'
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
  /** The time at which a credential must be valid, in milliseconds since 1970. */
  now: number
}

export type OfflineVerdict = Pick<Verification, 'valid' | 'error' | 'kind' | 'checks' | 'id' | 'issuer' | 'payload'> &
  Partial<Pick<ProvenEntry, 'log_index' | 'log_size'>> & { logged_at?: string; cannot_know: string[] }

const CHECKS = {
  attestation: ['format', 'proof', 'logged', 'signature', 'time'],
  receipt: ['format', 'proof', 'signature', 'logged'],
}

const SAME_LOG = 'whether the registry shows everyone this same log'
const CANNOT_KNOW = {
  attestation: [
    'whether it has since been revoked or superseded',
    'whether its key has been declared compromised, or its issuer suspended',
    "whether the key was that issuer's, and the issuer accredited: only the registry's word, until the log is audited",
    SAME_LOG,
  ],
  receipt: ['whether the pick followed from the evidence: only an audit runs the rule again', SAME_LOG],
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

/** Each step yields the name of the check that comes next. */
async function* checkAttestation(jws: string, { log_index, entry }: ProvenEntry, now: number): AsyncGenerator<string> {
  yield 'logged'
  if (entry.kind !== 'attestation' || entry.jws !== jws) {
    fail(
      'INVALID_PROOF',
      `the proof is of entry ${log_index}, which does not hold this credential: one was changed or mixed up`,
    )
  }
  yield 'signature'
  // All that is known of the issuer offline is the key that the entry names.
  const state = new State()
  const keys = [{ did: entry.did, jwk: didKeyToJwk(entry.did), log_index }]
  state.parties.set(entry.issuer, { keys } as Partial<Party> as Party)
  const credential = await checkAttestationEntry(state, entry, checkSignature)
  yield 'time'
  checkTimes(credential, now)
}

async function* checkReceipt(
  jws: string,
  { log_index, origin, entry }: ProvenEntry,
  logKey: string,
): AsyncGenerator<string> {
  yield 'signature'
  if (!(await isSignedByLog(jws, logKey))) {
    fail(
      'BAD_SIGNATURE',
      "the signature does not match the log's key: the receipt was changed, or is another registry's",
    )
  }
  yield 'logged'
  const logged = entry.kind === 'decision' && receiptPayload(entry, log_index, origin)
  if (isSameJson(logged, parseJws(jws).payload)) return
  fail('INVALID_PROOF', `the proof is of entry ${log_index}, which is not this receipt's decision`)
}

/** A bad credential, receipt or proof is a verdict, not an error. */
export async function verifyOffline(jws: string, { proof, logKey, now }: OfflineOptions): Promise<OfflineVerdict> {
  parseVerifierKey(logKey)
  const verdict: OfflineVerdict = { valid: false, checks: [], cannot_know: [] }
  let reached = 'format'
  try {
    const { header, payload } = parseJws(jws)
    verdict.kind = header.typ === RECEIPT_TYPE ? 'receipt' : 'attestation'
    if (verdict.kind === 'attestation') readCredential(jws)
    reached = 'proof'
    const proven = openProof(proof, logKey)
    const steps = verdict.kind === 'receipt' ? checkReceipt(jws, proven, logKey) : checkAttestation(jws, proven, now)
    for await (reached of steps);
    const { log_index, log_size, entry } = proven
    const issuer = entry.kind === 'attestation' ? entry.issuer : undefined
    const { id } = payload as { id: string }
    Object.assign(verdict, { valid: true, id, issuer, log_index, log_size, logged_at: toTime(entry.at), payload })
    verdict.cannot_know = CANNOT_KNOW[verdict.kind]
  } catch (error) {
    if (!(error instanceof LdpError)) throw error
    verdict.error = error.toJSON()
  }
  const names = CHECKS[verdict.kind ?? 'attestation']
  const failed = verdict.valid ? names.length : names.indexOf(reached)
  verdict.checks = names.map((check, place) => ({
    check,
    result: place < failed ? 'passed' : place === failed ? 'failed' : 'not_checked',
  }))
  return verdict
}
