import { z } from 'zod'
import { Placing, Scale } from '../rankings.ts'
import { Outcome } from '../stored/entries.ts'
import { Count, Id, LogIndex, Score, Time } from '../values.ts'
import { Notes, nextCursor, OVERSEERS, paging, type Routes } from './route.ts'
import { Decision } from './routing.ts'

const Summary = z.array(z.string()).describe('The same in plain words, a sentence each')

export const ReportedOutcome = z.object({
  log_index: LogIndex,
  at: Time,
  reporter: Id,
  task_id: Id,
  delegate_id: Id,
  score: Score.nullable().describe(
    'As it counts; null for an ungraded call, an outage, or a task that the delegator spoiled',
  ),
  outcome: Outcome.nullable().describe('How the call went, where that is not a grade'),
  fallback: z.boolean().describe('Other delegates had failed the task, so it stays out of the trust score'),
  error: Id.nullable().describe("The error's code"),
  violations: z.array(Id),
  status: z.enum(['counts', 'corrected', 'void']),
})
export type ReportedOutcome = z.infer<typeof ReportedOutcome>

export const Candidate = Placing.extend({
  rank: Count.nullable().describe('Null for a pick or fallback from far down the ranking'),
  part: z.enum(['picked', 'fallback', 'excluded', 'passed_over']),
})
export type Candidate = z.infer<typeof Candidate>

export const DecisionExplanation = z.object({
  decision: Decision.partial({ receipt: true }),
  reason: z.string(),
  candidates: z.array(Candidate).describe('The head of the ranking as the router saw it, with the pick and fallbacks'),
  total: Count.describe('How many delegates passed the filters'),
  scale: Scale.optional(),
  outcomes: z.array(ReportedOutcome).describe('What its router reported afterwards'),
  fallback_ran: z
    .boolean()
    .describe('One of its fallbacks, or the pick of a later decision for the task that excludes its own'),
  summary: Summary,
})
export type DecisionExplanation = z.infer<typeof DecisionExplanation>

export const TaskExplanation = z.object({
  task_id: Id,
  decisions: z.array(DecisionExplanation).describe('Oldest first; empty if no decision was logged'),
  undecided: z.array(ReportedOutcome).describe('Reports of the task that follow from no logged decision'),
  fallback_ran: z.boolean(),
  summary: Summary,
})
export type TaskExplanation = z.infer<typeof TaskExplanation>

const Place = z.object({ rank: Count, trust_score: Score.nullable() }).nullable()

export const Impact = z.object({
  log_index: LogIndex,
  kind: z.enum(['compromise', 'voiding', 'revocation', 'status']),
  at: Time,
  party: Id.describe('The issuer, reporter or delegate that the entry is about'),
  attestations_voided: Count,
  observations_voided: Count,
  attestations: z.array(z.object({ id: Id, delegate_id: Id, skill: Id, quality_score: Score, log_index: LogIndex })),
  ranks: z
    .array(z.object({ skill: Id, delegate_id: Id, before: Place, after: Place }))
    .describe('Just before the entry and just after it. Null is not ranked, or below the places compared'),
  decisions: z
    .array(z.object({ id: Id, at: Time, router: Id, skill: Id, task_id: Id.optional(), delegate_id: Id }))
    .describe('Those that picked a delegate while this evidence about it counted, newest first'),
  notes: Notes,
  ...nextCursor,
})
export type Impact = z.infer<typeof Impact>

const DECIDERS = ['admin', 'router', 'auditor'] as const

export const auditRoutes = {
  explainDecision: {
    method: 'GET',
    path: '/v1/decisions/{id}/explanation',
    summary: 'Why a delegate was picked: the candidates as the router saw them, and what was reported afterwards',
    roles: DECIDERS,
    input: z.strictObject({ id: Id }),
    reply: DecisionExplanation,
  },
  explainTask: {
    method: 'GET',
    path: '/v1/tasks/{id}/explanation',
    summary: 'How a task was routed: its decisions, whether a fallback ran, or that no decision was logged',
    roles: DECIDERS,
    input: z.strictObject({ id: Id, router: Id.optional().describe('Task ids belong to their router: only this one') }),
    reply: TaskExplanation,
  },
  impact: {
    method: 'GET',
    path: '/v1/entries/{index}/impact',
    summary: 'What a compromise, voiding, revocation or suspension undid, and the decisions that had relied on it',
    roles: OVERSEERS,
    input: z.strictObject({ index: LogIndex, skill: Id.optional(), ...paging }),
    reply: Impact,
  },
} as const satisfies Routes
