import type { Context } from 'hono'
import { fail } from '../protocol/errors.ts'
import { type Operation, ROUTES } from '../protocol/routes/index.ts'
import type { Route } from '../protocol/routes/route.ts'
import { requireRole, VISITOR } from '../registry/access/access.ts'
import type { Registry } from '../registry/registry.ts'
import type { Party } from '../state/rows.ts'
import { requireSameOrigin, requireShownParty, signedIn } from './session.ts'

/** What needs no key on a registry that its operator has made public. */
const OPEN_WHEN_PUBLIC: readonly Operation[] = [
  'rank',
  'leaderboard',
  'costs',
  'filterValues',
  'exclusions',
  'listSkills',
  'listDelegates',
  'getCard',
  'getPolicy',
  'verify',
  'listIssuers',
  'issuerFeed',
]

function presentedKey(c: Context): string | undefined {
  const header = c.req.header('authorization')
  if (header === undefined) return undefined
  return (
    /^bearer +(\S{1,512}) *$/i.exec(header)?.[1] ??
    fail('UNAUTHENTICATED', 'the Authorization header must be: Bearer <api key>')
  )
}

/** The caller, if it may use this operation. */
export const authorise = (c: Context, registry: Registry, operation: Operation, isPublic: boolean): Party =>
  authoriseRoute(c, registry, ROUTES[operation], isPublic && OPEN_WHEN_PUBLIC.includes(operation))

export function authoriseRoute(
  c: Context,
  registry: Registry,
  route: Pick<Route, 'method' | 'path' | 'roles' | 'visitors'>,
  admitsVisitors = false,
): Party {
  if (route.roles === 'public') return VISITOR
  const key = presentedKey(c)
  const caller = key === undefined ? signedIn(c, registry) : registry.authenticate(key)
  if (key === undefined) requireShownParty(c, caller)
  if (!caller) {
    if (admitsVisitors || route.visitors) return VISITOR
    fail('UNAUTHENTICATED', 'this needs an API key: send Authorization: Bearer <api key>')
  }
  if (key === undefined && route.method !== 'GET') requireSameOrigin(c, registry)
  requireRole(caller, route)
  return caller
}
