// What one party can cost the others, through the queues and caches of the read and write paths.
import { setTimeout } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { READS_PER_PARTY } from '../../src/http/admission.ts'
import { LIMITS } from '../../src/protocol/limits.ts'
import { RankingCache } from '../../src/registry/ranking-cache.ts'
import { outcome } from '../hosts/support.ts'
import { commandLine } from '../support/cli.ts'
import { claim, manualClock, reports, startRegistry } from '../support/registry.ts'

const times = (length, make) => Array.from({ length }, (_, n) => make(n))

/** Past states cannot be loaded until `release`. `loaded` then has their sizes, in order. */
async function heldPast() {
  const gate = { open: undefined, release: undefined, loaded: [] }
  const wrapStore = (store) => {
    const latest = store.latestSnapshot.bind(store)
    const latestSnapshot = async (size, version) => {
      await gate.open
      gate.loaded.push(size)
      return latest(size, version)
    }
    return Object.assign(store, { latestSnapshot })
  }
  const registry = await startRegistry({ wrapStore })
  for (const id of ['a', 'b']) await registry.delegate(id)
  await registry.admin.observe({ observations: reports('a', 100, 1) })
  gate.open = new Promise((resolve) => Object.assign(gate, { release: resolve, loaded: [] }))
  return { registry, gate, waiting: () => registry.server().registry.past.waiting }
}

test("one party's 70 questions about the past leave another its second page, and the next turn", async () => {
  const { registry, gate, waiting } = await heldPast()
  const [loud, quiet] = [await registry.enrol('loud', 'router'), await registry.enrol('quiet', 'router')]
  const { next_cursor: cursor, log_size } = await quiet.rank({ skill: 'code', limit: 1 })
  await registry.delegate('c')
  const refused = []
  const flood = times(70, (n) => loud.rank({ skill: 'code', log_size: 10 + n }).catch((error) => refused.push(error)))
  await expect.poll(() => refused.length).toBe(6)
  expect(refused[0]).toMatchObject({ status: 429, message: expect.stringMatching(/64 of your questions/) })

  const page = quiet.rank({ skill: 'code', cursor })
  await expect.poll(waiting).toBe(65)
  gate.release()
  expect(await page).toMatchObject({ delegates: [{ rank: 2 }] })
  await Promise.all(flood)
  expect([gate.loaded.indexOf(log_size), waiting(), refused.length]).toEqual([1, 0, 6])
})

test('many parties together fill the queue to its limit, and one with nothing waiting is still let in', async () => {
  const { registry, gate, waiting } = await heldPast()
  const quiet = await registry.enrol('quiet', 'router')
  const { past } = registry.server().registry
  const flood = times(10_000, (n) => outcome(past.stateAt(`party ${n % 20}`, 10, 'code')))
  expect(waiting()).toBe(1024)
  const answer = quiet.rank({ skill: 'code', log_size: 20 })
  await expect.poll(waiting).toBe(1025)
  gate.release()
  expect(await answer).toMatchObject({ log_size: 20 })
  expect((await Promise.all(flood)).filter(({ status }) => status === 429)).toHaveLength(10_000 - 1024)
})

test('past states that hold a thousand skills are evicted, under a cap on memory', async () => {
  const server = await commandLine().serve([], { NODE_OPTIONS: '--max-old-space-size=96' })
  const capabilities = times(LIMITS.skillsPerDelegate, (n) => ({ name: n === 0 ? 'code' : `skill ${n}` }))
  await server.delegate('a', { capabilities })
  await server.admin.observe({ observations: reports('a', 200, 1) })
  for (let log_size = 5; log_size < 200; log_size++) await server.admin.rank({ skill: 'code', log_size })
  expect(await server.admin.health()).toMatchObject({ status: 'ready' })
})

test("one party's many listings of skills do not push out a status list that others read", async () => {
  const clock = manualClock()
  const registry = await startRegistry({ clock })
  const loud = await registry.enrol('loud', 'router')
  const signed = await registry.admin.statusList({ list: 0 })
  clock.advance(1000)
  for (let limit = 1; limit <= 300; limit++) await loud.listSkills({ limit })
  expect(await registry.admin.statusList({ list: 0 })).toBe(signed)
})

test('a write whose tasks have too many entries between them is refused before they are read', async () => {
  let crowd = 0
  let mostRead = 0
  const wrapStore = (store) => {
    const [lookUp, entriesAt] = [store.lookUp.bind(store), store.entriesAt.bind(store)]
    return Object.assign(store, {
      // As if each task had as many entries as one may.
      lookUp: async (terms) => (crowd ? terms.flatMap((term) => times(crowd, () => [term, 0])) : lookUp(terms)),
      entriesAt(indexes) {
        mostRead = Math.max(mostRead, indexes.length)
        return entriesAt(indexes)
      },
    })
  }
  const registry = await startRegistry({ wrapStore })
  await registry.delegate('a')
  crowd = LIMITS.postingsPerTask
  await expect(registry.admin.observe({ observations: reports('a', 100, 1) })).rejects.toMatchObject({ status: 413 })
  expect(mostRead).toBeLessThanOrEqual(LIMITS.batchItems * LIMITS.reportsPerTask)
})

test("one party's searches for a past moment, and its explanations, read the database a few at a time", async () => {
  let [reading, most] = [0, 0]
  const wrapStore = (store) => {
    const entriesAt = store.entriesAt.bind(store)
    return Object.assign(store, {
      async entriesAt(indexes) {
        most = Math.max(most, ++reading)
        await setTimeout(1)
        reading--
        return entriesAt(indexes)
      },
    })
  }
  const registry = await startRegistry({ wrapStore })
  await registry.delegate('a')
  const { id, log_size } = await registry.admin.decide({ skill: 'code' })
  await Promise.all(times(30, () => registry.admin.rank({ skill: 'code', log_size })))
  expect(most).toBeLessThanOrEqual(2)
  await Promise.all(times(30, () => registry.admin.explainDecision({ id })))
  expect(most).toBeLessThanOrEqual(READS_PER_PARTY)
})

test('a compromise holds up no write while it counts, and a retry gets the same count', async () => {
  const clock = manualClock()
  const registry = await startRegistry({ clock })
  await registry.delegate('a')
  const lab = await registry.issuer('lab')
  for (const _ of [1, 2, 3]) {
    clock.advance(1000)
    await lab.attest(claim('a', 0.5))
  }
  const { state } = registry.server().registry
  const attestations = state.attestations.bind(state)
  const committed = []
  vi.spyOn(state, 'attestations').mockImplementation((skill) => {
    committed.push(state.parties.get('lab').keys[0].compromised_since !== undefined)
    return attestations(skill)
  })
  const declare = async (ago) => {
    const body = { did: lab.did, since: clock.iso(-ago) }
    return (await registry.raw('POST', '/v1/principals/lab/compromise', body, { 'idempotency-key': `${ago}` })).body
  }
  const answers = [await declare(0), await declare(2000), await declare(0)]
  expect(answers.map(({ attestations_voided }) => attestations_voided)).toEqual([1, 2, 1])
  expect([answers[2], committed[0]]).toEqual([answers[0], true])
})

test('the placings that are kept for answers are dropped once they fill their room', async () => {
  const registry = await startRegistry()
  await registry.delegate('a')
  await registry.admin.observe({ observations: reports('a', 5, 1) })
  const { store, state, credentials, live } = registry.server().registry
  const asker = state.parties.get('admin')
  const { delegates } = live.rank({ skill: 'code' }, { time: state.at, asker, offset: 0, limit: 1 })
  const reads = vi.spyOn(store, 'entriesAt')
  const readsWith = async (room) => {
    const answers = new RankingCache(store, state, credentials, room)
    reads.mockClear()
    for (const _ of [1, 2, 3]) await answers.serialise({}, delegates, asker)
    return reads.mock.calls.length
  }
  expect([await readsWith(10_000), await readsWith(10)]).toEqual([1, 3])
})
