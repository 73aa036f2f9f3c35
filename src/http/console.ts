// The web console has `/` and everything under `/console/`, so other unknown addresses still get the API's errors.
import type { Context, Hono } from 'hono'
import { z } from 'zod'
import { fail } from '../protocol/errors.ts'
import { parse, parseJson } from '../protocol/parse.ts'
import type { Session } from '../protocol/session.ts'
import type { Registry } from '../registry/registry.ts'
import type { Party } from '../state/rows.ts'
import { sendBadge } from './badge.ts'
import { sendAsset, sendPage } from './console-files.ts'
import { COMMON_HEADERS } from './problem.ts'
import { declaredLength, readBody } from './request.ts'
import { endSession, requireSameOrigin, signedIn, startSession } from './session.ts'

const SignIn = z.strictObject({ api_key: z.string().trim().min(1).max(512) })

// Anyone can reach sign-in, so it reads far less than the API does.
const SIGN_IN_BODY = { bytes: 4096, refusal: 'this is too long to be an API key' }

export function mountConsole(app: Hono, registry: Registry, isPublic: boolean): void {
  function describe(c: Context, party?: Party): Response {
    const session: Session = {
      party: party ? { id: party.id, role: party.role } : null,
      public_url: isPublic ? registry.publicUrl : null,
    }
    return c.json(session, 200, COMMON_HEADERS)
  }

  app.get('/console/session', async (c) => {
    await registry.ledger.refresh()
    return describe(c, signedIn(c, registry))
  })

  app.post('/console/sign-in', async (c) => {
    declaredLength(c, SIGN_IN_BODY)
    requireSameOrigin(c, registry)
    const { api_key } = parse(SignIn, parseJson(await readBody(c, SIGN_IN_BODY), 'the body'), 'the request')
    await registry.ledger.refresh()
    const party = registry.authenticate(api_key)
    startSession(c, registry, party)
    return describe(c, party)
  })

  app.post('/console/sign-out', (c) => {
    requireSameOrigin(c, registry)
    endSession(c, registry)
    return describe(c)
  })

  app.get('/console/badge.svg', async (c) => {
    if (!isPublic) fail('NOT_FOUND', 'only a public registry serves badges: start it with serve --public')
    await registry.ledger.refresh()
    return sendBadge(c, registry)
  })

  app.get('/console/assets/:name', (c) => sendAsset(c, c.req.param('name')))
  app.get('/console/*', sendPage)
  app.get('/', sendPage)
}
