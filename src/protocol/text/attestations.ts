// An attestation's standing, in the words that the command and the console both show.
import type { MirrorView } from '../mirror-view.ts'
import type { Runs } from '../rankings.ts'
import type { Standing } from '../routes/previews.ts'

const STANDINGS: Record<string, string> = {
  self_claimed: 'counts only for its owner',
  delegate_unranked: 'delegate not ranked',
  other_model: 'about another model',
} satisfies Partial<Record<Standing, string>>

export const standingInWords = (standing: string | null): string =>
  standing === null ? 'not issued' : (STANDINGS[standing] ?? standing.replaceAll('_', ' '))

/** A self-claimed attestation has the status `counts`, though no other owner's ranking uses it. */
export const standingOf = ({ status, self_claimed }: { status: string; self_claimed: boolean }): string =>
  status === 'counts' && self_claimed ? standingInWords('self_claimed') : status

export const mirrorInWords = ({ origin, log_index }: MirrorView): string => `${origin}, entry ${log_index}`

export const runsInWords = ({ count, low, high }: Runs): string =>
  count === 1
    ? 'the only one that its issuer has logged for this version and benchmark'
    : `one of ${count.toLocaleString('en')} that its issuer has logged for this version and benchmark, which scored from ${low.toFixed(3)} to ${high.toFixed(3)}`
