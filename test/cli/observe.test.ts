import { expect, it } from 'vitest'
import { reports } from '../support/registry.ts'
import { session } from './support.ts'

async function withDelegate() {
  const s = await session()
  await s.delegate('fixer')
  const logged = async () => (await s.admin.history({ kind: 'observation', proofs: false })).entries
  return { ...s, logged }
}

const lines = (rows) => rows.map((row) => JSON.stringify(row)).join('\n')

it('reports one task, corrects it, and voids it', async () => {
  const s = await withDelegate()
  const task = 'observe --delegate fixer --skill code --task t1'
  expect(await s.refusal(`${task} --score 85`)).toContain('divide a percentage by 100')
  await s.text(`${task} --error timeout --retryable`)
  expect(await s.json(`${task} --failure --latency-ms 20`)).toMatchObject({ accepted: 1, replaced: 1 })
  expect(await s.logged()).toMatchObject([{ outcome: 'unavailable' }, { score: 0, latency_ms: 20 }])
  expect(await s.json('void admin --since 2020-01-01')).toMatchObject({ voided: 1 })
})

it('reads the same reports from CSV as a spreadsheet saves it, JSON and JSON Lines', async () => {
  const s = await withDelegate()
  const rows = [
    { task_id: 't1', delegate_id: 'fixer', score: 0.85, cost_usd: 0.5, observed_at: '2026-02-01T00:00:00Z' },
    { task_id: 't2', delegate_id: 'fixer', error: { category: 'transport' }, observed_at: '2026-02-13 00:00:00' },
  ]
  const csv =
    'Last month\r\n\r\nTask ID;Delegate;Score;Cost USD;Error;Retryable;Date\r\nt1;fixer;85%;0,5;;;01/02/2026\r\nt2;fixer;;;boom;WAHR;13/02/2026\r\n'
  s.write('a.csv', Buffer.from(`\ufeff${csv}`, 'utf16le'))
  s.write('a.json', JSON.stringify({ observations: rows }))
  expect(await s.json('observe a.csv --skill code')).toMatchObject({ accepted: 2 })
  expect(await s.json('observe a.json --skill code')).toMatchObject({ accepted: 0, duplicates: 2 })
  expect(await s.json('observe --skill code', { input: lines(rows) })).toMatchObject({ accepted: 0, duplicates: 2 })
})

it('checks the whole file before it sends the first batch', async () => {
  const s = await withDelegate()
  const good = reports('fixer', 2100, 0.5)
  const size = await s.size()
  const faults = [
    [{ score: 85 }, 'score: must be from 0 to 1'],
    [{ delegate_id: 'nobody' }, 'no delegate has the id "nobody"'],
    [{ skill: 'chess' }, '"fixer" has no skill "chess"'],
  ]
  for (const [fault, cause] of faults) {
    expect(await s.refusal('observe -', { input: lines([...good, { ...good[0], ...fault }]) })).toContain(
      `line 2101: ${cause}`,
    )
  }
  expect(await s.size()).toBe(size)
  s.write('a.csv', `task_id,delegate_id,skill,score\n${good.map((row) => Object.values(row)).join('\n')}`)
  expect(await s.json('observe a.csv')).toMatchObject({ accepted: 2100 })
  expect(await s.size()).toBe(size + 2100)
})

it('logs calls with no outcome only when it is told that they have none', async () => {
  const s = await withDelegate()
  s.write('misspelt.csv', 'task_id,delegate_id,scroe,latency_ms\nt1,fixer,1,20\n')
  s.write('blank.csv', 'task_id,delegate_id,score,latency_ms\nt2,fixer,,20\nt3,fixer,skipped,20\n')
  s.write('null.jsonl', lines([{ task_id: 't4', delegate_id: 'fixer', score: null }]))
  s.write(
    'calls.csv',
    'task_id,delegate_id,cost_usd,Attempt\nt5,fixer,0.5,\ntask_id,delegate_id,cost_usd,Attempt\nt6,fixer,,2\n',
  )
  expect(await s.refusal('observe misspelt.csv --skill code')).toMatch(/there is no score among.*--ungraded/)
  expect(await s.refusal('observe blank.csv --skill code')).toMatch(/no row has a score in column "score".*--ungraded/)
  expect(await s.refusal('observe null.jsonl --skill code')).toMatch(/line 1: give a score.*--ungraded/)
  expect(await s.logged()).toEqual([])

  for (const file of ['blank.csv', 'null.jsonl', 'calls.csv']) await s.text(`observe ${file} --skill code --ungraded`)
  await s.text('observe --delegate fixer --skill code --task t7 --attempt 3')
  expect((await s.logged()).map(({ task_id, outcome, attempt }) => [task_id, outcome, attempt])).toEqual(
    [['t2'], ['t4'], ['t5'], ['t6', 2], ['t7', 3]].map(([task, attempt]) => [task, 'ungraded', attempt]),
  )
  expect(await s.text('history fixer')).toContain('ungraded on task t6, as a fallback')
  expect(await s.text('lineage t6')).toContain('ungraded (fallback)')

  s.write('bad.csv', 'task_id,delegate_id,score,attempt\nt8,fixer,1,second\n')
  expect(await s.refusal('observe bad.csv --skill code')).toContain('line 2: "second" is not the number of an attempt')
})

it('sends late scores, from options or from a file that names no delegate', async () => {
  const s = await withDelegate()
  await s.admin.observe({
    observations: ['t1', 't2'].map((task_id) => ({ task_id, delegate_id: 'fixer', skill: 'code' })),
  })
  s.write('scores.csv', '\ufeffReviews\r\nTask ID;Name;Score\r\nt1;review;0,5\r\n;;\r\nt2;review;pass\r\n')
  expect(await s.text('observe scores.csv')).toBe('Logged 2 scores.\n')
  s.write('scores.jsonl', lines(['t1', 'typo'].map((task_id) => ({ task_id, score: 0 }))))
  expect(await s.refusal('observe scores.jsonl')).toMatch(/line 2: .*no decision or report for the task "typo"/)
  expect(await s.json('observe --task t1 --name tests --success')).toMatchObject({ accepted: 1 })
  expect((await s.logged()).map(({ score }) => score)).toEqual([undefined, undefined, 0.5, 1, 0.75])
})
