// What a ranking's flags and discounts mean, in the words that the command and the console both show.
import type { Discount, Flag } from './rankings.ts'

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
  rescaled: 'Rescaled for difficulty',
  outlier: 'Contradicts the other sources, so its pull is limited',
  outage_excused: 'An outage is excused',
  recent_results: 'Lowered by its recent results',
  overruled: 'Overruled by recent results',
  counted_as_observations: 'Its tasks already count as observations',
  unshared_benchmark: 'No other delegate took this benchmark',
  ungraded: 'None of its calls is graded, so only failures count',
}
