// Explanations as sentences.

import { quote } from '../protocol/errors.ts'
import type { Candidate, DecisionExplanation, Outcome, TaskExplanation } from '../protocol/routes/audit.ts'
import { plural } from '../protocol/words.ts'

type Facts<T> = Omit<T, 'summary'>

function standingInWords({ rank, trust_score, lineage }: Candidate, total: number): string {
  const place = rank === null ? `It was far down a ranking of ${total}` : `It ranked ${rank} of ${total}`
  if (trust_score === null) return `${place}, with no independent evidence.`
  const sources = [
    ...lineage.attestations.map(({ issuer, log_index }) => `an attestation by ${quote(issuer)} (entry ${log_index})`),
    ...lineage.observations.map(({ source, count }) => `${plural(count, 'observation')} by ${quote(source)}`),
  ]
  const more = sources.length > 3 ? ', and more' : ''
  return `${place}, with a trust score of ${trust_score.toFixed(3)}, from ${sources.slice(0, 3).join(', ')}${more}.`
}

function outcomeInWords({ reporter, delegate_id, score, error, violations, status, log_index }: Outcome): string {
  const result = error === null ? (score === null ? 'was excused' : `scored ${score}`) : `failed with ${quote(error)}`
  const broken = violations.length > 0 ? `, and that the contract was broken (${violations.join(', ')})` : ''
  const since = { counts: '', corrected: ', since corrected', void: ', since voided' }[status]
  return `${quote(reporter)} reported that ${quote(delegate_id)} ${result}${broken} (entry ${log_index}${since}).`
}

function sequelInWords({ decision, outcomes }: Facts<DecisionExplanation>): string[] {
  if (outcomes.length === 0) return ['No outcome was reported, so the log cannot tell whether a fallback ran.']
  const others = [...new Set(outcomes.map(({ delegate_id }) => delegate_id))].filter(
    (id) => id !== decision.delegate_id,
  )
  const departures = others.map((id) =>
    decision.fallbacks.includes(id)
      ? `The fallback ${quote(id)} ran.`
      : `${quote(id)} ran, though it was neither the pick nor a fallback: the router departed from the decision.`,
  )
  return [...outcomes.map(outcomeInWords), ...(departures.length > 0 ? departures : ['No fallback ran.'])]
}

export function decisionInWords(facts: Facts<DecisionExplanation>): string[] {
  const { id, at, router, delegate_id, fallbacks, query } = facts.decision
  const { skill, task_id, ...conditions } = query
  const asked = Object.entries(conditions).map(([name, value]) => `${name} ${quote(value)}`)
  const task = task_id === undefined ? '' : ` for the task ${quote(task_id)}`
  const pick = facts.candidates.find(({ part }) => part === 'picked')
  return [
    `At ${at}, ${quote(router)} asked for a delegate with the skill ${quote(skill)}${task}, and ${id} picked ${quote(delegate_id)}.`,
    ...(asked.length > 0 ? [`The request had ${asked.join(', ')}.`] : []),
    facts.reason,
    pick ? standingInWords(pick, facts.total) : 'It was not among the candidates: run `vouchlog audit`.',
    fallbacks.length > 0 ? `The fallbacks were ${fallbacks.map(quote).join(', ')}.` : 'There was no fallback.',
    ...sequelInWords(facts),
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
