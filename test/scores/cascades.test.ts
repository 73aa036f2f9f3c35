import { expect, test } from 'vitest'
import { stepHistoryOf } from '../../src/ranking/rule2/evidence/step-history.ts'
import { claim, manualClock } from '../support/registry.ts'
import { scene } from './support.ts'

const PLAN = {
  skill: 'code',
  strategy: 'cascade',
  miss_rate: 0,
  delegates: ['a', 'b'],
  explore: false,
  budget_usd: 0.4,
}

test.each(['before', 'after'])('a score that comes %s a step keeps its mark, and teaches the planner', async (when) => {
  const clock = manualClock()
  const s = await scene({ clock })
  const lab = await s.issuer('lab')
  await lab.attest(claim('a', 0.9, { cost_per_call_usd: 0.5 }))
  await lab.attest(claim('b', 0.6, { cost_per_call_usd: 0.01 }))
  const history = () => stepHistoryOf(s.server().registry.state, 'code', 'router')
  const later = () => history().records.find(({ delegate_id }) => delegate_id === 'a').later[0]
  const expected = async () => (await s.router.decide({ ...PLAN, budget_usd: undefined })).expected.success

  const tasks = Array.from({ length: 10 }, (_, n) => `t${n}`)
  const decisions = await Promise.all(tasks.map((task_id) => s.router.decide({ ...PLAN, task_id })))
  expect(decisions[0]).toMatchObject({ delegate_id: 'b', fallbacks: ['a'] })
  const score = (value) => s.router.score({ scores: tasks.map((task_id) => ({ task_id, score: value })) })
  if (when === 'before') await score(1)
  for (const [at, { id: decision_id }] of decisions.entries()) {
    await s.report(s.call(tasks[at], 'b', { decision_id, score: 0, cost_usd: 0.01 }))
    await s.report(s.call(tasks[at], 'a', { decision_id, attempt: 2, cost_usd: 0.5 }))
  }
  if (when === 'after') await score(1)
  expect(await s.latest()).toMatchObject({
    't0 b': { score: 0, step: { after: [] } },
    't0 a': { score: 1, fallback: true, step: { after: ['b'], budget_usd: 0.4 } },
  })
  expect([later().count, later().sum, history().overspend]).toEqual([10, 10, 1.1].map((n) => expect.closeTo(n, 0)))

  const [hopeful, { overspend }] = [await expected(), history()]
  clock.advance(1000)
  await score(0)
  expect([later().sum, history().overspend]).toEqual([expect.closeTo(0), expect.closeTo(overspend)])
  expect(await expected()).toBeLessThan(hopeful)

  await s.admin.voidObservations({ id: 'router', since: clock.iso() })
  expect(later().sum).toBeGreaterThan(9)
  await s.expectSound()
})
