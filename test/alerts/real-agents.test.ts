import { readFileSync } from 'node:fs'
import { parse } from 'csv-parse/sync'
import { expect, test } from 'vitest'
import { sha256 } from '#platform'
import { describeShared, sharedPath } from '../support/shared.ts'
import { world } from './support.ts'

const SEEDS = Number(process.env.ALERT_SEEDS ?? 3)

const shuffled = (items, seed) =>
  items
    .map((item) => [Buffer.from(sha256(`${seed} ${item}`)).readUInt32BE(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item)

const readRows = () => parse(readFileSync(sharedPath('real/matrix/swebench_bash_only.csv')), { columns: true })

describeShared('twelve steady real agents over 500 tasks', () => {
  test('raise no alert when they are reported one after another, though one ends on a bad run', async () => {
    const rows = readRows()
    const agents = [...new Set(rows.map(({ agent }) => agent))].slice(0, 12)
    const { router, delegate, events } = await world()
    for (const delegate_id of agents) {
      await delegate(delegate_id)
      const own = rows.filter(({ agent }) => agent === delegate_id)
      await router.observe({
        observations: own.map(({ task, score }) => ({
          task_id: task,
          delegate_id,
          skill: 'code',
          score: Number(score),
        })),
      })
    }
    expect(await events()).toEqual([])
  })

  test.each(Array.from({ length: SEEDS }, (_, seed) => seed))('raise no event, with seed %i', async (seed) => {
    const rows = readRows()
    const scores = new Map(rows.map(({ agent, task, score }) => [`${agent} ${task}`, Number(score)]))
    const agents = shuffled([...new Set(rows.map(({ agent }) => agent))], seed).slice(0, 12)
    const inFile = [...new Set(rows.map(({ task }) => task))]
    // The file's own order has one project's tasks after another's.
    const tasks = seed === 0 ? inFile : shuffled(inFile, seed)
    const { router, delegate, clock, events } = await world()
    await Promise.all(agents.map((agent) => delegate(agent)))
    for (let start = 0; start < tasks.length; start += 20) {
      const observations = tasks.slice(start, start + 20).flatMap((task_id) =>
        agents.map((delegate_id) => ({
          task_id,
          delegate_id,
          skill: 'code',
          score: scores.get(`${delegate_id} ${task_id}`),
        })),
      )
      await router.observe({ observations })
      clock.advance(120_000)
      expect(await events()).toEqual([])
    }
  })
})
