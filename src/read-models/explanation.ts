// Why a task went where it did. The registry and an offline auditor find the entries; this makes sense of them.

import type { Candidate, DecisionExplanation, Outcome, TaskExplanation } from '../protocol/routes/audit.ts'
import { decisionId } from '../protocol/stored/entries.ts'
import { toTime } from '../protocol/values.ts'
import type { Ranker } from '../ranking/rule.ts'
import { countingAmong } from '../state/observations/corrections.ts'
import { type Decided, firstIndexOf, type Report } from '../state/observations/logged.ts'
import { resultOf, violationCodes } from '../state/observations/results.ts'
import { isVoid, requireParty } from '../state/parties/parties.ts'
import type { State } from '../state/state.ts'
import { fallsBackFrom } from './decisions.ts'
import { type Chain, decisionInWords, reasonInWords, taskInWords } from './plain-words.ts'

export type Field = Pick<DecisionExplanation, 'candidates' | 'total' | 'scale'>

const CANDIDATES_SHOWN = 10
/** Each needs the state as it then was. */
export const DECISIONS_EXPLAINED = 20

/** `state` and `ranker` are those at the decision's `log_size`. */
export function fieldOf(state: State, ranker: Ranker, { entry }: Decided): Field {
  const { query, delegate_id, fallbacks } = entry
  const context = { time: entry.at, asker: requireParty(state, entry.by), offset: 0, limit: CANDIDATES_SHOWN }
  const { delegates: head, total, scale } = ranker.rank(query, context)
  const unseen = [delegate_id, ...fallbacks].filter((id) => !head.some((placing) => placing.delegate_id === id))
  const rest = unseen.length > 0 ? ranker.rank({ ...query, delegates: unseen }, context).delegates : []
  const partOf = (id: string): Candidate['part'] => {
    if (id === delegate_id) return 'picked'
    return fallbacks.includes(id) ? 'fallback' : query.exclude?.includes(id) ? 'excluded' : 'passed_over'
  }
  const placings = [...head, ...rest.map((placing) => ({ ...placing, rank: null }))]
  return { candidates: placings.map((placing) => ({ ...placing, part: partOf(placing.delegate_id) })), total, scale }
}

/** The decision that a report follows from: the one it names, or else its router's latest for the task and skill. */
function decisionBehind({ index, entry }: Report, decisions: Decided[]): Decided | undefined {
  return decisions.findLast(({ index: decidedAt, entry: { by, query } }) => {
    if (by !== entry.by || decidedAt > index) return false
    if (entry.decision_id !== undefined) return entry.decision_id === decisionId(decidedAt)
    return query.task_id === entry.task_id && query.skill === entry.skill
  })
}

/** By the index of each report, the decision behind it. */
type Behind = Map<number, Decided | undefined>

/** A correction stays with its first report's. Both lists are oldest first. */
function attribute({ reports, decisions }: Trail): Behind {
  const behind: Behind = new Map()
  for (const report of reports) {
    behind.set(report.index, behind.get(firstIndexOf(report)) ?? decisionBehind(report, decisions))
  }
  return behind
}

/** The entries about one task or decision, oldest first, and the present state, which knows what is void. */
export interface Trail {
  state: State
  decisions: Decided[]
  reports: Report[]
}

/** What was reported after `decided` or, without it, after no decision. */
function outcomesOf({ state, reports }: Trail, behind: Behind, decided?: Decided): Outcome[] {
  const counting = new Set(countingAmong(state, reports).map(({ index }) => index))
  return reports
    .filter(({ index }) => behind.get(index)?.index === decided?.index)
    .map(({ index, entry }) => {
      const voided = isVoid(requireParty(state, entry.by), entry.at, index)
      return {
        log_index: index,
        at: toTime(entry.at),
        reporter: entry.by,
        task_id: entry.task_id,
        delegate_id: entry.delegate_id,
        score: resultOf(entry, index).score ?? null,
        outcome: entry.outcome ?? null,
        fallback: entry.fallback ?? false,
        error: entry.error?.code ?? null,
        violations: violationCodes(entry),
        status: counting.has(index) ? 'counts' : voided ? 'void' : 'corrected',
      }
    })
}

function chainOf({ decisions, reports }: Trail, behind: Behind, decided: Decided): Chain {
  const ran = new Set(
    reports.flatMap(({ index, entry }) => {
      const cause = behind.get(index)
      return cause?.entry.delegate_id === entry.delegate_id ? cause.index : []
    }),
  )
  const from = decisions.findLast((earlier) => fallsBackFrom(decided, earlier))
  const later = decisions.filter((other) => fallsBackFrom(other, decided))
  const next = later.find(({ index }) => ran.has(index)) ?? later[0]
  return {
    from: from && decisionId(from.index),
    next: next && { id: decisionId(next.index), delegate_id: next.entry.delegate_id, ran: ran.has(next.index) },
  }
}

export function explainDecision(
  trail: Trail,
  decided: Decided,
  decision: DecisionExplanation['decision'],
  field: Field,
): DecisionExplanation {
  const behind = attribute(trail)
  const outcomes = outcomesOf(trail, behind, decided)
  const chain = chainOf(trail, behind, decided)
  const fallback_ran = !!chain.next?.ran || outcomes.some(({ delegate_id }) => decision.fallbacks.includes(delegate_id))
  const facts = { decision, reason: reasonInWords(decision, field.candidates), ...field, outcomes, fallback_ran }
  return { ...facts, summary: decisionInWords(facts, chain) }
}

/** `decisions` explains the last `DECISIONS_EXPLAINED` of the trail's. */
export function explainTask(task_id: string, trail: Trail, decisions: DecisionExplanation[]): TaskExplanation {
  const fallback_ran = decisions.some((one) => one.fallback_ran)
  const facts = { task_id, decisions, undecided: outcomesOf(trail, attribute(trail)), fallback_ran }
  return { ...facts, summary: taskInWords(facts, trail.decisions.length) }
}
