import { manualClock, reports, startRegistry } from '../support/registry.ts'

export const DAY = 86_400_000
export const OUTAGE = {
  score: undefined,
  error: { code: 'RATE_LIMITED', category: 'transport', message: 'busy', retryable: true },
}

export async function world(options) {
  const clock = manualClock()
  const registry = await startRegistry({ clock, ...options })
  const [router, lab] = [await registry.enrol('router', 'router'), await registry.issuer('lab')]
  const fixer = await registry.enrol('fixer', 'delegate', { owner: 'acme', skills: ['code'] })
  const report = (count, rate, more, by = router) => by.observe({ observations: reports('fixer', count, rate, more) })
  const events = async (query = {}, by = registry.admin) => (await by.listEvents({ limit: 1000, ...query })).events
  const types = async (...asked) => (await events(...asked)).map(({ type }) => type)
  return { ...registry, clock, router, lab, fixer, report, events, types }
}
