// C2SP checkpoints: a log's origin, size and root, as a signed note.
import { toBase64 } from '#platform'
import { quote } from '../protocol/errors.ts'
import { type NoteSigner, openNote, parseVerifierKey, signNote } from './note.ts'
import { readDecimal, readHash, refuse } from './text.ts'

export interface Checkpoint {
  origin: string
  size: number
  root: Uint8Array
}

export const signCheckpoint = ({ origin, size, root }: Checkpoint, ...signers: NoteSigner[]): string =>
  signNote(`${origin}\n${size}\n${toBase64(root)}\n`, origin, ...signers)

export function openCheckpoint(note: string, vkey: string): Checkpoint {
  const key = parseVerifierKey(vkey)
  const checkpoint = readCheckpoint(openNote(note, key, 'the checkpoint'))
  const { origin } = checkpoint
  if (origin !== key.name) refuse(`the checkpoint's origin is ${quote(origin)}, but the key is for ${quote(key.name)}`)
  return checkpoint
}

/** What a note's text states. Nothing is verified. */
export function readCheckpoint(text: string): Checkpoint {
  const lines = text.slice(0, -1).split('\n')
  const [origin, size, root] = lines
  if (!origin || !size || !root || lines.includes('')) {
    refuse('the checkpoint must have an origin, a size and a root, a line each, and no empty line')
  }
  return { origin, size: readDecimal(size, "the checkpoint's size"), root: readHash(root, "the checkpoint's root") }
}
