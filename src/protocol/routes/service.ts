import { z } from 'zod'
import { LogIndex, Text, Time } from '../values.ts'
import { ADMIN, NoInput, OVERSEERS, type Routes, Written } from './route.ts'

export const serviceRoutes = {
  live: {
    method: 'GET',
    path: '/livez',
    summary: 'Liveness: 200 while the process runs, even when it is starting or has lost its database',
    roles: 'public',
    input: NoInput,
    reply: z.object({ status: z.literal('alive') }),
  },
  metrics: {
    method: 'GET',
    path: '/metrics',
    summary: "This process's metrics, in Prometheus's text format",
    roles: OVERSEERS,
    input: NoInput,
    reply: z.string(),
    media: 'text/plain; version=0.0.4; charset=utf-8',
  },
  correctClock: {
    method: 'POST',
    path: '/v1/clock-corrections',
    summary: "Read the entries that are dated after the server's clock at its present time. It cannot be undone",
    roles: ADMIN,
    input: z.strictObject({
      now: Time.describe("The true time, which the server's clock must be within five minutes of"),
      reason: Text.optional(),
    }),
    reply: Written.extend({
      first_index: LogIndex.describe('The first entry that was dated after `at`'),
      at: Time.describe('The time at which those entries are now read'),
      dated_until: Time.describe('The latest date among them'),
    }),
    status: 201,
  },
} as const satisfies Routes
