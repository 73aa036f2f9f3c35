import { expect, onTestFinished, vi } from 'vitest'
import { createClient, createRouter } from '../../src/client/index.ts'
import { commandLine } from '../support/cli.ts'
import { claim, manualClock, startRegistry } from '../support/registry.ts'

/** `a` is attested at 0.9 and `b` at 0.6, and `new` has no evidence. */
export async function scene({ clock } = { clock: manualClock() }) {
  const registry = await startRegistry(clock ? { clock } : {})
  const router = await registry.enrol('router', 'router')
  const lab = await registry.issuer('lab')
  for (const id of ['a', 'b', 'new']) await registry.delegate(id, { claims: 0.99 })
  await lab.attest(claim('a', 0.9, { cost_per_call_usd: 0.5, latency_p50_ms: 4000.5 }))
  await lab.attest(claim('b', 0.6, { cost_per_call_usd: 0.01, latency_p50_ms: 200 }))
  return {
    registry,
    router,
    lab,
    clock,
    register: async (fields) => (await router.registerContract({ objective: 'Fix it', ...fields })).id,
    report: (fields, by = router) =>
      by.observe({ observations: [{ task_id: 't', delegate_id: 'a', skill: 'code', ...fields }] }),
    hop: async (id = 't') => (await router.lineage({ id })).hops[0],
    observed: async (id = 'a') =>
      (await router.rank({ skill: 'code', delegates: [id] })).delegates[0].lineage.observations[0],
    loop(options, client = router) {
      const loop = createRouter(client, options)
      onTestFinished(() => loop.close(100))
      return loop
    },
  }
}

export const task = { skill: 'code', input: 'it', explore: false, delegates: ['a', 'b'] }
export const who = ({ attempts }) => attempts.map(({ delegate_id }) => delegate_id)
export const never = () => new Promise(() => {})

/** A scene with a router, whose requests go through `line.fetch`. */
export async function routed(options = {}) {
  const world = await scene({})
  const { registry, router } = world
  const [url, line] = [registry.url(), { fetch }]
  const through = (target, init) => line.fetch(registry.url() + target.slice(url.length), init)
  const routing = world.loop(options, createClient({ url, apiKey: router.apiKey, retries: 0, fetch: through }))
  /** The result, or the error. */
  const route = (more = {}) => routing.route({ ...task, ...more }).catch((error) => error)
  return {
    ...world,
    line,
    routing,
    route,
    async routeMany(count, more = {}) {
      const results = []
      while (results.length < count) results.push(await route(more))
      return results
    },
    /** Each report's delegate, a star if it was a fallback, and its outcome or score. */
    async logged() {
      await routing.flush()
      const { entries } = await registry.admin.history({ kind: 'observation', proofs: false })
      return entries.map((one) => `${one.delegate_id}${one.fallback ? '*' : ''} ${one.outcome ?? one.score}`)
    },
    /** Moves the time of day on, and no timer. */
    skip(ms) {
      const later = Date.now() + ms - performance.now()
      vi.spyOn(Date, 'now').mockImplementation(() => Math.round(later + performance.now()))
      onTestFinished(() => vi.restoreAllMocks())
    },
  }
}

export const commandsFor = (registry, { apiKey } = registry.admin) => {
  const cli = commandLine()
  const env = { VOUCHLOG_URL: registry.url(), VOUCHLOG_API_KEY: apiKey }
  return { env, run: (args, input) => cli.run(args, { env, input }), json: (args) => cli.json(args, { env }) }
}

export const audit = (registry) => commandsFor(registry).json(['audit'])
export const codes = ({ violations }) => violations.map(({ code }) => code)
export const refusal = (code, message = /./) => ({ code, message: expect.stringMatching(message) })
