import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import iconv from 'iconv-lite'
import { describe, expect, it } from 'vitest'
import { figures, read, reader, refusal } from './support.ts'

const csv = reader('results.csv')
const ROWS = 'agent,task,score\nmodèle,t1,1\nmodèle,t2,0.5\nmodèle,t3,0\nbeta,t1,1\nbeta,t2,0\nbeta,t3,0.5\n'
const european = ROWS.replaceAll(',', ';').replaceAll('0.5', '0,5')
const board = (...rows) => ['model;score;n;date', ...rows].join('\n')

describe('a per-task table', () => {
  it('gives the README sample one claim for each agent, with the file as evidence', async () => {
    const path = 'examples/results.csv'
    const found = await read(path, { benchmark: 'bugs-20' })
    expect(figures(found)).toEqual([
      ['patchwright', 'bugs-20', 0.85, 20],
      ['bugsweeper', 'bugs-20', 0.65, 20],
      ['quickfix', 'bugs-20', 0.4, 20],
    ])
    const sha256 = createHash('sha256').update(readFileSync(path)).digest('hex')
    expect(found.claims[0]).toMatchObject({ claim_type: 'externally_benchmarked', skill: 'repair' })
    expect(found.claims[0].evidence).toEqual([
      { type: 'ResultsFile', sha256, name: 'results.csv', format: 'csv', metric: 'score' },
    ])
    expect(found.notes).toEqual([])
  })

  it.each(
    Object.entries({
      'semicolons and decimal commas': european,
      'a sep= line': `sep=;\r\n${european}`,
      tabs: ROWS.replaceAll(',', '\t'),
      'quoted decimal commas': ROWS.replace('0.5', '"0,5"'),
      'spaces and quotes': ROWS.replace(/[^,\n]+/g, ' "$&"'),
      'a UTF-8 mark': `\ufeff${ROWS}`,
      'UTF-16LE': iconv.encode(ROWS.replaceAll(',', '\t'), 'utf-16le', { addBOM: true }),
      'UTF-16BE': iconv.encode(ROWS, 'utf-16be', { addBOM: true }),
      'Windows-1252': iconv.encode(european, 'windows-1252'),
      'decomposed accents': ROWS.normalize('NFD'),
      'old Mac line ends': ROWS.replaceAll('\n', '\r'),
      'capital headers': ROWS.replace('agent,task,score', 'AGENT,Task ID,Score '),
      'an agent in another case': ROWS.replace('modèle', 'MODÈLE'),
      'a title and empty rows': `Results, by agent; score\n,,\n${ROWS.replace('beta', '\n,,\nbeta')},,\n`,
      totals: `${ROWS}Total,,2.5\n,Average,0.5\nbeta Total,,1\nSource: our lab\n`,
      'two files joined': ROWS + ROWS,
      'percent signs': ROWS.replaceAll(',1\n', ',100%\n').replace('0.5', '50 %'),
      verdicts: ROWS.replace(',1\n', ',TRUE\n').replace(',1\n', ',Pass\n').replace(',0\n', ',FALSCH\n'),
    }),
  )('reads the same with %s', async (_, content) => {
    expect(figures(await csv(content))).toEqual([
      ['modèle', 'repair', 0.5, 3],
      ['beta', 'repair', 0.5, 3],
    ])
  })

  it.each([
    ['pass', 'fail'],
    ['resolved', 'unresolved'],
    ['success', 'failure'],
  ])('tells the verdict %s from a repeated header of that name', async (passed, failed) => {
    const content = `agent,task,${passed}\na,t1,${passed}\na,t2,${passed}\na,t3,${passed}\na,t4,${failed}\n`
    expect(figures(await csv(content + content))).toEqual([['a', 'repair', 0.75, 4]])
  })

  it('takes an encoding by name', async () => {
    const content = iconv.encode('agent,task,score\nМодель,t,1', 'windows-1251')
    expect(figures(await csv(content, { encoding: 'windows-1251' }))[0][0]).toBe('Модель')
    expect(await refusal(csv(content, { encoding: 'utf-8' }))).toMatch(/line 2.*--encoding/)
  })

  it('counts each task once, at its mean, however its rows are repeated and ordered', async () => {
    const runs = fc.array(fc.array(fc.integer({ min: 0, max: 4 }), { minLength: 1, maxLength: 3 }), {
      minLength: 1,
      maxLength: 200,
      size: 'max',
    })
    const mean = (values) => values.reduce((sum, value) => sum + value) / values.length
    const property = fc.asyncProperty(runs, async (tasks) => {
      const rows = tasks.flatMap((scores, task) => scores.map((score) => `${score / 4},a,${task}`)).sort()
      expect(figures(await csv(['score,agent,task', ...rows].join('\n')))).toEqual([
        ['a', 'repair', expect.closeTo(mean(tasks.map(mean)) / 4, 12), tasks.length],
      ])
    })
    await fc.assert(property, { seed: 6, numRuns: 25 })
  })

  it('takes the mean cost, the median latency and the last date, and says what it left out', async () => {
    const { claims, notes } = await csv(
      'agent,task,passed,cost_usd,latency_s,date\na,1,yes,$0.25,1,2026-01-02\na,2,no,0.75,2,2026-01-03\na,3,no,,9,\na,4,n/a,5,5,',
      { allowIncomplete: true },
    )
    expect(claims).toMatchObject([
      {
        claim_type: 'issuer_attested',
        sample_size: 3,
        cost_per_call_usd: 0.5,
        latency_p50_ms: 2000,
        valid_from: '2026-01-03T00:00:00.000Z',
      },
    ])
    expect(notes).toEqual([
      expect.stringContaining('1 row with no score (line 5)'),
      expect.stringContaining('3 of 4 tasks'),
    ])
  })

  it('reports progress up to the last byte of a long file', async () => {
    const content = `agent,task,score\n${Array.from({ length: 30_000 }, (_, at) => `a,task-${at},${at % 2}\n`).join('')}`
    const seen = []
    expect(figures(await csv(content, { onProgress: ({ bytesRead }) => seen.push(bytesRead) }))).toEqual([
      ['a', 'repair', 0.5, 30_000],
    ])
    expect(seen.length).toBeGreaterThan(1)
    expect(seen.at(-1)).toBe(content.length)
  })
})

describe('a leaderboard', () => {
  it.each(['1.500', '1 500', '1\u202f500', "1'500", '1500,0'])(
    'reads the count %s beside decimal commas',
    async (n) => {
      expect(figures(await csv(board(`a;79,2%;${n};`)))).toEqual([['a', 'repair', 0.792, 1500]])
    },
  )

  it.each([
    '2026-01-31',
    '31/01/2026',
    '1/31/26',
    '31.01.2026',
    '2026/1/31',
    '31-Jan-26',
    'January 31, 2026',
    '31 janv. 2026',
    '2026年1月31日',
    '46053',
    '20260131',
    '1/31/2026 12:00 AM',
    '2026-01-31 05:30:00+0530',
  ])('reads the date %s', async (date) => {
    expect((await csv(board(`a;1;5;${date}`))).claims[0].valid_from).toBe('2026-01-31T00:00:00.000Z')
  })

  it('learns the order of dates from any row', async () => {
    const { claims } = await csv(board('a;1;5;01/02/2026', 'b;1;5;13/02/2026'))
    expect(claims[0].valid_from).toBe('2026-02-01T00:00:00.000Z')
  })

  it('gives a claim for each benchmark, from the latest row', async () => {
    const content = 'model,benchmark,acc,n,date\na,x,0.5,9,2026-01-02\na,x,0.25,9,2026-01-01\na,y,1,4,2026-01-01'
    expect(figures(await csv(content))).toEqual([
      ['a', 'x', 0.5, 9],
      ['a', 'y', 1, 4],
    ])
  })
})

describe('what is refused', () => {
  it.each([
    ['agent,task,score\na,t,85', /results\.csv: line 2.*85.*--scale 100/, { scale: '100' }, { quality_score: 0.85 }],
    [board('a;40;50;'), /line 2.*"40".*--scale count/, { scale: 'count' }, { quality_score: 0.8 }],
    ['model,Score (%),n\na,0.8,5', /percentage.*--scale 1 /, { scale: 1 }, { quality_score: 0.8 }],
    [
      'agent,task,sample_id,score\na,t,0,1\na,t,1,0',
      /"sample_id".*--task-column/,
      { taskColumn: 'task' },
      { sample_size: 1 },
    ],
    [
      'agent,model,score,n\na,m1,1,5\na,m2,0,5',
      /line 3.*--version-column/,
      { agentColumn: 'model' },
      { delegate_id: 'm1' },
    ],
    ['model,diff_score,n\na,0.5,5', /--score-column/, { scoreColumn: 'diff_score', scale: 1 }, { quality_score: 0.5 }],
    ['model,score\na,0.5', /line 2.*--sample-size/, { sampleSize: 9 }, { sample_size: 9 }],
    [board('a;1;1.500;'), /line 2.*"1.500".*--decimal/, { decimal: 'comma' }, { sample_size: 1500 }],
    [
      board('a;1;5;01/02/2026'),
      /line 2.*--date-order/,
      { dateOrder: 'mdy' },
      { valid_from: '2026-01-02T00:00:00.000Z' },
    ],
    [
      board('a;1;5;30.02.2026'),
      /line 2.*not a date.*--date/,
      { date: '2026-03-01' },
      { valid_from: '2026-03-01T00:00:00.000Z' },
    ],
    ['task,score\nt,1', /--agent-column.*--delegate-id/, { delegateId: 'd' }, { delegate_id: 'd' }],
    [
      'who,what,how\na,t,1',
      /"how".*--score-column/,
      { agentColumn: 'who', taskColumn: 'what', scoreColumn: 'How' },
      { delegate_id: 'a' },
    ],
    ['model,acc,f1,n\na,1,0.5,5', /"acc", "f1".*--score-column/, { metric: 'f1' }, { quality_score: 0.5 }],
    ['model,task,metric,value\na,t,acc,1\na,t,f1,0.5', /line 3.*--metric/, { metric: 'f1' }, { quality_score: 0.5 }],
    [
      'agent,model,task,score\na,m1,t,1\na,m2,t,0',
      /line 3.*--version-column/,
      { versionColumn: 'model' },
      { model_version: 'm1', quality_score: 1 },
    ],
  ])('%j, until the option that it names is given', async (content, message, options, claim) => {
    expect(await refusal(csv(content))).toMatch(message)
    expect((await csv(content, options)).claims[0]).toMatchObject(claim)
  })

  it.each([
    ['agent,task,score\na,"two\nlines",1\na,t,#DIV/0!', /line 4: "#DIV\/0!"/],
    ['agent,task,score\na,t,0,5', /line 2.*4 cells/],
    ['agent,task,score\na,t,1\na,u', /line 3.*cut short/],
    ['agent,task,score\na,t,1\n"b,t,1\n', /line 3 opens a quote/],
    ['agent,task,score\na,t,-1', /line 2.*-1/],
    ['agent,task,score\n,t,1', /line 2.*"agent" is empty/],
    ['agent,task,score\na\x1b,t,1', /line 2.*control characters/],
    ['agent,task,score,score\na,t,1,0', /two columns/],
    ['agent,task,score\n', /no row has a score/],
    ['model,error %,n\na,12,5', /not a 0-to-1 quality/],
    [board('a;1;0;'), /line 2: "0".*number of tasks/],
    [board('a;1;5;2999-01-01'), /future/],
    [board('a;1;5;', 'a;0;5;'), /line 2.*line 3.*Only one can count/],
    ['', /empty/],
  ])('%j', async (content, message) => {
    expect(await refusal(csv(content))).toMatch(message)
  })
})
