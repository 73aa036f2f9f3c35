// Many decisions in one request, and the loop's use of them.
import { expect, test } from 'vitest'
import { usd } from '../contracts/documents.ts'
import { audit, routed, scene } from './support.ts'

test('each query gets its own decision or error, sees the exposure reserved before it, and is logged once', async () => {
  const { registry, router, register } = await scene()
  const contract_id = await register({ trust_bounds: { max_ete: { ...usd(15), period: 'per_day' } } })
  const bounded = { skill: 'code', delegates: ['a'], contract_id, damage: 100 }
  const decisions = [
    { skill: 'code' },
    { skill: 'none' },
    bounded,
    bounded,
    { skill: 'code', delegates: ['x'] },
    { skill: 'code' },
  ]
  const ask = () => router.decideBatch({ decisions }, { idempotencyKey: 'once' })
  const { results } = await ask()
  expect(results.map(({ error }) => error?.code)).toEqual([
    undefined,
    'UNKNOWN_SKILL',
    undefined,
    'EMPTY_POOL',
    'UNKNOWN_DELEGATE',
    undefined,
  ])
  expect(results[5]).toEqual(await router.getDecision({ id: results[5].id }))
  expect(await ask()).toEqual({ results })
  expect((await audit(registry)).entries.decision).toBe(3)
})

test('concurrent tasks share a request, and a bad or abandoned one fails alone', async () => {
  const w = await routed({ call: ({ task_id }) => ({ output: task_id }) })
  const leaving = new AbortController()
  const paths = []
  w.line.fetch = (url, init) => {
    if (url.includes('decision')) paths.push(new URL(url).pathname)
    leaving.abort()
    return fetch(url, init)
  }
  const all = async (tasks) => {
    const results = await Promise.all(tasks.map((more, n) => w.route({ task_id: `t${n}`, ...more })))
    return results.map(({ code, attempts }) => code ?? attempts[0].decision.query.task_id)
  }
  expect(await all([{}, { skill: 'none' }, { signal: leaving.signal }, {}])).toEqual([
    't0',
    'UNKNOWN_SKILL',
    'ABORTED',
    't3',
  ])
  expect(paths).toEqual(['/v1/decision-batches'])
  expect(await all([{}, { min_trust: 7 }, {}])).toEqual(['t0', 'INVALID_REQUEST', 't2'])
})
