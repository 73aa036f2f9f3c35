// The figures of an attestation that is computed from observations.

import { fail, quote } from '../../protocol/errors.ts'
import { ownerOf as ownerOfParty } from '../../state/parties/parties.ts'
import type { State } from '../../state/state.ts'
import type { Summary, SummaryRequest } from '../rule.ts'
import { compareText, groupsOf } from './collections.ts'
import { consensus, crowdVote } from './consensus.ts'
import { sourceOf } from './sources.ts'
import { combine, type Measure, rounded, saturate, sumOf } from './statistics.ts'

/** A credential has a size limit, so it names only the sources with the most tasks. */
const NAMED_SOURCES = 32

type Tally = SummaryRequest['sources'][number]

const tasksOf = (tallies: Tally[]): number => sumOf(tallies, ({ count }) => count)

/** Each router's owner has a capped vote, as in a ranking. Other delegates and any self-reports share one small one. */
export function summarise(state: State, request: SummaryRequest): Summary {
  const { router_cap, peer_cap } = state.settings.policy
  const self = ownerOfParty(state, request.delegate)
  const ownerOf = ({ reporter }: Tally): string => sourceOf(state, reporter).owner
  const isSelf = (tally: Tally): boolean => ownerOf(tally) === self
  const isHearsay = (tally: Tally): boolean => isSelf(tally) || sourceOf(state, tally.reporter).isDelegate

  const scored = request.sources.filter(({ count }) => count > 0)
  const active = scored.filter(({ reporter }) => sourceOf(state, reporter).isActive)
  const used = active.filter((tally) => request.includeSelfReported || !isSelf(tally))
  if (used.length === 0) fail('NO_EVIDENCE', whyNone(request.delegate.id, tasksOf(scored), tasksOf(active)))
  used.sort(
    (a, b) => Number(isHearsay(a)) - Number(isHearsay(b)) || b.count - a.count || compareText(a.reporter, b.reporter),
  )

  const firsthand = used.filter((tally) => !isHearsay(tally))
  const routers = groupsOf(firsthand, ownerOf)
  const crowd = groupsOf(used.filter(isHearsay), ownerOf)
  const voteOf = (own: Tally[], cap: number): Measure => ({
    mean: Math.min(1, sumOf(own, ({ sum }) => sum) / tasksOf(own)),
    weight: saturate(tasksOf(own), cap),
    ease: 1,
  })
  const parts: Measure[] = routers.length > 0 ? [consensus(routers.map((own) => voteOf(own, router_cap)))] : []
  const voices = crowd.map((own) => voteOf(own, peer_cap))
  if (voices.length > 0) parts.push(crowdVote(voices, peer_cap, parts[0]))
  return {
    quality_score: rounded(combine(parts).mean),
    sample_size: Math.floor(
      sumOf(routers, (own) => Math.min(tasksOf(own), router_cap)) + Math.min(tasksOf(crowd.flat()), peer_cap),
    ),
    self_reported_share: tasksOf(used.filter(isSelf)) / tasksOf(used),
    sources: used.slice(0, NAMED_SOURCES).map((tally) => ({
      source: tally.reporter,
      count: tally.count,
      mean: Math.min(1, tally.sum / tally.count),
      self_reported: isSelf(tally),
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
