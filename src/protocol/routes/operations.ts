import { z } from 'zod'
import { NoInput, OVERSEERS, type Routes } from './route.ts'

export const operationRoutes = {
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
} as const satisfies Routes
