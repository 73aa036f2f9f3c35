// C2SP `.tlog-proof` files: an inclusion proof together with the checkpoint that it leads to.
import { toBase64 } from '#platform'
import { quote } from '../protocol/errors.ts'
import { type Checkpoint, openCheckpoint } from './checkpoint.ts'
import { leafHash, verifyInclusion } from './merkle.ts'
import { asWritten, readBase64, readDecimal, readProofLines, refuse } from './text.ts'

const HEADER = 'c2sp.org/tlog-proof@v1'

export interface TlogProof {
  index: number
  hashes: readonly Uint8Array[]
  /** The signed note. */
  checkpoint: string
  /** Nothing authenticates this. */
  extra?: Uint8Array
}

export function formatProof({ index, hashes, checkpoint, extra }: TlogProof): string {
  const extraLines = extra ? [`extra ${toBase64(extra)}`] : []
  return [HEADER, ...extraLines, `index ${index}`, ...hashes.map(toBase64), '', checkpoint].join('\n')
}

/** Reads a proof without checking it. */
export function parseProof(text: string): TlogProof {
  const written = asWritten(text, 'the proof')
  const first = written.slice(0, written.indexOf('\n'))
  if (first !== HEADER) refuse(`the proof must begin with exactly the line "${HEADER}" (got ${quote(first)})`)
  const blank = written.indexOf('\n\n')
  if (blank < 0) refuse('the proof is cut short: a blank line and a checkpoint must follow its hashes')
  const lines = written.slice(0, blank).split('\n').slice(1)
  const take = (name: string): string | undefined =>
    lines[0]?.startsWith(`${name} `) ? lines.shift()?.slice(name.length + 1) : undefined
  const extra = take('extra')
  const index = take('index') ?? refuse('the proof has no "index" line before its hashes')
  return {
    index: readDecimal(index, "the proof's index"),
    hashes: readProofLines(lines),
    checkpoint: written.slice(blank + 2),
    extra: extra === undefined ? undefined : readBase64(extra, 'the proof\'s "extra" line'),
  }
}

/** Shows that `entry` is in the log whose key is `vkey`, or throws. */
export function verifyProof(
  text: string,
  entry: Uint8Array | string,
  vkey: string,
): { index: number; checkpoint: Checkpoint } {
  const { index, hashes, checkpoint: note } = parseProof(text)
  const checkpoint = openCheckpoint(note, vkey)
  const { size, root } = checkpoint
  if (index >= size) refuse(`the proof is for entry ${index}, but its checkpoint covers only ${size} entries`)
  if (!verifyInclusion({ index, size, leaf: leafHash(entry), proof: hashes, root })) {
    refuse(
      `the proof does not lead from this entry to the checkpoint's root: it is not entry ${index} of the log, or the proof was changed`,
    )
  }
  return { index, checkpoint }
}
