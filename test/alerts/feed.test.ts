import { expect, test } from 'vitest'
import { claim, reports } from '../support/registry.ts'
import { DAY, OUTAGE, world } from './support.ts'

const FALL = ['delegate.degraded', 'delegate.recovered']

test('one lasting fall is one alert and one recovery, though nobody was reading, and a restart changes nothing', async () => {
  const { report, events, restart, admin } = await world()
  await report(200, 0.8)
  await report(1000, 0.3)
  await report(1000, 0.3)
  expect((await admin.listAlerts({})).alerts.map(({ type }) => type)).toEqual([FALL[0]])
  await report(1000, 0.8)
  await restart()
  const seen = await events()
  expect(seen.map(({ type }) => type)).toEqual(FALL)
  expect(seen[1].data).toMatchObject({ delegate_id: 'fixer', skill: 'code', alert_id: seen[0].id, reason: 'results' })
  await restart()
  expect(await events()).toEqual(seen)
  expect(await events({ cursor: seen[0].cursor })).toEqual([seen[1]])
  expect(await admin.listAlerts({})).toEqual({ alerts: [], total: 0 })
})

test('a fall is announced though the router drops the delegate at its flag, but a run that ends is not', async () => {
  const { router, delegate, report, types } = await world()
  await delegate('spare')
  const elsewhere = () => router.observe({ observations: reports('spare', 40, 0.7) })
  const failUntilFlagged = async () => {
    const ranked = () => router.rank({ skill: 'code', delegates: ['fixer'] })
    while (!(await ranked()).delegates[0].flags.includes('degrading')) await report(1, 0)
  }
  await report(100, 0.9)
  await failUntilFlagged()
  await report(100, 0.95)
  await elsewhere()
  await report(200, 0.9)
  await failUntilFlagged()
  expect(await types()).toEqual([])
  await elsewhere()
  expect(await types()).toEqual([FALL[0]])
  await report(60, 0.9)
  expect(await types()).toEqual(FALL)
})

test('an outage is announced with its flag', async () => {
  const { router, report, types } = await world()
  await report(100, 0.9)
  for (let calls = 0; calls < 6; calls++) {
    await report(1, 0, OUTAGE)
    const { flags } = (await router.rank({ skill: 'code' })).delegates[0]
    expect(await types()).toEqual(flags.includes('unavailable') ? ['delegate.unavailable'] : [])
  }
  expect(await types()).toHaveLength(1)
})

test('late scores raise an alert, and backfilled ones do not', async () => {
  const { report, types, router, clock } = await world()
  await report(200, 0.9, { observed_at: clock.iso(-9 * DAY) })
  await report(50, 0, { observed_at: clock.iso(-8 * DAY) })
  await report(300, 0.9)
  expect(await types()).toEqual([])
  const tasks = Array.from({ length: 30 }, (_, n) => `late-${n}`)
  await router.observe({ observations: tasks.map((task_id) => ({ task_id, delegate_id: 'fixer', skill: 'code' })) })
  await router.score({ scores: tasks.map((task_id) => ({ task_id, score: 0 })) })
  expect(await types()).toEqual([FALL[0]])
})

test('one owner among three raises nothing, and voiding ends an alert', async () => {
  const { report, types, events, enrol, admin, clock } = await world()
  const others = [await enrol('b', 'router'), await enrol('c', 'router')]
  for (const by of [undefined, ...others]) await report(100, 0.9, {}, by)
  await report(50, 0)
  expect(await types()).toEqual([])
  await report(50, 0, {}, others[0])
  for (const id of ['router', 'b']) await admin.voidObservations({ id, since: clock.iso(-DAY) })
  expect((await events()).map(({ type, data }) => data.reason ?? type)).toEqual([FALL[0], 'voided'])
})

test.each([true, false])('an outage ages out once, whether or not the feed is read meanwhile: %s', async (isRead) => {
  const { report, types, clock, admin } = await world()
  await report(10, 0, OUTAGE)
  clock.advance(3 * DAY)
  expect((await admin.listAlerts({})).total).toBe(0)
  if (isRead) expect(await types()).toEqual(['delegate.unavailable', FALL[1]])
  await report(10, 0, OUTAGE)
  await report(20, 1)
  expect(await types()).toEqual(['delegate.unavailable', FALL[1], 'delegate.unavailable', FALL[1]])
})

test('an attestation is announced once, a week before it expires, unless it was renewed', async () => {
  const { lab, clock, events, restart, admin } = await world()
  const until = (days, benchmark) => lab.attest(claim('fixer', 0.7, { benchmark, valid_until: clock.iso(days * DAY) }))
  const expiring = async () => (await events({ events: ['attestation.expiring'] })).map(({ data }) => data.benchmark)
  await Promise.all([until(10, 'later'), until(10, 'renewed'), until(2, 'soon')])
  expect(await expiring()).toEqual(['soon'])
  await until(90, 'renewed')
  clock.advance(4 * DAY)
  await restart()
  expect(await expiring()).toEqual(['soon', 'later'])
  expect((await admin.listAlerts({})).alerts.map(({ data }) => data.benchmark)).toEqual(['later'])
  await restart()
  expect(await expiring()).toEqual(['soon', 'later'])
})

test('pages of a burst have no gap or repeat', async () => {
  const { lab, clock, admin } = await world()
  const claims = Array.from({ length: 250 }, (_, n) =>
    claim('fixer', 0.7, { benchmark: `b${n}`, valid_until: clock.iso(DAY) }),
  )
  await lab.attestBatch({ claims })
  const ids = []
  for (let page = { has_more: true }; page.has_more; ids.push(...page.events.map(({ id }) => id)))
    page = await admin.listEvents({ cursor: page.next_cursor, limit: 33 })
  expect([ids.length, new Set(ids).size]).toEqual([250, 250])
  await expect(admin.listEvents({ cursor: '99.0' })).rejects.toThrow(/past the end/)
})

test("an import's rows are one change of leader, and a near equal is none", async () => {
  const { lab, clock, events, delegate, restart } = await world()
  const look = async (seconds) => {
    clock.advance(seconds * 1000)
    return (await events()).map(({ data }) => `${data.previous_delegate_id} ${data.delegate_id}`)
  }
  const enter = async (id, score) => {
    await delegate(id)
    await lab.attest(claim(id, score))
    return look(2)
  }
  await enter('a', 0.5)
  await look(4)
  await enter('near', 0.51)
  expect(await look(61)).toEqual([])
  for (const [id, score] of [
    ['b', 0.6],
    ['c', 0.7],
    ['d', 0.8],
  ])
    expect(await enter(id, score)).toEqual([])
  expect(await look(4)).toEqual(['a d'])
  await restart()
  await look(61)
  expect(await look(61)).toEqual(['a d'])
})

test('events stay in their trust domain, and can be filtered', async () => {
  const { lab, fixer, report, types, events, enrol, admin, clock } = await world()
  const { id } = await lab.attest(claim('fixer', 0.4))
  await report(10, 0, OUTAGE)
  await fixer.fileReply({ id, text: 'no network' })
  await lab.revoke({ id, reason: 'agreed' })
  await admin.declareCompromise({ id: 'lab', did: lab.did, since: clock.iso(), reason: 'a laptop' })
  const own = ['reply.filed', 'attestation.revoked', 'key.compromised']
  expect(await types({}, fixer)).toEqual(['delegate.unavailable', ...own])
  expect(await types({ issuer: 'lab' }, lab)).toEqual(own)
  expect((await events({ issuer: 'lab' })).map(({ data }) => data.text)).toEqual(['no network', 'agreed', 'a laptop'])
  expect((await events({ issuer: 'lab' }, fixer)).map(({ data }) => data.text)).toEqual([
    'no network',
    'agreed',
    undefined,
  ])
  expect(await types({ skills: ['other'] })).toEqual(['key.compromised'])
  for (const outsider of [await enrol('far', 'router', { trust_domain: 'bank' }), await enrol('rival', 'delegate')]) {
    expect(await types({}, outsider)).toEqual(['key.compromised'])
    expect((await outsider.listAlerts({})).total).toBe(0)
  }
  await expect(events({ issuer: 'labb' })).rejects.toThrow(/labb/)
})

test('metrics are capped, and labels are escaped', async () => {
  const { lab, delegate, report, admin, clock } = await world()
  const ids = Array.from({ length: 30 }, (_, n) => `a"\\${n}`)
  await Promise.all(ids.map((id) => delegate(id, { claims: 1 })))
  await lab.attestBatch({ claims: ids.map((id, n) => claim(id, 0.8 - n / 100, { valid_until: clock.iso(DAY) })) })
  await report(10, 0, OUTAGE)
  const text = await admin.metrics()
  expect(text.match(/^vouchlog_trust_score\{/gm)).toHaveLength(20)
  expect(text).toContain('vouchlog_delegate_flag{skill="code",delegate="a\\"\\\\0",flag="overclaims"} 1')
  expect(text).toContain('vouchlog_delegate_alert{skill="code",delegate="fixer",type="delegate.unavailable"} 1')
  expect(text).toContain('vouchlog_alerts{type="attestation.expiring"} 30')
})
