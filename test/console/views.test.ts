import { expect, test } from 'vitest'
import { order, reports } from '../support/registry.ts'
import { startScene } from './scene.ts'

test('the leaderboard is the ranking, and a search keeps each rank', async () => {
  const { router } = await startScene()
  for (const filters of [{}, { strategy: 'cost', min_trust: 0.2 }, { as_of: '2026-03-02T12:00:00Z' }]) {
    const { delegates } = await router.rank({ skill: 'code', ...filters })
    const rows = delegates.map(({ lineage: _, ...row }) => row)
    expect((await router.leaderboard({ skill: 'code', ...filters })).delegates).toEqual(rows)
  }
  const found = await router.leaderboard({ skill: 'code', search: 'ER', offset: 1 })
  expect(found).toMatchObject({ total: 3, matches: 2, delegates: [{ delegate_id: 'boaster', rank: 3 }] })
  expect((await router.leaderboard({ skill: 'code', delegate_id: 'steady' })).delegates).toMatchObject([{ rank: 2 }])
  expect(order(await router.leaderboard({ skill: 'code', offset: 1, limit: 1 }))).toEqual(['steady'])
})

test('each point of trust over time is what the ranking said then, and there are few', async () => {
  const { router, admin, boaster, clock, top, lab } = await startScene()
  for (let day = 0; day < 6; day++) {
    await router.observe({ observations: reports('leader', 50, 0.8) })
    clock.advance(86_400_000)
  }
  await lab.revoke({ id: top.id, reason: 'leaked' })
  const { points, events } = await router.trustHistory({ id: 'leader', skill: 'code' })
  expect(events.map(({ kind, detail }) => `${kind} ${detail}`)).toEqual([
    'attestation lab',
    'version v2',
    'attestation lab',
    'revocation lab',
  ])
  expect([points.length > 24, points.length <= 49]).toEqual([true, true])
  for (const { at, log_size, quality } of points) {
    const then = await router.rank({ skill: 'code', delegates: ['leader'], as_of: at, log_size })
    expect(quality).toEqual(then.delegates[0].quality)
  }
  await admin.setStatus({ id: 'leader', status: 'suspended' })
  expect((await admin.trustHistory({ id: 'leader', skill: 'code' })).points.at(-1).quality).toBeNull()
  await expect(boaster.trustHistory({ id: 'leader', skill: 'code' })).rejects.toMatchObject({ code: 'FORBIDDEN' })
})

test('the feed finds entries by part of an id, newest first, and not by their random text', async () => {
  const { admin, top } = await startScene()
  const kinds = async (query) => (await admin.searchLog(query)).entries.map(({ kind }) => kind)
  expect(await kinds({ search: 'TASK-1' })).toEqual(['observation', 'observation', 'decision'])
  expect(await kinds({ search: 'steady', kind: 'revocation' })).toEqual(['revocation'])
  expect(await kinds({ search: top.id })).toEqual(['reply', 'attestation'])
  expect(await kinds({ search: top.jws.slice(0, 20) })).toEqual([])
  const { next_cursor } = await admin.searchLog({ search: 'task-1', limit: 2 })
  expect(await kinds({ search: 'task-1', cursor: next_cursor })).toEqual(['decision'])
})
