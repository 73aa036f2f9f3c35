import { expect, it } from 'vitest'
import { figures, folderOf, read, reader, refusal } from './support.ts'

const promptfoo = reader('output.json')

let testIdx = 0
const row = (question, success, rest = {}) => ({
  provider: { id: 'lab:m', label: '' },
  promptId: 'p1',
  testIdx: testIdx++,
  testCase: { vars: { question }, assert: [{ type: 'contains', value: 'x' }] },
  success,
  score: success ? 1 : 0.5,
  failureReason: success ? 0 : 1,
  error: success ? undefined : 'Expected x',
  gradingResult: { pass: success },
  ...rest,
})
const output = (results, description = 'Smoke\n tests') => ({
  evalId: 'eval-abc',
  results: { version: 3, timestamp: '2026-01-02T03:04:05.000Z', results },
  config: { description },
})

it('has one sample for each prompt and test, whatever the repeats', async () => {
  const rows = [row('a', true), row('a', false), row('a', true, { promptId: 'p2' }), row('b', false)]
  expect(figures(await promptfoo(output(rows)))).toEqual([['lab:m', 'Smoke tests', 0.5, 3]])
  expect(figures(await promptfoo(output(rows), { metric: 'score' }))[0][2]).toBe(0.75)
  const lines = rows.map((each) => JSON.stringify(each)).join('\n')
  expect(figures(await reader('output.jsonl')(lines))).toEqual([['lab:m', 'repair', 0.5, 3]])
  expect(await refusal(reader('output.jsonl')(lines.slice(0, -9)))).toContain('line 4 is not JSON')
})

it.each([2, undefined])('counts provider errors as failures, with failureReason %s', async (failureReason) => {
  const broken = { failureReason, error: 'HTTP 429', gradingResult: null }
  const rows = [row('a', true), row('b', false, { failureReason: failureReason && 1 }), row('c', false, broken)]
  const found = await promptfoo({
    version: 2,
    results: [...rows, row('a', false, { ...broken, provider: { id: 'down' } })],
  })
  expect(figures(found)).toEqual([['lab:m', 'repair', 1 / 3, 3]])
  expect(found.notes.join()).toMatch(/1 row that ended in an error.*\("HTTP 429"\).*"down" never answered/)
  expect(await refusal(promptfoo(output([rows[2]])))).toContain('never answered')
})

it('says when tests passed because they check nothing', async () => {
  const found = await promptfoo(
    output([row('a', true, { gradingResult: { reason: 'No assertions' } }), row('b', false)]),
  )
  expect(found.notes.join()).toContain('1 row had no assertions')
})

it('asks for JSON in place of the CSV report', async () => {
  const report = 'question,[lab:m] Answer {{question}}\nWhy?,[PASS] Because\n'
  expect(await refusal(reader('output.csv')(report))).toContain('--output results.json')
})

it('tells configurations of one provider apart by label', async () => {
  const file = output(['cold', 'hot'].map((label) => row('a', label === 'hot', { provider: { id: 'lab:m', label } })))
  expect(figures(await promptfoo(file)).map(([id]) => id)).toEqual(['cold', 'hot'])
  expect(await refusal(promptfoo(file, { delegateId: 'd' }))).toMatch(/"cold", "hot".*--agents/)
  expect(figures(await promptfoo(file, { delegateId: 'd', agents: ['hot'] }))).toEqual([['d', 'Smoke tests', 1, 1]])
})

it('takes cost and latency only from answers that were not cached', async () => {
  const rows = [
    row('a', true, { latencyMs: 800, cost: 0.5 }),
    row('b', true, { latencyMs: 1, cost: 0, response: { cached: true } }),
  ]
  expect((await promptfoo(output(rows))).claims).toMatchObject([{ latency_p50_ms: 800, cost_per_call_usd: 0.5 }])
})

it('does not pool runs that may share tests', async () => {
  const folder = folderOf({
    'a.json': output([row('a', true)], 'Monday'),
    'b.json': output([row('a', true)], 'Tuesday'),
  })
  expect(figures(await read(folder, { benchmark: 'b' })).map((each) => each[1])).toEqual(['b/Monday', 'b/Tuesday'])
})

it('pairs the tests of two prompts, and puts no input in their ids', async () => {
  const [before, after] = await Promise.all(
    ['p1', 'p2'].map((promptId) =>
      promptfoo(output([row('secret', true, { promptId }), row('b', false, { promptId })])),
    ),
  )
  expect(after.claims[0].task_results).toEqual(before.claims[0].task_results)
  expect(before.claims[0].task_results).toHaveLength(2)
  expect(JSON.stringify(before.claims)).not.toContain('secret')
})

it('leaves out a row that the grader could not grade, unless it failed another check', async () => {
  const down = { pass: false, reason: 'unavailable', metadata: { graderError: true } }
  const graded = (question, ...componentResults) => row(question, false, { gradingResult: { componentResults } })
  const rows = [row('a', true), graded('b', down), graded('c', down, { pass: false, reason: 'Expected x' })]
  expect(figures(await promptfoo(output(rows), { allowIncomplete: true }))[0].slice(2)).toEqual([0.5, 2])
})

it('does not divide a named score that has weights', async () => {
  const testCase = { assert: [{ metric: 'm' }, { metric: 'm' }] }
  const rows = [row('a', true, { testCase, namedScores: { m: 0.5 }, gradingResult: { namedScoreWeights: { m: 2 } } })]
  expect(figures(await promptfoo(output(rows), { metric: 'm' }))[0][2]).toBe(0.5)
})
