// An export as a source: the layout of its files, and reading them.

import { readFileSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { z } from 'zod'
import type { LogSource } from '../../audit/ports.ts'
import { TILE_WIDTH, type TileAddress, tilePath } from '../../log/tiles.ts'
import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { parse, parseJson } from '../../protocol/parse.ts'
import { readSuccessionsFile } from './successions-file.ts'

const Annexes = z.record(z.string().regex(/^(0|[1-9]\d*)$/), z.string())
const MAX_FILE_BYTES = TILE_WIDTH * 3 * LIMITS.annexBytes

/** The file with the annexes of the bundle that holds entry `index`. */
export function annexesPath(index: number): string {
  const bundle = tilePath({ level: 'entries', index: Math.floor(index / TILE_WIDTH), width: TILE_WIDTH })
  return `${bundle.replace('tile/entries', 'annexes')}.json`
}

/** Reads are synchronous: the files are small, and a command has nothing else to do meanwhile. */
export class ExportFolder implements LogSource {
  readonly path: string

  constructor(path: string) {
    this.path = resolve(path)
  }

  has(name: string): boolean {
    const stats = statSync(join(this.path, name), { throwIfNoEntry: false })
    if (stats && !(stats.isFile() && stats.size <= MAX_FILE_BYTES)) {
      fail('INVALID_FILE', `${join(this.path, name)} is not a plain file, or is larger than any in an export`)
    }
    return stats !== undefined
  }

  /** The key that the export claims. It proves nothing until it is pinned. */
  async logKey(): Promise<string> {
    return this.#read('key').toString()
  }

  async checkpoint(): Promise<string> {
    return this.#read('checkpoint').toString()
  }

  async successions(): Promise<string[]> {
    return this.has('successions') ? readSuccessionsFile(this.#read('successions').toString(), 'successions') : []
  }

  async tile(address: TileAddress): Promise<Uint8Array> {
    return this.#read(tilePath(address))
  }

  async annexes(from: number, to: number): Promise<Map<number, string>> {
    const name = annexesPath(from)
    if (!this.has(name)) return new Map()
    const annexes = parse(Annexes, parseJson(this.#read(name).toString(), name), name, 'INVALID_FILE')
    const all = Object.entries(annexes).map(([index, annex]) => [Number(index), annex] as const)
    return new Map(all.filter(([index]) => from <= index && index < to))
  }

  #read(name: string): Buffer {
    if (this.has(name)) return readFileSync(join(this.path, name))
    return fail('INVALID_FILE', `${this.path} has no file ${name}: it is damaged or cut short, or is not an export`)
  }
}
