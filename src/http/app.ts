import { type Context, Hono } from 'hono'
import { ldpError, quote } from '../protocol/errors.ts'
import { OPERATIONS, ROUTES } from '../protocol/routes/index.ts'
import type { Registry } from '../registry/registry.ts'
import { Admission, type Capacity } from './admission.ts'
import { routeHandler, type Send } from './api.ts'
import { mountConsole } from './console.ts'
import { Monitor, type MonitorOptions } from './monitor.ts'
import { mountOtlp } from './otlp/routes.ts'

export interface AppOptions extends MonitorOptions {
  /** Rankings, cards and verifications need no key. */
  public?: boolean
  /** For a host with less memory than the protocol's limits assume. */
  capacity?: Capacity
  /** For a host that has a quicker way to send a reply than a `Response`. */
  send?: Send
}

const honoPath = (path: string): string => path.replace('{path}', ':path{.+}').replace(/\{(\w+)\}/g, ':$1')

/** The whole HTTP interface, for any host. */
export function createApp(registry: Registry, options: AppOptions = {}): Hono {
  const app = new Hono()
  const monitor = new Monitor(options)
  const { public: isPublic = false, capacity, send } = options
  const api = { registry, isPublic, monitor, admission: new Admission(capacity), send }
  for (const name of OPERATIONS) app.on(ROUTES[name].method, honoPath(ROUTES[name].path), routeHandler(api, name))
  mountOtlp(app, api)
  mountConsole(app, registry, isPublic)
  app.notFound((c) => noRoute(app, c, monitor))
  app.onError((error, c) => monitor.refuse(monitor.begin(c, 'other'), error))
  return app
}

function noRoute(app: Hono, c: Context, monitor: Monitor): Response {
  const { method, path } = c.req
  const trace = monitor.begin(c, 'other')
  const allowed = ['GET', 'POST', 'PUT', 'PATCH'].filter((other) => app.router.match(other, path)[0].length > 0)
  if (allowed.length === 0 || allowed.includes(method)) {
    const advice = '/openapi.json lists them, and ids in paths are percent-encoded'
    return monitor.refuse(trace, ldpError('NOT_FOUND', `there is no route ${quote(path)}: ${advice}`))
  }
  const allow = allowed.join(', ')
  const refusal = ldpError('METHOD_NOT_ALLOWED', `${quote(path)} takes ${allow}, not ${method}`)
  return monitor.refuse(trace, refusal, { allow })
}
