import { describe, expect, test } from 'vitest'
import { auditFolder, exported } from '../audit/support.ts'
import { commandsFor } from '../routing/support.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, order, reports } from '../support/registry.ts'
import { logged, openTo, twoDomains, WEEK_MS } from './support.ts'

const code = { skill: 'code' }
const sourcesOn = async (client, id) =>
  (await client.rank({ ...code, delegates: [id] })).delegates[0].lineage.observations
const asLogged = (report) => ({ kind: 'observation', model_version: 'v1', ...report })

describe('routing across domains', () => {
  test("takes the delegate's card and an admin's word, and either can be taken back", async () => {
    const { registry, teller, accept, trust } = await twoDomains()
    const reached = async () => {
      const { delegate_id, fallbacks } = await teller.decide(code)
      const planned = [delegate_id, ...fallbacks].sort()
      expect(order(await teller.rank(code)).sort()).toEqual(planned)
      return planned
    }
    await accept('bank')
    expect(await reached()).toEqual(['vault'])
    await trust('default', 'bank')
    expect(await reached()).toEqual(['vault'])
    const { log_index } = await trust('bank', 'default')
    expect(await reached()).toEqual(['vault', 'vendor'])
    await accept()
    expect(await reached()).toEqual(['vault'])
    await accept('bank')
    await trust('bank')
    expect(await reached()).toEqual(['vault'])
    const past = { ...code, log_size: log_index + 1 }
    expect(order(await teller.rank(past))).toEqual(['vault'])
    expect(order(await registry.admin.rank({ ...past, trust_domain: 'bank' }))).toEqual(['vault', 'vendor'])
    await auditFolder(await exported(registry))
  })

  test("an admin's tasks stay in its own domain unless it names another, which must agree too", async () => {
    const { registry, accept } = await twoDomains()
    await accept('bank')
    expect(await registry.admin.decide(code)).toMatchObject({ delegate_id: 'vendor', fallbacks: [] })
    expect(await registry.admin.decide({ ...code, trust_domain: 'bank' })).toMatchObject({
      delegate_id: 'vault',
      fallbacks: [],
    })
  })

  test('a delegate that closes its card breaks no query that names it', async () => {
    const { teller } = await twoDomains()
    expect((await teller.decide({ ...code, delegates: ['vendor', 'vault'] })).delegate_id).toBe('vault')
    expect((await teller.decide({ ...code, exclude: ['vendor'] })).delegate_id).toBe('vault')
  })

  test('the command changes and lists the peers', async () => {
    const { registry } = await twoDomains()
    const { run, json } = commandsFor(registry)
    expect((await run(['domains', 'trust', 'bank', 'default', 'lab'])).stdout).toMatch(/bank now trusts default, lab/)
    await run(['domains', 'distrust', 'bank', 'default'])
    expect(await json(['domains'])).toEqual([{ name: 'bank', trusted_peers: ['lab'] }])
  })
})

describe('access that is taken away', () => {
  test('ends for the past too, for old and new parties, and leaves other answers as they were', async () => {
    const { registry, teller, outsider } = await twoDomains({ public: true })
    await registry.delegate('moved')
    const { log_index } = await outsider.observe({ observations: reports('moved', 20, 1) })
    const past = { ...code, log_size: log_index + 1 }
    const [banks, { next_cursor: cursor }] = [await teller.rank(past), await outsider.rank({ ...past, limit: 1 })]
    await registry.admin.amend({ id: 'moved', trust_domain: 'bank' })
    for (const reader of [outsider, await registry.issuer('later'), registry.as(undefined)]) {
      const ranking = await reader.rank(past)
      expect(ranking).toMatchObject({ total: 1, delegates: [{ delegate_id: 'vendor', rank: 1 }] })
      expect(ranking.notes.at(-1)).toMatch(/no longer open/)
      expect((await reader.rank({ ...past, min_trust: 0.1 })).total).toBe(0)
      expect(order(await reader.leaderboard({ ...code, as_of: ranking.as_of }))).toEqual(['vendor'])
    }
    const { cards } = await outsider.ldpIdentities({ ...code, cursor: cursor.replace(/^1/, '0') })
    expect(cards.map(({ delegate_id }) => delegate_id)).toEqual(['vendor'])
    expect(await teller.rank(past)).toEqual(banks)
    await registry.admin.amend({ id: 'teller', trust_domain: 'elsewhere' })
    expect(order(await teller.rank(past))).toEqual([])
  })

  test("leaves a router its decision, without the delegate's new endpoint and model", async () => {
    const { registry, outsider } = await twoDomains()
    const { id, receipt } = await outsider.decide({ ...code, task_id: 't' })
    const card = { endpoint: 'https://secret.example', model_version: 'secret', trust_domain: { name: 'bank' } }
    await registry.delegate('vendor', card)
    const read = [outsider.getDecision({ id }), outsider.explainDecision({ id }), outsider.lineage({ id: 't' })]
    expect(JSON.stringify(await Promise.all(read))).not.toContain('secret')
    expect(await read[0]).toMatchObject({ delegate_id: 'vendor', endpoint: null, receipt })
    expect((await registry.admin.getDecision({ id })).endpoint).toBe(card.endpoint)
  })
})

describe('evidence from outside', () => {
  test("is refused, even on a delegate's own card, until both sides agree", async () => {
    const { registry, outsider, vendor, trust } = await twoDomains()
    const lab = await registry.issuer('lab')
    const writes = [
      () => outsider.observe({ observations: reports('vault', 30, 0) }),
      () => vendor.observe({ observations: reports('vault', 30, 0) }),
      () => lab.attest(claim('vault', 0)),
    ]
    for (const agree of [() => trust('default', 'bank'), () => registry.delegate('vault', openTo('bank', 'default'))]) {
      for (const write of writes) await expectRefusal(registry, write, 'FORBIDDEN', /not open to the trust domain/)
      await agree()
    }
    for (const write of writes) await write()
    expect(await sourcesOn(registry.admin, 'vault')).toHaveLength(2)
  })

  test('that the release logged counts for nothing, corrected, voided or summed up', async () => {
    const { registry, clock, teller, outsider, trust } = await twoDomains()
    await teller.observe({ observations: reports('vault', 10, 1) })
    const before = (await teller.rank(code)).delegates
    const zeros = reports('vault', 30, 0)
    await logged(registry, 'outsider', zeros.map(asLogged))
    expect((await teller.rank(code)).delegates).toEqual(before)
    const examiner = await registry.issuer('examiner', { trust_domain: 'bank' })
    const summary = { ...code, delegate_id: 'vault', claim_type: 'issuer_attested', from_observations: {} }
    expect(await examiner.attest(summary)).toMatchObject({ quality_score: 1, sample_size: 10 })

    await trust('default', 'bank')
    await registry.delegate('vault', openTo('bank', 'default'))
    const outsiders = async () =>
      (await sourcesOn(registry.admin, 'vault')).filter(({ source }) => source === 'outsider')
    expect(await outsiders()).toEqual([])
    clock.advance(60_000)
    await outsider.observe({ observations: [{ ...zeros[0], score: 0.5 }] })
    expect(await outsiders()).toMatchObject([{ count: 1, mean: 0.5 }])
    for (const since of [clock.iso(), clock.iso(-120_000)]) {
      await registry.admin.voidObservations({ id: 'outsider', since })
      expect(await outsiders()).toEqual([])
    }
    await auditFolder(await exported(registry))
  })

  test('a delegate neither dodges a report nor sheds its record by closing its card', async () => {
    const { registry, clock, teller, accept, trust } = await twoDomains()
    await trust('bank', 'default')
    await accept('bank')
    const fail = () => teller.observe({ observations: reports('vendor', 5, 0) })
    await fail()
    await accept()
    clock.advance(WEEK_MS - 60_000)
    await accept('another')
    await fail()
    clock.advance(120_000)
    await expectRefusal(registry, fail, 'FORBIDDEN', /not open/)
    expect(await sourcesOn(registry.admin, 'vendor')).toMatchObject([{ source: 'teller', count: 10, mean: 0 }])
  })
})

describe('a delegate that two domains share', () => {
  async function shared() {
    const world = await twoDomains({ public: true })
    await world.trust('bank', 'default')
    await world.accept('bank')
    await world.teller.observe({ observations: reports('vendor', 20, 1) })
    return world
  }

  test("shows each the other's figures, without its routers or tasks, and follows a move at once", async () => {
    const { registry, outsider } = await shared()
    const seen = async () => {
      const [{ lineage }] = (await outsider.rank({ ...code, delegates: ['vendor'] })).delegates
      const { entries } = await outsider.delegateHistory({ id: 'vendor', kind: 'observation' })
      return [
        lineage.observations[0].source,
        lineage.observations[0].count,
        lineage.recent_tasks.length,
        entries.length,
      ]
    }
    expect(await seen()).toEqual(['(undisclosed)', 20, 0, 0])
    const explained = await outsider.explainDecision({ id: (await outsider.decide(code)).id })
    expect(JSON.stringify(explained)).not.toContain('teller')
    await registry.admin.amend({ id: 'teller', trust_domain: 'default' })
    expect(await seen()).toEqual(['teller', 20, 5, 20])
    await registry.admin.amend({ id: 'teller', trust_domain: 'bank' })
    expect(await seen()).toEqual(['(undisclosed)', 20, 0, 0])
  })

  test("keeps the other's routers out of notes and of computed attestations", async () => {
    const { registry, outsider } = await shared()
    await registry.delegate('local')
    await outsider.observe({ observations: reports('local', 40, 0.5) })
    const notes = async (client) => (await client.rank(code)).notes.join()
    expect(await notes(registry.admin)).toMatch(/the work of "(teller|outsider)"/)
    expect(await notes(outsider)).not.toMatch(/teller/)
    expect(await notes(registry.as(undefined))).not.toMatch(/teller|outsider/)
    const lab = await registry.issuer('lab')
    const summary = { ...code, delegate_id: 'vendor', claim_type: 'issuer_attested', from_observations: {} }
    await expectRefusal(registry, () => lab.attest(summary), 'FORBIDDEN', /another trust domain's observations/)
  })

  test("a task's lineage does not follow its work into a domain that is closed to the reader", async () => {
    const { registry, teller, vendor } = await shared()
    const helper = await registry.enrol('helper', 'delegate', { skills: ['code'] })
    await registry.delegate('deep')
    const call = (by, delegate_id) => by.observe({ observations: [{ ...code, task_id: 't', delegate_id, score: 1 }] })
    await call(teller, 'vendor')
    await call(vendor, 'helper')
    await call(helper, 'deep')
    const hops = async (client) => (await client.lineage({ id: 't' })).hops.map(({ delegate_id }) => delegate_id)
    expect([await hops(teller), await hops(registry.admin)]).toEqual([
      ['vendor', 'helper'],
      ['vendor', 'helper', 'deep'],
    ])
  })

  test("its work on a task id that both domains use is shown to neither's router", async () => {
    const { registry, teller, outsider, vendor } = await shared()
    await registry.delegate('helper')
    const call = (by, delegate_id) => by.observe({ observations: [{ ...code, task_id: '1', delegate_id, score: 1 }] })
    await call(outsider, 'vendor')
    await call(teller, 'vendor')
    await call(vendor, 'helper')
    for (const router of [outsider, teller]) expect((await router.lineage({ id: '1' })).hops).toHaveLength(1)
  })
})

describe('a visitor', () => {
  test("sees `default` alone, now and in the past, and no router's id", async () => {
    const { registry, outsider, trust } = await twoDomains({ public: true })
    const visitor = registry.as(undefined)
    await trust('default', 'bank')
    await registry.delegate('vault', openTo('bank', 'default'))
    await registry.delegate('moved')
    const { log_index } = await outsider.observe({ observations: reports('vendor', 5, 1) })
    await registry.admin.amend({ id: 'moved', trust_domain: 'bank' })
    const now = await visitor.rank(code)
    expect([order(now), now.total]).toEqual([['vendor'], 1])
    expect(JSON.stringify(now)).not.toContain('outsider')
    expect(order(await visitor.rank({ ...code, log_size: log_index + 1 }))).toEqual(['vendor'])
    await expect(visitor.rank({ ...code, delegates: ['vault'] })).rejects.toMatchObject({ code: 'UNKNOWN_DELEGATE' })
    expect((await visitor.listDelegates()).delegates.map(({ id }) => id)).toEqual(['vendor'])
    expect((await visitor.listSkills()).skills).toEqual([{ skill: 'code', delegates: 1 }])
    expect((await outsider.listSkills()).skills).toEqual([{ skill: 'code', delegates: 2 }])
  })

  test('is not shown the password in an endpoint that the release logged', async () => {
    const { registry } = await twoDomains({ public: true })
    const visitor = registry.as(undefined)
    const card = { model_version: 'v1', endpoint: 'https://ops:hunter2@a.example/x', capabilities: [{ name: 'code' }] }
    await logged(registry, 'admin', [{ kind: 'card', delegate_id: 'vendor', card }])
    const shown = [
      await visitor.getCard({ id: 'vendor' }),
      ...(await Promise.all([visitor.rank(code), visitor.leaderboard(code), visitor.listDelegates()])).map(
        ({ delegates }) => delegates[0],
      ),
    ]
    expect(shown.map(({ endpoint }) => endpoint)).toEqual(Array(4).fill('https://a.example/x'))
  })
})

test('an address with a user name or password is refused, wherever a card has it', async () => {
  const { registry } = await twoDomains()
  const addresses = [
    'https://ops:hunter2@a.example',
    'https://token@a.example',
    ' HTTP:\\\\o:p@a',
    'ops:pw@a.example:443',
  ]
  const cards = [
    ...addresses.map((endpoint) => ({ endpoint })),
    { a2a: { card: { supportedInterfaces: [{ url: addresses[0] }] } } },
  ]
  for (const card of cards) {
    await expectRefusal(
      registry,
      () => registry.delegate('d', card),
      'INVALID_REQUEST',
      /^\w+: must not hold a user name/,
    )
  }
  for (const endpoint of ['https://a.example/@team/agent', 'https://a.example?by=a@b', 'a.example:443']) {
    expect(await registry.delegate('d', { endpoint })).toMatchObject({ endpoint })
  }
})
