// `vouchlog restore`: brings a database up to an export of its own log.
import { equalBytes } from '@noble/curves/utils.js'
import type { KnownCheckpoint } from '../../audit/checks/tree.ts'
import { inconsistent } from '../../audit/fault.ts'
import { readBundles } from '../../audit/reading/bundles.ts'
import { latestCheckpoint } from '../../audit/reading/follow.ts'
import { normalLogKey } from '../../audit/reading/log-key.ts'
import { leafText } from '../../audit/reading/strict-entry.ts'
import { openCheckpoint } from '../../log/checkpoint.ts'
import { parseVerifierKey } from '../../log/note.ts'
import { fail } from '../../protocol/errors.ts'
import { Keyring } from '../../registry/access/keyring.ts'
import { loadFrontier } from '../../registry/archive/tree.ts'
import { type Run, refill } from '../../registry/ledger/refill.ts'
import type { Store } from '../../registry/ports.ts'
import { checkpointFile, loadSecret } from '../node/keys-folder.ts'
import { openStore, type StoreLocation } from '../node/open-store.ts'
import { ExportFolder } from './export-folder.ts'
import { runAudit, type ShowProgress } from './resources.ts'

export interface RestoreRequest extends StoreLocation {
  dir: string
  keys: string
  secret?: string
  onProgress: ShowProgress
}

const ENTRIES_PER_COMMIT = 8192

async function* runsOf(folder: ExportFolder, from: number, size: number, show: ShowProgress): AsyncGenerator<Run> {
  let run = { from, leaves: [] as string[], annexes: new Map<number, string>() }
  for await (const { first, leaves, annexes } of readBundles(folder, from, size)) {
    run.leaves.push(...leaves.slice(Math.max(0, from - first)).map(leafText))
    for (const [index, annex] of annexes) run.annexes.set(index, annex)
    const end = first + leaves.length
    if (run.leaves.length < ENTRIES_PER_COMMIT && end < size) continue
    yield run
    show(end, size)
    run = { from: end, leaves: [], annexes: new Map() }
  }
}

async function treeOf(store: Store): Promise<{ size: number; root: Uint8Array }> {
  const { size } = await store.head()
  return { size, root: (await loadFrontier(store, size)).root() }
}

export async function restore(request: RestoreRequest): Promise<{ log_size: number; added: number }> {
  const { keys, onProgress } = request
  const source = new ExportFolder(request.dir)
  const logKey = normalLogKey(await source.logKey())
  const keyring = new Keyring(await loadSecret(keys, request.secret, true))
  const { name: origin, publicKey } = parseVerifierKey(logKey)
  if (!equalBytes(publicKey, keyring.log.publicKey)) {
    fail('CONFLICT', `${source.path} holds another log: its key does not come from this registry's secret`)
  }
  const record = checkpointFile(keys, keyring)
  const store = await openStore(request)
  try {
    const held = await treeOf(store)
    const released = await record.read()
    const witnessed: KnownCheckpoint[] = [{ ...held, origin, name: 'the database' }]
    if (released) witnessed.push({ ...openCheckpoint(released, logKey), name: 'the last checkpoint released' })
    const { size } = (await latestCheckpoint(source, logKey)).checkpoint
    const longer = witnessed.findLast((earlier) => earlier.size > size)
    if (longer) {
      inconsistent(
        `the export is too short: it has ${size} entries, and ${longer.name} ${longer.size}. Use a later export`,
      )
    }
    const { checkpoint, note } = await runAudit(onProgress, { source, logKey, witnessed })

    // Recording the export's checkpoint first keeps a server from starting on a restore that was cut short.
    await record.write(note)
    if (checkpoint.size > held.size) await refill(store, runsOf(source, held.size, checkpoint.size, onProgress))
    if (!equalBytes((await treeOf(store)).root, checkpoint.root)) {
      inconsistent('the export changed while it was being read: start again from the backup')
    }
    return { log_size: checkpoint.size, added: checkpoint.size - held.size }
  } finally {
    await store.close()
  }
}
