// Explains from its history why a task went where it did, for the registry and for an offline auditor.

import { asPickQuery, Filters, type PickQuery } from '../protocol/rankings.ts'
import type { Candidate, DecisionExplanation, ReportedOutcome, TaskExplanation } from '../protocol/routes/audit.ts'
import { decisionId } from '../protocol/stored/entries.ts'
import { toTime } from '../protocol/values.ts'
import type { RankContext, Ranker } from '../ranking/rule.ts'
import { countingAmong } from '../state/observations/corrections.ts'
import { firstIndexOf, type LoggedDecision, type LoggedReport } from '../state/observations/logged.ts'
import { violationCodes } from '../state/observations/results.ts'
import { requireParty } from '../state/parties/parties.ts'
import type { State } from '../state/state.ts'
import { fallsBackFrom } from './decisions.ts'
import { decisionInWords, type FallbackLinks, reasonInWords, sequelInWords, taskInWords } from './plain-words.ts'
import { reportedResult } from './reported-result.ts'
import type { TaskHistory } from './task-history.ts'

export type Candidates = Pick<DecisionExplanation, 'candidates' | 'total' | 'scale' | 'ruled_out'>

const CANDIDATES_SHOWN = 10
/** Explaining a decision means loading the state that it saw, so only a task's latest are explained. */
export const DECISIONS_EXPLAINED = 20

/** The others set the order, or the trust domain within which the router may ask at all. */
const NARROWING = Filters.keyof().exclude(['skill', 'strategy', 'trust_domain']).options

/** The delegate that the query's filters kept from ranking first, if there is one. */
function ruledOut(ranker: Ranker, query: PickQuery, context: RankContext): Candidates['ruled_out'] {
  const given = NARROWING.filter((name) => query[name] !== undefined)
  if (given.length === 0) return null
  const unfiltered = { skill: query.skill, strategy: query.strategy, trust_domain: query.trust_domain }
  const delegate_id = ranker.rank(unfiltered, { ...context, limit: 1 }).delegates[0]?.delegate_id
  if (delegate_id === undefined) return null
  const filters = given.filter((name) =>
    name === 'delegates'
      ? !query.delegates?.includes(delegate_id)
      : ranker.rank({ ...unfiltered, delegates: [delegate_id], [name]: query[name] }, context).total === 0,
  )
  return filters.length > 0 ? { delegate_id, filters } : null
}

/** The ranking that a decision saw. `state` and `ranker` are those at the decision's `log_size`. */
export function candidatesOf(state: State, ranker: Ranker, { entry }: LoggedDecision): Candidates {
  const { delegate_id, fallbacks } = entry
  const query = asPickQuery(entry.query)
  const context = { time: entry.at, asker: requireParty(state, entry.by), offset: 0, limit: CANDIDATES_SHOWN }
  const { delegates: head, total, scale } = ranker.rank(query, context)
  const unseen = [delegate_id, ...fallbacks].filter((id) => !head.some((placing) => placing.delegate_id === id))
  const rest = unseen.length > 0 ? ranker.rank({ ...query, delegates: unseen }, context).delegates : []
  const partOf = (id: string): Candidate['part'] => {
    if (id === delegate_id) return 'picked'
    return fallbacks.includes(id) ? 'fallback' : query.exclude?.includes(id) ? 'excluded' : 'passed_over'
  }
  const placings = [...head, ...rest.map((placing) => ({ ...placing, rank: null }))]
  const candidates = placings.map((placing) => ({ ...placing, part: partOf(placing.delegate_id) }))
  return { candidates, total, scale, ruled_out: ruledOut(ranker, query, context) }
}

/** The decision that a report follows from: the one it names, or else its router's latest for the task and skill. */
function decisionBehind({ index, entry }: LoggedReport, decisions: LoggedDecision[]): LoggedDecision | undefined {
  return decisions.findLast(({ index: decidedAt, entry: { by, query } }) => {
    if (by !== entry.by || decidedAt > index) return false
    if (entry.decision_id !== undefined) return entry.decision_id === decisionId(decidedAt)
    return query.task_id === entry.task_id && query.skill === entry.skill
  })
}

/** A report and the decision that it follows from, if any. */
type Attributed = LoggedReport & { cause?: LoggedDecision }

/** A correction follows from the same decision as its task's first report. */
function attribute({ reports, decisions }: TaskHistory): Attributed[] {
  const causes = new Map<number, LoggedDecision | undefined>()
  return reports.map((report) => {
    const cause = causes.get(firstIndexOf(report)) ?? decisionBehind(report, decisions)
    causes.set(report.index, cause)
    return { ...report, cause }
  })
}

/** The reports that follow from `decided` or, if that is not given, from no decision. */
function outcomesOf(state: State, reports: Attributed[], decided?: LoggedDecision): ReportedOutcome[] {
  const counting = new Set(countingAmong(state, reports).map(({ index }) => index))
  return reports
    .filter(({ cause }) => cause?.index === decided?.index)
    .map((report) => {
      const { index, entry } = report
      const result = reportedResult(state, report)
      return {
        log_index: index,
        at: toTime(entry.at),
        reporter: entry.by,
        task_id: entry.task_id,
        delegate_id: entry.delegate_id,
        ...result,
        violations: violationCodes(entry),
        status: counting.has(index) ? 'counts' : result.not_counted === 'void' ? 'void' : 'corrected',
        departed: !!decided && ![decided.entry.delegate_id, ...decided.entry.fallbacks].includes(entry.delegate_id),
      }
    })
}

function linksOf({ state, decisions }: TaskHistory, reports: Attributed[], decided: LoggedDecision): FallbackLinks {
  const ran = new Set(
    reports.flatMap(({ entry, cause }) => (cause?.entry.delegate_id === entry.delegate_id ? cause.index : [])),
  )
  const from = decisions.findLast((earlier) => fallsBackFrom(decided, earlier))
  const later = decisions.filter((other) => fallsBackFrom(other, decided))
  const next = later.find(({ index }) => ran.has(index)) ?? later[0]
  return {
    from: from && decisionId(from.index),
    next: next
      ? { id: decisionId(next.index), delegate_id: next.entry.delegate_id, outcomes: outcomesOf(state, reports, next) }
      : null,
    nextRan: !!next && ran.has(next.index),
  }
}

export function explainDecision(
  history: TaskHistory,
  decided: LoggedDecision,
  decision: DecisionExplanation['decision'],
  ranking: Candidates,
): DecisionExplanation {
  const reports = attribute(history)
  const outcomes = outcomesOf(history.state, reports, decided)
  const links = linksOf(history, reports, decided)
  const ran = (id: string): boolean => outcomes.some(({ delegate_id }) => delegate_id === id)
  const steps = [decision.delegate_id, ...decision.fallbacks]
  const facts = {
    decision,
    reason: reasonInWords(decision, ranking),
    ...ranking,
    plan: decision.expected ? steps.map((delegate_id) => ({ delegate_id, ran: ran(delegate_id) })) : null,
    outcomes,
    next: links.next,
    sequel: sequelInWords(decision, outcomes, links),
    fallback_ran: links.nextRan || decision.fallbacks.some(ran),
  }
  return { ...facts, summary: decisionInWords(facts, links) }
}

/** `decisions` are the explanations of the history's last `DECISIONS_EXPLAINED` decisions. */
export function explainTask(task_id: string, history: TaskHistory, decisions: DecisionExplanation[]): TaskExplanation {
  const fallback_ran = decisions.some((one) => one.fallback_ran)
  const facts = { task_id, decisions, undecided: outcomesOf(history.state, attribute(history)), fallback_ran }
  return { ...facts, summary: taskInWords(facts, history.decisions.length) }
}
