// The figures of an attestation that is computed from observations.
import { fail, quote } from '../../../protocol/errors.ts'
import { compareText, groupsOf, sumOf } from '../../collections.ts'
import type { Summarise, SummaryRequest } from '../../rule.ts'
import { capped, rounded } from '../arithmetic.ts'
import { PULL } from '../constants.ts'
import { Owners } from '../evidence/owners.ts'
import { likeliestRate, type Term, type Vote } from './posterior.ts'

/** A credential has a size limit, so it names only the sources with the most tasks. */
const NAMED_SOURCES = 32

type Sums = SummaryRequest['sources'][number]

const tasksOf = (all: Sums[]): number => sumOf(all, ({ count }) => count)

function termOf(own: Sums[], cap: number): Term {
  const mean = Math.min(1, sumOf(own, ({ sum }) => sum) / tasksOf(own))
  return { mean, weight: capped(tasksOf(own), cap), oddsRatio: 1, isUpperBound: false }
}

/** Each router's owner has a capped vote, as in a ranking. Other delegates and any self-reports share one small one. */
export const summariseObservations: Summarise = (state, request) => {
  const { router_cap, peer_cap } = state.settings.policy
  const owners = new Owners(state)
  const self = owners.ownerOf(request.delegate)
  const ownerOf = ({ reporter }: Sums): string => owners.get(reporter).owner
  const isSelf = (sums: Sums): boolean => ownerOf(sums) === self
  const isPeer = (sums: Sums): boolean => isSelf(sums) || owners.get(sums.reporter).isDelegate

  const scored = request.sources.filter(({ count }) => count > 0)
  const active = scored.filter(({ reporter }) => owners.get(reporter).isActive)
  const used = active.filter((sums) => request.includeSelfReported || !isSelf(sums))
  if (used.length === 0) fail('NO_EVIDENCE', whyNone(request.delegate.id, tasksOf(scored), tasksOf(active)))
  used.sort((a, b) => Number(isPeer(a)) - Number(isPeer(b)) || b.count - a.count || compareText(a.reporter, b.reporter))

  const routers = groupsOf(
    used.filter((sums) => !isPeer(sums)),
    ownerOf,
  )
  const peers = groupsOf(used.filter(isPeer), ownerOf)
  const peerTerms = peers.map((own) => termOf(own, peer_cap))
  const together = Math.min(1, peer_cap / sumOf(peerTerms, ({ weight }) => weight))
  const votes: Vote[] = routers.map((own) => ({ terms: [termOf(own, router_cap)], pull: PULL }))
  votes.push({ terms: peerTerms.map((term) => ({ ...term, weight: together * term.weight })), pull: PULL })
  return {
    quality_score: rounded(likeliestRate(votes)),
    sample_size: Math.floor(
      sumOf(routers, (own) => Math.min(tasksOf(own), router_cap)) + Math.min(tasksOf(peers.flat()), peer_cap),
    ),
    self_reported_share: tasksOf(used.filter(isSelf)) / tasksOf(used),
    sources: used.slice(0, NAMED_SOURCES).map((sums) => ({
      source: sums.reporter,
      count: sums.count,
      mean: Math.min(1, sums.sum / sums.count),
      self_reported: isSelf(sums),
    })),
  }
}

function whyNone(id: string, scored: number, active: number): string {
  if (active > 0) {
    return `all ${active} observations of ${quote(id)} are self-reported, by it or by a party with its owner: have another owner's router report some, or set include_self_reported`
  }
  if (scored > 0)
    return `all ${scored} observations of ${quote(id)} come from reporters that are suspended or withdrawn`
  return `${quote(id)} has no scored observations for this skill, model version and period: report some first`
}
