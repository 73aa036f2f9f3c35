import { z } from 'zod'
import { Placing, Scale } from '../rankings.ts'
import { Count, Id, LogIndex, Score, Time } from '../values.ts'
import { ReportedResult } from './lineage.ts'
import { Notes, nextCursor, OVERSEERS, paging, type Routes, Summary } from './route.ts'
import { Decision } from './routing.ts'

export const ReportedOutcome = ReportedResult.extend({
  log_index: LogIndex,
  at: Time,
  reporter: Id,
  task_id: Id,
  delegate_id: Id,
  violations: z.array(Id),
  status: z.enum(['counts', 'corrected', 'void']).describe('Whether it is the report that stands for its call'),
  departed: z.boolean().describe('Its delegate was neither the pick nor a fallback of the decision'),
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
  ruled_out: z
    .object({ delegate_id: Id, filters: z.array(z.string()) })
    .nullable()
    .describe("The delegate that would have ranked first without the request's filters, and those that it failed"),
  scale: Scale.optional(),
  plan: z
    .array(z.object({ delegate_id: Id, ran: z.boolean().describe('Whether its router reported on it') }))
    .nullable()
    .describe("A cascade's steps, in order"),
  outcomes: z.array(ReportedOutcome).describe('What its router reported afterwards'),
  next: z
    .object({ id: Id, delegate_id: Id, outcomes: z.array(ReportedOutcome) })
    .nullable()
    .describe('The later decision by which its router fell back from it'),
  sequel: Summary.describe('The end of `summary`: whether a fallback or a later step ran, or the router departed'),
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
  by: Id.describe('Who logged the entry'),
  attestations_voided: Count.describe('For a change of status, only those that were counting'),
  observations_voided: Count.describe(
    "For a change of status, the party's reports on others that were neither void nor corrected",
  ),
  attestations: z.array(
    z.object({
      id: Id,
      delegate_id: Id,
      skill: Id,
      quality_score: Score,
      log_index: LogIndex,
      counted: z.boolean().describe('Whether it was counting just before the entry'),
    }),
  ),
  ranks: z
    .array(z.object({ skill: Id, delegate_id: Id, before: Place, after: Place }))
    .describe('Just before the entry and just after it. Null is not ranked, or below the places compared'),
  decisions: z
    .array(z.object({ id: Id, at: Time, router: Id, skill: Id, task_id: Id.optional(), delegate_id: Id }))
    .describe('Those that picked a delegate while this evidence about it counted, newest first'),
  summary: Summary,
  notes: Notes,
  ...nextCursor,
})
export type Impact = z.infer<typeof Impact>

/** Whether an entry is of a kind that has an impact. */
export const takesEvidenceAway = ({ kind, status }: { kind: string; status?: unknown }): boolean =>
  Impact.shape.kind.safeParse(kind).success && status !== 'active'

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
