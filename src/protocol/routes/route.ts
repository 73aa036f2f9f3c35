import { z } from 'zod'
import { LIMITS } from '../limits.ts'
import { LogIndex, ROLES, type Role } from '../values.ts'

/** One operation. The server, the client, the OpenAPI description and the MCP tools are all made from these. */
export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH'
  /** `{name}` is a member of `input`. The other members are the query of a GET, and the body of anything else. */
  path: string
  summary: string
  roles: readonly Role[] | 'public'
  /** Callers with no key are let in too. Unlike those of a public route, they go through admission control. */
  visitors?: true
  input: z.ZodObject
  reply: z.ZodType
  status?: 201
  /** The reply's media type, where it is not JSON. */
  media?: string
}

export type Routes = Record<string, Route>

export const EVERYONE = ROLES
export const ADMIN = ['admin'] as const
export const OVERSEERS = ['admin', 'auditor'] as const
export const WRITERS = ['admin', 'issuer', 'router', 'delegate'] as const
export const TEXT = 'text/plain; charset=utf-8'

export const NoInput = z.strictObject({})
export const Written = z.object({ log_index: LogIndex })
/** What the caller should know about a write that succeeded. */
export const Summary = z.array(z.string()).describe('The same in plain words, a sentence each')

/** Pasted text often has space around it. */
export const Search = z.string().trim().max(LIMITS.idLength)

export const Notes = z.array(z.string())

export const paging = {
  limit: z.int().min(1).max(LIMITS.pageItems).optional(),
  cursor: z.string().max(1024).optional().describe('The `next_cursor` of the page before'),
}
export const nextCursor = { next_cursor: z.string().nullable() }

export const pathParameters = (route: Route): string[] =>
  [...route.path.matchAll(/\{(\w+)\}/g)].map((match) => match[1] as string)
