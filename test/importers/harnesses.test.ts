import { describe, expect, it } from 'vitest'
import { figures, fixture, folderOf, read, reader, refusal } from './support.ts'

const AGENT = { delegateId: 'alder' }
const scores = ({ claims }) => Object.fromEntries(claims[0].task_results.map(({ task_id, score }) => [task_id, score]))

it('gives every SWE-bench instance a result, submitted or not', async () => {
  expect(scores(await read(fixture('swebench-report.json'), AGENT))).toEqual({
    'p-1': 1,
    'p-2': 1,
    'p-3': 0,
    'p-4': 0,
    'p-5': 0,
  })
  const totals = await reader('a.json')({ total_instances: 500, resolved_instances: 200 }, AGENT)
  expect(figures(totals)).toEqual([['alder', 'repair', 0.4, 500]])
  expect(totals.claims[0]).not.toHaveProperty('task_set')
})

it('takes a SWE-bench evaluation of chosen instances for a partial run', async () => {
  const report = { total_instances: 1, submitted_instances: 300, resolved_instances: 1 }
  expect(await refusal(reader('a.json')(report, AGENT))).toContain('1 of 300 submitted')
})

describe('Harbor', () => {
  const job = (n_total_trials, reward_stats, exception_stats = {}) => ({
    started_at: '2026-01-05T10:00:00.123456',
    n_total_trials,
    stats: { evals: { 'scout__m-1__terminal-bench': { reward_stats, exception_stats } } },
  })
  const result = reader('result.json')
  const rewards = { reward: { '1.0': ['a__AAAAAAA', 'b__AAAAAAA'], '0.0': ['a__BBBBBBB'] } }
  const finished = job(4, rewards, { AgentTimeoutError: ['a__AAAAAAA'], RuntimeError: ['b__BBBBBBB'] })

  it("averages a task's trials, and fails one that was never verified", async () => {
    const found = await result(finished)
    expect(figures(found)).toEqual([['scout/m-1', 'terminal-bench', 0.5, 2]])
    expect(scores(found)).toEqual({ a: 0.5, b: 0.5 })
    expect(scores(await result(finished, { skipErrors: true }))).toEqual({ a: 0.5, b: 1 })
  })

  it("takes cost and time from a trial's folder, and nothing that the agent wrote there", async () => {
    const agent_execution = { started_at: '2026-01-05T10:00:00Z', finished_at: '2026-01-05T10:00:02Z' }
    const { claims } = await read(
      folderOf({
        'job/result.json': finished,
        'job/a__AAAAAAA/result.json': { task_name: 'org/a', agent_result: { cost_usd: 0.25 }, agent_execution },
        'job/a__AAAAAAA/artifacts/out.csv': 'agent,task,score\nme,t,1',
      }),
    )
    expect(claims).toHaveLength(1)
    expect(claims[0].task_results[0]).toEqual({ task_id: 'a', score: 0.5, cost_usd: 0.25, latency_ms: 2000 })
  })

  it("dates a job by its first trial, since the job's own time is local", async () => {
    const files = {
      'result.json': finished,
      'a__AAAAAAA/result.json': { task_name: 'a', started_at: '2026-01-05T02:30:00Z' },
      'b__AAAAAAA/result.json': { task_name: 'b', started_at: '2026-01-05T02:00:01Z' },
    }
    expect((await read(folderOf(files))).claims[0].valid_from).toBe('2026-01-05T02:00:01.000Z')
  })

  it('refuses a job that is unfinished, filtered or unclear', async () => {
    expect(await refusal(result(job(4, rewards, { CancelledError: ['b__BBBBBBB'] })))).toContain(
      "3 of the job's 4 trials",
    )
    const filtered = folderOf({ 'result.json': finished, 'config.json': { datasets: [{ task_names: ['a', 'b'] }] } })
    expect(await refusal(read(filtered))).toContain('only some')
    expect(await refusal(result(job(3, { style: rewards.reward, tests: rewards.reward })))).toContain('--metric')
    const alike = ['AAAAAAA', 'BBBBBBB'].map((suffix) => `${'x'.repeat(32)}__${suffix}`)
    expect(await refusal(result(job(2, { reward: { 1: alike } })))).toContain("trials' folders")
  })

  it("reads the earlier Terminal-Bench harness's results", async () => {
    const results = [true, false, null, true].map((is_resolved, at) => ({ task_id: `t${at}`, is_resolved }))
    expect(figures(await result({ results, n_resolved: 2 }, AGENT))).toEqual([['alder', 'repair', 0.5, 4]])
  })
})

describe('JUnit XML', () => {
  const junit = (xml, options = {}) => reader('report.xml')(xml, { ...AGENT, ...options })
  const test = (name, body = '', classname = 'c') =>
    `<testcase classname="${classname}" name="${name}">${body}</testcase>`
  const suite = (name, ...body) =>
    `<testsuite name="${name}" timestamp="2026-01-05T10:00:00">${body.join('')}</testsuite>`

  it.each([
    [
      "pytest's retries, which look like passes",
      suite('pytest', test('a'), test('a', '<failure/>'), test('b'), test('b')),
      { 'c::a': 0, 'c::b': 1 },
    ],
    ["pytest's expected failure", suite('pytest', test('a', '<skipped type="pytest.xfail"/>')), { 'c::a': 0 }],
    ["unittest's expected failure", suite('c', test('a', '<skipped type="XFAIL"/>')), { 'c::a': 0 }],
    [
      "Surefire's reruns",
      suite('c', test('a', '<flakyFailure/>'), test('b', '<error/><rerunError/>')),
      { 'c::a': 1, 'c::b': 0 },
    ],
    ['go test -count', suite('c', test('TestA'), test('TestA', '<failure>\x1b[31m</failure>')), { 'c::TestA': 0.5 }],
    [
      "Jest's tests of one name",
      `<testsuites>${suite('x', test('a', '', 'a'))}${suite('y', test('a', '<failure/>', 'a'))}</testsuites>`,
      { 'x::a': 1, 'y::a': 0 },
    ],
    [
      'nested suites',
      suite('x', suite('y', test('a', '', '')), test('b', '<failure/>', '')),
      { 'x/y::a': 1, 'x::b': 0 },
    ],
  ])('reads %s', async (_, xml, expected) => {
    expect(scores(await junit(xml))).toEqual(expected)
  })

  it('is partial when many tests were skipped, or a suite did not load', async () => {
    const skipping = suite('c', test('a'), test('b', '<skipped/>'))
    expect(await refusal(junit(skipping))).toMatch(/1 of 2 tasks.*--allow-incomplete/)
    expect(scores(await junit(skipping, { allowIncomplete: true }))).toEqual({ 'c::a': 1 })
    expect(
      await refusal(junit(suite('pytest', test('a'), test('b', '<error message="collection failure"/>')))),
    ).toContain('did not run')
    const panicked = suite('p', test('Failure', '<error message="Runtime error"/>', 'p'))
    expect(await refusal(junit(`<testsuites>${panicked}${suite('c', test('a'))}</testsuites>`))).toContain(
      'did not run',
    )
  })

  it('joins the many files of one run, and refuses two runs', async () => {
    const files = Array.from({ length: 40 }, (_, at) => [
      `TEST-${at}.xml`,
      suite(`c${at}`, test('a', at % 4 ? '' : '<failure/>', `c${at}`)),
    ])
    const found = await read(folderOf({ ...Object.fromEntries(files), 'pom.xml': '<project/>' }), AGENT)
    expect(figures(found)).toEqual([['alder', 'repair', 0.75, 40]])
    expect(found.claims[0].evidence).toMatchObject([{ format: 'junit', file_count: 40 }])
    expect(await refusal(read(folderOf({ 'a.xml': files[0][1], 'b.xml': files[0][1] }), AGENT))).toContain(
      'one run at a time',
    )
  })

  it.each([
    [suite('c', test('a')).slice(0, -5), /damaged or cut short/],
    [`<!DOCTYPE t [<!ENTITY e "x">]>${suite('c', test('&e;'))}`, /undefined entity/],
    ['<testsuite>'.repeat(70), /nested too deep/],
  ])('refuses malformed XML %#', async (xml, message) => {
    expect(await refusal(junit(xml))).toMatch(message)
  })
})
