// The sentences that summarise the explanation of a decision or a task.

import { quote } from '../protocol/errors.ts'
import type { Discount } from '../protocol/rankings.ts'
import type { Candidate, DecisionExplanation, ReportedOutcome, TaskExplanation } from '../protocol/routes/audit.ts'
import { expectedInWords, scaleInWords } from '../protocol/text/meanings.ts'
import { lateScoresInWords, NOT_COUNTED } from '../protocol/text/reports.ts'
import { plural } from '../protocol/text/words.ts'

/** An explanation before its summary is written. */
type Facts<T> = Omit<T, 'summary'>

type Decided = DecisionExplanation['decision']
type Ranked = Pick<DecisionExplanation, 'candidates' | 'ruled_out'>

/** A router may fall back by asking for a new decision. These are a decision's links to such others. */
export interface FallbackLinks {
  /** The id of the decision that it is a fallback from. */
  from?: string
  /** The first fallback from it that ran, or else the first that was picked. */
  next: DecisionExplanation['next']
  nextRan: boolean
}

function obstacleInWords({ part, flags }: Candidate): string {
  if (part === 'excluded') return 'excluded by the request'
  return flags.includes('unavailable') ? 'unavailable' : 'ruled out by the contract'
}

/** The rule picks the first delegate that is eligible, so this says why any that rank above it were not. */
function placeInWords({ basis, reason }: Decided, { candidates, ruled_out }: Ranked): string {
  const place = candidates.findIndex(({ part }) => part === 'picked')
  if (basis !== 'best' || place < 0) return reason
  if (place === 0) return ruled_out ? "It ranks first of those that pass the request's filters." : reason
  const obstacles = new Set(
    candidates
      .slice(0, place)
      .filter(({ rank }) => rank !== null)
      .map(obstacleInWords),
  )
  return `It ranks first of those left: any above it were ${[...obstacles].join(' or ')}.`
}

export function reasonInWords(decision: Decided, ranked: Ranked): string {
  const reason = placeInWords(decision, ranked)
  if (!ranked.ruled_out) return reason
  const { delegate_id, filters } = ranked.ruled_out
  const named = filters.map((name) => `${name} ${quote(decision.query[name as keyof Decided['query']])}`)
  return `${reason} Without filters ${quote(delegate_id)} would rank first, but it fails ${named.join(' and ')}.`
}

const givesScore = ({ discounts }: { discounts: Discount[] }): boolean =>
  !discounts.includes('ungraded') && !discounts.includes('unshared_benchmark')

function rankInWords({ rank, trust_score, lineage }: Candidate, total: number): string {
  const place = rank === null ? `It was far down a ranking of ${total}` : `It ranked ${rank} of ${total}`
  if (trust_score === null) return `${place}, with no independent evidence.`
  const sources = [
    ...lineage.attestations
      .filter(givesScore)
      .map(({ issuer, log_index }) => `an attestation by ${quote(issuer)} (entry ${log_index})`),
    ...lineage.observations
      .filter(givesScore)
      .map(({ source, count }) => `${plural(count, 'observation')} by ${quote(source)}`),
  ]
  const more = sources.length > 3 ? ', and more' : ''
  return `${place}, with a trust score of ${trust_score.toFixed(3)}, from ${sources.slice(0, 3).join(', ')}${more}.`
}

function resultInWords({ score, outcome, error }: ReportedOutcome): string {
  if (outcome === 'ungraded') return 'answered, with no grade'
  if (error !== null) return `${outcome === 'unavailable' ? 'was unavailable,' : 'failed'} with ${quote(error)}`
  if (outcome === 'failed') return 'gave an answer that counts as 0'
  return score === null ? 'was excused' : `scored ${score}`
}

function exclusionInWords({ not_counted }: ReportedOutcome): string {
  if (not_counted === 'fallback') return ' As a fallback, it stays out of the trust score.'
  return not_counted ? ` It is not counted: ${NOT_COUNTED[not_counted]}.` : ''
}

function outcomeInWords(outcome: ReportedOutcome): string {
  const { reporter, delegate_id, violations, status, log_index } = outcome
  const late = outcome.late_scores.length > 0 ? `, with late scores (${lateScoresInWords(outcome)})` : ''
  const aside = status === 'counts' ? exclusionInWords(outcome) : ''
  const broken = violations.length > 0 ? `, and that the contract was broken (${violations.join(', ')})` : ''
  const since = { counts: '', corrected: ', since corrected', void: ', since voided' }[status]
  return `${quote(reporter)} reported that ${quote(delegate_id)} ${resultInWords(outcome)}${late}${broken} (entry ${log_index}${since}).${aside}`
}

function nextInWords({ id, delegate_id }: NonNullable<FallbackLinks['next']>, ran: boolean): string {
  return ran
    ? `The fallback ${quote(delegate_id)} ran, picked by ${id}.`
    : `${id} picked the fallback ${quote(delegate_id)}, but no outcome of it was reported.`
}

export function sequelInWords(
  decision: Decided,
  outcomes: ReportedOutcome[],
  { from, next, nextRan }: FallbackLinks,
): string[] {
  if (outcomes.length === 0) {
    return next
      ? ['No outcome was reported.', nextInWords(next, nextRan)]
      : ['No outcome was reported, so the log cannot tell whether a fallback ran.']
  }
  const others = [...new Set(outcomes.map(({ delegate_id }) => delegate_id))].filter(
    (id) => id !== decision.delegate_id,
  )
  const departures = others.map((id) => {
    const place = decision.fallbacks.indexOf(id)
    if (place < 0)
      return `${quote(id)} ran, though it was neither the pick nor a fallback: the router departed from the decision.`
    return decision.expected ? `Step ${place + 2} of the plan, ${quote(id)}, ran.` : `The fallback ${quote(id)} ran.`
  })
  if (next) departures.push(nextInWords(next, nextRan))
  const none = decision.expected ? 'No later step ran.' : from ? 'No further fallback ran.' : 'No fallback ran.'
  return departures.length > 0 ? departures : [none]
}

function alternativesInWords({ delegate_id, fallbacks, expected }: Decided): string {
  if (expected) {
    const steps =
      fallbacks.length > 0 ? [delegate_id, ...fallbacks].map(quote).join(', then ') : `${quote(delegate_id)} alone`
    return `The plan was ${steps}. It expected ${expectedInWords(expected)}.`
  }
  return fallbacks.length > 0 ? `The fallbacks were ${fallbacks.map(quote).join(', ')}.` : 'There was no fallback.'
}

export function decisionInWords(facts: Facts<DecisionExplanation>, links: FallbackLinks): string[] {
  const { id, at, router, delegate_id, query } = facts.decision
  const { skill, task_id, ...conditions } = query
  const asked = Object.entries(conditions).map(([name, value]) => `${name} ${quote(value)}`)
  const task = task_id === undefined ? '' : ` for the task ${quote(task_id)}`
  const pick = facts.candidates.find(({ part }) => part === 'picked')
  return [
    `At ${at}, ${quote(router)} asked for a delegate with the skill ${quote(skill)}${task}, and ${id} picked ${quote(delegate_id)}.`,
    ...(links.from ? [`It is a fallback from ${links.from}.`] : []),
    ...(asked.length > 0 ? [`The request had ${asked.join(', ')}.`] : []),
    facts.reason,
    pick ? rankInWords(pick, facts.total) : 'It was not among the candidates: run `vouchlog audit`.',
    ...(facts.scale ? [scaleInWords(facts.scale)] : []),
    alternativesInWords(facts.decision),
    ...facts.outcomes.map(outcomeInWords),
    ...facts.sequel,
  ]
}

export function taskInWords({ task_id, decisions, undecided }: Facts<TaskExplanation>, logged: number): string[] {
  const task = `the task ${quote(task_id)}`
  const shown = logged > decisions.length ? `; the last ${decisions.length} are explained` : ''
  if (logged === 0 && undecided.length === 0) return [`No decision was logged for ${task}, and no report of it either.`]
  return [
    logged === 0
      ? `No decision was logged for ${task}, so the log cannot tell why its delegate was picked.`
      : `The log has ${plural(logged, 'decision')} for ${task}${shown}.`,
    ...decisions.flatMap(({ summary }) => summary),
    ...undecided.map((outcome) => `Without a decision, ${outcomeInWords(outcome)}`),
  ]
}
