import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate'
import { describe, expect, it } from 'vitest'
import { readMatrix } from '../../src/importers/observations/matrix.ts'
import { taskSetDigest } from '../../src/protocol/stored/task-results.ts'
import { figures, fixture, folderOf, read, reader, refusal } from './support.ts'

const csv = reader('results.csv')
const range = (length) => Array.from({ length }, (_, at) => at)
const asLines = (rows) => rows.map((row) => JSON.stringify(row)).join('\n')

describe('JSON', () => {
  const rows = range(300).map((task) => ({ model: 'a', task, score: task < 290 ? true : null }))
  const failed = rows.map((row) => (row.score ? row : { ...row, error: 'HTTP 500' }))

  it.each([
    ['rows.jsonl', asLines(failed)],
    ['rows.json', failed],
    ['wrapped.json', { version: 1, data: failed }],
  ])('reads a column that only late rows of %s have', async (name, content) => {
    expect(figures(await reader(name)(content))).toEqual([['a', 'repair', 290 / 300, 300]])
  })

  it('names a nested member by its path', async () => {
    const nested = [{ model: 'a', task: 't', metrics: { f1: 0.5 } }]
    expect(figures(await reader('a.json')(nested, { scoreColumn: 'metrics.f1' }))[0][2]).toBe(0.5)
  })
})

describe('Parquet, as pyarrow writes it', () => {
  it.each(['none', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4'])('is read with the compression %s', async (codec) => {
    const { claims } = await read(fixture(`rows-${codec}.parquet`))
    expect(claims).toMatchObject([
      { quality_score: 0.75, sample_size: 4, cost_per_call_usd: 0.3, valid_from: '2026-01-05T00:00:00.000Z' },
    ])
    expect(claims[0].task_results[1]).toEqual({ task_id: '2', score: 0.1, cost_usd: 0.3 })
  })

  it('has a column for each field of a struct', async () => {
    expect(figures(await read(fixture('rows-none.parquet'), { scoreColumn: 'metrics.f1' }))[0][2]).toBe(0.5)
  })

  it('is refused when it is cut short', async () => {
    const bytes = readFileSync(fixture('rows-zstd.parquet')).subarray(0, 500)
    expect(await refusal(reader('a.parquet')(bytes))).toContain('damaged or cut short')
  })
})

describe('a workbook, as openpyxl writes it', () => {
  const path = fixture('sheets.xlsx')

  it('asks which sheet is meant, and refuses an error cell', async () => {
    expect(await refusal(read(path))).toMatch(/"Results", "Draft".*--sheet/)
    expect(await refusal(read(path, { sheet: 'Draft' }))).toContain('row 3: "#DIV/0!"')
    const found = await read(path, { sheet: 'Results' })
    expect(figures(found)).toEqual([
      ['modèle', 'repair', 0.625, 4],
      ['beta', 'repair', 0.3125, 4],
    ])
    expect(found.claims[0].valid_from).toBe('2026-01-25T00:00:00.000Z')
  })

  it('never divides cells that may be formatted as percentages', async () => {
    expect(await refusal(read(path, { sheet: 'Results', scale: 100 }))).toContain('--scale 1')
  })

  it.each(['<v />', '<v>0</v>'])('refuses a formula that was stored uncalculated, with %s', async (stored) => {
    const withResult = (result) => {
      const parts = unzipSync(readFileSync(path))
      const text = (at, words) => `<c r="${at}" t="str"><v>${words}</v></c>`
      const rows = `<row r="1">${text('A1', 'model')}${text('B1', 'score')}</row><row r="2">${text('A2', 'a')}<c r="B2"><f>1/2</f>${result}</c></row>`
      for (const name of Object.keys(parts).filter((name) => name.startsWith('xl/worksheets/')))
        parts[name] = strToU8(`<worksheet><sheetData>${rows}</sheetData></worksheet>`)
      return reader('a.xlsx')(zipSync(parts), { sheet: 'Results', sampleSize: 2 })
    }
    expect(await refusal(withResult(stored))).toMatch(/row 2.*formula with no result/)
    expect(figures(await withResult('<v>0.5</v>'))).toEqual([['a', 'repair', 0.5, 2]])
  })

  it('is refused when one far cell makes it huge', async () => {
    const parts = unzipSync(readFileSync(path))
    const name = 'xl/worksheets/sheet1.xml'
    parts[name] = strToU8(strFromU8(parts[name]).replace('r="A2"', 'r="XFD1048576"'))
    expect(await refusal(reader('a.xlsx')(zipSync(parts)))).toContain('limit of 20000000 cells')
  })
})

describe('a wide table', () => {
  it.each([
    ['task;topic;a;b\nt1;law;1,0;0,5\nt2;tax;error;0,5', {}],
    ['Results\n\nid,a,b,Average\nt1,pass,0.5,0.75\nt2,fail,0.5,0.25\nMean,0.5,0.5,0.5', {}],
    [',a,b\nt1,1,0.5\nt2,0,0.5', { wide: 'agents' }],
    ['model,t1,t2\na,1,0\nb,0.5,0.5', { wide: 'tasks' }],
    [',t1,t2\na,1,0\nb,0.5,0.5', { wide: 'tasks' }],
  ])('is read from %j', async (content, options) => {
    expect(figures(await csv(content, options))).toEqual([
      ['a', 'repair', 0.5, 2],
      ['b', 'repair', 0.5, 2],
    ])
    if (options.wide) expect(await refusal(csv(content))).toContain('--wide')
  })

  it('may have a column for each benchmark', async () => {
    const found = await csv('model,arc,gsm\na,0.5,0.25', { wide: 'benchmarks', sampleSize: 8 })
    expect(figures(found)).toEqual([
      ['a', 'arc', 0.5, 8],
      ['a', 'gsm', 0.25, 8],
    ])
  })

  it('does not take metrics for agents', async () => {
    expect(await refusal(csv('id,precision,recall\nt1,1,0'))).toContain('--score-column')
  })

  it('can be replayed by the simulator', async () => {
    const folder = folderOf({ 'a.csv': ['task,a,b', ...range(10).map((task) => `t${task},1,0`)].join('\n') })
    expect(await readMatrix(join(folder, 'a.csv'), () => {})).toEqual({
      scores: [Array(10).fill(1), Array(10).fill(0)],
    })
  })
})

it('gives the simulator one agent for the spellings that an import merges', async () => {
  const rows = range(10).flatMap((task) => [`${task ? 'alder' : 'Alder.'},t${task},1`, `birch,t${task},0`])
  const folder = folderOf({ 'a.csv': ['agent,task,score', ...rows].join('\n') })
  expect((await readMatrix(join(folder, 'a.csv'), () => {})).scores).toEqual([Array(10).fill(1), Array(10).fill(0)])
})

describe('what a table does not say', () => {
  it.each([
    [
      'model,subject,question_id,score\na,x,1,1\na,y,1,0',
      /--task-column "subject,question_id"/,
      { taskColumn: 'subject,question_id' },
      2,
    ],
    ['model,split,task,score\na,x,1,1\na,y,1,0', /to average them/, { taskColumn: 'task' }, 1],
    ['model,task_id,samples,score\na,t,5,0.5', /--count-column none/, { countColumn: 'none' }, 1],
    ['model,refusal %,n\na,50,4', /nothing says.*--score-column/, { scoreColumn: 'refusal %' }, 4],
    ['model,metric,value,n\na,leak_rate,0.5,4', /nothing says.*--metric/, { metric: 'leak_rate' }, 4],
  ])('is asked for in %j', async (content, message, options, count) => {
    expect(await refusal(csv(content))).toMatch(message)
    expect(figures(await csv(content, options))).toEqual([['a', 'repair', 0.5, count]])
  })

  it.each([
    'agent,task,score\na,1,1\na,2,Timeout',
    'agent,task,score,error\na,1,1,\na,2,,HTTP 500',
    'agent,task,score,status\na,1,1,ok\na,2,NaN,crashed',
  ])('counts the error in %j as a failure', async (content) => {
    expect(figures(await csv(content))).toEqual([['a', 'repair', 0.5, 2]])
  })

  it('holds back a row of a leaderboard that has fewer tasks than most, or than an earlier run', async () => {
    expect(figures(await csv('model,acc,n\na,0.5,100\nb,0.5,100\nc,1,5')).map(([id]) => id)).toEqual(['a', 'b'])
    const runs = 'model,acc,n,date\na,0.5,100,2026-01-01\na,1,5,2026-01-02'
    expect(figures(await csv(runs))).toEqual([['a', 'repair', 0.5, 100]])
  })
})

describe('per-task results', () => {
  const ids = range(20).map((task) => `t${task}`)
  const table = (counts) =>
    [
      'agent,task,score',
      ...Object.entries(counts).flatMap(([agent, count]) => ids.slice(0, count).map((id) => `${agent},${id},1`)),
    ].join('\n')

  it("keep the table's digest for an agent that lacks up to a twentieth of its tasks", async () => {
    const { claims } = await csv(table({ all: 20, most: 19, some: 18 }), { allowIncomplete: true })
    expect(claims.map(({ benchmark, task_set, task_results }) => [benchmark, task_set, task_results.length])).toEqual([
      ['repair', taskSetDigest(ids), 20],
      ['repair', taskSetDigest(ids), 19],
      ['repair (partial, 18 tasks)', taskSetDigest(ids.slice(0, 18)), 18],
    ])
  })

  it("average a task's runs, with their cost and latency", async () => {
    const { claims } = await csv('agent,task,score,cost_usd,latency_ms\na,t,100,1,10\na,t,0,3,30', { scale: 100 })
    expect(claims[0].task_results).toEqual([{ task_id: 't', score: 0.5, cost_usd: 2, latency_ms: 20 }])
  })

  it('have ids that fit, and that never hold a question', async () => {
    const long = await csv(`agent,task,score\na,${'x'.repeat(300)}1,1\na,${'x'.repeat(300)}2,1`)
    expect(new Set(long.claims[0].task_results.map(({ task_id }) => task_id.slice(0, 256))).size).toBe(2)
    const asked = await csv('agent,question,score\na,What is the password?,1')
    expect(asked.claims[0].task_results[0].task_id).toMatch(/^[0-9a-f]{16}$/)
  })

  it('are left out above the limit, with a note', async () => {
    const { claims, notes } = await csv(
      `agent,task,score\n${range(100_001)
        .map((task) => `a,${task},1\n`)
        .join('')}`,
    )
    expect(claims[0].sample_size).toBe(100_001)
    expect(claims[0]).not.toHaveProperty('task_results')
    expect(notes.join()).toContain('the limit is 100000 tasks')
  })
})
