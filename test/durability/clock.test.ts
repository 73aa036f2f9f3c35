// Entries logged under a clock that was ten years ahead, and the correction that puts them right.
import { expect, test, vi } from 'vitest'
import { verifyHistory } from '../../src/client/index.ts'
import { FIXTURE_SETTINGS } from '../audit/fixture.ts'
import { auditFolder, commandFor, entriesOf, exported, forge } from '../audit/support.ts'
import { usd } from '../contracts/documents.ts'
import { describePostgres, replica } from '../hosts/support.ts'
import { rankings, releasedSqlite } from '../rule1/released.ts'
import { claim, manualClock, reports, startRegistry } from '../support/registry.ts'

const HOUR = 3_600_000
const DAY = 24 * HOUR
const DECADE = 3653 * DAY

const refusal = (code, message) => ({ code, message: expect.stringMatching(message) })
const tasks = (delegate, count, rate, name) =>
  reports(delegate, count, rate, { latency_ms: 50 }).map((report, n) => ({ ...report, task_id: `${name}-${n}` }))

async function scene(options = {}) {
  const clock = manualClock()
  const registry = await startRegistry({ clock, snapshotEvery: 10, onError: () => {}, ...options })
  const [router, lab] = [await registry.enrol('router', 'router'), await registry.issuer('lab')]
  for (const id of ['a', 'b']) await registry.delegate(id)
  const expiring = await lab.attest(claim('a', 0.9, { valid_until: clock.iso(30 * DAY) }))
  await lab.attest(claim('b', 0.6))
  await router.observe({ observations: tasks('a', 30, 0.9, 'early') })
  clock.advance(HOUR)
  return {
    clock,
    registry,
    admin: registry.admin,
    router,
    lab,
    expiring,
    correct: () => registry.admin.correctClock({ now: clock.iso() }),
    async ahead(work, by = DECADE) {
      clock.advance(by)
      const result = await work()
      clock.advance(-by)
      return result
    },
  }
}

const figures = async (client, when = {}) =>
  (await client.rank({ skill: 'code', ...when })).delegates.map(({ delegate_id, quality, latency_ms, lineage }) => ({
    delegate_id,
    quality,
    latency_ms,
    observations: lineage.observations,
  }))

test('it is not ready, takes no writes and says why, until an admin corrects the clock; an audit passes and shows that', async () => {
  const { clock, registry, admin, router, expiring, ahead } = await scene()
  const { id: contract_id } = await router.registerContract({ objective: 'Fix it', deadline: clock.iso(DAY) })
  const { log_index: first_index } = await ahead(() => router.observe({ observations: reports('b', 1, 1) }))
  await registry.restart()
  const decide = () => router.decide({ skill: 'code', contract_id, explore: false })
  await expect(admin.health()).rejects.toMatchObject(refusal('UNAVAILABLE', /dated 2037-.* says 2027-.*correct-clock/))
  expect(await admin.live()).toEqual({ status: 'alive' })
  expect(await router.verify({ jws: expiring.jws })).toMatchObject({ error: { code: 'CREDENTIAL_EXPIRED' } })
  for (const write of [decide, () => router.observe({ observations: reports('a', 1, 1) })]) {
    await expect(write()).rejects.toMatchObject({ ...refusal('UNAVAILABLE', /correct-clock/), retryable: true })
  }

  const cli = commandFor(registry)
  const corrected = await cli.json(['correct-clock', '--now', clock.iso(), '--reason', 'a bad time server'])
  expect(corrected).toEqual({
    log_index: first_index + 1,
    first_index,
    at: clock.iso(),
    dated_until: clock.iso(DECADE),
  })
  for (const again of [() => {}, registry.restart]) {
    await again()
    expect(await admin.health()).toMatchObject({ status: 'ready' })
    expect(await router.verify({ jws: expiring.jws })).toMatchObject({ valid: true, as_of: clock.iso() })
    expect(await decide()).toMatchObject({ delegate_id: 'a' })
    clock.advance(HOUR)
  }

  const page = await admin.history({ kind: 'clock_correction' })
  expect(page.entries).toMatchObject([{ first_index, annex: { reason: 'a bad time server' } }])
  verifyHistory(page, await admin.logKey())
  expect((await cli.json(['audit'])).clock_corrections).toEqual([{ ...corrected, by: 'admin' }])
  const { stdout } = await cli.run(['audit', '--dir', await exported(registry)])
  expect(stdout).toMatch(new RegExp(`passed.*clock +entry ${corrected.log_index}, by admin.*up to 2037-`, 's'))
})

test('afterwards it ranks as if those entries had been logged at the corrected time', async () => {
  async function live(by) {
    const { clock, registry, admin, router, lab, ahead, correct } = await scene()
    await ahead(async () => {
      await router.observe({ observations: [...tasks('a', 40, 0.5, 'amid'), ...tasks('b', 25, 0.8, 'amid')] })
      await router.observe({ observations: tasks('a', 3, 0, 'early') })
      await lab.attest(claim('b', 0.7))
    }, by)
    if (by > 0) await correct()
    const seen = [await figures(router)]
    clock.advance(20 * DAY)
    await router.observe({ observations: [...tasks('a', 5, 1, 'amid'), ...tasks('b', 9, 0.3, 'late')] })
    await lab.attest(claim('b', 0.75))
    seen.push(await figures(router))
    const recent = { delegate_id: 'a', skill: 'code', claim_type: 'issuer_attested' }
    const summary = (since) => lab.attest({ ...recent, from_observations: { since } })
    await expect(summary(clock.iso(-DAY))).rejects.toMatchObject({ code: 'NO_EVIDENCE' })
    seen.push((await summary(clock.iso(-20 * DAY))).sample_size)
    seen.push((await admin.voidObservations({ id: 'router', since: clock.iso(-DAY) })).voided, await figures(router))
    const period = { since: clock.iso(-20 * DAY), until: clock.iso(-19 * DAY) }
    seen.push((await admin.voidObservations({ id: 'router', ...period })).voided, await figures(router))
    await registry.restart()
    await auditFolder(await exported(registry))
    return [...seen, await figures(router)]
  }
  expect(await live(DECADE)).toEqual(await live(0))
})

test('log_size reproduces every earlier answer, and as_of reads by the corrected time', async () => {
  const { clock, registry, admin, router, ahead, correct } = await scene()
  const rank = (when) => router.rank({ skill: 'code', ...when })
  const answers = [await rank()]
  const decision = await ahead(async () => {
    answers.push(await rank())
    for (const name of ['one', 'two', 'three']) {
      await router.observe({ observations: tasks('b', 12, 1, name) })
      answers.push(await rank())
    }
    return router.decide({ skill: 'code' })
  })
  const explanation = await router.explainDecision({ id: decision.id })
  clock.advance(HOUR)
  const { at, log_index, first_index } = await correct()
  answers.push(await rank())
  clock.advance(DAY)
  await router.observe({ observations: tasks('a', 25, 0, 'late') })

  for (const again of [() => {}, registry.restart]) {
    await again()
    for (const answer of answers) expect(await rank({ as_of: answer.as_of, log_size: answer.log_size })).toEqual(answer)
    expect((await rank({ log_size: answers[3].log_size })).delegates).toEqual(answers[3].delegates)
    expect(await rank({ as_of: at })).toEqual(answers.at(-1))
    expect(await rank({ as_of: clock.iso(-DAY - 1) })).toMatchObject({ log_size: first_index })
    await expect(rank({ as_of: clock.iso(DECADE) })).rejects.toMatchObject(refusal('INVALID_REQUEST', /in the future/))
  }
  expect(await router.explainDecision({ id: decision.id })).toEqual(explanation)
  expect(await router.verify({ jws: decision.receipt })).toMatchObject({ valid: true })
  const { entries } = await admin.history({ since: at, until: at })
  expect([entries[0].log_index, entries.at(-1).log_index]).toEqual([first_index, log_index])
  const times = (await admin.trustHistory({ id: 'b', skill: 'code' })).points.map((point) => point.at)
  expect(times).toEqual(times.toSorted())
})

test('exposure is reserved in the corrected window, and what was reserved before is not lost', async () => {
  const { router, ahead, correct } = await scene()
  const { id } = await router.registerContract({ objective: 'Fix it', trust_bounds: { max_ete: usd(100) } })
  const decide = () => router.decide({ skill: 'code', contract_id: id, damage: 10 })
  const reserved = (await decide()).exposure + (await ahead(decide)).exposure
  await correct()
  expect((await router.getContract({ id })).remaining_exposure.amount).toBeCloseTo(100 - reserved)
  expect((await router.contractReport({ id })).exposure).toMatchObject([{ window: '2027-03' }])
})

test('what was voided stays void, what was not still counts, and keys are retired at the corrected time', async () => {
  const { clock, registry, admin, router, lab, expiring, ahead, correct } = await scene()
  const other = await registry.issuer('other')
  const [forged, honest] = await ahead(async () => {
    await router.observe({ observations: tasks('b', 7, 1, 'kept') })
    clock.advance(HOUR)
    await router.observe({ observations: tasks('b', 5, 0, 'voided') })
    await admin.voidObservations({ id: 'router', since: clock.iso() })
    const attested = [await lab.attest(claim('b', 0.99)), await other.attest(claim('b', 0.5))]
    await admin.declareCompromise({ id: 'lab', since: clock.iso() })
    await other.rotateKey({ id: 'other' })
    return attested
  })
  await correct()
  const verdicts = await Promise.all([forged, honest, expiring].map(({ jws }) => router.verify({ jws })))
  expect(verdicts).toMatchObject([
    { error: { code: 'KEY_COMPROMISED' } },
    { valid: true, notes: [expect.stringMatching(/clock that was ahead/)] },
    { valid: true },
  ])
  clock.advance(HOUR)
  // Only one key has been in use since then, so none need be named.
  expect(await admin.declareCompromise({ id: 'other', since: clock.iso() })).toMatchObject({ attestations_voided: 0 })
  expect(await admin.voidObservations({ id: 'router', since: clock.iso(-HOUR) })).toMatchObject({ voided: 7 })
  await auditFolder(await exported(registry))
})

test('nothing that was made under the wrong clock outlives it: no session, ranking or status list', async () => {
  const { clock, registry, admin, router, ahead } = await scene()
  const cookie = await ahead(async () => {
    await Promise.all([router.rank({ skill: 'code' }), admin.statusList({ list: 0 })])
    const body = { api_key: admin.apiKey }
    const { headers } = await registry.raw('POST', '/console/sign-in', body, { 'sec-fetch-site': 'same-origin' })
    return headers.get('set-cookie').split(';')[0]
  })
  expect((await fetch(`${registry.url()}/v1/me`, { headers: { cookie } })).status).toBe(401)
  expect((await router.rank({ skill: 'code' })).as_of).toBe(clock.iso())
  const list = JSON.parse(Buffer.from((await admin.statusList({ list: 0 })).split('.')[1], 'base64url'))
  expect(list.validFrom).toMatch(/^2027-/)
  // Just after the last answer, and not after the one that was dated ahead.
  expect((await router.decide({ skill: 'code' })).at).toBe(clock.iso(1))
})

async function expectAnswersToBeKept(options) {
  const { clock, registry, router, ahead, correct } = await scene(options)
  const decide = (idempotencyKey) => router.decide({ skill: 'code' }, { idempotencyKey })
  const first = await decide('k')
  await ahead(async () => [await decide(), await decide()])
  await correct()
  expect(await decide('k')).toEqual(first)

  const { store } = registry.server().registry
  const kept = vi.spyOn(store, 'answers')
  clock.advance(DAY + 1)
  const second = await decide('k')
  expect([second.id === first.id, await decide('k')]).toEqual([false, second])
  const [keys] = kept.mock.lastCall
  for (const count of [1, 0]) {
    clock.advance(DAY + 1)
    await decide()
    expect(await store.answers(keys)).toHaveLength(count)
  }
}

test('writes under the wrong clock delete no answer that is kept for a retry, and days do', () =>
  expectAnswersToBeKept())

test('a correction is refused when nothing is ahead, or when it is the clock that is behind', async () => {
  const { clock, registry, admin, correct } = await scene()
  await expect(correct()).rejects.toMatchObject(refusal('CONFLICT', /nothing to correct/))
  const [now, size] = [clock.iso(), await registry.size()]
  clock.advance(-DECADE)
  await expect(admin.health()).rejects.toMatchObject(refusal('UNAVAILABLE', /If the clock is wrong, set it/))
  await expect(admin.correctClock({ now })).rejects.toMatchObject(refusal('INVALID_REQUEST', /clock says 2017-/))
  clock.advance(DECADE)
  expect(await registry.size()).toBe(size)
})

test('an audit refuses a correction that misstates what it covers, and any other entry that goes back', async () => {
  const { registry, admin, router, ahead, correct } = await scene()
  await ahead(() => router.observe({ observations: reports('b', 2, 1) }))
  await correct()
  const { log } = registry.server().registry.keyring
  const dir = await exported(registry)
  const entries = entriesOf(dir)
  const last = entries.at(-1)
  const { first_index, ...envelope } = last
  for (const [entry, fault] of [
    [{ ...last, first_index: first_index + 1 }, /the first entry dated after it is/],
    [{ ...last, at: last.at + 2 * DECADE }, /no entry before it is dated after it/],
    [{ ...last, by: 'router' }, /may not write an entry of kind clock_correction/],
    [{ ...envelope, kind: 'policy', policy: (await admin.getPolicy()).policy }, /its time is before/],
  ]) {
    await expect(auditFolder(forge(dir, entries.with(-1, entry), log))).rejects.toMatchObject({
      log_index: entries.length - 1,
      message: expect.stringMatching(fault),
    })
  }
})

test('a log that the release wrote under the wrong clock from its start is corrected, and keeps its answers', async () => {
  const clock = manualClock('2020-01-01T00:00:00Z')
  const registry = await startRegistry({ ...FIXTURE_SETTINGS, data: releasedSqlite(), clock })
  const { admin } = registry
  expect(await admin.correctClock({ now: clock.iso() })).toMatchObject({ first_index: 0 })
  const present = await admin.rank({ skill: 'code' })
  await registry.restart()
  expect(await admin.rank({ skill: 'code' })).toEqual(present)
  for (const answer of rankings) {
    const { skill, as_of, log_size } = answer
    expect(await admin.rank({ skill, as_of, log_size })).toEqual(answer)
  }
  expect(await commandFor(registry).json(['audit'])).toMatchObject({ entries: { clock_correction: 1 } })
})

describePostgres('replicas', (postgres) => {
  test('keep their answers too', async () => expectAnswersToBeKept({ databaseUrl: await postgres.createDatabase() }))

  test('one with a wrong clock makes the others unready, and a correction on any reaches all', async () => {
    const [url, clock] = [await postgres.createDatabase(), manualClock()]
    let lead = 0
    const options = { clock, snapshotEvery: 10, onError: () => {} }
    const [wrong, right, idle] = [
      await replica(url, { ...options, clock: () => clock() + lead }),
      await replica(url, options),
      await replica(url, options),
    ]
    await right.issuer('lab')
    await right.delegate('a')
    await right.admin.attest(claim('a', 0.9, { issuer: 'lab', valid_until: clock.iso(DAY) }))
    lead = DECADE
    await wrong.admin.observe({ observations: reports('a', 30, 0.5) })
    lead = 0
    for (const { admin } of [wrong, right]) await expect(admin.health()).rejects.toMatchObject({ status: 503 })

    await right.admin.correctClock({ now: clock.iso() })
    const expected = await right.admin.rank({ skill: 'code' })
    expect(expected.delegates[0].lineage.attestations).toHaveLength(1)
    for (const { admin } of [wrong, idle, await replica(url, options)]) {
      expect(await admin.health()).toMatchObject({ status: 'ready' })
      expect(await admin.rank({ skill: 'code' })).toEqual(expected)
    }
    await wrong.admin.decide({ skill: 'code' })
    expect(await commandFor(idle).json(['audit'])).toMatchObject({ entries: { clock_correction: 1, decision: 1 } })
  })
})
