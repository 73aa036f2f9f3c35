import { expect, test } from 'vitest'
import { auditFolder, entriesOf, exported, forge } from '../audit/support.ts'
import { manualClock } from '../support/registry.ts'
import { scene } from './support.ts'

const DOWN = { error: { category: 'transport' } }

test('a task scores the mean of its names, and keeps the rest of its report', async () => {
  const s = await scene()
  const decision = await s.router.decide({ skill: 'code', task_id: 't', delegates: ['a'] })
  const call = s.call('t', 'a', { cost_usd: 0.5, latency_ms: 20, decision_id: decision.id })
  await s.report(call)
  expect(await s.router.score({ task_id: 't', name: 'tests', score: 1 })).toMatchObject({ accepted: 1, waiting: 0 })
  await s.router.score({ task_id: 't', name: 'review', score: 0.5 })
  expect((await s.latest())['t a']).toMatchObject({ ...call, score: 0.75 })
  await s.router.score({ task_id: 't', name: 'review', score: 0 })
  const size = await s.size()
  expect(await s.router.score({ task_id: 't', name: 'review', score: 0 })).toMatchObject({ accepted: 0, duplicates: 1 })
  expect(await s.report(call)).toMatchObject({ duplicates: 1 })
  expect(await s.size()).toBe(size)
  const [ranked] = (await s.router.rank({ skill: 'code', delegates: ['a'] })).delegates
  expect(JSON.stringify(ranked.lineage)).toMatch(/"count":1,.*"mean":0.5\b/)

  await s.report(s.call('t', 'a', { score: 0.2 }))
  expect((await s.scores())['t a']).toBeCloseTo(0.4)
  await s.router.score({ task_id: 't', score: 0.8 })
  expect((await s.scores())['t a']).toBeCloseTo(0.6)
  await s.expectSound()
})

const TASKS = {
  'a fallback': [[['a', DOWN], ['b']], { 't a': null, 't b': 0.9 }],
  'a retry': [
    [
      ['a', DOWN],
      ['a', { task_id: 't#attempt-2', parent_task_id: 't' }],
    ],
    { 't a': null, 't#attempt-2 a': 0.9 },
  ],
  'an accepted step': [
    [
      ['a', { score: 0.2 }],
      ['b', { score: 0.7, attempt: 2 }],
    ],
    { 't a': 0.2, 't b': 0.9 },
  ],
  'the best of rejected steps': [
    [
      ['a', { score: 0.1 }],
      ['b', { score: 0.4, attempt: 2 }],
      ['c', { score: 0.3, attempt: 3 }],
    ],
    { 't a': 0.1, 't b': 0.9, 't c': 0.3 },
  ],
  'an output after a violation': [
    [
      ['a', { violations: ['output_invalid'] }],
      ['b', { attempt: 2 }],
    ],
    { 't a': null, 't b': 0.9 },
  ],
}

test.each(Object.entries(TASKS))('a score finds %s, whenever it arrives', async (_name, [steps, expected]) => {
  const s = await scene()
  for (let at = 0; at <= steps.length; at++) {
    const task_id = `t${at}`
    const named = (value) => JSON.parse(JSON.stringify(value).replace(/"t(["# ])/g, `"${task_id}$1`))
    const calls = steps.map(([delegate, more]) => named(s.call('t', delegate, more)))
    await s.router.decide({ skill: 'code', task_id, delegates: ['a'] })
    for (const call of calls.slice(0, at)) await s.report(call)
    await s.router.score({ task_id, score: 0.9 })
    for (const call of calls.slice(at)) await s.report(call)
    expect(await s.scores()).toMatchObject(named(expected))
    for (const call of calls)
      expect(!!(await s.latest())[`${call.task_id} ${call.delegate_id}`].fallback).toBe(call.attempt > 1)
  }
  await s.expectSound()
})

test('a retry of a task with a long id is told from that of another with the same start', async () => {
  const s = await scene()
  const stem = 'x'.repeat(120)
  await s.report(s.call(`${stem}1`, 'a', DOWN), s.call(`${stem}#attempt-2`, 'a', { parent_task_id: `${stem}1` }))
  await s.report(s.call(`${stem}2`, 'a', DOWN))
  expect(await s.router.score({ task_id: `${stem}2`, score: 0 })).toMatchObject({ waiting: 1 })
  await s.router.score({ task_id: `${stem}1`, score: 1 })
  expect((await s.scores())[`${stem}#attempt-2 a`]).toBe(1)
  await s.expectSound()
})

test('an early score survives a restart, and meets a report that is in the same commit', async () => {
  const s = await scene()
  const tasks = Array.from({ length: 20 }, (_, n) => `t${n}`)
  await Promise.all([...tasks, 'slow'].map((task_id) => s.router.decide({ skill: 'code', task_id, delegates: ['a'] })))
  await Promise.all(
    tasks.flatMap((task_id) => [s.router.score({ task_id, score: 0.5 }), s.report(s.call(task_id, 'a'))]),
  )
  expect(await s.router.score({ task_id: 'slow', score: 0.5 })).toMatchObject({ accepted: 1, waiting: 1 })
  await s.restart()
  await s.report(s.call('slow', 'a'))
  expect(Object.values(await s.scores())).toEqual(Array(21).fill(0.5))
  await s.expectSound()
})

test("a contract's violations outlast a good score", async () => {
  const s = await scene()
  const { id } = await s.router.registerContract({
    contract_id: 'c',
    objective: 'o',
    trust_bounds: { max_duration_seconds: 1 },
  })
  await s.report(s.call('t', 'a', { contract_id: id, latency_ms: 5000 }))
  await s.router.score({ task_id: 't', score: 1 })
  expect((await s.latest())['t a']).toMatchObject({ score: 1, outcome: 'failed', violations: ['duration_exceeded'] })
  await s.expectSound()
})

test('a batch with a bad score logs nothing, and names it', async () => {
  const s = await scene()
  await s.report(s.call('t', 'a'), s.call('both', 'a'), s.call('both', 'b'))
  const other = await s.enrol('other', 'router')
  const size = await s.size()
  const refusal = (scores, client = s.router) => client.score({ scores }).catch((error) => error)
  const good = { task_id: 't', score: 1 }
  expect(await refusal([good, { task_id: 'tt', score: 1 }])).toMatchObject({ code: 'NOT_FOUND', item: { position: 1 } })
  expect(await refusal([good], other)).toMatchObject({ code: 'NOT_FOUND' })
  expect(await refusal([{ task_id: 'both', score: 1 }])).toMatchObject({ code: 'CONFLICT' })
  expect(await refusal(Array.from({ length: 51 }, (_, n) => ({ ...good, name: `n${n}` })))).toMatchObject({
    code: 'TOO_LARGE',
  })
  await expect(s.router.score({ task_id: 't' })).rejects.toThrow('score is required')
  await expect(s.router.score({ ...good, scores: [good] })).rejects.toThrow('not both')
  expect(await s.size()).toBe(size)
})

test('voiding takes back the scores of its period, even those that were waiting', async () => {
  const clock = manualClock()
  const s = await scene({ clock })
  await s.report(s.call('t', 'a', { score: 1 }))
  await s.router.decide({ skill: 'code', task_id: 'early', delegates: ['b'] })
  const trust = async () => (await s.router.rank({ skill: 'code', delegates: ['a'] })).delegates[0].trust_score
  const before = await trust()
  clock.advance(1000)
  await s.router.score({ scores: ['t', 'early'].map((task_id) => ({ task_id, name: 'broken', score: 0 })) })
  expect(await trust()).toBeLessThan(before)
  await s.admin.voidObservations({ id: 'router', since: clock.iso() })
  expect(await trust()).toBeCloseTo(before, 6)
  await s.report(s.call('early', 'b'))
  await s.router.score({ task_id: 't', name: 'sound', score: 0.5 })
  expect(await s.scores()).toEqual({ 't a': 0.75, 'early b': null })
  await s.expectSound()
})

test('an audit finds a score that was invented, changed or left without effect', async () => {
  const s = await scene()
  await s.report(s.call('t', 'a'))
  await s.router.score({ task_id: 't', name: 'review', score: 0.2 })
  const dir = await exported(s)
  const entries = entriesOf(dir)
  const [score, correction] = entries.splice(-2)
  const audit = (...ending) => auditFolder(forge(dir, [...entries, ...ending], s.server().registry.keyring.log))
  await audit(score, correction)
  await expect(audit(correction)).rejects.toThrow('no score entry before it')
  await expect(audit(score, { ...correction, score: 1 })).rejects.toThrow('not the mean')
  await expect(audit({ ...score, score: 0.1 }, correction)).rejects.toThrow('no score entry before it')
  await expect(audit(score)).rejects.toMatchObject({
    log_index: entries.length,
    message: expect.stringMatching(/but the log gives/),
  })
})
