// Reading a log that is still growing.

import { type Checkpoint, openCheckpoint } from '../../log/checkpoint.ts'
import { type KeyHistory, keyHistory, statedSize } from '../../log/succession.ts'
import type { BadEntry } from '../fault.ts'
import type { LogSource } from '../ports.ts'

export interface SignedCheckpoint {
  checkpoint: Checkpoint
  /** The checkpoint as it was signed. */
  note: string
  /** The log's keys, up to the one that signed it. */
  keys: KeyHistory
}

/** `logKey` is any key that the log has had by then. */
export async function latestCheckpoint(source: LogSource, logKey: string): Promise<SignedCheckpoint> {
  const note = await source.checkpoint()
  // These are read second, so that a rotation in between only adds a succession that the size leaves out.
  const keys = keyHistory(logKey, (await source.successions?.()) ?? [], statedSize(note))
  return { note, checkpoint: openCheckpoint(note, keys.current), keys }
}

/**
 * Calls `readTo`, which returns any fault that later entries could put right: an annex may have been erased since the
 * checkpoint was signed. The next checkpoint must then settle it. Returns the checkpoint that was reached.
 */
export async function followLog(
  source: LogSource,
  logKey: string,
  first: SignedCheckpoint,
  readTo: (signed: SignedCheckpoint) => Promise<BadEntry | undefined>,
): Promise<SignedCheckpoint> {
  for (let signed = first, readBefore = 0; ; ) {
    const fault = await readTo(signed)
    if (!fault) return signed
    const latest = await latestCheckpoint(source, logKey)
    if (fault.log_index < readBefore || latest.checkpoint.size <= signed.checkpoint.size) throw fault
    readBefore = signed.checkpoint.size
    signed = latest
  }
}
