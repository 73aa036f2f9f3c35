import { describe, expect, test } from 'vitest'
import { auditFolder, exported } from '../audit/support.ts'
import { expectRefusal } from '../support/refusal.ts'
import { manualClock, reports, startRegistry } from '../support/registry.ts'
import { describeShared, sharedJson } from '../support/shared.ts'

async function setUp(options) {
  const registry = await startRegistry(options)
  await registry.delegate('a')
  const router = await registry.enrol('r', 'router')
  const task = (more) => ({ task_id: 't', delegate_id: 'a', skill: 'code', ...more })
  return {
    registry,
    router,
    task,
    report: (...items) => router.observe({ observations: items.map(task) }),
    seen: async () => (await router.rank({ skill: 'code' })).delegates[0].lineage.observations,
  }
}

describe('one task counts once', () => {
  test('sent twice, twice in a batch, at once, or across a restart', async () => {
    const { registry, report, seen } = await setUp()
    const replies = await Promise.all([
      report({ score: 1 }, { score: 1 }),
      report({ success: true }),
      report({ score: 1 }),
    ])
    expect(replies.map(({ accepted }) => accepted).sort()).toEqual([0, 0, 1])
    await registry.restart()
    expect(await report({ score: 1 })).toMatchObject({ accepted: 0, duplicates: 1, log_index: replies[0].log_index })
    expect(await seen()).toMatchObject([{ source: 'r', count: 1, mean: 1 }])
  })

  test('the last word stands, and a retry is told by its idempotency key', async () => {
    const { registry, router, report, seen } = await setUp()
    const observations = [{ task_id: 't', delegate_id: 'a', skill: 'code', score: 1 }]
    const first = () => router.observe({ observations }, { idempotencyKey: 'first' })
    const answer = await first()
    expect(await report({ score: 0 })).toMatchObject({ accepted: 1, replaced: 1 })
    expect(await first()).toEqual(answer)
    expect(await seen()).toMatchObject([{ count: 1, mean: 0 }])
    expect(await report({ score: 1 })).toMatchObject({ accepted: 1, replaced: 1 })
    expect(await seen()).toMatchObject([{ count: 1, mean: 1 }])
    await auditFolder(await exported(registry))
  })

  test('a batch that corrects itself ends on its last word, and adds nothing when it is sent again', async () => {
    const { report, seen } = await setUp()
    const batch = [{ score: 1 }, { score: 0 }, { score: 1 }, { score: 0.5 }]
    expect([await report(...batch), await report(...batch)]).toMatchObject([{ accepted: 4 }, { accepted: 0 }])
    expect(await report({ score: 0 }, { cost_usd: 1 })).toMatchObject({ accepted: 2 })
    expect(await seen()).toMatchObject([{ count: 1, mean: 0 }])
  })

  test("a correction stays with the first report's model version", async () => {
    const { registry, report, router } = await setUp()
    await report({ score: 1 })
    await registry.delegate('a', { model_version: 'v2' })
    const { log_index } = await report({ score: 0, model_version: 'v2' })
    expect((await router.getEntry({ index: log_index })).model_version).toBe('v1')
  })

  test('task ids belong to their reporter', async () => {
    const { registry, report, task, seen } = await setUp()
    await report({ score: 1 })
    const other = await registry.enrol('other', 'router')
    expect(await other.observe({ observations: [task({ score: 0 })] })).toMatchObject({ accepted: 1, replaced: 0 })
    expect((await seen()).map(({ source, mean }) => [source, mean]).sort()).toEqual([
      ['other', 0],
      ['r', 1],
    ])
  })

  test('a refused batch leaves no trace, even for a retry in the same commit', async () => {
    const { report } = await setUp()
    const [bad, good] = await Promise.allSettled([
      report({ score: 1 }, { delegate_id: 'nobody', score: 1 }),
      report({ score: 1 }),
    ])
    expect(bad.reason.message).toMatch(/^observations\[1\]: no delegate/)
    expect(bad.reason.item).toEqual({ position: 1, reason: expect.stringMatching(/^no delegate/) })
    expect(good.value).toMatchObject({ accepted: 1, duplicates: 0 })
  })
})

describe('what a report counts as', () => {
  test('a transport error tells of availability, and any other is a score of 0', async () => {
    const { report, seen } = await setUp()
    await report({ task_id: '1', score: 1 }, { task_id: '2', error: { code: 'TIMEOUT', category: 'transport' } })
    expect(await seen()).toMatchObject([{ count: 1, mean: 1 }])
    await report(
      { task_id: '3', error: { category: 'runtime', retryable: false } },
      { task_id: '4', error: 'wrong answer' },
    )
    expect(await seen()).toMatchObject([{ count: 3, mean: expect.closeTo(1 / 3, 3) }])
  })

  test('a future observed_at cannot pin a score', async () => {
    const scores = []
    for (const observed_at of [undefined, '2099-01-01T00:00:00Z']) {
      const clock = manualClock()
      const { router } = await setUp({ clock })
      await router.observe({ observations: reports('a', 50, 1, { observed_at }) })
      clock.advance(200 * 86_400_000)
      await router.observe({ observations: reports('a', 50, 0.2) })
      scores.push((await router.rank({ skill: 'code' })).delegates[0].trust_score)
    }
    expect(scores[1]).toBe(scores[0])
  })

  test('outputs are never stored, and messages only in the annex', async () => {
    const { report, router } = await setUp()
    const { log_index } = await report({
      error: { category: 'quality', message: 'too vague', partial_output: 'the draft' },
    })
    const entry = await router.getEntry({ index: log_index })
    expect(JSON.stringify(entry)).not.toContain('the draft')
    expect(entry.leaf).not.toContain('too vague')
    expect(entry.annex.message).toBe('too vague')
  })

  test('says so when a report names a version that is not on the card', async () => {
    const { report } = await setUp()
    expect((await report({ score: 0, model_version: 'v9' })).notes).toEqual([expect.stringMatching(/has not declared/)])
  })

  test.each([
    [{ score: 85 }, 'INVALID_REQUEST', /observations\[1\]\.score: must be from 0 to 1.*85/],
    [{ score: 1, error: 'failed' }, 'INVALID_REQUEST', /not both/],
    [{ error: { category: 'timeout' } }, 'INVALID_REQUEST', /error\.category: .*"runtime".*got "timeout"/],
    [{ scor: 1 }, 'INVALID_REQUEST', /no field "scor"/],
    [{ score: 1, skill: 'cod' }, 'UNKNOWN_SKILL', /"cod".*"code/],
    [{ score: 1, delegate_id: 'b' }, 'UNKNOWN_DELEGATE', /"b"/],
    [{ score: 1, observed_at: 1798883711000 }, 'INVALID_REQUEST', /observed_at.*RFC 3339/],
    [{ score: 1, decision_id: 'decision:999' }, 'NOT_FOUND', /decision_id/],
  ])('%j refuses the whole batch', async (bad, code, cause) => {
    const { registry, report } = await setUp()
    await expectRefusal(registry, () => report({ task_id: 'good', score: 1 }, bad), code, cause)
  })

  test('a batch holds up to 1,000', async () => {
    const { registry, router } = await setUp()
    expect((await router.observe({ observations: reports('a', 1000, 0.5) })).accepted).toBe(1000)
    await expectRefusal(
      registry,
      () => router.observe({ observations: reports('a', 1001, 0.5) }),
      'INVALID_REQUEST',
      /1,000/,
    )
  })
})

describeShared("the LDP SDK's provenance and errors", () => {
  test('are understood, and a delegate cannot mark its own work tool-verified', async () => {
    const { registry, router } = await setUp()
    const provenance = sharedJson('ldp-wire/provenance-with-lineage.json')
    const delegate = await registry.enrol(provenance.produced_by, 'delegate', { skills: ['code'] })
    const task = { task_id: 't', delegate_id: delegate.id, skill: 'code' }
    const logged = async (reporter, more) =>
      reporter.getEntry({ index: (await reporter.observe({ observations: [{ ...task, ...more }] })).log_index })
    expect(await logged(router, { score: 1, provenance })).toMatchObject({
      verification_status: 'tool_verified',
      cost_usd: 0.031,
      tokens_used: 6200,
    })
    expect(await logged(delegate, { score: 1, provenance })).toMatchObject({ verification_status: 'self_verified' })
    const error = sharedJson('ldp-wire/ldp-error.json')
    expect((await logged(router, { task_id: 'u', error })).error).toEqual({
      code: error.code,
      category: 'runtime',
      retryable: true,
    })
  })
})
