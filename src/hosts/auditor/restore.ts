// `vouchlog restore`: brings a database up to an export of its own log.
import { equalBytes } from '@noble/curves/utils.js'
import type { KnownCheckpoint } from '../../audit/checks/tree.ts'
import { inconsistent } from '../../audit/fault.ts'
import { readBundles } from '../../audit/reading/bundles.ts'
import { latestCheckpoint } from '../../audit/reading/follow.ts'
import { leafText } from '../../audit/reading/strict-entry.ts'
import { openEarlierCheckpoint, statedSize } from '../../log/succession.ts'
import { fail } from '../../protocol/errors.ts'
import { Keyring } from '../../registry/access/keyring.ts'
import { loadFrontier } from '../../registry/archive/tree.ts'
import { type Run, refill } from '../../registry/ledger/refill.ts'
import type { Store } from '../../registry/ports.ts'
import { checkpointFile, loadSecrets } from '../node/keys-folder.ts'
import { openStore, type StoreLocation } from '../node/open-store.ts'
import { markFinished, markUnfinished } from '../node/unfinished.ts'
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
  const {
    keys: history,
    checkpoint: { origin, size },
  } = await latestCheckpoint(source, await source.logKey())
  const logKey = history.current
  const keyring = new Keyring(await loadSecrets(keys, request.secret, true))
  if (!keyring.find(logKey)) {
    fail(
      'CONFLICT',
      `${source.path} holds another log, or one from the other side of a rotation: its key does not come from this registry's secrets`,
    )
  }
  const record = checkpointFile(keys, keyring)
  const store = await openStore(request)
  try {
    const held = await treeOf(store)
    const released = await record.read()
    const sizes = { 'the last checkpoint released': released ? statedSize(released) : 0, 'the database': held.size }
    for (const [name, longer] of Object.entries(sizes)) {
      if (longer > size)
        inconsistent(`the export is too short: it has ${size} entries, and ${name} ${longer}. Use a later export`)
    }
    const witnessed: KnownCheckpoint[] = [{ ...held, origin, name: 'the database' }]
    if (released) witnessed.push({ ...openEarlierCheckpoint(released, history), name: 'the last checkpoint released' })
    const { checkpoint, note } = await runAudit(onProgress, { source, logKey, witnessed })

    await markUnfinished(store, { command: 'restore', size: checkpoint.size })
    // From here on, a server with these keys also refuses any other database that is shorter than the export.
    await record.write(note)
    if (checkpoint.size > held.size) await refill(store, runsOf(source, held.size, checkpoint.size, onProgress))
    if (!equalBytes((await treeOf(store)).root, checkpoint.root)) {
      inconsistent('the export changed while it was being read: start again from the backup')
    }
    await markFinished(store)
    return { log_size: checkpoint.size, added: checkpoint.size - held.size }
  } finally {
    await store.close()
  }
}
