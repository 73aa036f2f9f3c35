// What one party can cost the others.
import { dirname } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { LIMITS } from '../../src/protocol/limits.ts'
import { RESERVATION_ROWS } from '../../src/state/contracts/reservations.ts'
import { auditFolder, exported } from '../audit/support.ts'
import { logged, openTo } from '../domains/support.ts'
import { commandLine } from '../support/cli.ts'
import { outsideIssuer } from '../support/outside-issuer.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, manualClock, order, reports, startRegistry } from '../support/registry.ts'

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
  modelsPerDelegate: [3, ({ d }, n) => d.putCard(cardOf({ model_version: `m${n}` }))],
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
      // The limit on models is a rule of the log, which an audit holds it to.
      if (name !== 'modelsPerDelegate') LIMITS[name] = 1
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

  test('on reservations counts only those in force, for each party, and keeps none that cannot bind', async () => {
    const clock = manualClock()
    const registry = await startRegistry({ clock })
    const { admin, router } = await parties(registry)
    lower('reservationsPerParty', RESERVATION_ROWS)
    // These share a row.
    const ids = ['c2162', 'c2908', 'c25059', 'c29738']
    const decide = async (by, contract_id, period, more) => {
      await by.registerContract({
        contract_id,
        objective: 'o',
        trust_bounds: { max_ete: { value: 9, period } },
        ...more,
      })
      return by.decide({ skill: 'code', contract_id, damage: 2 })
    }
    const held = () =>
      registry
        .server()
        .registry.state.reservations.values.flat()
        .map(({ contract_id }) => contract_id)
    const expiring = { deadline: clock.iso(60_000) }
    for (const _ of [1, 2]) await decide(router, ids[0], 'per_month', expiring)
    await decide(router, ids[1], 'per_invocation')
    await decide(admin, ids[2], 'per_day')
    await expect(decide(router, ids[3], 'per_hour')).rejects.toMatchObject({ status: 413 })
    clock.advance(60_000)
    const left = async () => (await router.getContract({ id: ids[0] })).remaining_exposure.amount
    expect([held(), await left()]).toEqual([[ids[0], ids[2]], 5])
    clock.advance(1)
    const { log_index } = await decide(router, ids[3], 'per_hour')
    expect([held(), await left()]).toEqual([[ids[2], ids[3]], 0])
    await auditFolder(await exported(registry))

    const early = { ...JSON.parse((await router.getEntry({ index: log_index })).leaf), reserved_until: clock() }
    const forge = { by: 'router', contracts: [ids[3]], apply: (transaction) => transaction.append(early) }
    await expect(registry.server().registry.ledger.write(forge)).rejects.toThrow(/its reserved_until/)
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
  await lab.attest(claim('e1', 0.5))
  // Each is another question, so each answer is kept apart.
  await taken(500, (n) => router.rank({ skill: 'code', limit: n + 1 }), 50)
  expect((await router.decide({ skill: 'code', explore: false })).delegate_id).toMatch(/^e/)
})

test('20,000 long contracts, 10,000 records, 3,000 attestations and 1,000 keys are served from a heap of 56 MB', async () => {
  const registry = await startRegistry()
  const { router } = await parties(registry)
  // Held in memory, these alone would take 35 MB.
  const long = (n) => `${n}`.padEnd(LIMITS.idLength, '模')
  const terms = (n) => ({ delegator: long(n), delegatee: long(n), max_tokens: 5, failure_policy: 'fail_open' })
  await logged(
    registry,
    'router',
    times(20_000, (n) => ({ kind: 'contract', id: long(n), digest: '', terms: terms(n) })),
  )
  const skills = times(50, (n) => `s${n}`)
  for (const id of times(10, (n) => `wide${n}`)) {
    await registry.enrol(id, 'delegate', { skills })
    const records = reports(id, 1000, 1).map((one, n) => ({ ...one, skill: skills[n % 50], model_version: `${n}` }))
    await router.observe({ observations: records })
  }
  await logged(
    registry,
    'admin',
    times(1000, (n) => ({ kind: 'api_key', id: 'd', key_id: `key${n}` })),
  )
  const outside = await outsideIssuer(registry, 'outside')
  for (const delegate_id of ['e0', 'e1', 'e2']) {
    const credentials = await Promise.all(times(1000, (n) => outside.signed({ delegate_id, benchmark: `b${n % 50}` })))
    await outside.submit({ credentials })
  }
  await registry.stop()

  const { data, keys } = registry.settings
  const server = await commandLine(dirname(keys)).serve(['--data', data], { NODE_OPTIONS: '--max-old-space-size=56' })
  const again = server.as(router.apiKey)
  const { notes } = await again.observe(reportOn('e0', { contract_id: long(0), tokens_used: 1 }))
  expect(notes).toEqual(['1 broke a contract: wrong_party.'])
  const { contracts, next_cursor: cursor } = await again.listContracts({ limit: 2 })
  const [third] = (await again.listContracts({ limit: 1, cursor })).contracts
  expect([...contracts, third].map(({ id }) => id)).toEqual(times(3, long))
  expect(order(await again.rank({ skill: 'code', limit: 3 })).sort()).toEqual(['e0', 'e1', 'e2'])
  expect((await again.rank({ skill: 's49' })).total).toBe(10)
})
