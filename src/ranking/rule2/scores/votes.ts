// From sources to votes: one for each owner, and one for all other delegates together.
import type { Policy } from '../../../protocol/stored/policy.ts'
import { groupsOf, sumOf } from '../../collections.ts'
import { applyOddsRatio, capped } from '../arithmetic.ts'
import { PULL } from '../constants.ts'
import { PEERS } from '../evidence/owners.ts'
import { capOf, isIndependent, type Source, weightAlone } from '../evidence/sources.ts'
import type { Scales } from '../offsets/scales.ts'
import type { Term, Vote } from './posterior.ts'

export interface SourceTerm extends Term {
  source: Source
}

export interface Scoring {
  policy: Policy
  scales: Scales
}

const tasksOf = ({ stats }: Source): number => stats.weight + stats.otherFailures

const hasWeight = (source: Source): boolean => isIndependent(source) && tasksOf(source) > 0

/** `viewer` is the asker's owner, whose evidence has no cap and no bound. */
export function votesOf(sources: readonly Source[], scoring: Scoring, viewer?: string): Vote<SourceTerm>[] {
  const { policy, scales } = scoring
  const comparable = scales.coverage.comparable(sources.every(hasWeight) ? sources : sources.filter(hasWeight))
  const counted = scales.unlinkedSets.withoutRedundant(comparable)
  const voterOf = ({ owner, isPeer, record }: Source): string =>
    isPeer && !(record && owner === viewer) ? PEERS : owner
  return groupsOf(counted, voterOf).map((own) => {
    const voter = voterOf(own[0] as Source)
    const terms = own.map((source) => meanTerm(source, scales))
    if (voter === PEERS) weighPeers(terms, policy)
    else weighOwner(terms, policy, voter === viewer)
    for (const term of terms) scales.unlinkedSets.discount(term)
    return {
      terms: own.some(hasOtherFailures) ? terms.flatMap((term) => withBound(term, counted, scoring)) : terms,
      pull: voter === viewer ? Number.POSITIVE_INFINITY : PULL,
    }
  })
}

/** It weighs all of the source's tasks, before any cap. */
const meanTerm = (source: Source, scales: Scales): SourceTerm => ({
  weight: tasksOf(source),
  mean: source.stats.mean,
  oddsRatio: scales.oddsRatioOf(source.scale),
  isUpperBound: false,
  source,
})

const hasOtherFailures = ({ stats }: Source): boolean => stats.otherFailures > 0

/** Failures among ungraded calls give no mean, so their share of the weight goes to an upper bound. */
function withBound(term: SourceTerm, all: readonly Source[], scoring: Scoring): SourceTerm[] {
  const { source, oddsRatio } = term
  if (!hasOtherFailures(source)) return [term]
  const { weight, otherFailures, completed } = source.stats
  const share = term.weight / tasksOf(source)
  const mean = completed * applyOddsRatio(bestOf(all, source, scoring), oddsRatio)
  const bound = { weight: share * otherFailures, mean, oddsRatio, isUpperBound: true, source }
  term.weight = share * weight
  return weight > 0 ? [term, bound] : [bound]
}

/**
 * An owner's routers pool their results under one cap. Its attestations together weigh as the heaviest, so that
 * repeating a result under new names adds nothing.
 */
function weighOwner(terms: SourceTerm[], policy: Policy, isViewer: boolean): void {
  let observed = 0
  let attested = 0
  let heaviest = 0
  for (const term of terms) {
    const { source } = term
    if (source.record) observed += term.weight
    else {
      term.weight = weightAlone(source, isViewer ? Number.POSITIVE_INFINITY : capOf(source, policy))
      attested += term.weight
      heaviest = Math.max(heaviest, term.weight)
    }
  }
  const pooled = isViewer ? 1 : capped(observed, policy.router_cap) / observed
  for (const term of terms) term.weight *= term.source.record ? pooled : heaviest / attested
}

/** Other delegates share one cap. */
function weighPeers(terms: SourceTerm[], { peer_cap }: Policy): void {
  for (const term of terms)
    term.weight = capped(term.weight, peer_cap) * (term.source.attestation ? term.source.stats.fade : 1)
  const together = Math.min(1, peer_cap / sumOf(terms, ({ weight }) => weight))
  for (const term of terms) term.weight *= together
}

/** The most that the ungraded calls of `source` can be worth: the best mean of any other source, or 1 without one. */
function bestOf(sources: readonly Source[], source: Source, { scales }: Scoring): number {
  const others = sources.filter((other) => other !== source && other.stats.weight > 0)
  const means = others.map(({ stats, scale }) => applyOddsRatio(stats.plainMean, 1 / scales.oddsRatioOf(scale)))
  return means.length > 0 ? means.reduce((a, b) => Math.max(a, b)) : 1
}

export const weightOf = ({ terms }: Vote): number => sumOf(terms, (term) => (term.isUpperBound ? 0 : term.weight))
