// What a ranking's flags, discounts and statuses mean, in the words that the command and the console both show.
import type { Alarm, Discount, Flag, Scale } from '../rankings.ts'
import type { Expected } from '../stored/query.ts'
import type { Role } from '../values.ts'

/** What each role may do. */
export const POWERS: Record<Role, string> = {
  admin: 'do everything, including signing for hosted issuers',
  issuer: 'sign and revoke attestations, within its accreditation',
  router: 'report observations, ask for decisions and register contracts',
  delegate: 'publish its own card, and report on itself and on delegates that it calls',
  auditor: 'read everything, and change nothing',
  reader: 'read rankings, attestations and their proofs, but no task, and change nothing',
}

export const FLAGS: Record<Flag, string> = {
  overclaims: 'Its card claims more than the evidence allows',
  degrading: 'Its recent results are worse than its record',
  unavailable: 'Its latest calls met an outage or overload',
  disputed: 'Its sources disagree',
  thin_evidence: 'Few tasks stand behind its score',
}

export const DISCOUNTS: Record<Discount, string> = {
  same_owner: "Has the delegate's owner",
  peer: 'Is another delegate, so it weighs little',
  shared_vote: 'Shares one vote with related sources',
  capped: 'Capped for its tier',
  aged: 'Faded with age',
  rescaled: "Moved to the ranking's scale",
  outlier: 'Contradicts the other sources, so its pull is limited',
  recent_results: 'Lowered by its recent results',
  counted_as_observations: 'Its tasks already count as observations',
  unshared_benchmark: 'No other delegate took this benchmark, so it changes no score',
  smaller_set: "Is on fewer tasks than the benchmark's commonest set",
  ungraded: 'None of its calls is graded, so only failures count',
  // Only in answers about the time of rule 1.
  outage_excused: 'An outage is excused',
  overruled: 'Overruled by recent results',
}

/** Why evidence does not count. */
export const EXCLUSION_REASONS: Record<string, string> = {
  superseded: 'A later attestation from the same issuer counts in its place',
  other_model: 'It is about another version of the model',
  expired: 'Its period of validity is over',
  revoked: 'Its issuer, or an admin, took it back for good',
  key_compromised: 'Its key was declared compromised',
  issuer_inactive: 'Its issuer is suspended or withdrawn',
  reporter_inactive: 'Its reporter is suspended or withdrawn',
  not_accredited: 'Its issuer is no longer accredited for it',
  fallback: 'Fallbacks get the tasks that others failed, so their results stay out of the score',
}

/** What one router's own results show. */
export const ALARMS: Record<Alarm['flag'], string> = { degrading: 'a fall in quality', unavailable: 'an outage' }

export function scaleInWords({ source, benchmark, pinned }: Scale): string {
  const attested = benchmark === null ? 'attestations that name no benchmark' : `the benchmark ${benchmark}`
  const work = source === 'observations' ? "routers' tasks" : attested
  return `Scores are on the scale of ${work}${pinned ? ', which an admin pinned' : ''}.`
}

export function expectedInWords({ success, cost_usd }: Expected): string {
  const cost = cost_usd === null ? 'an unknown cost' : `a mean cost of $${Number(cost_usd.toPrecision(3))}`
  return `${(100 * success).toFixed(1)}% of tasks solved, at ${cost}`
}
