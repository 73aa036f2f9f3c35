// How late scores combine with the score that a call was reported with.

import type { NamedScore } from '../../protocol/stored/entries.ts'
import type { LoggedScore, ObservationBody } from './logged.ts'

type Scored = Pick<ObservationBody, 'score' | 'reported_score' | 'late_scores'>

export const reportedScore = (report: Scored): number | undefined =>
  report.late_scores ? report.reported_score : report.score

/** The reported score counts as the one with no name, unless a late score has taken that place. */
export function meanScore(reported: number | undefined, late: NamedScore[]): number {
  const scores = late.map(({ score }) => score)
  if (reported !== undefined && late.every(({ name }) => name !== undefined)) scores.unshift(reported)
  return scores.reduce((sum, score) => sum + score, 0) / scores.length
}

export const scoredWith = (reported: number | undefined, late: NamedScore[] | undefined): Scored => ({
  score: late ? meanScore(reported, late) : reported,
  late_scores: late,
  reported_score: late && reported,
})

/** The latest score of each name, in the order in which the names were first given. */
export function latestByName(scores: LoggedScore[]): NamedScore[] | undefined {
  const latest = new Map<string | undefined, NamedScore>()
  for (const { entry } of scores.toSorted((a, b) => a.index - b.index)) {
    latest.set(entry.name, { name: entry.name, score: entry.score })
  }
  return latest.size > 0 ? [...latest.values()] : undefined
}
