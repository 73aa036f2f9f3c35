// `vouchlog audit`: a registry or an export, against the key and the checkpoints that this machine knows.
import { readFile } from 'node:fs/promises'
import { toBase64 } from '#platform'
import type { Audited, AuditOptions } from '../../audit/audit.ts'
import type { KnownCheckpoint } from '../../audit/checks/tree.ts'
import { latestCheckpoint } from '../../audit/reading/follow.ts'
import type { Client } from '../../client/client.ts'
import type { QuorumRequest } from '../../client/witnessing.ts'
import { type KeyHistory, openEarlierCheckpoint, type Succession } from '../../log/succession.ts'
import { within } from '../../protocol/errors.ts'
import { toTime } from '../../protocol/values.ts'
import type { Witnessing } from '../../protocol/witnessing.ts'
import { gatherAnswers } from './answers.ts'
import { ExportFolder } from './export-folder.ts'
import { liveSource, requireOverseer } from './live.ts'
import { lastAudited, type PinnedKey, pinLogKey, remember } from './pinned-keys.ts'
import { runAudit, type ShowProgress } from './resources.ts'
import { requireWitnessedExport, requireWitnessedLive } from './witnesses.ts'

export interface AuditRequest {
  logKey?: string
  /** Files of checkpoints that others were given. */
  checkpoints: string[]
  /** The export is known to be older than the checkpoint last audited. */
  older?: boolean
  /** The witnesses that must have cosigned every entry. */
  quorum?: QuorumRequest
  onProgress: ShowProgress
}

export interface AuditReport {
  ok: true
  source: string
  log_key: string
  log_key_from: PinnedKey['from']
  log_size: number
  root: string
  /** The size of the checkpoint last audited, which this log extends. */
  extends: number | null
  entries: Audited['counts']
  clock_corrections: { log_index: number; by: string; first_index: number; at: string; dated_until: string }[]
  rankings?: number
  status_lists?: number
  witnessing?: Witnessing
  notes: string[]
}

async function readCheckpoints(files: string[], keys: KeyHistory): Promise<KnownCheckpoint[]> {
  const read = async (file: string): Promise<KnownCheckpoint> => {
    const note = await readFile(file, 'utf8')
    return { ...within(file, () => openEarlierCheckpoint(note, keys)), name: `the checkpoint in ${file}` }
  }
  return Promise.all(files.map(read))
}

const successionNote = ({ size, previous, next, leaked }: Succession): string =>
  `Entry ${size} moved the log from the key ${previous} to ${next}${leaked ? ', after a leak' : ''}. ` +
  'A thief of the old key could sign that too, so confirm the new key with the operator.'

async function passed(source: string, pin: PinnedKey, audited: Audited, last?: KnownCheckpoint): Promise<AuditReport> {
  await remember(source, audited)
  const firstUse =
    'This log key is the first one seen, and is now pinned. Compare it with one that you got another way.'
  return {
    ok: true,
    source,
    log_key: audited.keys.current,
    log_key_from: pin.from,
    log_size: audited.checkpoint.size,
    root: toBase64(audited.checkpoint.root),
    extends: last?.size ?? null,
    entries: audited.counts,
    clock_corrections: audited.clockCorrections.map((one) => ({
      ...one,
      at: toTime(one.at),
      dated_until: toTime(one.dated_until),
    })),
    notes:
      pin.from === 'first_use'
        ? [firstUse]
        : audited.keys.successions.filter(({ size }) => size >= (last?.size ?? 0)).map(successionNote),
  }
}

export async function auditExport(dir: string, request: AuditRequest): Promise<AuditReport> {
  const source = new ExportFolder(dir)
  const pin = await pinLogKey(source.path, source, () => source.logKey(), request.logKey)
  const logKey = pin.keys.current
  const { size } = (await latestCheckpoint(source, logKey)).checkpoint
  const known = await lastAudited(pin.keys)
  const last = known && request.older && known.size > size ? undefined : known
  const witnessed = await readCheckpoints(request.checkpoints, pin.keys)
  if (last) witnessed.push(last.size > size ? { ...last, name: `${last.name}, which --older sets aside,` } : last)
  const audited = await runAudit(request.onProgress, { source, logKey, witnessed })
  const witnessing =
    request.quorum && (await requireWitnessedExport(source, audited, audited.keys.current, request.quorum))
  const report = { ...(await passed(source.path, pin, audited, last)), witnessing }
  if (last !== known)
    report.notes.push(`It was not compared with the checkpoint last audited, of ${known?.size} entries.`)
  return report
}

export async function auditRegistry(client: Client, request: AuditRequest): Promise<AuditReport> {
  const source = liveSource(client)
  const pin = await pinLogKey(client.url, source, client.logKey, request.logKey)
  const logKey = pin.keys.current
  const last = await lastAudited(pin.keys)
  const witnessed = await readCheckpoints(request.checkpoints, pin.keys)
  const { checkpoint: before } = await latestCheckpoint(source, logKey)
  witnessed.push(...(last ? [last] : []), { ...before, name: 'the checkpoint that it gave a moment ago' })
  const asker = await requireOverseer(client)
  const audit = (onEntry?: AuditOptions['onEntry']): Promise<Audited> =>
    runAudit(request.onProgress, { source, logKey, witnessed, onEntry })
  const { answers, notes } = await gatherAnswers(client, asker, logKey, before.size).catch(async (error) => {
    // A bad entry may be why the registry cannot answer, and is the more useful finding.
    if (!error.retryable) await audit()
    throw error
  })
  const audited = await audit((_, replayed) => answers.see(replayed))
  answers.finish(audited.state)
  const cosigned = request.quorum && (await requireWitnessedLive(client, audited, audited.keys.current, request.quorum))
  notes.push(...(cosigned?.notes ?? []))
  const report = await passed(client.url, pin, audited, last)
  return { ...report, ...answers.checked, witnessing: cosigned?.witnessing, notes: [...report.notes, ...notes] }
}
