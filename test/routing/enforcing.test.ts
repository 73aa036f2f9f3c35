import { describe, expect, test } from 'vitest'
import { loadState } from '../../src/registry/past/past.ts'
import { readContracts } from '../../src/registry/search/contract-index.ts'
import { admit } from '../../src/state/admit.ts'
import { usd } from '../contracts/documents.ts'
import { audit, codes, refusal, scene } from './support.ts'

const HOUR = 3_600_000
const budget = { policy: { budget: { max_tokens: 100 } } }

describe('a decision under a contract', () => {
  test.each([
    [{ parties: { delegator: '*', delegatee: 'b' } }, 'b', /delegatee is "b"/],
    [{ policy: { budget: { max_cost_usd: 0.1 } } }, 'b', /max_cost_usd is 0.1/],
    [{ trust_bounds: { max_duration_seconds: 1 } }, 'b', /max_duration_seconds is 1/],
    [{ deadline: '2027-03-01T10:00:01Z' }, 'b', /deadline is in 1000 ms/],
    [{ trust_bounds: { max_ete: usd(30, 'per_invocation') } }, 'a', /max_ete per_invocation leaves 30 USD/],
  ])('%j picks %s, and names the bound that leaves nobody', async (fields, fitting, bound) => {
    const { router, register } = await scene()
    const query = { skill: 'code', contract_id: await register(fields), damage: 100, delegates: ['a', 'b'] }
    expect(await router.decide(query)).toMatchObject({ delegate_id: fitting, fallbacks: [] })
    await expect(router.decide({ ...query, exclude: [fitting] })).rejects.toMatchObject(refusal('EMPTY_POOL', bound))
  })

  test('decisions in one batch share the exposure, which comes back with each window', async () => {
    const { registry, router, register, clock } = await scene()
    const id = await register({ trust_bounds: { max_ete: usd(35, 'per_hour') } })
    const query = { skill: 'code', contract_id: id, delegates: ['new'], damage: 10 }
    await expect(router.decide({ ...query, damage: undefined })).rejects.toMatchObject(
      refusal('INVALID_REQUEST', /damage is required/),
    )
    const size = await registry.size()
    for (let hour = 0; hour < 3; hour++) {
      clock.advance(HOUR)
      const results = await Promise.allSettled(Array.from({ length: 20 }, () => router.decide(query)))
      expect(results.flatMap(({ value }) => value?.exposure ?? [])).toEqual([10, 10, 10])
      await registry.restart()
      expect((await router.getContract({ id })).remaining_exposure.amount).toBe(5)
    }
    const [[{ reserved }]] = registry.server().registry.state.reservations.values
    expect(Object.keys(reserved)).toEqual(['2027-03-01T13', '2027-03-01', '2027-03'])
    expect((await router.rank({ skill: 'code', log_size: size + 4 })).total).toBe(3)
    expect((await audit(registry)).entries.decision).toBe(9)
  })

  test('it reserves damage × (1 − quality.low), and the report sets that beside what happened', async () => {
    const { router, register, report, clock } = await scene()
    const id = await register({ ...budget, trust_bounds: { max_ete: usd(120, 'per_day') } })
    const decide = (task_id) =>
      router.decide({ skill: 'code', contract_id: id, delegates: ['a'], damage: 100, task_id })
    const [{ quality }] = (await router.rank({ skill: 'code' })).delegates
    const [first, second, third] = [await decide('1'), await decide('2'), await decide('3')]
    expect(first.exposure).toBeCloseTo(100 * (1 - quality.low), 6)
    await report({ task_id: '1', decision_id: first.id, score: 1, tokens_used: 500 })
    await report({ task_id: '2', contract_id: id, score: 1, tokens_used: 5 })
    clock.advance(24 * HOUR)
    await report({ task_id: '2', score: 0.75 })
    const found = await router.contractReport({ id })
    expect(found).toMatchObject({ decisions: 3, reports: 2, violated: 1, unscored: 1, currency: 'USD' })
    expect(found.violations).toMatchObject([{ task_id: '1', violations: [{ code: 'budget_tokens_exceeded' }] }])
    expect(found.exposure).toEqual([
      {
        period: 'per_day',
        window: '2027-03-01',
        limit: 120,
        reserved: expect.closeTo(first.exposure + second.exposure + third.exposure),
        realised: expect.closeTo(100 + 25 + third.exposure),
        exceeded: true,
      },
    ])
    expect(await router.contractReport({ id, since: clock.iso() })).toMatchObject({ decisions: 0, reports: 0 })
  })
})

describe('a report under a contract', () => {
  const handedOn = { lineage: [{ delegate_id: 'b' }, { delegate_id: 'a' }] }
  const lapsed = '2027-01-01T00:00:00Z'
  test.each([
    [budget, { tokens_used: 100 }, [], 0.8],
    [budget, { tokens_used: 101 }, ['budget_tokens_exceeded'], 0],
    [budget, {}, ['budget_tokens_unreported'], 0],
    [budget, { score: undefined, error: { category: 'transport' } }, [], null],
    [{ trust_bounds: { max_memory_mb: 1 } }, { memory_mb: 2 }, ['memory_exceeded'], 0],
    [{ policy: { max_delegation_depth: 0 } }, { provenance: handedOn }, ['delegation_depth_exceeded'], 0],
    [{ deadline: '2027-03-01T09:59:59Z' }, { latency_ms: 5000 }, ['deadline_exceeded'], 0],
    [{ deadline: lapsed }, { latency_ms: 5000 }, ['deadline_exceeded', 'contract_expired'], 0.8],
    [{ ...budget, meta: { expires: lapsed } }, {}, ['contract_expired'], 0.8],
    [{ ...budget, parties: { delegator: '*', delegatee: 'b' } }, {}, ['wrong_party'], 0.8],
    [{}, { violations: ['output_invalid'] }, ['output_invalid'], 0],
    [{}, { violations: ['input_invalid', 'output_invalid'] }, ['input_invalid', 'output_invalid'], null],
    [{}, { violations: ['input_invalid', 'capability_exceeded'] }, ['input_invalid', 'capability_exceeded'], 0],
    [{}, { provenance: { contract_violations: ['input_invalid', 'other'] } }, [], 0.8],
  ])('%j with %j finds %j', async (fields, said, found, score) => {
    const { register, report, hop, observed } = await scene()
    await report({ score: 0.8, contract_id: await register(fields), ...said })
    expect(codes(await hop())).toEqual(found)
    expect((await hop()).score).toBe(score)
    expect((await observed())?.mean ?? null).toBe(score)
  })

  test('a late score keeps what happened, and neither misses a deadline nor wipes out a violation', async () => {
    const { registry, register, report, hop, clock } = await scene()
    const contract_id = await register({ ...budget, deadline: clock.iso(HOUR) })
    const early = { contract_id, success: true, tokens_used: 5 }
    await report(early)
    await report({ ...early, task_id: 'broken', violations: ['review_failed'] })
    clock.advance(2 * HOUR)
    for (const task_id of ['t', 'broken']) await report({ task_id, score: 0.5 })
    await report({ ...early, task_id: 'delayed', observed_at: clock.iso(-2 * HOUR) })
    for (const again of [{ ...early, revision: 1 }, { score: 0.5 }]) expect((await report(again)).duplicates).toBe(1)
    expect(await hop()).toMatchObject({ score: 0.5, violations: [], contract_id })
    expect(await hop('delayed')).toMatchObject({ score: 1, violations: [] })
    expect((await hop('broken')).score).toBe(0)
    await report({ task_id: 'broken', score: 0.5, violations: [] })
    expect((await hop('broken')).score).toBe(0.5)
    expect((await audit(registry)).entries.observation).toBe(6)
  })

  test("the delegator's bad input leaves no mark, through corrections and a voiding", async () => {
    const { registry, router, report, observed, clock } = await scene()
    const before = (await router.rank({ skill: 'code' })).delegates
    const excused = { error: { category: 'capability' }, violations: ['input_invalid'] }
    await report(excused)
    expect((await router.rank({ skill: 'code' })).delegates).toEqual(before)
    await report({ score: 0.5, violations: [] })
    await report({ task_id: 'u', score: 1 })
    await report({ task_id: 'u', ...excused })
    expect(await observed()).toMatchObject({ count: 1, mean: 0.5 })
    await registry.admin.voidObservations({ id: 'router', since: clock.iso() })
    expect(await observed()).toBeUndefined()
    expect((await audit(registry)).entries.observation).toBe(4)
  })

  test('an entry that hides or invents a violation is not admitted', async () => {
    const { registry, router, register, report } = await scene()
    const { log_index: index } = await report({ score: 1, contract_id: await register(budget) })
    const entry = JSON.parse((await router.getEntry({ index })).leaf)
    const { store } = registry.server().registry
    const state = await loadState(store, index)
    state.contracts = await readContracts(store, state, [entry.contract_id])
    admit(state, entry)
    for (const violations of [undefined, ['memory_exceeded']]) {
      expect(() => admit(state, { ...entry, violations })).toThrow(/its violations/)
    }
  })

  test("its decision is the reporter's own, and under the same contract", async () => {
    const { registry, router, register, report } = await scene()
    const other = await registry.enrol('other', 'router')
    const { id } = await router.decide({ skill: 'code', contract_id: await register(budget) })
    for (const [decision_id, by] of [
      [id, other],
      ['decision:1', router],
    ]) {
      await expect(report({ score: 1, decision_id }, by)).rejects.toMatchObject(refusal('NOT_FOUND', /decision_id/))
    }
    await expect(report({ score: 1, decision_id: id, contract_id: await register({}) })).rejects.toMatchObject(
      refusal('INVALID_REQUEST', /was made under/),
    )
  })
})

test("a task that is corrected into another contract leaves the first one's report, until that is voided", async () => {
  const { registry, router, register, report, clock } = await scene()
  const [tight, loose] = [await register(budget), await register({})]
  await report({ contract_id: tight, score: 1, tokens_used: 101 })
  clock.advance(HOUR)
  await report({ contract_id: loose, score: 1 })
  expect(await router.contractReport({ id: tight })).toMatchObject({ reports: 0, violated: 0 })
  expect(await router.contractReport({ id: loose })).toMatchObject({ reports: 1, violated: 0 })
  await registry.admin.voidObservations({ id: 'router', since: clock.iso() })
  expect(await router.contractReport({ id: tight })).toMatchObject({ reports: 1, violated: 1 })
  expect(await router.contractReport({ id: loose })).toMatchObject({ reports: 0 })
})
