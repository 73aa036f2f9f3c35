import { expect, it } from 'vitest'
import { SKILL } from '../../src/simulation/drivers/driver.ts'
import { driverFor, play, SCENARIOS } from '../../src/simulation/simulate.ts'
import { claim, manualClock, startRegistry } from '../support/registry.ts'

/**
 * Does everything to a real server and to the simulation's own driver. The server's seeds come from its log's random
 * root, so the simulation is given each one, and the two must then agree exactly whatever the root is.
 */
function inStep(registry, simulated, clock) {
  const clients = new Map()
  return {
    async enrol(id, role) {
      clients.set(id, await (role === 'issuer' ? registry.issuer(id) : registry.enrol(id, role)))
      simulated.enrol(id, role)
    },
    async card(id, model_version, claims) {
      await registry.delegate(id, { skill: SKILL, model_version, claims })
      simulated.card(id, model_version, claims)
    },
    async attest(issuer, figures) {
      await clients.get(issuer).attest(claim(figures.delegate_id, figures.quality_score, { ...figures, skill: SKILL }))
      simulated.attest(issuer, figures)
    },
    async observe(reporter, reports) {
      await clients.get(reporter).observe({ observations: reports.map((report) => ({ ...report, skill: SKILL })) })
      simulated.observe(reporter, reports)
    },
    async decide(router) {
      const { delegate_id, log_index, receipt } = await clients.get(router).decide({ skill: SKILL })
      const { seed } = JSON.parse(Buffer.from(receipt.split('.')[1], 'base64url').toString())
      expect([log_index, delegate_id]).toEqual([
        simulated.state.size,
        simulated.decide(router, Buffer.from(seed, 'base64url')),
      ])
      return delegate_id
    },
    advanceClock(ms) {
      clock.advance(ms)
      simulated.advanceClock(ms)
    },
  }
}

const comparable = (placings) =>
  placings.map(({ lineage, ...placing }) => ({ ...placing, observations: lineage.observations }))

it('picks and ranks over HTTP exactly as in the simulation', { timeout: 120_000 }, async () => {
  const simulated = driverFor('vouchlog', 0)
  const clock = manualClock(new Date(simulated.time).toISOString())
  const registry = await startRegistry({ clock })
  const scenario = SCENARIOS.find(({ name }) => name === 'Silent degradation')

  const world = await play(scenario, inStep(registry, simulated, clock), 0)

  expect(world.tasks).toBe(1000)
  const { delegates } = await registry.admin.rank({ skill: SKILL, limit: 100 })
  expect(comparable(delegates)).toMatchObject(comparable(simulated.ranking()))
})
