// `vouchlog export`. The checkpoint is written last, so a folder is a whole export however a run ends.

import { mkdir, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { equalBytes } from '@noble/curves/utils.js'
import { AnnexWatch } from '../../audit/checks/annexes.ts'
import { partialTiles } from '../../audit/checks/tree.ts'
import { blame, inconsistent } from '../../audit/fault.ts'
import { type Bundle, readBundles } from '../../audit/reading/bundles.ts'
import { followLog, latestCheckpoint } from '../../audit/reading/follow.ts'
import { leafText } from '../../audit/reading/strict-entry.ts'
import type { Client } from '../../client/client.ts'
import { isExtension } from '../../client/history.ts'
import type { QuorumRequest } from '../../client/witnessing.ts'
import type { Checkpoint } from '../../log/checkpoint.ts'
import { Frontier } from '../../log/frontier.ts'
import { leafHash } from '../../log/merkle.ts'
import { type KeyHistory, keysOf, normalLogKey } from '../../log/succession.ts'
import { TILE_WIDTH, tileWidth } from '../../log/tiles.ts'
import { fail } from '../../protocol/errors.ts'
import { parseJson } from '../../protocol/parse.ts'
import { ENTRY_VERSION } from '../../protocol/stored/entries.ts'
import { requireKnownEntry } from '../../protocol/stored/versions.ts'
import type { Witnessing } from '../../protocol/witnessing.ts'
import { lockFile } from '../../store/sqlite/lock.ts'
import { ExportFolder } from './export-folder.ts'
import { ExportWriter } from './export-writer.ts'
import { liveSource, requireOverseer } from './live.ts'
import type { ShowProgress } from './resources.ts'
import { exportCosignatures } from './witnesses.ts'

export interface Exported {
  dir: string
  log_key: string
  log_size: number
  added: number
  annexes_erased: number
  witnessing?: Witnessing
}

async function requireSameLog(folder: ExportFolder, keys: KeyHistory): Promise<void> {
  await mkdir(folder.path, { recursive: true, mode: 0o700 })
  if (folder.has('key')) {
    const held = normalLogKey(await folder.logKey())
    if (!keysOf(keys).includes(held))
      fail('CONFLICT', `${folder.path} holds another log, whose key is ${held}: choose another folder`)
  } else if ((await readdir(folder.path)).some((name) => !/^(\.|key\..*\.tmp$|lost\+found$)/.test(name))) {
    fail('CONFLICT', `${folder.path} holds other files, and no export: choose an empty folder or a new one`)
  }
}

async function requireExtension(client: Client, old: Checkpoint, latest: Checkpoint, dir: string): Promise<void> {
  const kept = 'The export is unchanged: keep it, as evidence and to restore from'
  if (old.size > latest.size)
    inconsistent(`rollback: the registry has ${latest.size} entries, and ${dir} ${old.size}. ${kept}`)
  if (await isExtension(client, old, latest)) return
  inconsistent(`fork: the registry's first ${old.size} entries are not those in ${dir}. ${kept}`)
}

async function frontierOf(folder: ExportFolder, { size, root }: Checkpoint): Promise<Frontier> {
  const partials = []
  for (let level = 0, row = size; row > 0; level++) {
    row = Math.floor(row / TILE_WIDTH)
    const width = tileWidth(level, row, size)
    partials.push(width > 0 ? await folder.tile({ level, index: row, width }) : undefined)
  }
  const frontier = Frontier.restore(size, partials)
  if (equalBytes(frontier.root(), root)) return frontier
  return fail('INVALID_FILE', `the tiles in ${folder.path} are damaged: export to a new folder`)
}

/** Most entries are of a frequent kind and have no annex. Searching their text is several times quicker than parsing. */
const needsReading = (text: string): boolean =>
  !text.includes(`"v":${ENTRY_VERSION},`) ||
  !/"kind":"(observation|decision|attestation)"/.test(text) ||
  text.includes('"annex":')

/** Takes in the entries of a bundle that the export lacks. */
async function copyBundle(bundle: Bundle, frontier: Frontier, watch: AnnexWatch, writer: ExportWriter): Promise<void> {
  const { first, leaves, annexes, address, bytes } = bundle
  const from = frontier.size
  for (const [place, leaf] of leaves.entries()) {
    const index = first + place
    const hash = leafHash(leaf)
    if (index < from) {
      const held = frontier.partial(0).subarray(place * hash.length, (place + 1) * hash.length)
      if (!equalBytes(hash, held)) inconsistent(`the registry's entry ${index} is not the one that was exported`)
      continue
    }
    try {
      const text = leafText(leaf)
      const entry: Parameters<AnnexWatch['see']>[1] = needsReading(text) ? (parseJson(text, 'it') as object) : {}
      // A later release may erase annexes in a way that this one would miss.
      requireKnownEntry(entry)
      watch.see(index, entry, annexes.get(index))
      if (entry.erased_index !== undefined) writer.erased.add(entry.erased_index)
    } catch (error) {
      throw blame(index, error)
    }
    for (const tile of frontier.append(hash)) await writer.addHashes(tile)
  }
  await writer.addTile(address, bytes)
  await writer.addAnnexes(from, annexes)
}

export async function exportLog(
  client: Client,
  dir: string,
  onProgress: ShowProgress,
  pinned?: string,
  quorum?: QuorumRequest,
): Promise<Exported> {
  await requireOverseer(client)
  const { keys } = await latestCheckpoint(liveSource(client), pinned ?? (await client.logKey()))
  const folder = new ExportFolder(dir)
  await requireSameLog(folder, keys)
  // Of two runs at once, the slower would write older annexes over the other's.
  const path = join(folder.path, '.lock')
  const lock = lockFile(path, 0, `another export is being written to ${folder.path}: wait for it to end`)
  try {
    return await addToExport(client, folder, keys.current, onProgress, quorum)
  } finally {
    // Removed while it is held, so that no later run's lock is. Windows keeps an open file, which does no harm.
    await rm(path).catch(() => {})
    lock.close()
  }
}

async function addToExport(
  client: Client,
  folder: ExportFolder,
  logKey: string,
  onProgress: ShowProgress,
  quorum?: QuorumRequest,
): Promise<Exported> {
  const source = liveSource(client)
  const first = await latestCheckpoint(source, logKey)
  const old = folder.has('checkpoint') ? (await latestCheckpoint(folder, first.keys.first)).checkpoint : undefined
  if (old) await requireExtension(client, old, first.checkpoint, folder.path)
  const frontier = old ? await frontierOf(folder, old) : new Frontier()
  const oldSize = frontier.size

  const writer = await ExportWriter.open(folder, logKey, oldSize)
  const watch = new AnnexWatch()
  const signed = await followLog(source, logKey, first, async ({ checkpoint: { size, root } }) => {
    for await (const bundle of size > frontier.size ? readBundles(source, frontier.size, size) : []) {
      await copyBundle(bundle, frontier, watch, writer)
      onProgress(frontier.size, size)
    }
    if (!equalBytes(frontier.root(), root)) inconsistent("the registry's entries do not have its checkpoint's root")
    return watch.unsettled
  })
  for (const tile of partialTiles(frontier)) await writer.addHashes(tile)
  const annexes_erased = await writer.commit(signed)
  const witnessing = await exportCosignatures(client, folder, signed, signed.keys.current, quorum)
  return {
    dir: folder.path,
    log_key: signed.keys.current,
    log_size: frontier.size,
    added: frontier.size - oldSize,
    annexes_erased,
    witnessing,
  }
}
