// A delegate's flags. They describe the posterior and the results behind it, and change neither.
import type { Flag, Quality } from '../../protocol/rankings.ts'
import { groupsOf } from '../collections.ts'
import { THIN } from '../rule2/constants.ts'
import type { SkillContext, Source } from '../rule2/evidence/sources.ts'
import type { Assessment } from '../rule2/scores/assess.ts'
import { canAlarm, currentReporters, isAgreed, seesFall } from '../rule2/scores/change-detection.ts'
import type { Vote } from '../rule2/scores/posterior.ts'
import { type Scoring, type SourceTerm, votesOf, weightOf } from '../rule2/scores/votes.ts'
import { contradicts } from './lineage.ts'

/** How far above its interval a card must claim to be flagged. */
const OVERCLAIM = 0.05

/** What both the flags and the lineage read of a delegate's sources. */
export interface Findings {
  votes: Vote<SourceTerm>[]
  reporters: Source[]
  /** The reporters that see a fall. */
  falling: Source[]
}

export function findingsOf({ viewer }: Assessment, sources: Source[], context: SkillContext & Scoring): Findings {
  const reporters = sources.filter((source) => canAlarm(source, viewer))
  const falling = reporters.filter((source) => seesFall(source, context.policy))
  return { votes: votesOf(sources, context, viewer), reporters, falling }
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

function isDegrading({ reporters, falling }: Findings, time: number, viewer?: string): boolean {
  if (falling.length === 0) return false
  if (falling.some(({ owner }) => owner === viewer)) return true
  // Routers that have gone quiet say nothing of a fall, unless all have.
  const current = currentReporters(reporters, time, viewer)
  const owners = current.length > 0 ? current : groupsOf(reporters, ({ owner }) => owner)
  return isAgreed(owners, (source) => falling.includes(source), Math.min(2, owners.length))
}

/** Whether at least half of two or more solid votes contradict the estimate. */
function isDisputed(votes: Vote[], { estimate }: Quality): boolean {
  const solid = votes.filter((vote) => weightOf(vote) > THIN)
  return solid.length > 1 && 2 * solid.filter((vote) => contradicts(vote, estimate)).length >= solid.length
}
