// From readings to votes.
import type { Rule1Policy } from '../../protocol/stored/policy.ts'
import type { Fall } from './alarms.ts'
import { groupsOf } from './collections.ts'
import type { Consensus } from './consensus.ts'
import type { Difficulties } from './difficulty.ts'
import type { Reading } from './dossier.ts'
import { combine, type Measure } from './statistics.ts'

export interface Scoring {
  policy: Rule1Policy
  difficulties: Difficulties
  time: number
}

export interface Vote extends Measure {
  readings: readonly Reading[]
}

/** One vote for each owner. It weighs as the heaviest of its readings, so repeating a result under new names adds nothing. */
export function votesOf(
  readings: readonly Reading[],
  { difficulties }: Scoring,
  fallen?: ReadonlyMap<Reading, Fall>,
): Vote[] {
  const votes: Vote[] = []
  for (const own of groupsOf(readings, ({ owner }) => owner)) {
    let weight = 0
    const parts = own.map((reading) => {
      weight = Math.max(weight, reading.weight)
      const mean = Math.min(reading.mean, fallen?.get(reading)?.mean ?? 1)
      return { mean, weight: reading.count * reading.fade, ease: difficulties.easeOf(reading.scale) }
    })
    const { mean, ease } = combine(parts)
    votes.push({ mean, weight, ease, readings: own })
  }
  return votes
}

export const asVote = ({ mean, weight, ease }: Measure, readings: readonly Reading[]): Vote => ({
  mean,
  weight,
  ease,
  readings,
})

export const countedVotes = (votes: readonly Vote[], { counted }: Consensus): Vote[] =>
  votes.map((vote, place) => (counted[place] === vote ? vote : asVote(counted[place] as Measure, vote.readings)))
