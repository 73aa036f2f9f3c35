import { describe, expect, test } from 'vitest'
import { pages, verifyHistory } from '../../src/client/index.ts'
import { verifyWithSigstore } from '../support/outside-verifiers.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, manualClock, reports, startRegistry } from '../support/registry.ts'

async function setUp() {
  const clock = manualClock()
  const registry = await startRegistry({ clock })
  const [issuer, router] = [await registry.issuer('i'), await registry.enrol('r', 'router')]
  for (const id of ['a', 'b']) await registry.delegate(id)
  const { id } = await issuer.attest(claim('a', 0.7))
  clock.advance(60_000)
  await router.observe({ observations: [...reports('a', 300, 0.7), ...reports('b', 300, 0.7)] })
  clock.advance(60_000)
  await issuer.revoke({ id, reason: 'a bad harness' })
  return { clock, registry, issuer, router, logKey: await router.logKey() }
}

async function all(list, query) {
  const entries = []
  for await (const page of pages(list, query)) entries.push(...page.entries)
  return entries
}

describe('history', () => {
  test('every entry has a proof against a signed checkpoint, which sigstore accepts too', async () => {
    const { router, logKey } = await setUp()
    const kinds = []
    for await (const page of pages(router.delegateHistory, { id: 'a' })) {
      verifyHistory(page, logKey)
      kinds.push(...page.entries.map(({ kind }) => kind))
      const { log_index, leaf } = page.entries.at(-1)
      verifyWithSigstore(await router.getProof({ index: log_index }), Buffer.from(leaf), logKey.trim())
    }
    expect(kinds).toEqual(['enrolment', 'card', 'attestation', ...Array(300).fill('observation'), 'revocation'])
  })

  test('a page that was changed does not verify', async () => {
    const { router, logKey } = await setUp()
    const page = await router.principalHistory({ id: 'i' })
    const changed = (place, change) => ({
      ...page,
      entries: page.entries.with(place, { ...page.entries[place], ...change }),
    })
    const leaf = page.entries[1].leaf.replace('0.7', '0.9')
    expect(() => verifyHistory(changed(1, { leaf }), logKey)).toThrow(/not in the log/)
    expect(() => verifyHistory(changed(1, { quality_score: 0.9 }), logKey)).toThrow(/not shown as it was logged/)
    expect(() => verifyHistory(changed(2, { annex: { ...page.entries[2].annex, reason: 'none' } }), logKey)).toThrow(
      /annex/,
    )
    const otherKey = await (await startRegistry()).admin.logKey()
    expect(() => verifyHistory(page, otherKey)).toThrow(/signature|key/)
  })

  test('filters by kind, skill and time, in either order', async () => {
    const { clock, registry, router } = await setUp()
    const kinds = async (query) =>
      (await all(router.delegateHistory, { id: 'a', proofs: false, ...query })).map(({ kind }) => kind)
    expect(await kinds({ kind: 'revocation' })).toEqual(['revocation'])
    expect(await kinds({ until: clock.iso(-90_000), skill: 'code' })).toEqual(['card', 'attestation'])
    expect(await kinds({ since: clock.iso(-60_000), until: clock.iso(-60_000) })).toHaveLength(300)
    expect((await kinds({ order: 'newest', limit: 7 })).reverse()).toEqual(await kinds({}))
    expect(await all(registry.admin.history, { limit: 250 })).toHaveLength(await registry.size())
    expect(await all(registry.admin.history, { kind: 'enrolment', limit: 2 })).toHaveLength(5)
    await expectRefusal(registry, () => kinds({ kind: 'attestations' }), 'INVALID_REQUEST', /kind/)
    await expectRefusal(registry, () => kinds({ cursor: 'abc' }), 'INVALID_REQUEST', /cursor/)
  })

  test('paging during writes, through tied times, has no gap or repeat', async () => {
    const { router } = await setUp()
    const seen = []
    for await (const page of pages(router.delegateHistory, { id: 'a', limit: 37 })) {
      seen.push(...page.entries.map(({ log_index }) => log_index))
      if (page.next_cursor) await router.observe({ observations: [...reports('b', 5, 1), ...reports('a', 5, 1)] })
    }
    expect(seen).toEqual(
      (await all(router.delegateHistory, { id: 'a', limit: 1000 })).map(({ log_index }) => log_index),
    )
  })

  test("a delegate reads only its own, and a router not another's words about a task", async () => {
    const { registry, router } = await setUp()
    const [delegate, rival] = [await registry.enrol('a', 'delegate'), await registry.enrol('rival', 'router')]
    const { log_index: index } = await router.observe({
      observations: reports('b', 1, 0, { score: null, error: 'client data' }),
    })
    expect((await delegate.delegateHistory({ id: 'a' })).entries).toHaveLength(100)
    await expectRefusal(registry, () => delegate.delegateHistory({ id: 'b' }), 'FORBIDDEN', /history of "b"/)
    await expectRefusal(registry, () => delegate.getProof({ index }), 'FORBIDDEN', /entry/)
    await expectRefusal(registry, () => rival.principalHistory({ id: 'r' }), 'FORBIDDEN', /history of "r"/)
    expect(JSON.stringify(await rival.getEntry({ index }))).not.toContain('client data')
    expect((await router.getEntry({ index })).annex.message).toBe('client data')
  })
})

test('decisions and contracts are shown only to their author and to overseers', async () => {
  const registry = await startRegistry()
  const delegate = await registry.enrol('a', 'delegate', { skills: ['code'] })
  const [router, rival] = [await registry.enrol('router', 'router'), await registry.enrol('rival', 'router')]
  const [lab, auditor] = [await registry.issuer('lab'), await registry.enrol('auditor', 'auditor')]
  const contract = await router.registerContract({ objective: 'Fix it' })
  const decision = await router.decide({ skill: 'code', task_id: 'secret', contract_id: contract.id })
  for (const reader of [delegate, rival, lab]) {
    for (const { log_index: index } of [contract, decision]) {
      await expect(reader.getEntry({ index })).rejects.toMatchObject({ code: 'FORBIDDEN' })
      await expect(reader.getProof({ index })).rejects.toMatchObject({ code: 'FORBIDDEN' })
    }
    expect((await reader.delegateHistory({ id: 'a' })).entries.map(({ kind }) => kind)).toEqual(['enrolment'])
    expect((await reader.principalHistory({ id: 'a', kind: 'decision' })).entries).toEqual([])
    expect((await reader.trustHistory({ id: 'a', skill: 'code' })).events).toEqual([])
  }
  for (const reader of [router, auditor]) {
    const { entries } = await reader.delegateHistory({ id: 'a', kind: 'decision' })
    expect(entries).toMatchObject([{ log_index: decision.log_index }])
    expect(await reader.getEntry({ index: contract.log_index })).toMatchObject({ kind: 'contract' })
  }
})
