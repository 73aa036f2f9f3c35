// A witness's folder. Its key and what it has cosigned are kept together: the key alone would cosign a second history.
import { randomBytes } from 'node:crypto'
import { mkdir, readdir } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { z } from 'zod'
import { type Signer, signerFromSeed } from '../../credentials/keys.ts'
import { originHash } from '../../log/add-checkpoint.ts'
import { type Checkpoint, readCheckpoint } from '../../log/checkpoint.ts'
import { witnessKey } from '../../log/cosignature.ts'
import { readNote } from '../../log/note.ts'
import { fail, quote, within } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import { lockFile } from '../../store/sqlite/lock.ts'
import { readIfPresent, unlessMissing, writePrivately } from '../node/files.ts'

/** Of each kind, for each log. */
const MAX_EVIDENCE = 100

const Identity = z.tuple([z.string(), z.string().regex(/^[\da-f]{64}$/)])

/** The latest checkpoint that was cosigned for a log. */
export interface Cosigned extends Checkpoint {
  note: string
}

/** A `fork` is two roots that the log signed for one size. `unproven` may also be a sender's mistake in the proof. */
export type EvidenceKind = 'fork' | 'unproven'

export class WitnessFolder {
  readonly path: string
  readonly #lock: { close(): void }

  static async open(path: string): Promise<WitnessFolder> {
    await mkdir(path, { recursive: true, mode: 0o700 })
    return new WitnessFolder(resolve(path))
  }

  private constructor(path: string) {
    this.path = path
    this.#lock = lockFile(
      join(path, 'lock'),
      0,
      `another witness is running on ${path}: stop it, or choose another --data`,
    )
  }

  close(): void {
    this.#lock.close()
  }

  /** Makes the key at the first start. The public key is written beside it, for handing out. */
  async identity(wanted: string | undefined): Promise<{ vkey: string; signer: Signer }> {
    const path = join(this.path, 'secret')
    const stored = await readIfPresent(path)
    const fresh = `${wanted ?? `witness-${randomBytes(4).toString('hex')}`}\n${randomBytes(32).toString('hex')}\n`
    if (wanted !== undefined) witnessKey(wanted, new Uint8Array(32))
    const [name, seed] = parse(Identity, (stored ?? fresh).trim().split(/\r?\n/), path, 'INVALID_FILE')
    if (wanted !== undefined && wanted !== name) {
      fail(
        'CONFLICT',
        `the witness in ${this.path} is named ${quote(name)}: leave out --name, or choose another --data`,
      )
    }
    const signer = signerFromSeed(Buffer.from(seed, 'hex'))
    const vkey = witnessKey(name, signer.publicKey)
    if (stored === undefined) await writePrivately(path, fresh)
    await writePrivately(join(this.path, 'witness.key'), `${vkey}\n`)
    return { vkey, signer }
  }

  async cosigned(origin: string): Promise<Cosigned | undefined> {
    const path = this.#pathIn(origin, 'checkpoint')
    const note = await readIfPresent(path)
    if (note === undefined) return undefined
    return { note, ...within(`${path} is damaged`, () => readCheckpoint(readNote(note, 'the checkpoint').text)) }
  }

  /** Durable when it resolves. */
  save({ origin, note }: Cosigned): Promise<void> {
    return writePrivately(this.#pathIn(origin, 'checkpoint'), note)
  }

  async evidence(origin: string): Promise<string[]> {
    const folder = this.#pathIn(origin, 'evidence')
    const names = (await unlessMissing(readdir(folder))) ?? []
    return names.filter((name) => name.endsWith('.json')).map((name) => join(folder, name))
  }

  /** Keeps each refused checkpoint once, and returns its file. Past the limit, one more file holds the latest. */
  async keepEvidence(kind: EvidenceKind, { origin, size, root }: Checkpoint, contents: object): Promise<string> {
    const prefix = this.#pathIn(origin, 'evidence', kind)
    const kept = (await this.evidence(origin)).filter((path) => path.startsWith(prefix))
    const own = `${prefix}-${size}-${Buffer.from(root).toString('hex', 0, 8)}.json`
    if (kept.includes(own)) return own
    const path = kept.length < MAX_EVIDENCE ? own : `${prefix}-latest.json`
    await writePrivately(path, `${JSON.stringify(contents, null, 2)}\n`)
    return path
  }

  #pathIn(origin: string, ...names: string[]): string {
    return join(this.path, 'logs', originHash(origin), ...names)
  }
}
