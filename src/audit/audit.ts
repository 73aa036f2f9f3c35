// Audits a log: its checkpoint, its tree, and every entry in turn.
import { checkSignature, type SignatureCheck } from '../credentials/jws.ts'
import type { Entry, EntryKind } from '../protocol/stored/entries.ts'
import type { Ranker } from '../ranking/rule.ts'
import { statementsOf } from '../state/secrets.ts'
import type { State } from '../state/state.ts'
import { type KnownCheckpoint, TreeCheck } from './checks/tree.ts'
import { type AuditedClockCorrection, rereadLog } from './clock-correction.ts'
import { BadEntry, blame, inconsistent } from './fault.ts'
import type { LogSource, Scratch } from './ports.ts'
import { type Bundle, readBundles } from './reading/bundles.ts'
import { followLog, latestCheckpoint, type SignedCheckpoint } from './reading/follow.ts'
import { leafText } from './reading/strict-entry.ts'
import { Replay } from './replay.ts'

/** The replay, after `state.size` entries. */
export interface Replayed {
  state: State
  /** The ranker of the rule that is in force at that size. */
  ranker: Ranker
}

export interface AuditOptions {
  source: LogSource
  /** A verifier key that the log has or had: the one thing that is trusted. */
  logKey: string
  scratch: Scratch
  /** Earlier checkpoints, which the log must extend. */
  witnessed?: KnownCheckpoint[]
  checkSignature?: SignatureCheck
  /** Called after each entry is folded. What it throws fails the audit. */
  onEntry?(entry: Entry, replayed: Replayed): void
  /** Called now and then. Waiting on it lets concurrent reads and signature checks move on. */
  onProgress?(done: number, total: number): Promise<void>
}

export interface Audited extends Replayed, SignedCheckpoint {
  counts: Partial<Record<EntryKind, number>>
  clockCorrections: AuditedClockCorrection[]
}

const CREDENTIALS_PER_PAUSE = 32
const CREDENTIALS_RUNNING = 512

/** Resolves only if the whole log is sound. Where an entry is at fault, it throws a `BadEntry` for the first. */
export async function auditLog(options: AuditOptions): Promise<Audited> {
  const { source, scratch, witnessed = [] } = options
  const tree = new TreeCheck(source, witnessed)
  let signed = await latestCheckpoint(source, options.logKey)
  const replay = new Replay(signed.keys.first, scratch, options.checkSignature ?? checkSignature)
  if (signed.checkpoint.size < 2) inconsistent('the log is empty: every registry begins with two entries')
  tree.requireNoRollback(signed.checkpoint)

  try {
    signed = await followLog(source, signed.keys.current, signed, async ({ checkpoint }) => {
      for await (const bundle of readBundles(source, tree.frontier.size, checkpoint.size, { withHashes: true })) {
        await replayBundle(options, replay, tree, bundle, checkpoint.size)
      }
      await tree.checkEnd(checkpoint)
      return replay.unsettled
    })
  } catch (error) {
    throw (await replay.firstBad(error instanceof BadEntry ? error : undefined)) ?? error
  }
  const fault = await replay.firstBad(undefined, true)
  if (fault) throw fault
  const { state, ranker, counts, clockCorrections } = replay
  if (statementsOf(state).at(-1) !== signed.keys.successions.at(-1)?.note) {
    inconsistent(
      `the log's entries make ${state.settings.log_key} its key, by other successions than those given for its checkpoint`,
    )
  }
  return { state, ranker, counts, clockCorrections, ...signed }
}

async function replayBundle(
  { source, onEntry, onProgress }: AuditOptions,
  replay: Replay,
  tree: TreeCheck,
  bundle: Bundle,
  total: number,
): Promise<void> {
  const { first, leaves, annexes } = bundle
  let credentials = 0
  for (let index = tree.frontier.size; index < first + leaves.length; index++) {
    let hash: Uint8Array
    let entry: Entry
    try {
      hash = tree.hashOf(bundle, index - first)
      const leaf = leafText(leaves[index - first] as Uint8Array)
      if (index === 0) await replay.begin(leaf)
      entry = replay.step(leaf, annexes.get(index), tree.frontier)
    } catch (error) {
      throw blame(index, error)
    }
    tree.append(hash)
    if (entry.kind === 'clock_correction') {
      replay.clockCorrections.push(await rereadLog(source, total, replay.state, tree.frontier))
    }
    onEntry?.(entry, replay)
    if (entry.kind === 'attestation' && ++credentials % CREDENTIALS_PER_PAUSE === 0) await onProgress?.(index, total)
  }
  await tree.checkBundleEnd(bundle)
  const badCredential = await replay.credentials.firstFailure(CREDENTIALS_RUNNING)
  if (badCredential) throw badCredential
  await onProgress?.(tree.frontier.size, total)
}
