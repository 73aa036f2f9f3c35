// How one source's scores compare with everyone else's on the same delegates.

import type { TrackRecord } from '../../protocol/rankings.ts'
import { compareText, sumOf } from '../collections.ts'
import { capped, clamp, rounded } from '../rule2/arithmetic.ts'
import { THIN } from '../rule2/constants.ts'
import type { SkillContext, Source } from '../rule2/evidence/sources.ts'
import { likeliestRate, type Vote } from '../rule2/scores/posterior.ts'
import { type Scoring, votesOf, weightOf } from '../rule2/scores/votes.ts'
import { contradicts } from './lineage.ts'
import { type Gap, gapsOf, summariseGaps } from './same-work.ts'

const LISTED = 10

type Comparison = TrackRecord['disagreements'][number] & { raw: number; influence: number; agrees: boolean }

const rateOf = (votes: Vote[]): number => rounded(likeliestRate(votes))

const atFaceValue = ({ terms, pull }: Vote): Vote => ({ terms: terms.map((term) => ({ ...term, oddsRatio: 1 })), pull })

export class Comparisons {
  readonly #id: string
  readonly #comparisons: Comparison[] = []
  readonly #gaps: Gap[] = []
  #measured = 0

  constructor(id: string) {
    this.#id = id
  }

  add(context: SkillContext & Scoring, delegate_id: string, sources: Source[]): void {
    const own = sources.filter(({ attestation, record }) => (attestation?.issuer ?? record?.reporter) === this.#id)
    const weighty = (some: Source[]): Vote[] => votesOf(some, context).filter((vote) => weightOf(vote) > 0)
    const [vote] = weighty(own)
    if (!vote) return
    this.#measured++
    this.#gaps.push(...gapsOf(own, sources))
    const rest = weighty(sources.filter(({ isPeer, owner }) => !isPeer && owner !== own[0]?.owner))
    if (rest.length === 0) return
    const [weight, others] = [capped(weightOf(vote), sumOf(rest, weightOf)), rateOf(rest)]
    // The others have sampling error too, so the test is at the weight of the two together.
    const joint = {
      ...vote,
      terms: vote.terms.map((term) => ({ ...term, weight: (term.weight * weight) / weightOf(vote) })),
    }
    this.#comparisons.push({
      delegate_id,
      skill: context.skill,
      score: rateOf([vote]),
      others,
      raw: rateOf([atFaceValue(vote)]) - rateOf(rest.map(atFaceValue)),
      influence: capped(weight, THIN),
      agrees: !contradicts(joint, clamp(others, 0.001, 0.999)),
    })
  }

  summary(): TrackRecord {
    const same_work = summariseGaps(this.#gaps)
    return { id: this.#id, measured: this.#measured, same_work, ...summarise(this.#comparisons) }
  }
}

function summarise(comparisons: Comparison[]): Omit<TrackRecord, 'id' | 'measured' | 'same_work'> {
  const gap = ({ score, others }: Comparison): number => Math.abs(score - others)
  comparisons.sort(
    (a, b) => gap(b) - gap(a) || compareText(a.skill, b.skill) || compareText(a.delegate_id, b.delegate_id),
  )
  const total = sumOf(comparisons, ({ influence }) => influence)
  const meanOf = (value: (comparison: Comparison) => number): number | null =>
    total > 0 ? sumOf(comparisons, (comparison) => comparison.influence * value(comparison)) / total : null
  return {
    compared: comparisons.length,
    agreement: meanOf(({ agrees }) => Number(agrees)),
    bias: meanOf(({ score, others }) => score - others),
    raw_bias: meanOf(({ raw }) => raw),
    mean_absolute_error: meanOf(gap),
    disagreements: comparisons
      .filter(({ agrees }) => !agrees)
      .slice(0, LISTED)
      .map(({ delegate_id, skill, score, others }) => ({ delegate_id, skill, score, others })),
  }
}
