import { z } from 'zod'
import { Id } from '../values.ts'
import { EVERYONE, NoInput, type Routes } from './route.ts'

export const integrationRoutes = {
  openapi: {
    method: 'GET',
    path: '/openapi.json',
    summary: 'This API, as an OpenAPI 3.1 document',
    roles: 'public',
    input: NoInput,
    reply: z.looseObject({ openapi: z.string() }),
  },
  getAgentCard: {
    method: 'GET',
    path: '/v1/delegates/{id}/agent-card',
    summary: "A delegate's A2A agent card, with the attestations that count in an extension. A delegate gets its own",
    roles: EVERYONE,
    input: z.strictObject({ id: Id }),
    reply: z.looseObject({
      name: z.string(),
      capabilities: z.looseObject({ extensions: z.array(z.looseObject({})) }),
      skills: z.array(z.looseObject({ id: Id })),
    }),
  },
} as const satisfies Routes
