import { describe, expect, test } from 'vitest'
import { audit, codes, scene } from '../routing/support.ts'
import { expectRefusal } from '../support/refusal.ts'

describe('a correction', () => {
  test('keeps what it leaves out, with no contract too', async () => {
    const { registry, router, report, hop } = await scene()
    const first = { delegate_id: 'new', success: true, cost_usd: 0.02, latency_ms: 100 }
    await report({ ...first, provenance: { verification_status: 'tool_verified' } })
    const late = { delegate_id: 'new', score: 0.9, provenance: {} }
    await report(late)
    expect((await router.rank({ skill: 'code', delegates: ['new'], max_cost_usd: 1 })).delegates).toMatchObject([
      { cost_per_call_usd: 0.02, latency_ms: 100 },
    ])
    expect(await hop()).toMatchObject({ score: 0.9, verification_status: 'tool_verified' })
    for (const retry of [{ ...first, revision: 1 }, late]) expect(await report(retry)).toMatchObject({ duplicates: 1 })
    expect(await audit(registry)).toMatchObject({ ok: true })
  })

  test("takes violations back only on the reporter's word", async () => {
    const { registry, register, report, hop } = await scene()
    const [contract_id, other] = [await register(), await register({ objective: 'Another' })]
    await report({ score: 1, contract_id, violations: ['safety_constraint_broken'] })
    await report({ score: 0.9, provenance: { contract_id: other, contract_violations: ['note'] } })
    expect(await hop()).toMatchObject({ score: 0, contract_id })
    const owned = { score: 0.8, provenance: { contract_violations: ['output_invalid'] } }
    await report(owned)
    expect(codes(await hop())).toEqual(['output_invalid', 'safety_constraint_broken'])
    await report({ score: 0.7, violations: [] })
    expect(await report({ ...owned, revision: 3 })).toMatchObject({ duplicates: 1 })
    expect(await hop()).toMatchObject({ score: 0.7, violations: [] })
    expect(await audit(registry)).toMatchObject({ ok: true })
  })

  test("cannot leave its decision's contract", async () => {
    const { registry, router, register, report } = await scene()
    const [contract_id, other] = [await register(), await register({ objective: 'Another' })]
    const { id } = await router.decide({ skill: 'code', contract_id })
    await report({ score: 1, decision_id: id })
    await expectRefusal(registry, () => report({ score: 0, contract_id: other }), 'INVALID_REQUEST', /reported under/)
  })

  test("is accepted after the reporter has become the delegate's owner", async () => {
    const { registry, report, hop } = await scene()
    await report({ score: 1, provenance: { verification_status: 'tool_verified' } })
    await registry.admin.amend({ id: 'a', owner: 'router' })
    await report({ score: 0.5 })
    expect(await hop()).toMatchObject({ score: 0.5, verification_status: 'self_verified' })
  })
})

describe('voiding', () => {
  async function reported(...all) {
    const world = await scene()
    const times = []
    for (const fields of all) {
      times.push(world.clock.iso())
      await world.report(fields)
      world.clock.advance(1000)
    }
    const voidPeriod = async (first, last = first) => {
      const period = { since: times[first], until: times[last] }
      return (await world.registry.admin.voidObservations({ id: 'router', ...period })).voided
    }
    return { ...world, voidPeriod }
  }

  test('a correction brings back the report that it replaced, everywhere', async () => {
    const stolen = [{ score: 0, violations: ['output_invalid'] }, { score: 0.25 }]
    const { registry, router, lab, report, observed, hop, voidPeriod } = await reported({ score: 0.75 }, ...stolen)
    expect(await voidPeriod(1, 2)).toBe(1)
    expect(await observed()).toMatchObject({ count: 1, mean: 0.75 })
    expect(await hop()).toMatchObject({ score: 0.75, void: false })
    const { undecided } = await router.explainTask({ id: 't' })
    expect(undecided.map(({ status }) => status)).toEqual(['counts', 'void', 'void'])
    const summary = { delegate_id: 'a', skill: 'code', claim_type: 'issuer_attested', from_observations: {} }
    expect(await lab.attest(summary)).toMatchObject({ quality_score: 0.75, sample_size: 1 })

    expect(await report({ score: 0.75 })).toMatchObject({ duplicates: 1 })
    expect(await report({ score: 0.5 })).toMatchObject({ replaced: 1 })
    expect(await observed()).toMatchObject({ count: 1, mean: 0.5 })
    expect(await audit(registry)).toMatchObject({ ok: true })
  })

  test('passes over what is already void, and can void what it brought back', async () => {
    const { registry, report, observed, voidPeriod } = await reported({ score: 0.75 }, { score: 0.5 }, { score: 0 })
    expect([await voidPeriod(1), await voidPeriod(2)]).toEqual([0, 1])
    expect(await observed()).toMatchObject({ count: 1, mean: 0.75 })
    expect(await voidPeriod(0)).toBe(1)
    expect(await observed()).toBeUndefined()
    expect(await report({ score: 0.75 })).toMatchObject({ accepted: 1, replaced: 0 })
    expect(await observed()).toMatchObject({ count: 1, mean: 0.75 })
    expect(await audit(registry)).toMatchObject({ ok: true })
  })

  test('leaves the answer that a retried attestation is owed', async () => {
    const { registry, voidPeriod } = await reported({ score: 1 })
    const body = { issuer: 'lab', delegate_id: 'a', skill: 'code', claim_type: 'issuer_attested' }
    const attest = (key) =>
      registry.raw('POST', '/v1/attestations', { ...body, from_observations: {} }, { 'idempotency-key': key })
    const first = await attest('one')
    await voidPeriod(0)
    expect(await attest('one')).toMatchObject({ status: 201, body: first.body })
    expect((await attest('two')).body.code).toBe('NO_EVIDENCE')
  })
})
