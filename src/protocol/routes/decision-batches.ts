import { z } from 'zod'
import { LIMITS } from '../limits.ts'
import { DecisionQuery } from '../rankings.ts'
import { ErrorBody } from './evidence.ts'
import type { Routes } from './route.ts'
import { Decision } from './routing.ts'

export const decisionBatchRoutes = {
  decideBatch: {
    method: 'POST',
    path: '/v1/decision-batches',
    summary: 'Make many decisions in one request. Each query gets its logged decision, or an error of its own',
    roles: ['admin', 'router'],
    input: z.strictObject({ decisions: z.array(DecisionQuery).min(1).max(LIMITS.batchItems) }),
    reply: z.object({
      results: z
        .array(z.union([Decision, z.object({ status: z.int(), error: ErrorBody })]))
        .describe('In the order of the queries'),
    }),
    status: 201,
  },
} as const satisfies Routes
