import type { ObservationSummary } from '../protocol/claims.ts'
import { fail } from '../protocol/errors.ts'
import type { DecisionQuery, Filters, Placing, TrackRecord } from '../protocol/rankings.ts'
import { faultOf, standingAttestations } from '../state/attestations.ts'
import { currentModel } from '../state/models.ts'
import { type Delegate, hasSkill, type Party, requireParty, sharesOwner } from '../state/parties.ts'
import type { State } from '../state/state.ts'

export interface RankContext {
  time: number
  asker: Party
  offset: number
  limit: number
}
export interface Ranking {
  delegates: Placing[]
  total: number
  notes: string[]
  valid_until: number
}
export type Candidate = Pick<Placing, 'delegate_id' | 'cost_per_call_usd' | 'latency_ms'> & {
  quality: { low: number } | null
}
export interface ChoiceContext {
  time: number
  asker: Party
  seed: Uint8Array
  excludes?: (candidate: Candidate) => string | undefined
}
export interface Choice {
  delegate_id: string
  fallbacks: string[]
  basis: string
  reason: string
  low: number
}

export const reasonFor = (_basis: string): string => 'It has the best evidence.'

export class Ranker {
  readonly #state: State
  constructor(state: State) {
    this.#state = state
  }

  rank({ skill, delegates }: Filters, { time, offset, limit }: RankContext): Ranking {
    const state = this.#state
    const placings: Placing[] = []
    for (const [id, evidence] of state.evidence(skill).rows) {
      const delegate = state.parties.get(id) as Delegate
      if (delegate.status !== 'active' || !hasSkill(delegate, skill) || delegates?.includes(id) === false) continue
      const model = currentModel(delegate)
      const isIndependent = (source: string): boolean => !sharesOwner(state, requireParty(state, source), delegate)
      const valid = standingAttestations(state, skill, evidence, model).filter(
        (one) => !faultOf(state, one, time) && isIndependent(one.issuer),
      )
      const seen = evidence.standings.filter((one) => model.keys.includes(one.model) && isIndependent(one.reporter))
      const count = [...valid.map((one) => one.sample_size), ...seen.map((one) => one.count)].reduce((a, b) => a + b, 0)
      const sums = [...valid.map((one) => one.sample_size * one.quality_score), ...seen.map((one) => one.sum)]
      const mean = sums.reduce((a, b) => a + b, 1) / (count + 2)
      const margin = 1.645 * Math.sqrt((mean * (1 - mean)) / (count + 3))
      const quality = count
        ? { estimate: mean, low: Math.max(0, mean - margin), high: Math.min(1, mean + margin) }
        : null
      placings.push({
        rank: 0,
        delegate_id: id,
        endpoint: delegate.card?.endpoint ?? null,
        model_version: model.version,
        trust_score: quality?.low ?? null,
        quality,
        claim_type: valid[0]?.claim_type ?? (count ? 'runtime_observed' : 'self_claimed'),
        claimed_quality: delegate.card?.capabilities.find(({ name }) => name === skill)?.quality_score ?? null,
        cost_per_call_usd: null,
        latency_ms: null,
        flags: [],
        lineage: {
          card: { log_index: delegate.card?.log_index ?? delegate.log_index },
          attestations: valid.map(({ id, issuer, claim_type, benchmark, quality_score, sample_size, log_index }) => ({
            ...{ id, issuer, claim_type, quality_score, sample_size, log_index },
            benchmark: benchmark ?? null,
            weight: sample_size / count,
          })),
          observations: [],
          excluded: [],
          recent_tasks: [],
        },
      })
    }
    placings.sort((a, b) => (b.trust_score ?? -1) - (a.trust_score ?? -1) || (a.delegate_id < b.delegate_id ? -1 : 1))
    const page = placings.slice(offset, offset + limit).map((one, place) => ({ ...one, rank: offset + place + 1 }))
    return { delegates: page, total: placings.length, notes: [], valid_until: time + 1 }
  }

  choose(query: DecisionQuery, { time, asker, excludes }: ChoiceContext): Choice {
    const { delegates } = this.rank(query, { time, asker, offset: 0, limit: Infinity })
    const [pick, ...rest] = delegates.filter((one) => !query.exclude?.includes(one.delegate_id) && !excludes?.(one))
    if (!pick) return fail('EMPTY_POOL', 'no delegate passes the filters')
    const fallbacks = rest.slice(0, 3).map((one) => one.delegate_id)
    return {
      delegate_id: pick.delegate_id,
      fallbacks,
      basis: 'best',
      reason: reasonFor('best'),
      low: pick.trust_score ?? 0,
    }
  }
}

export const trackRecord = (_state: State, id: string, _time: number): TrackRecord => ({ id })

export interface SummaryRequest {
  delegate: Delegate
  sources: { reporter: string; count: number; sum: number }[]
  includeSelfReported: boolean
  time: number
}
export interface Summary extends Pick<ObservationSummary, 'self_reported_share' | 'sources'> {
  quality_score: number
  sample_size: number
}

export function summariseObservations(state: State, request: SummaryRequest): Summary {
  const sources = request.sources
    .map(({ reporter, count, sum }) => ({
      source: reporter,
      count,
      mean: sum / count,
      self_reported: sharesOwner(state, requireParty(state, reporter), request.delegate),
    }))
    .filter((one) => one.count > 0 && (request.includeSelfReported || !one.self_reported))
  const size = sources.reduce((total, one) => total + one.count, 0)
  if (!size) fail('NO_EVIDENCE', 'there are no independent observations to attest')
  const quality_score = sources.reduce((total, one) => total + one.count * one.mean, 0) / size
  const own = sources.reduce((total, one) => total + (one.self_reported ? one.count : 0), 0)
  return { quality_score, sample_size: size, self_reported_share: own / size, sources }
}
