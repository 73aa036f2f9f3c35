import { z } from 'zod'
import { Violation } from '../contracts.ts'
import { NamedScore, Outcome } from '../stored/entries.ts'
import { Count, Id, LogIndex, Score, Time, VerificationStatus } from '../values.ts'
import type { Routes } from './route.ts'
import { Decision } from './routing.ts'

export const ReportExclusion = z
  .enum([
    'void',
    'reporter_inactive',
    'self_reported',
    'outside_domain',
    'excused',
    'fallback',
    'other_model',
    'displaced',
    'same_owner',
  ])
  .describe("Why a report is left out of its delegate's trust score")
export type ReportExclusion = z.infer<typeof ReportExclusion>

/** What a task's lineage and a decision's explanation both say of a report. */
export const ReportedResult = z.object({
  score: Score.nullable().describe(
    'As it counts: 0 after a failure or a violation, and null for an ungraded call, an outage or an excused task',
  ),
  late_scores: z.array(NamedScore).describe('Those that came after the report, which `score` includes'),
  outcome: Outcome.nullable().describe('How the call went, where that is not a grade'),
  fallback: z.boolean().describe('Other delegates had failed the task, so it stays out of the trust score'),
  error: Id.nullable().describe("The error's code"),
  not_counted: ReportExclusion.nullable(),
})
export type ReportedResult = z.infer<typeof ReportedResult>

export const FoundViolation = Violation.extend({
  found_by: z.enum(['registry', 'reporter']).describe("The registry checks usage; the rest is on the reporter's word"),
  counts: z.boolean().describe("Whether it counts against the delegate's trust score"),
  not_counted: z.enum([...ReportExclusion.options, 'not_at_fault', 'unreported']).nullable(),
})
export type FoundViolation = z.infer<typeof FoundViolation>

export const Hop = ReportedResult.extend({
  delegate_id: Id,
  model_version: Id.nullable(),
  verification_status: VerificationStatus,
  violations: z.array(FoundViolation),
  reported_by: Id.describe('Who says so'),
  source: z
    .enum(['report', 'self_report', 'provenance'])
    .describe("A report by its caller; one by the delegate or its owner; or a step in the lineage of another's result"),
  depth: Count.describe('How many times the work had been handed on'),
  parent: Count.nullable().describe('The position in `hops` of the hop that handed it on'),
  task_id: Id,
  parent_task_id: Id.nullable(),
  skill: Id.nullable(),
  decision_id: Id.nullable(),
  step: Count.nullable().describe("Its delegate's place in the plan of a cascade's decision, from 1"),
  contract_id: Id.nullable(),
  void: z.boolean(),
  log_index: LogIndex,
  at: Time,
})
export type Hop = z.infer<typeof Hop>

export const TaskLineage = z.object({
  task_id: Id,
  decisions: z.array(Decision),
  hops: z.array(Hop).describe('Each is followed by those that it led to'),
  problems: z.array(z.object({ code: z.enum(['cycle', 'depth_exceeded']), hop: Count, message: z.string() })),
  truncated: z.boolean().describe('A limit was reached, so some of the task is left out'),
})
export type TaskLineage = z.infer<typeof TaskLineage>

export const lineageRoutes = {
  lineage: {
    method: 'GET',
    path: '/v1/tasks/{id}/lineage',
    summary: "A task's decisions and every hop, with who says so. Routers and delegates see their own tasks",
    roles: ['admin', 'router', 'delegate', 'auditor'],
    input: z.strictObject({ id: Id, reporter: Id.optional().describe('Whose task, where several use this id') }),
    reply: TaskLineage,
  },
} as const satisfies Routes
