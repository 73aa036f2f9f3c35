// A clock correction: the log up to it is read again, and folded with the corrected times.
import { equalBytes } from '@noble/curves/utils.js'
import { Frontier } from '../log/frontier.ts'
import { leafHash } from '../log/merkle.ts'
import { fold } from '../ranking/fold.ts'
import { adoptRereading, clockCorrections, entryAsRead, timeAsRead } from '../state/log-time.ts'
import type { ClockCorrection } from '../state/rows.ts'
import { State } from '../state/state.ts'
import { BadEntry, inconsistent } from './fault.ts'
import type { LogSource } from './ports.ts'
import { readBundles } from './reading/bundles.ts'
import { leafText, readStrictly } from './reading/strict-entry.ts'

export interface AuditedClockCorrection extends ClockCorrection {
  by: string
  /** The latest date that it sets aside. */
  dated_until: number
}

/** `state` and `tree` end with the correction. `logSize` is that of the checkpoint, by which the source names its tiles. */
export async function rereadLog(
  source: LogSource,
  logSize: number,
  state: State,
  tree: Frontier,
): Promise<AuditedClockCorrection> {
  const corrections = clockCorrections(state)
  const earlier = corrections.slice(0, -1)
  const correction = corrections.at(-1) as ClockCorrection
  const audited = { ...correction, by: '', dated_until: correction.at }
  const [reread, frontier] = [new State(), new Frontier()]
  reread.contracts = undefined
  let first = state.size

  for await (const { leaves } of readBundles(source, 0, logSize)) {
    for (const leaf of leaves.slice(0, state.size - reread.size)) {
      const entry = readStrictly(leafText(leaf))
      const was = timeAsRead(earlier, entry.at, reread.size)
      if (was > correction.at) first = Math.min(first, reread.size)
      audited.dated_until = Math.max(audited.dated_until, was)
      audited.by = entry.by
      fold(reread, entryAsRead(corrections, entry, reread.size))
      frontier.append(leafHash(leaf))
    }
    if (reread.size === state.size) break
  }
  if (!equalBytes(frontier.root(), tree.root())) inconsistent('the log changed between two readings of it')
  if (first !== correction.first_index) {
    const fault = `its first_index is ${correction.first_index}, but the first entry dated after it is ${first}`
    throw new BadEntry(correction.log_index, fault, 'clock_correction')
  }
  adoptRereading(state, state, reread, correction)
  return audited
}
