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
  expect(await s.logged()).toMatchObject([{ error: { retryable: true } }, { score: 0, latency_ms: 20 }])
  expect(await s.json('void admin --since 2020-01-01')).toMatchObject({ voided: 1 })
})

it('reads the same reports from CSV as a spreadsheet saves it, JSON and JSON Lines', async () => {
  const s = await withDelegate()
  const rows = [
    { task_id: 't1', delegate_id: 'fixer', score: 0.85, cost_usd: 0.5, observed_at: '2026-02-01T00:00:00Z' },
    { task_id: 't2', delegate_id: 'fixer', error: { category: 'runtime' }, observed_at: '2026-02-13 00:00:00' },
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
