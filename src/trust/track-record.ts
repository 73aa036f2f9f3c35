// How one source's word compares with everyone else's on the same delegates.

import type { TrackRecord } from '../protocol/rankings.ts'
import { compareText } from './collections.ts'
import { consensus, disagree } from './consensus.ts'
import { isFirsthand, type Reading } from './dossier.ts'
import type { Pool } from './pool.ts'
import { onScale, sayOf, sumOf } from './statistics.ts'
import { type Vote, votesOf } from './votes.ts'

const LISTED = 10

type Comparison = TrackRecord['disagreements'][number] & { raw: number; say: number; agrees: boolean }

export class Comparisons {
  readonly #id: string
  readonly #comparisons: Comparison[] = []
  #measured = 0

  constructor(id: string) {
    this.#id = id
  }

  add(pool: Pool, delegate_id: string): void {
    const isOwn = ({ attestation, standings }: Reading): boolean =>
      attestation?.issuer === this.#id || standings.some(({ reporter }) => reporter === this.#id)
    const { readings } = pool.dossierOf(delegate_id)
    const own = readings.filter((reading) => reading.weight > 0 && isOwn(reading))
    if (own.length === 0) return
    this.#measured++
    const rest = readings.filter((reading) => isFirsthand(reading) && reading.owner !== own[0]?.owner)
    if (rest.length === 0) return
    const vote = votesOf(own, pool)[0] as Vote
    const others = consensus(votesOf(rest, pool))
    this.#comparisons.push({
      delegate_id,
      skill: pool.skill,
      score: onScale(vote, 1),
      others: onScale(others, 1),
      raw: vote.mean - others.mean,
      say: sayOf({ weight: Math.min(vote.weight, others.weight) }),
      agrees: !disagree(vote, others),
    })
  }

  summary(): TrackRecord {
    return { id: this.#id, measured: this.#measured, ...summarise(this.#comparisons) }
  }
}

function summarise(comparisons: Comparison[]): Omit<TrackRecord, 'id' | 'measured'> {
  const gap = ({ score, others }: Comparison): number => Math.abs(score - others)
  comparisons.sort(
    (a, b) => gap(b) - gap(a) || compareText(a.skill, b.skill) || compareText(a.delegate_id, b.delegate_id),
  )
  const total = sumOf(comparisons, ({ say }) => say)
  const meanOf = (value: (comparison: Comparison) => number): number | null =>
    total > 0 ? sumOf(comparisons, (comparison) => comparison.say * value(comparison)) / total : null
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
