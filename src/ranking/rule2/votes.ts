// From sources to votes: one for each owner, and one for all other delegates together.
import type { Policy } from '../../protocol/policy.ts'
import { groupsOf, sumOf } from '../collections.ts'
import { applyOddsRatio, capped } from './arithmetic.ts'
import { PULL } from './constants.ts'
import { PEERS } from './owners.ts'
import type { Term, Vote } from './posterior.ts'
import type { Scales } from './scales.ts'
import { isIndependent, type Source } from './sources.ts'

export interface SourceTerm extends Term {
  source: Source
}

export interface Scoring {
  policy: Policy
  scales: Scales
}

export function capOf({ isPeer, tier }: Source, policy: Policy): number {
  if (isPeer) return policy.peer_cap
  return tier === 'runtime_observed'
    ? policy.router_cap
    : tier === 'issuer_attested'
      ? policy.attested_cap
      : policy.benchmarked_cap
}

const tasksOf = ({ tally }: Source): number => tally.weight + tally.otherFailures

/** A source's weight if it were its owner's only one. Results have faded one by one already. */
export const weightAlone = ({ tally, attestation }: Source, cap: number): number =>
  capped(tally.weight, cap) * (attestation ? tally.fade : 1)

/** `viewer` is the asker's owner, whose evidence has no cap and no bound. */
export function votesOf(sources: readonly Source[], scoring: Scoring, viewer?: string): Vote<SourceTerm>[] {
  const weighty = sources.filter((source) => isIndependent(source) && tasksOf(source) > 0)
  const counted = scoring.scales.census.comparable(weighty)
  const voterOf = ({ owner, isPeer, record }: Source): string =>
    isPeer && !(record && owner === viewer) ? PEERS : owner
  return groupsOf(counted, voterOf).map((own) => {
    const voter = voterOf(own[0] as Source)
    const shares =
      voter === PEERS ? peerShares(own, scoring.policy) : ownerShares(own, scoring.policy, voter === viewer)
    return { terms: termsOf(own, shares, counted, scoring), pull: voter === viewer ? Number.POSITIVE_INFINITY : PULL }
  })
}

/** One for each source's mean, and an upper bound for its failures among ungraded calls. */
function termsOf(own: Source[], shares: number[], all: readonly Source[], scoring: Scoring): SourceTerm[] {
  const terms: SourceTerm[] = []
  for (let place = 0; place < own.length; place++) {
    const source = own[place] as Source
    const { weight, mean, otherFailures, completed } = source.tally
    const share = shares[place] as number
    const oddsRatio = scoring.scales.oddsRatioOf(source.scale)
    if (weight > 0) terms.push({ weight: share * weight, mean, oddsRatio, isUpperBound: false, source })
    if (otherFailures === 0) continue
    const bound = completed * applyOddsRatio(bestOf(all, source, scoring), oddsRatio)
    terms.push({ weight: share * otherFailures, mean: bound, oddsRatio, isUpperBound: true, source })
  }
  return terms
}

/**
 * What each task of each source weighs. An owner's routers pool their results under one cap. Its attestations together
 * weigh as the heaviest, so that repeating a result under new names adds nothing.
 */
function ownerShares(own: Source[], policy: Policy, isViewer: boolean): number[] {
  const alone = (source: Source): number =>
    weightAlone(source, isViewer ? Number.POSITIVE_INFINITY : capOf(source, policy))
  let observed = 0
  let attested = 0
  let heaviest = 0
  for (const source of own) {
    if (source.record) observed += tasksOf(source)
    else {
      attested += alone(source)
      heaviest = Math.max(heaviest, alone(source))
    }
  }
  const pooled = isViewer ? 1 : capped(observed, policy.router_cap) / observed
  return own.map((source) => (source.record ? pooled : (alone(source) * heaviest) / attested / source.tally.weight))
}

/** The same for other delegates, which share one cap. */
function peerShares(peers: Source[], { peer_cap }: Policy): number[] {
  const alone = (source: Source): number =>
    capped(tasksOf(source), peer_cap) * (source.attestation ? source.tally.fade : 1)
  const together = Math.min(1, peer_cap / sumOf(peers, alone))
  return peers.map((source) => (together * alone(source)) / tasksOf(source))
}

/** The most that the ungraded calls of `source` can be worth: the best mean of any other source, or 1 without one. */
function bestOf(sources: readonly Source[], source: Source, { scales }: Scoring): number {
  const others = sources.filter((other) => other !== source && other.tally.weight > 0)
  const means = others.map(({ tally, scale }) => applyOddsRatio(tally.plainMean, 1 / scales.oddsRatioOf(scale)))
  return means.length > 0 ? means.reduce((a, b) => Math.max(a, b)) : 1
}

export const weightOf = ({ terms }: Vote): number => sumOf(terms, (term) => (term.isUpperBound ? 0 : term.weight))
