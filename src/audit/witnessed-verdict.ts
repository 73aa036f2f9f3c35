// Adds the check `witnesses` to a verdict, whether a registry gave it or it was reached offline.
import { parseJws } from '../credentials/jws.ts'
import { checkQuorum, type Quorum, requireQuorum } from '../log/quorum.ts'
import { parseProof } from '../log/tlog-proof.ts'
import { fail, LdpError } from '../protocol/errors.ts'
import type { Verification } from '../protocol/routes/evidence.ts'
import type { Witnessing } from '../protocol/witnessing.ts'
import { isReceiptFor } from '../read-models/checklist.ts'
import { openProof, SAME_LOG } from './offline.ts'

type Verdict = Pick<Verification, 'valid' | 'error' | 'checks'> & { cannot_know?: string[] }

export interface WitnessedOptions {
  /** The `.tlog-proof` of the credential's or receipt's entry. Undefined if it is not in the log. */
  proof: string | undefined
  logKey: string
  quorum: Quorum
}

/** A registry's word that the proof is of this JWS is not enough: witnesses are required by those who doubt it. */
function witnessingOf(jws: string, { proof, logKey, quorum }: WitnessedOptions): Witnessing {
  if (proof === undefined) fail('NOT_WITNESSED', 'it is not in the log, so no witness has seen it')
  const { log_index: index, origin, entry } = openProof(proof, logKey)
  const isHeld =
    entry.kind === 'attestation' ? entry.jws === jws : isReceiptFor(parseJws(jws).payload, { index, entry }, origin)
  if (!isHeld) fail('INVALID_PROOF', `the proof is of entry ${index}, which is another credential or decision`)
  return checkQuorum(parseProof(proof).checkpoint, logKey, quorum)
}

/** A verdict stays valid only if a quorum has cosigned a checkpoint that holds the entry. */
export function withQuorum<V extends Verdict>(
  verdict: V,
  jws: string,
  options: WitnessedOptions,
): V & { witnessing?: Witnessing } {
  const checked = (result: Verdict['checks'][number]['result']): V => ({
    ...verdict,
    checks: [...verdict.checks, { check: 'witnesses', result }],
  })
  if (!verdict.valid) return checked('not_checked')
  let witnessing: Witnessing | undefined
  try {
    witnessing = witnessingOf(jws, options)
    requireQuorum(
      witnessing,
      'Either the proof was made before the witnesses caught up, or they were shown another history',
    )
  } catch (error) {
    if (!(error instanceof LdpError)) throw error
    return { ...checked('failed'), valid: false, error: error.toJSON(), witnessing }
  }
  const isWitnessed = witnessing.witnessed_at !== null
  const cannot_know = verdict.cannot_know?.filter((doubt) => !isWitnessed || doubt !== SAME_LOG)
  return { ...checked('passed'), cannot_know, witnessing }
}
