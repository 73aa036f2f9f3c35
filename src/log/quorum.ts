// Which entries of a log a quorum of witnesses has cosigned, and how recently. Every verifier decides it here.
import { equalBytes } from '@noble/curves/utils.js'
import { fail, quote } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import { toTime } from '../protocol/values.ts'
import { describeWitness, describeWitnessing, type Witnessing, type WitnessReport } from '../protocol/witnessing.ts'
import { type Checkpoint, openCheckpoint, readCheckpoint } from './checkpoint.ts'
import { cosignatureBy, witnessKey } from './cosignature.ts'
import { verifyConsistency } from './merkle.ts'
import { parseVerifierKey, readNote } from './note.ts'
import { readProofLines, refuse } from './text.ts'
import type { PolicyWitness, WitnessGroup, WitnessPolicy } from './witness-policy.ts'

export interface Quorum {
  policy: WitnessPolicy
  /** The present, in milliseconds since 1970. */
  now: number
  /** Older cosignatures do not count. By default, any age does. */
  maxAgeMs?: number
}

/** Another checkpoint of the log, with the consistency proof, in base64, from the smaller of the two to the larger. */
export interface LinkedCheckpoint {
  checkpoint: string
  proof: string[]
}

interface Statement extends Pick<WitnessReport, 'size' | 'status'> {
  witness: PolicyWitness
  at: number
}

function statusAt(at: number, { now, maxAgeMs = Number.POSITIVE_INFINITY }: Quorum): Statement['status'] {
  // A cosignature dated later would pass for recent long after it was made.
  if (at > now + LIMITS.clockSkewMs) return 'in_the_future'
  return now - at > maxAgeMs ? 'too_old' : 'cosigned'
}

function isLinked(one: Checkpoint, other: Checkpoint, proof: Uint8Array[]): boolean {
  const [older, newer] = one.size <= other.size ? [one, other] : [other, one]
  const sizes = { oldSize: older.size, newSize: newer.size }
  return older.size === 0 || verifyConsistency({ ...sizes, oldRoot: older.root, newRoot: newer.root, proof })
}

/** A checkpoint that is consistent with `head` needs no signature of the log's, since `head` has one. */
function statementsIn({ checkpoint, proof }: LinkedCheckpoint, head: Checkpoint, quorum: Quorum): Statement[] {
  const note = readNote(checkpoint, 'a cosigned checkpoint')
  const cosigned = readCheckpoint(note.text)
  if (cosigned.origin !== head.origin) refuse(`a cosigned checkpoint is of another log, ${quote(cosigned.origin)}`)
  const size = Math.min(cosigned.size, head.size)
  const statements = quorum.policy.witnesses.flatMap((witness) => {
    const at = cosignatureBy(note, witness.key)?.at
    return at === undefined ? [] : { witness, size, at, status: statusAt(at, quorum) }
  })
  const [first] = statements
  if (!first || isLinked(cosigned, head, readProofLines(proof))) return statements
  return fail(
    'LOG_INCONSISTENT',
    `fork: ${quote(first.witness.name)} cosigned a log of ${cosigned.size} entries at ${toTime(first.at)}, whose first ${size} are not this log's`,
  )
}

/** The highest value that enough of the group's members reach. */
function reachedBy({ threshold, members }: WitnessGroup, measure: (witness: PolicyWitness) => number): number {
  const values = members.map((member) => ('key' in member ? measure(member) : reachedBy(member, measure)))
  return values.sort((a, b) => b - a)[threshold - 1] ?? Number.POSITIVE_INFINITY
}

function reportOf(witness: PolicyWitness, statements: Statement[]): WitnessReport {
  const counts = ({ status }: Statement): number => Number(status === 'cosigned')
  const [best] = statements
    .filter((statement) => statement.witness === witness)
    .sort((a, b) => counts(b) - counts(a) || b.size - a.size || b.at - a.at)
  return {
    name: witness.name,
    key: witnessKey(witness.key.name, witness.key.publicKey),
    size: best?.size ?? 0,
    cosigned_at: best ? toTime(best.at) : null,
    status: best?.status ?? 'absent',
  }
}

/**
 * Counts the cosignatures on `checkpoint`, a note that the log signed, and on any `others`. Whoever cosigns a tree has
 * cosigned its every prefix, so witnesses need not have signed the same size. It throws at a forgery or a fork.
 */
export function checkQuorum(
  checkpoint: string,
  logKey: string,
  quorum: Quorum,
  others: readonly LinkedCheckpoint[] = [],
): Witnessing {
  const { policy } = quorum
  const head = openCheckpoint(checkpoint, logKey)
  const { publicKey } = parseVerifierKey(logKey)
  const isListed = policy.logs.some((log) => log.name === head.origin && equalBytes(log.publicKey, publicKey))
  if (policy.logs.length > 0 && !isListed) refuse(`no "log" line of the policy has this log's key, ${logKey.trim()}`)

  const statements = [{ checkpoint, proof: [] }, ...others].flatMap((linked) => statementsIn(linked, head, quorum))
  const highest = (member: 'size' | 'at', among: Statement[]): number =>
    reachedBy(policy.quorum, (witness) =>
      Math.max(0, ...among.filter((one) => one.witness === witness).map((one) => one[member])),
    )
  const counted = statements.filter(({ status }) => status === 'cosigned')
  const size = Math.min(head.size, highest('size', counted))
  const covering = counted.filter((one) => one.size >= size)
  const at = highest('at', covering)
  return {
    met: size === head.size && at > 0,
    origin: head.origin,
    log_size: head.size,
    witnessed_size: size,
    witnessed_at: at > 0 && Number.isFinite(at) ? toTime(at) : null,
    witnesses: policy.witnesses.map((witness) => reportOf(witness, statements)),
  }
}

/** `advice` says what may be wrong, and what to do. */
export function requireQuorum(witnessing: Witnessing, advice: string): Witnessing {
  if (witnessing.met) return witnessing
  const witnesses = witnessing.witnesses.map(describeWitness).join('; ')
  return fail('NOT_WITNESSED', `${describeWitnessing(witnessing)} (${witnesses}). ${advice}`)
}
