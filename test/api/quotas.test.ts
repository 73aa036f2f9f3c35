// What one party can cost the others.
import { describe, expect, onTestFinished, test } from 'vitest'
import { LIMITS } from '../../src/protocol/limits.ts'
import { auditFolder, exported } from '../audit/support.ts'
import { openTo } from '../domains/support.ts'
import { commandLine } from '../support/cli.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'

const times = (length, make) => Array.from({ length }, (_, n) => make(n))
const cardOf = (more) => ({ delegate_id: 'd', model_version: 'v1', capabilities: [{ name: 'code' }], ...more })
const reportOn = (delegate_id, more) => ({ observations: reports(delegate_id, 1, 1, more) })

async function parties(registry) {
  const [d, router, lab] = [
    await registry.enrol('d', 'delegate', { skills: ['code'] }),
    await registry.enrol('router', 'router'),
    await registry.issuer('lab'),
  ]
  for (const id of times(4, (n) => `e${n}`)) await registry.delegate(id)
  return { admin: registry.admin, d, router, lab }
}

/** For each limit, a write that takes one more of it. Three are allowed, with any that `parties` has taken. */
const GROWTH = {
  skillsInLifetime: [2, ({ d }, n) => d.putCard(cardOf({ capabilities: [{ name: `s${n}` }] }))],
  droppedPeers: [4, ({ d }, n) => d.putCard(cardOf(openTo('default', `p${n}`)))],
  versionsPerPeer: [3, ({ d }, n) => d.observe(reportOn('e0', { model_version: `m${n}` }))],
  versionsPerReporter: [3, ({ router }, n) => router.observe(reportOn('e0', { model_version: `m${n}` }))],
  recordsPerPeer: [3, ({ d }, n) => d.observe(reportOn(`e${n}`))],
  recordsPerRouter: [3, ({ router }, n) => router.observe(reportOn(`e${n}`))],
  seriesPerIssuer: [3, ({ lab }, n) => lab.attest(claim('e0', 0.5, { benchmark: `b${n}` }))],
  attestationsPerIssuer: [3, ({ lab }) => lab.attest(claim('e0', 0.5))],
  keysPerParty: [2, ({ lab }) => lab.rotateKey({ id: 'lab' })],
}

function lower(name, limit) {
  const usual = LIMITS[name]
  LIMITS[name] = limit
  onTestFinished(() => {
    LIMITS[name] = usual
  })
}

describe('a limit', () => {
  test.each(Object.entries(GROWTH))(
    '%s refuses new writes, outlasts a restart, and fails no audit',
    async (name, [room, grow]) => {
      const registry = await startRegistry({ snapshotEvery: 3 })
      const world = await parties(registry)
      lower(name, 3)
      for (let n = 0; n < room; n++) await grow(world, n)
      await registry.restart()
      await expectRefusal(registry, () => grow(world, room), 'TOO_LARGE', /at most 3 /)
      LIMITS[name] = 1
      if (name !== 'attestationsPerIssuer' && name !== 'keysPerParty' && name !== 'droppedPeers') await grow(world, 0)
      await auditFolder(await exported(registry))
    },
  )

  test('on versions lets no delegate shut reports out, and holds for its reports on itself', async () => {
    const registry = await startRegistry()
    const { d, router } = await parties(registry)
    lower('versionsPerReporter', 2)
    for (const n of [1, 2, 3]) {
      await d.putCard(cardOf({ model_version: `v${n}` }))
      expect(await router.observe(reportOn('d'))).toMatchObject({ accepted: 1 })
      if (n < 3) await d.observe(reportOn('d'))
    }
    await expectRefusal(registry, () => d.observe(reportOn('d')), 'TOO_LARGE', /reports on itself/)
  })

  test('on API keys does not hold for an admin', async () => {
    const registry = await startRegistry()
    const { admin, router } = await parties(registry)
    lower('keysPerParty', 1)
    await expectRefusal(registry, () => router.replaceApiKey({ id: 'router' }), 'TOO_LARGE', /an admin can/)
    expect(await admin.replaceApiKey({ id: 'router' })).toHaveProperty('api_key')
  })
})

test('parties that all write and ask ten times the usual fit in a heap of 128 MB, and a router is still served', async () => {
  const server = await commandLine().serve([], { NODE_OPTIONS: '--max-old-space-size=128' })
  const { d, router, lab } = await parties(server)
  /** How many of `count` requests are taken. The others must be refused for their size. */
  const taken = async (count, request, atOnce = 1) => {
    const codes = []
    for (let from = 0; from < count; from += atOnce) {
      const some = times(atOnce, (n) =>
        request(from + n).then(
          () => 'taken',
          ({ code }) => code,
        ),
      )
      codes.push(...(await Promise.all(some)))
    }
    expect(codes.filter((code) => code !== 'taken' && code !== 'TOO_LARGE')).toEqual([])
    return codes.filter((code) => code === 'taken').length
  }

  const skills = async (round) => {
    await d.putCard(
      cardOf({ capabilities: times(1000, (n) => ({ name: round + n === 0 ? 'code' : `s${round}-${n}` })) }),
    )
    await d.ldpIdentity({ id: 'd' })
  }
  expect(await taken(20, skills)).toBe(2)
  const versions = (by, size) => (round) =>
    by.observe({ observations: times(size, (n) => reports('e0', 1, 1, { model_version: `${round}-${n}` })[0]) })
  expect([await taken(160, versions(d, 100)), await taken(16, versions(router, 1000))]).toEqual([1, 1])
  const peers = (round) => d.putCard(cardOf(openTo('default', ...times(100, (n) => `${round}-${n}`))))
  expect(await taken(100, peers)).toBe(11)
  await taken(300, (n) => router.registerContract({ objective: `o${n}` }), 50)
  await taken(300, (n) => lab.attest(claim('e1', 0.5, { benchmark: `b${n}` })), 50)
  // Each is another question, so each answer is kept apart.
  await taken(500, (n) => router.rank({ skill: 'code', limit: n + 1 }), 50)
  expect((await router.decide({ skill: 'code', explore: false })).delegate_id).toMatch(/^e/)
})
