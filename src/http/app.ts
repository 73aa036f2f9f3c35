import { type Context, Hono } from 'hono'
import { ldpError, quote } from '../protocol/errors.ts'
import type { Registry } from '../registry/registry.ts'
import { mountApi } from './api.ts'
import { mountConsole } from './console.ts'
import { asLdpError, problem } from './problem.ts'

export interface AppOptions {
  /** Rankings, cards and verifications need no key. */
  public?: boolean
  /** Hears of every answer with a status of 500 or more. */
  onError?: (error: unknown) => void
}

/** The whole HTTP interface, for any host. */
export function createApp(registry: Registry, options: AppOptions = {}): Hono {
  const app = new Hono()
  mountApi(app, registry, options.public ?? false)
  mountConsole(app, registry, options.public ?? false)
  app.notFound((c) => noRoute(app, c))
  app.onError((thrown) => {
    const error = asLdpError(thrown)
    if (error.status >= 500) options.onError?.(error)
    return problem(error)
  })
  return app
}

function noRoute(app: Hono, { req: { method, path } }: Context): Response {
  const allowed = ['GET', 'POST', 'PUT', 'PATCH'].filter((other) => app.router.match(other, path)[0].length > 0)
  if (allowed.length === 0 || allowed.includes(method)) {
    return problem(
      ldpError(
        'NOT_FOUND',
        `there is no route ${quote(path)}: /openapi.json lists them, and ids in paths are percent-encoded`,
      ),
    )
  }
  const allow = allowed.join(', ')
  return problem(ldpError('METHOD_NOT_ALLOWED', `${quote(path)} takes ${allow}, not ${method}`), { allow })
}
