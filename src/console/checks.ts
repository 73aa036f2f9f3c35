// What the browser verifies for itself, with the code that `vouchlog audit` uses. Pages fetch it only when they need it.
// Zod's setting must be in the chunk of schemas that this shares with the app, since that chunk runs first.
import './jitless.ts'
import { toBase64 } from '#platform'
import { readSuccessions, verifyHistory } from '../client/history.ts'
import { cosignedNotes, linkTo } from '../client/witnessing.ts'
import { type Checkpoint, openCheckpoint } from '../log/checkpoint.ts'
import { checkQuorum } from '../log/quorum.ts'
import { keyHistory, keysOf, normalLogKey, type Succession } from '../log/succession.ts'
import { parseProof } from '../log/tlog-proof.ts'
import { policyOfWitnesses, type WitnessPolicy } from '../log/witness-policy.ts'
import { fail, within } from '../protocol/errors.ts'
import type { EntryView } from '../protocol/routes/log.ts'
import type { Witnessing } from '../protocol/witnessing.ts'
import { api } from './api.ts'
import { hasCode } from './errors.ts'

/** Witnesses may have cosigned other sizes than `note` has, so the registry is asked to prove that those agree with it. */
async function witnessingOf(note: string, key: string, policy: WitnessPolicy, cosigned: string[]): Promise<Witnessing> {
  const { size } = openCheckpoint(note, key)
  const others = await Promise.all(cosigned.map((other) => linkTo(api, size, other)))
  return checkQuorum(note, key, { policy, now: Date.now() }, others)
}

export async function checkCheckpoint(): Promise<Checkpoint & { note: string; key: string; keyBefore?: string }> {
  const [note, key, successions] = await Promise.all([api.checkpoint(), api.logKey(), readSuccessions(api)])
  const keyBefore = keyHistory(key, successions).successions.at(-1)?.previous
  return { note, key, keyBefore, ...openCheckpoint(note, key.trim()) }
}

/** Every witness that the registry names. Null if it names none. */
export async function checkCosignatures(note: string, key: string): Promise<Witnessing | null> {
  const { checkpoints } = await api.cosignedCheckpoints()
  const keys = new Set(checkpoints.flatMap(({ witnesses }) => witnesses.map((witness) => witness.key)))
  if (keys.size === 0) return null
  const cosigned = checkpoints.map(({ checkpoint }) => checkpoint)
  return witnessingOf(note, key, policyOfWitnesses([...keys]), cosigned)
}

/** What the viewer already trusts, as it was typed. */
export type Trusted = { log_key: string; witnesses: string; quorum: string }

export interface Proved extends Checkpoint {
  text: string
  key: string
  hashes: number
  /** Those that lead from the viewer's key to `key`. */
  successions: Succession[]
  witnessing?: Witnessing
}

function policyOf({ witnesses, quorum }: Trusted): WitnessPolicy | undefined {
  const keys = witnesses.match(/\S+/g)
  if (keys) return within('witnesses', () => policyOfWitnesses(keys, quorum.trim() || undefined))
  return quorum.trim()
    ? fail('INVALID_REQUEST', 'witnesses: paste the keys of those that must have cosigned')
    : undefined
}

async function prove(entry: EntryView, ownKey: string, policy: WitnessPolicy | undefined): Promise<Proved> {
  const [text, pinned, notes] = await Promise.all([
    api.getProof({ index: entry.log_index }),
    ownKey || api.logKey(),
    readSuccessions(api),
  ])
  const history = keyHistory(pinned, notes)
  const { current: key } = history
  const { hashes, checkpoint } = parseProof(text)
  const page = { entries: [{ ...entry, proof: hashes.map(toBase64) }], checkpoint, next_cursor: null }
  return {
    ...verifyHistory(page, key),
    text,
    key,
    hashes: hashes.length,
    successions: history.successions.slice(keysOf(history).indexOf(normalLogKey(pinned))),
    witnessing: policy && (await witnessingOf(checkpoint, key, policy, await cosignedNotes(api))),
  }
}

/** A fault is a proof that fails. Whatever keeps the check from being made is thrown, since it shows nothing of the log. */
export async function checkProof(entry: EntryView, trusted: Trusted): Promise<Proved | { fault: string }> {
  const policy = policyOf(trusted)
  try {
    return await prove(entry, trusted.log_key.trim(), policy)
  } catch (error) {
    if (hasCode(error, 'INVALID_PROOF') || hasCode(error, 'LOG_INCONSISTENT'))
      return { fault: (error as Error).message }
    throw error
  }
}
