// A report's result and violations, in the words that the command and the console both show.
import type { ViolationCode } from '../contracts.ts'
import type { FoundViolation, ReportedResult } from '../routes/lineage.ts'
import { plural } from './words.ts'

/** Each completes "It does not count, because". */
export const NOT_COUNTED: Record<NonNullable<FoundViolation['not_counted']>, string> = {
  void: 'the report is void',
  reporter_inactive: 'its reporter is suspended or withdrawn',
  self_reported: "a delegate's report on itself weighs nothing",
  outside_domain: 'it came from a trust domain that the delegate did not serve',
  excused: "the delegator's input broke the contract",
  fallback: "a fallback's result stays out of the trust score",
  other_model: 'it is about another version of the model',
  displaced: "only a reporter's latest results count",
  same_owner: "its reporter has the delegate's owner, so it counts only for that owner",
  not_at_fault: "it is not the delegate's fault",
  unreported: "the hops show it, but the caller's report does not",
}

export function resultInBrief({ score, outcome, error }: ReportedResult): string {
  if (error !== null) return error
  if (outcome === 'ungraded') return 'ungraded'
  return score === null ? 'excused' : score.toFixed(3)
}

const time = (instant: number): string => new Date(instant).toISOString()
const tokens = (count: number): string => plural(count, 'token')
const dollars = (usd: number): string => `$${usd}`

const UNITS: Partial<Record<ViolationCode, (value: number) => string>> = {
  deadline_exceeded: time,
  contract_expired: time,
  budget_tokens_exceeded: tokens,
  budget_tokens_unreported: tokens,
  budget_cost_exceeded: dollars,
  budget_cost_unreported: dollars,
  delegation_depth_exceeded: (depth) => plural(depth, 'further hop'),
  duration_exceeded: (ms) => `${ms} ms`,
  memory_exceeded: (mb) => `${mb} MB`,
  compute_exceeded: (flops) => `${flops} FLOPs`,
}

/** Undefined where the broken term is not a number, or the registry does not hold it. */
export function figuresInWords({ code, limit, actual }: FoundViolation): string | undefined {
  if (limit === undefined) return undefined
  const inUnits = UNITS[code] ?? String
  return `${actual === undefined ? 'no figure' : inUnits(actual)}, against a limit of ${inUnits(limit)}`
}

export const lateScoresInWords = ({ late_scores }: Pick<ReportedResult, 'late_scores'>): string =>
  late_scores.map(({ name = 'score', score }) => `${name} ${score.toFixed(3)}`).join(', ')
