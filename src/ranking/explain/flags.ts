// A delegate's flags. They describe the posterior and the results behind it, and change neither.
import type { Flag, Quality } from '../../protocol/rankings.ts'
import { groupsOf } from '../collections.ts'
import { currentWitnesses, isAgreed, isWitness, seesFall } from '../rule2/alarms.ts'
import type { Assessment } from '../rule2/assess.ts'
import { THIN } from '../rule2/constants.ts'
import type { Vote } from '../rule2/posterior.ts'
import type { Setting, Source } from '../rule2/sources.ts'
import { type Scoring, type SourceTerm, votesOf, weightOf } from '../rule2/votes.ts'
import { contradicts } from './lineage.ts'

/** How far above its interval a card must claim to be flagged. */
const OVERCLAIM = 0.05

/** What both the flags and the lineage read of a delegate's sources. */
export interface Findings {
  votes: Vote<SourceTerm>[]
  witnesses: Source[]
  /** The witnesses that see a fall. */
  falling: Source[]
}

export function findingsOf({ viewer }: Assessment, sources: Source[], context: Setting & Scoring): Findings {
  const witnesses = sources.filter((source) => isWitness(source, viewer))
  const falling = witnesses.filter((source) => seesFall(source, context.policy))
  return { votes: votesOf(sources, context, viewer), witnesses, falling }
}

export function flagsOf(row: Assessment, findings: Findings, claimed: number | null, time: number): Flag[] {
  const { quality, weight, isDown, viewer } = row
  const flags: [Flag, boolean][] = [
    ['overclaims', !!quality && claimed !== null && claimed > quality.high + OVERCLAIM],
    ['degrading', isDegrading(findings, time, viewer)],
    ['unavailable', isDown],
    ['disputed', !!quality && isDisputed(findings.votes, quality)],
    ['thin_evidence', !!quality && weight <= THIN],
  ]
  return flags.filter(([, applies]) => applies).map(([flag]) => flag)
}

function isDegrading({ witnesses, falling }: Findings, time: number, viewer?: string): boolean {
  if (falling.length === 0) return false
  if (falling.some(({ owner }) => owner === viewer)) return true
  // Routers that have gone quiet say nothing of a fall, unless all have.
  const current = currentWitnesses(witnesses, time, viewer)
  const owners = current.length > 0 ? current : groupsOf(witnesses, ({ owner }) => owner)
  return isAgreed(owners, (source) => falling.includes(source), Math.min(2, owners.length))
}

/** Whether at least half of two or more solid votes contradict the estimate. */
function isDisputed(votes: Vote[], { estimate }: Quality): boolean {
  const solid = votes.filter((vote) => weightOf(vote) > THIN)
  return solid.length > 1 && 2 * solid.filter((vote) => contradicts(vote, estimate)).length >= solid.length
}
