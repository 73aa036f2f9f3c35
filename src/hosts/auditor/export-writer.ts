// Writes an export's files. Until the checkpoint is replaced, nothing that the old one needs is changed or removed.

import { mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import type { SignedCheckpoint } from '../../audit/reading/follow.ts'
import { HASH_SIZE } from '../../log/merkle.ts'
import { TILE_WIDTH, type Tile, type TileAddress, tilePath, tileWidth } from '../../log/tiles.ts'
import { parse, parseJson } from '../../protocol/parse.ts'
import { Count, LogIndex } from '../../protocol/values.ts'
import { readIfPresent, writePrivately } from '../node/files.ts'
import { annexesPath, type ExportFolder } from './export-folder.ts'
import { successionsFile } from './successions-file.ts'

/** Annexes to remove once the checkpoint has `size` entries. A run that is cut short leaves this to the next. */
const PENDING = 'erasures.json'
const Pending = z.strictObject({ size: Count, erased: z.array(LogIndex) })
const WRITES_AT_ONCE = 32

const bundleStart = (index: number): number => index - (index % TILE_WIDTH)

export class ExportWriter {
  /** The entries whose annexes the new entries erase. */
  readonly erased = new Set<number>()
  readonly #folder: ExportFolder
  readonly #oldSize: number
  readonly #writes: Promise<void>[] = []
  /** Folders of partial tiles that a full one has replaced. */
  readonly #replaced: string[] = []

  static async open(folder: ExportFolder, logKey: string, oldSize: number): Promise<ExportWriter> {
    const writer = new ExportWriter(folder, oldSize)
    if (!folder.has('key')) await writePrivately(writer.#path('key'), `${logKey}\n`)
    const left = await readIfPresent(writer.#path(PENDING))
    const pending = left === undefined ? undefined : parse(Pending, parseJson(left, PENDING), PENDING, 'INVALID_FILE')
    for (const index of pending && pending.size <= oldSize ? pending.erased : []) writer.erased.add(index)
    return writer
  }

  private constructor(folder: ExportFolder, oldSize: number) {
    this.#folder = folder
    this.#oldSize = oldSize
  }

  addHashes(tile: Tile): Promise<void> {
    return this.addTile({ ...tile, width: tile.hashes.length / HASH_SIZE }, tile.hashes)
  }

  async addTile(address: TileAddress, bytes: Uint8Array): Promise<void> {
    const oldWidth = tileWidth(address.level, address.index, this.#oldSize)
    if (oldWidth === address.width) return
    const path = this.#path(tilePath(address))
    if (oldWidth > 0 && address.width === TILE_WIDTH) this.#replaced.push(`${path}.p`)
    await this.#start(async () => {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 })
      await writeFile(path, bytes, { mode: 0o600, flush: true })
    })
  }

  /** Takes a bundle's annexes from entry `from` on. Those before it stay as they are. */
  async addAnnexes(from: number, annexes: ReadonlyMap<number, string>): Promise<void> {
    const added = [...annexes].filter(([index]) => index >= from)
    if (added.length === 0 && !this.#folder.has(annexesPath(from)) && from === bundleStart(from)) return
    if (from > bundleStart(from)) await this.#finishWrites()
    const kept = from > bundleStart(from) ? await this.#folder.annexes(bundleStart(from), from) : []
    await this.#start(() => this.#writeAnnexes(from, [...kept, ...added]))
  }

  /** Returns how many annexes it removed. */
  async commit({ note, checkpoint: { size }, keys }: SignedCheckpoint): Promise<number> {
    await this.#finishWrites()
    if (this.erased.size > 0)
      await writePrivately(this.#path(PENDING), JSON.stringify({ size, erased: [...this.erased] }))
    // In this order, the key and the successions lead to the checkpoint's key wherever a run is cut short.
    const isRotated = keys.successions.length > 0
    if (isRotated) await writePrivately(this.#path('successions'), successionsFile(keys))
    if (size > this.#oldSize) await writePrivately(this.#path('checkpoint'), note)
    if (isRotated) await writePrivately(this.#path('key'), `${keys.current}\n`)
    let removed = 0
    for (const first of new Set([...this.erased].map(bundleStart))) removed += await this.#erase(first)
    for (const path of [...this.#replaced, this.#path(PENDING)]) await rm(path, { recursive: true, force: true })
    return removed
  }

  async #erase(first: number): Promise<number> {
    const annexes = await this.#folder.annexes(first, first + TILE_WIDTH)
    const kept = [...annexes].filter(([index]) => !this.erased.has(index))
    await this.#writeAnnexes(first, kept)
    // A run that was cut short may have left a draft of the file, with the text in it.
    const folder = dirname(this.#path(annexesPath(first)))
    await mkdir(folder, { recursive: true, mode: 0o700 })
    for (const name of await readdir(folder)) if (name.endsWith('.tmp')) await rm(join(folder, name))
    return annexes.size - kept.length
  }

  #writeAnnexes(index: number, annexes: [number, string][]): Promise<void> {
    const path = this.#path(annexesPath(index))
    if (annexes.length === 0) return rm(path, { force: true })
    return writePrivately(path, `${JSON.stringify(Object.fromEntries(annexes), null, 1)}\n`)
  }

  /** Flushing a file is mostly waiting, so several are in hand at once. */
  async #start(write: () => Promise<void>): Promise<void> {
    const writing = write()
    // A failure is thrown when this write is awaited, and must not count as unhandled before then.
    writing.catch(() => {})
    if (this.#writes.push(writing) > WRITES_AT_ONCE) await this.#writes.shift()
  }

  async #finishWrites(): Promise<void> {
    await Promise.all(this.#writes.splice(0))
  }

  #path(name: string): string {
    return join(this.#folder.path, name)
  }
}
