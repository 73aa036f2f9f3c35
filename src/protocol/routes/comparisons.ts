import { z } from 'zod'
import { LIMITS } from '../limits.ts'
import { Runs } from '../rankings.ts'
import { TASK_RESULT_LIMITS, TaskResult } from '../stored/task-results.ts'
import { Amount, Count, Id, Score } from '../values.ts'
import { EVERYONE, Notes, type Routes } from './route.ts'

export const Verdict = z.enum(['better', 'worse', 'no_worse', 'cannot_tell'])
export type Verdict = z.infer<typeof Verdict>

const Difference = z.number().min(-1).max(1)

const Side = z.object({
  delegate_id: Id,
  model_version: Id,
  score: Score.describe('Its mean on the tasks that were compared'),
  tasks: Count.describe('How many it has results for, shared or not'),
  cost_usd: Amount.nullable().describe('The mean for a task'),
  latency_ms: Amount.nullable().describe('The median for a task'),
})

const Changes = z.object({
  count: Count,
  tasks: z
    .array(z.object({ task_id: Id, benchmark: Id.optional(), old: Score, new: Score }))
    .nullable()
    .describe('The largest changes first, up to `limit`. Null if the caller may not read the per-task results'),
})

const Origin = z.object({
  source: Id.describe('An issuer, or a reporter'),
  attestation_id: Id.optional(),
  runs: Runs.optional(),
  score: Score,
})

export const Comparison = z.object({
  skill: Id,
  verdict: Verdict,
  difference: Difference.describe('New minus old'),
  low: Difference.describe("The low end of the difference's 90% interval. It allows for 0 on each missing task"),
  high: Difference,
  margin: Score,
  tasks: Count.describe('The shared tasks or, without pairing, those of the side that has fewer'),
  paired: z.boolean().describe('False if only means could be compared'),
  more_tasks: Count.nullable().describe('With cannot_tell: about how many more would tell, if they went as these did'),
  basis: z.enum(['attestations', 'observations']),
  old: Side,
  new: Side,
  lost: Changes.nullable().describe('The tasks on which the new one scored lower. Null without pairing'),
  gained: Changes.nullable(),
  missing: z.object({
    count: Count.describe('How many tasks the old one has a result for, and the new one lacks'),
    tasks: z
      .array(z.object({ task_id: Id, benchmark: Id.optional(), old: Score }))
      .nullable()
      .describe(
        'Those of the paired benchmarks, up to `limit`. Null without pairing, or if the caller may not read them',
      ),
  }),
  sources: z
    .array(z.object({ benchmark: Id.nullable(), tasks: Count, old: Origin, new: Origin }))
    .describe('What was compared: one item for each benchmark, or one for the reporter'),
  notes: Notes,
})
export type Comparison = z.infer<typeof Comparison>

const SideName = z
  .string()
  .min(1)
  .max(2 * LIMITS.idLength + 1)
  .describe('A delegate, for its live version, or delegate@version')

export const comparisonRoutes = {
  compare: {
    method: 'GET',
    path: '/v1/comparisons',
    summary: 'Whether one delegate or version is worse than another, on the tasks that they share',
    roles: EVERYONE,
    input: z.strictObject({
      old: SideName,
      new: SideName,
      skill: Id,
      margin: Score.optional().describe('The fall in score that still counts as no_worse. 0.02 unless given'),
      benchmark: Id.optional().describe('Use only attestations on this benchmark'),
      issuer: Id.optional().describe("Use only this issuer's attestations"),
      reporter: Id.optional().describe("Use this reporter's observations"),
      shared_only: z.boolean().optional().describe('Leave out the tasks that the new one lacks'),
      limit: z
        .int()
        .min(0)
        .max(TASK_RESULT_LIMITS.tasks)
        .optional()
        .describe('How many lost, gained and missing tasks to list, of each. 1,000 unless given'),
    }),
    reply: Comparison,
  },
  getTaskResults: {
    method: 'GET',
    path: '/v1/attestations/{id}/results',
    summary: "An attestation's result on each task: for its issuer, admins and auditors, unless it is published",
    roles: EVERYONE,
    input: z.strictObject({ id: Id }),
    reply: z.object({ id: Id, task_results: z.array(TaskResult) }),
  },
} as const satisfies Routes
