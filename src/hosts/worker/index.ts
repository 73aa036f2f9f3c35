// The registry on Cloudflare Workers: every request goes to one Durable Object.
import { ROUTES } from '../../protocol/routes/index.ts'
import { ALIVE } from '../../registry/operations/service/health.ts'
import type { Env } from './bindings.ts'
import { cannotServe } from './registry-object.ts'

export { CheckpointObject } from './checkpoint-object.ts'
export { RegistryObject } from './registry-object.ts'

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const { pathname, search } = new URL(request.url)
    if (pathname + search === ROUTES.live.path) return Response.json(ALIVE)
    return env.REGISTRY.getByName('registry').fetch(request).catch(cannotServe)
  },
}
