// The body of C2SP tlog-witness's `add-checkpoint` request, and where a witness shows what it has cosigned.
import { bytesToHex } from '@noble/hashes/utils.js'
import { sha256, toBase64 } from '#platform'
import { readDecimal, readProofLines, refuse } from './text.ts'

export const ADD_CHECKPOINT_PATH = '/add-checkpoint'
/** The media type of the answer that gives the size which a witness last cosigned. */
export const SIZE_TYPE = 'text/x.tlog.size'
/** Room for the sixteen post-quantum signatures that a note's reader must accept. */
export const MAX_MESSAGE_BYTES = 128 * 1024

export interface AddCheckpoint {
  oldSize: number
  /** From `oldSize` to the checkpoint's size. */
  proof: readonly Uint8Array[]
  /** The signed note. */
  checkpoint: string
}

export const originHash = (origin: string): string => bytesToHex(sha256(origin))

export const monitoringPath = (origin: string): string => `/${originHash(origin)}/checkpoint`

export const formatAddCheckpoint = ({ oldSize, proof, checkpoint }: AddCheckpoint): string =>
  [`old ${oldSize}`, ...proof.map(toBase64), '', checkpoint].join('\n')

export function parseAddCheckpoint(body: string): AddCheckpoint {
  const blank = body.indexOf('\n\n')
  if (!body.startsWith('old ') || blank < 0) {
    refuse('the request must be the line "old SIZE", a hash on each further line, a blank line and a checkpoint')
  }
  const [size = '', ...hashes] = body.slice('old '.length, blank).split('\n')
  return {
    oldSize: readDecimal(size, 'the old size'),
    proof: readProofLines(hashes),
    checkpoint: body.slice(blank + 2),
  }
}
