// The witnesses' part of an audit or an export. Every entry must be witnessed: a fork shares its first entries, and their
// cosignatures, with the true log.
import { join } from 'node:path'
import { z } from 'zod'
import type { SignedCheckpoint } from '../../audit/reading/follow.ts'
import type { Client } from '../../client/client.ts'
import { awaitQuorum, cosignedNotes, linkTo, type QuorumRequest, quorumNow } from '../../client/witnessing.ts'
import { MAX_MESSAGE_BYTES, monitoringPath } from '../../log/add-checkpoint.ts'
import { openCheckpoint } from '../../log/checkpoint.ts'
import { checkQuorum, type LinkedCheckpoint, requireQuorum } from '../../log/quorum.ts'
import type { PolicyWitness } from '../../log/witness-policy.ts'
import { fail, LdpError, quote } from '../../protocol/errors.ts'
import { parse, parseJson } from '../../protocol/parse.ts'
import { Count } from '../../protocol/values.ts'
import type { Witnessing } from '../../protocol/witnessing.ts'
import { callOut } from '../../relay/outbound.ts'
import { readIfPresent, writePrivately } from '../node/files.ts'
import type { ExportFolder } from './export-folder.ts'

/** Without a limit, a registry could show one auditor a witnessed past for ever, and everyone else the present. */
const LIVE_MAX_AGE_MS = 3_600_000
const LIVE_ADVICE =
  'Either the relay or a witness is down, or the witnesses were shown another history. `vouchlog relay` shows what the relay reports'

const FILE = 'cosigned.json'
/** The proofs link each checkpoint to the export at `size`. */
const CosignedFile = z.object({
  size: Count,
  checkpoints: z.array(z.object({ checkpoint: z.string(), proof: z.array(z.string()) })).max(1000),
})

const linkedTo = async (client: Client, size: number): Promise<LinkedCheckpoint[]> =>
  Promise.all((await cosignedNotes(client)).map((note) => linkTo(client, size, note)))

/** `known` are checkpoints from elsewhere than the registry. */
function gather(
  client: Client,
  { note, checkpoint }: SignedCheckpoint,
  logKey: string,
  request: QuorumRequest,
  known: LinkedCheckpoint[] = [],
): Promise<{ linked: LinkedCheckpoint[]; witnessing: Witnessing }> {
  const look = async (): Promise<{ linked: LinkedCheckpoint[]; witnessing: Witnessing }> => {
    const linked = [...known, ...(await linkedTo(client, checkpoint.size))]
    return { linked, witnessing: checkQuorum(note, logKey, quorumNow(request), linked) }
  }
  return awaitQuorum(request, look, ({ witnessing }) => witnessing.met)
}

/** What a witness itself says it last cosigned, which the registry cannot hold back. */
async function askWitness(
  { name, url }: PolicyWitness,
  origin: string,
  logKey: string,
  notes: string[],
): Promise<string[]> {
  if (url === undefined) return []
  try {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) fail('INVALID_FILE', 'its URL is not http or https')
    const { status, text } = await callOut(url.replace(/\/+$/, '') + monitoringPath(origin), {}, MAX_MESSAGE_BYTES)
    if (status !== 200) fail('UNAVAILABLE', `it answered ${status}`)
    // A witness's word alone must not convict the log.
    openCheckpoint(text, logKey)
    return [text]
  } catch (error) {
    if (!(error instanceof LdpError)) throw error
    notes.push(`The witness ${quote(name)} did not say what it last cosigned: ${error.message}.`)
    return []
  }
}

export async function requireWitnessedLive(
  client: Client,
  audited: SignedCheckpoint,
  logKey: string,
  request: QuorumRequest,
): Promise<{ witnessing: Witnessing; notes: string[] }> {
  const { origin, size } = audited.checkpoint
  const notes: string[] = []
  const told = await Promise.all(request.policy.witnesses.map((witness) => askWitness(witness, origin, logKey, notes)))
  const known = await Promise.all(told.flat().map((note) => linkTo(client, size, note)))
  const recent = { ...request, maxAgeMs: request.maxAgeMs ?? LIVE_MAX_AGE_MS }
  const { witnessing } = await gather(client, audited, logKey, recent, known)
  return { witnessing: requireQuorum(witnessing, LIVE_ADVICE), notes }
}

/** Saves the registry's cosignatures in an export. With a `request`, it first waits for that quorum, and then requires it. */
export async function exportCosignatures(
  client: Client,
  folder: ExportFolder,
  exported: SignedCheckpoint,
  logKey: string,
  request?: QuorumRequest,
): Promise<Witnessing | undefined> {
  const { size } = exported.checkpoint
  const gathered = request && (await gather(client, exported, logKey, request))
  const checkpoints = gathered?.linked ?? (await linkedTo(client, size))
  if (checkpoints.length > 0) {
    await writePrivately(join(folder.path, FILE), `${JSON.stringify({ size, checkpoints }, null, 1)}\n`)
  }
  return gathered && requireQuorum(gathered.witnessing, `The entries were exported all the same. ${LIVE_ADVICE}`)
}

export async function requireWitnessedExport(
  folder: ExportFolder,
  { note, checkpoint }: SignedCheckpoint,
  logKey: string,
  request: QuorumRequest,
): Promise<Witnessing> {
  const text = folder.has(FILE) ? await readIfPresent(join(folder.path, FILE)) : undefined
  const saved = text === undefined ? undefined : parse(CosignedFile, parseJson(text, FILE), FILE, 'INVALID_FILE')
  // A run that was cut short leaves proofs for the size before it.
  const linked = saved?.size === checkpoint.size ? saved.checkpoints : []
  return requireQuorum(
    checkQuorum(note, logKey, quorumNow(request), linked),
    'Either the export was made before the witnesses caught up, or they were shown another history. `vouchlog export` waits for them if you give it the same witnesses',
  )
}
