// Observations and scores from the tables that an import reads.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openFile } from '../../src/importers/observations/file.ts'
import { observationsIn } from '../../src/importers/observations/read.ts'
import { scoresIn } from '../../src/importers/observations/scores.ts'
import { fixture, folderOf } from '../importers/support.ts'

const skill = 'code'
const written = (text, name = 'a.csv') => join(folderOf({ [name]: text }), name)
const lines = (...rows) => written(rows.map((row) => JSON.stringify(row)).join('\n'), 'a.jsonl')

async function read(path, options = {}) {
  const [rows, notes] = [[], []]
  const file = await openFile(path, options, (text) => notes.push(text))
  await (scoresIn(file) ?? observationsIn(file, options.ungraded))((row) => rows.push(row))
  return { rows, notes }
}

test('a workbook and a Parquet file give the results that an import counts', async () => {
  const mean = (rows) => rows.reduce((sum, { score = 0 }) => sum + score, 0) / rows.length
  const { rows } = await read(fixture('sheets.xlsx'), { skill, sheet: 'Results' })
  expect(mean(rows.filter(({ delegate_id }) => delegate_id === 'beta'))).toBe(0.3125)
  const parquet = await read(fixture('rows-snappy.parquet'), { skill })
  expect(parquet.rows[1]).toMatchObject({ task_id: '2', score: 0.1, cost_usd: 0.3 })
  expect(mean(parquet.rows)).toBe(0.75)
})

test('a row that ended in an error is a failure, unless errors are skipped', async () => {
  const path = written(
    'task,agent,score,status,exception\n1,a,1,,\n2,a,error,,\n3,a,Timeout,,\n4,a,,crashed,\n5,a,,,boom',
  )
  for (const ungraded of [false, true]) {
    const { rows, notes } = await read(path, { skill, ungraded })
    expect(rows.map(({ error }) => error)).toEqual([undefined, 'error', 'Timeout', 'crashed', 'boom'])
    expect(notes.at(-1)).toContain('counted 4 rows that ended in an error as failed')
  }
  const { rows, notes } = await read(path, { skill, skipErrors: true })
  expect([rows.length, notes.at(-1)]).toEqual([1, 'left out 4 rows that ended in an error'])
})

test("an error among late scores may be the grader's, and is refused", async () => {
  const path = written('task_id,name,score\n1,review,1\n2,review,error')
  await expect(read(path)).rejects.toThrow(/line 3: .*write 0 if the task failed, or pass --skip-errors/)
  expect((await read(path, { skipErrors: true })).rows).toEqual([{ task_id: '1', name: 'review', score: 1 }])
})

test('JSON with other names is a table, even if an error comes in a late row', async () => {
  const rows = Array.from({ length: 300 }, (_, id) => ({ instance_id: id, model: 'a', resolved: true }))
  const found = await read(lines(...rows, { instance_id: 'last', model: 'a', error: 'boom' }), { skill })
  expect([found.rows[0].score, found.rows[300].error]).toEqual([1, 'boom'])
  const stars = await read(lines({ task_id: 't', stars: 4 }), { scoreColumn: 'stars', scale: 5 })
  expect(stars.rows).toEqual([{ task_id: 't', score: 0.8 }])
  await expect(read(lines({ task_id: 't', delegate_id: 'a', skill, scroe: 1 }))).rejects.toThrow('no field "scroe"')
})

test('JSON names a delegate as a table does, however its accents are encoded', async () => {
  const { rows } = await read(lines({ task_id: 't', delegate_id: 'modèle'.normalize('NFD'), skill, score: 1 }))
  expect(rows[0].delegate_id).toBe('modèle')
})

test("a task's input is not sent as its id, and one metric does not correct another", async () => {
  const { rows } = await read(written('question,agent,score\nWho is the patient?,a,1'), { skill })
  expect(rows[0].task_id).not.toContain('patient')
  const mixed = written('task,agent,metric,score\n1,a,f1,0.5\n1,a,recall,1')
  await expect(read(mixed, { skill })).rejects.toThrow('line 3: the rows mix the metrics')
})
