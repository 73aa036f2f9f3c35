// An attestation's standing, in the words that the command and the console both show.
import type { Runs } from '../rankings.ts'
import type { AttestationView } from '../routes/evidence.ts'

/** A self-claimed attestation has the status `counts`, though no other owner's ranking uses it. */
export const standingOf = ({ status, self_claimed }: Pick<AttestationView, 'status' | 'self_claimed'>): string =>
  status === 'counts' && self_claimed ? 'counts only for its owner' : status

export const runsInWords = ({ count, low, high }: Runs): string =>
  count === 1
    ? 'the only one that its issuer has logged for this version and benchmark'
    : `one of ${count.toLocaleString('en')} that its issuer has logged for this version and benchmark, which scored from ${low.toFixed(3)} to ${high.toFixed(3)}`
