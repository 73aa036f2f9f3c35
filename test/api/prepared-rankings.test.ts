// Changes to every score that are known beforehand leave a router nothing to wait for.
import { expect, test, vi } from 'vitest'
import { claim, manualClock, startRegistry } from '../support/registry.ts'

const LOW_CAPS = { router_cap: 20, attested_cap: 20, benchmarked_cap: 20 }

async function withLargeSkill(clock) {
  const registry = await startRegistry({ clock })
  const [issuer, router] = [await registry.issuer('i'), await registry.enrol('r', 'router')]
  const ids = Array.from({ length: 300 }, (_, n) => `d${n}`)
  await Promise.all(ids.map((id) => registry.delegate(id)))
  await Promise.all(ids.map((id, n) => issuer.attest(claim(id, 0.3 + n / 500))))
  const { live, state } = registry.server().registry
  const isReady = () => !live.ranker.prepare('code', clock(), state.parties.get('r'))
  const best = async () => (await router.rank({ skill: 'code' })).delegates[0].trust_score
  return { registry, router, live, isReady, best }
}

test('a decision shortly before midnight has the next day prepared', async () => {
  const clock = manualClock('2027-03-01T23:00:00Z')
  const { router, live, isReady, best } = await withLargeSkill(clock)
  const today = await best()
  const prepareAhead = vi.spyOn(live.ranker, 'prepareAhead')
  clock.advance(3_590_000)
  await router.decide({ skill: 'code' })
  const [{ value: slices }] = prepareAhead.mock.results
  Array.from(slices)
  expect(await best()).toBe(today)
  clock.advance(11_000)
  expect(isReady()).toBe(true)
  expect(await best()).toBeLessThan(today)
})

test('a change of policy is logged only once its rankings are ready, and a preview prepares none', async () => {
  const { registry, live, isReady, best } = await withLargeSkill(manualClock())
  const before = await best()
  const prepareAhead = vi.spyOn(live.ranker, 'prepareAhead')
  await registry.admin.preview({ operation: 'setPolicy', input: LOW_CAPS })
  expect(prepareAhead).not.toHaveBeenCalled()
  await registry.admin.setPolicy(LOW_CAPS)
  expect(isReady()).toBe(true)
  expect(await best()).toBeLessThan(before)
})

test('two changes of policy at once both take effect', async () => {
  const { registry, best } = await withLargeSkill(manualClock())
  const before = await best()
  await Promise.all([registry.admin.setPolicy(LOW_CAPS), registry.admin.setPolicy({ near_best: 0.3 })])
  expect((await registry.admin.getPolicy()).policy).toMatchObject({ ...LOW_CAPS, near_best: 0.3 })
  expect(await best()).toBeLessThan(before)
})
