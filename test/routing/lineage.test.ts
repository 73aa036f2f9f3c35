import { expect, test } from 'vitest'
import { reports } from '../support/registry.ts'
import { refusal, scene } from './support.ts'

async function chain() {
  const world = await scene()
  const [x, y, z] = await Promise.all(
    ['x', 'y', 'z'].map((id) => world.registry.enrol(id, 'delegate', { skills: ['code'] })),
  )
  const call = (by, delegate_id, fields) => world.report({ delegate_id, score: 1, ...fields }, by)
  return { ...world, x, y, z, call }
}

const outline = ({ hops }) => hops.map((hop) => `${hop.depth} ${hop.reported_by}>${hop.delegate_id} ${hop.source}`)

test('reporters join only along a call, and each sees its own part', async () => {
  const { registry, router, x, y, z, call } = await chain()
  const other = await registry.enrol('other', 'router')
  const decision = await router.decide({ skill: 'code', task_id: 't' })
  await call(router, 'a', { score: 0 })
  await call(router, 'x', { score: 0.2 })
  await call(router, 'x', { provenance: { verification_status: 'tool_verified' } })
  await call(x, 'x', { provenance: { verification_status: 'human_verified' } })
  await call(x, 'y', { task_id: 'sub', parent_task_id: 't' })
  await call(y, 'b', { task_id: 'sub', provenance: { lineage: [{ delegate_id: 'b' }, { delegate_id: 'outsider' }] } })
  await call(z, 'b')
  await call(other, 'new')

  const own = await router.lineage({ id: 't' })
  const below = ['0 x>x self_report', '1 x>y report', '2 y>b report', '3 y>outsider provenance']
  expect(outline(own)).toEqual(['0 router>a report', '0 router>x report', ...below])
  expect(own.hops.map(({ parent }) => parent)).toEqual([null, null, null, 1, 3, 4])
  expect(own.hops.slice(1, 3)).toMatchObject([
    { verification_status: 'tool_verified', score: 1 },
    { verification_status: 'self_verified' },
  ])
  expect(own).toMatchObject({ decisions: [decision], problems: [], truncated: false })

  const delegates = await x.lineage({ id: 't' })
  expect([outline(delegates), delegates.decisions]).toEqual([['0 router>x report', ...below], []])
  expect(outline(await other.lineage({ id: 't' }))).toEqual(['0 other>new report'])
  expect(outline(await registry.admin.lineage({ id: 't' }))).toEqual([
    ...outline(own),
    '0 z>b report',
    '0 other>new report',
  ])
  expect(await registry.admin.lineage({ id: 't', reporter: 'router' })).toEqual(own)
  await expect(other.lineage({ id: 'sub' })).rejects.toMatchObject(refusal('NOT_FOUND'))
  await expect(other.lineage({ id: 't', reporter: 'router' })).rejects.toMatchObject(refusal('FORBIDDEN'))
})

test('cycles are caught: between reporters, in a provenance, and among parent tasks', async () => {
  const { router, x, y, call } = await chain()
  await call(router, 'x')
  await call(x, 'y')
  await call(y, 'x')
  const lineage = ['a', 'a', 'b', 'a'].map((delegate_id) => ({ delegate_id }))
  await call(router, 'a', { task_id: 'told', provenance: { lineage } })
  await call(router, 'a', { task_id: 'egg', parent_task_id: 'hen' })
  await call(router, 'a', { task_id: 'hen', parent_task_id: 'egg' })
  for (const [id, hop] of [
    ['t', 2],
    ['told', 2],
    ['egg', 1],
  ]) {
    expect((await router.lineage({ id })).problems).toMatchObject([{ code: 'cycle', hop }])
  }
})

test("depth beyond a contract's is caught, though the provenance hid it", async () => {
  const { router, register, x, y, call } = await chain()
  await call(router, 'x', { contract_id: await register({ policy: { max_delegation_depth: 1 } }) })
  await call(x, 'y')
  expect((await router.lineage({ id: 't' })).problems).toEqual([])
  await call(y, 'z')
  expect((await router.lineage({ id: 't' })).problems).toMatchObject([{ code: 'depth_exceeded', hop: 2 }])
})

test('a huge task is cut short, and says so', async () => {
  const { router } = await scene()
  for (const batch of [0, 1]) {
    const subtask = (_, n) => ({
      task_id: `${batch}-${n}`,
      parent_task_id: 't',
      delegate_id: 'a',
      skill: 'code',
      score: 1,
    })
    await router.observe({ observations: Array.from({ length: 600 }, subtask) })
  }
  const { hops, truncated } = await router.lineage({ id: 't' })
  expect([hops.length, truncated]).toEqual([1000, true])
})

test("claiming a call after its true caller shows nothing of the delegate's subtasks", async () => {
  const { registry, router, x, y, z, call } = await chain()
  const rival = await registry.enrol('rival', 'router')
  await call(x, 'y', { task_id: 'secret', parent_task_id: 't' })
  await router.decide({ skill: 'code', task_id: 't', delegates: ['x'] })
  await call(rival, 'x')
  await call(router, 'x')
  await call(z, 'x')
  await call(rival, 'z')

  const check = async () => {
    expect(outline(await router.lineage({ id: 't' }))).toEqual(['0 router>x report', '1 x>y report'])
    expect(outline(await rival.lineage({ id: 't' }))).toEqual(['0 rival>x report', '0 rival>z report', '1 z>x report'])
    expect(outline(await z.lineage({ id: 't' }))).toEqual(['0 rival>z report', '1 z>x report'])
    expect(outline(await x.lineage({ id: 't' }))).toContain('1 x>y report')
    expect(outline(await registry.admin.lineage({ id: 't', reporter: 'rival' }))).toContain('1 x>y report')
  }
  await check()
  // Callers are found another way once the task id is crowded.
  await y.observe({ observations: reports('y', 1000, 1, { parent_task_id: 't' }) })
  await check()
})

test("one party's volume hides nothing of another's task", async () => {
  const { registry, router, x, y, call } = await chain()
  const decision = await router.decide({ skill: 'code', task_id: 't', delegates: ['x'] })
  await call(router, 'x')
  await call(router, 'y')
  for (let batch = 0; batch < 21; batch++) {
    await x.observe({ observations: reports('x', 1000, 1, { parent_task_id: 't' }) })
  }
  expect((await router.explainTask({ id: 't' })).decisions[0].outcomes).toHaveLength(2)
  expect((await router.explainDecision({ id: decision.id })).outcomes).toHaveLength(2)
  await expect(registry.admin.explainTask({ id: 't' })).rejects.toMatchObject(refusal('TOO_LARGE', /name its router/))
  expect((await registry.admin.explainTask({ id: 't', router: 'router' })).decisions).toHaveLength(1)

  const seen = await router.lineage({ id: 't' })
  expect(outline(seen).filter((hop) => hop.includes('router'))).toEqual(['0 router>x report', '0 router>y report'])
  expect(seen).toMatchObject({ decisions: [decision], truncated: true })
  const own = await y.lineage({ id: 't' })
  expect([outline(own), own.truncated]).toEqual([['0 router>y report'], false])
})
