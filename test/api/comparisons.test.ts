import { expect, test } from 'vitest'
import { MARKDOWN, reportOn } from '../../src/cli/commands/evidence/comparison-report.ts'
import { auditFolder, exported } from '../audit/support.ts'
import { session } from '../cli/support.ts'
import { expectRefusal } from '../support/refusal.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'

const code = { skill: 'code' }
const AB = { ...code, old: 'a', new: 'b' }
const [GOOD, WORSE] = ['1'.repeat(30) + '0'.repeat(10), `${'0'.repeat(9)}${'1'.repeat(22)}${'0'.repeat(9)}`]

const resultsOf = (scores, usage) => [...scores].map((score, at) => ({ task_id: `t${at}`, score: +score, ...usage }))
const run = (id, scores, { usage, ...more } = {}) =>
  claim(id, undefined, { sample_size: undefined, task_results: resultsOf(scores, usage), ...more })

async function scene(start = startRegistry) {
  const registry = await start()
  for (const id of ['a', 'b']) await registry.delegate(id)
  return { ...registry, lab: await registry.issuer('lab'), router: await registry.enrol('router', 'router') }
}

test('a candidate is paired with the live version, and changes neither its card nor its score', async () => {
  const { lab, router, admin } = await scene()
  await lab.attest(run('a', GOOD, { usage: { cost_usd: 0.1, latency_ms: 100 } }))
  const live = async () => [await admin.getCard({ id: 'a' }), (await admin.rank(code)).delegates[0].quality]
  const before = await live()
  await lab.attest(run('a', GOOD, { model_version: 'v@2' }))
  await lab.attest(run('a', WORSE, { model_version: 'v@2', usage: { cost_usd: 0.3, latency_ms: 50 } }))
  expect(await live()).toEqual(before)

  const query = { ...code, old: 'a', new: 'a@v@2', limit: 2 }
  const comparison = await lab.compare(query)
  expect(comparison).toMatchObject({
    verdict: 'worse',
    difference: -0.2,
    tasks: 40,
    paired: true,
    basis: 'attestations',
    old: { model_version: 'v1', score: 0.75, cost_usd: 0.1, latency_ms: 100 },
    new: { model_version: 'v@2', score: 0.55, cost_usd: 0.3, latency_ms: 50 },
    lost: { count: 9, tasks: [{ task_id: 't0', old: 1, new: 0 }, { task_id: 't1' }] },
    gained: { count: 1, tasks: [{ task_id: 't30' }] },
    sources: [{ benchmark: 'bench', new: { source: 'lab', runs: { count: 2, low: 0.55, high: 0.75 } } }],
    notes: [],
  })
  const totals = {
    lost: { count: 9, tasks: null },
    gained: { count: 1, tasks: null },
    missing: { count: 0, tasks: null },
  }
  expect(await router.compare(query)).toEqual({ ...comparison, ...totals })
  expect(await lab.compare({ ...code, old: 'a@v@2', new: 'a@v1' })).toMatchObject({
    verdict: 'better',
    low: -comparison.high,
  })
})

test('it says how many more tasks would tell, and that many do', async () => {
  const { lab } = await scene()
  const compareOn = async (tasks) => {
    for (const id of ['a', 'b']) await lab.attest(run(id, '1'.repeat(tasks)))
    return lab.compare(AB)
  }
  const { verdict, more_tasks } = await compareOn(20)
  expect([verdict, more_tasks]).toEqual(['cannot_tell', 130])
  expect(await lab.compare({ ...AB, margin: 0 })).toMatchObject({ more_tasks: null })
  expect(await compareOn(20 + more_tasks)).toMatchObject({ verdict: 'no_worse', more_tasks: null })
})

test('benchmarks are pooled, and a note names what is left out', async () => {
  const { lab } = await scene()
  for (const benchmark of ['one', 'two']) {
    await lab.attest(run('a', GOOD, { benchmark }))
    await lab.attest(run('b', benchmark === 'one' ? WORSE : `${GOOD}11`, { benchmark }))
  }
  for (const id of ['a', 'b']) await lab.attest(claim(id, 0.5, { benchmark: 'three' }))
  expect(await lab.compare(AB)).toMatchObject({
    tasks: 80,
    difference: -0.1,
    notes: [expect.stringContaining('2 tasks that only the new one has'), expect.stringContaining('"three"')],
  })
  expect(await lab.compare({ ...AB, benchmark: 'two' })).toMatchObject({ tasks: 40, difference: 0 })
})

test('neither a chosen subset, a revoked run nor a self-claimed one stands in for a result', async () => {
  const { lab, router, issuer } = await scene()
  await lab.attest(run('a', GOOD))
  await lab.attest(run('b', WORSE))
  await lab.attest(run('b', '1'.repeat(12)))
  await lab.revoke({ id: (await lab.attest(run('b', GOOD))).id, reason: 'wrong' })
  const maker = await issuer('maker', { owner: 'b' })
  for (const [id, scores] of [
    ['a', '0'],
    ['b', '1'],
  ])
    await maker.attest(run(id, scores.repeat(99), { benchmark: 'own' }))
  expect(await router.compare(AB)).toMatchObject({ verdict: 'worse', tasks: 40 })
  expect(await router.compare({ ...AB, issuer: 'maker' })).toMatchObject({
    notes: [expect.stringMatching(/self_claimed/)],
  })
})

test('it compares means, and says so, where results are absent, erased or secret from the pairing issuer', async () => {
  const { lab, admin, issuer } = await scene()
  const { log_index } = await lab.attest(run('a', GOOD))
  const rival = await issuer('rival')
  await rival.attest(run('b', '1'))
  const unpaired = (cause) => ({
    paired: false,
    lost: null,
    notes: expect.arrayContaining([expect.stringMatching(cause)]),
  })
  expect(await rival.compare(AB)).toMatchObject(unpaired(/two issuers/))
  expect(await admin.compare(AB)).toMatchObject({ paired: true, tasks: 1 })
  await admin.erase({ index: log_index })
  expect(await admin.compare(AB)).toMatchObject(unpaired(/not kept/))
  await lab.attest(claim('a', 0.7, { cost_per_call_usd: 2 }))
  await lab.attest(claim('b', 0.6))
  expect(await lab.compare(AB)).toMatchObject({
    ...unpaired(/no per-task results/),
    verdict: 'worse',
    difference: -0.1,
    tasks: 500,
    old: { cost_usd: 2 },
    new: { cost_usd: null },
  })
})

test("one reporter's observations are paired as corrected, without fallbacks or outages", async () => {
  const { router, enrol, admin } = await scene()
  const report = (delegate_id, results) => results.map((result) => ({ ...result, ...code, delegate_id }))
  await router.observe({ observations: [...report('a', resultsOf(GOOD)), ...report('b', resultsOf(GOOD))] })
  await router.observe({ observations: report('b', resultsOf(WORSE, { cost_usd: 1 })) })
  const outage = { task_id: 'down', error: { category: 'transport' } }
  await router.observe({
    observations: [
      ...report('a', [{ task_id: 'hard', score: 0 }, outage]),
      ...report('b', [
        { task_id: 'hard', score: 1, attempt: 2 },
        { task_id: 'down', score: 1 },
      ]),
    ],
  })
  const other = await enrol('other', 'router')
  await other.observe({ observations: [...reports('a', 200, 0.5), ...reports('b', 100, 0.8)] })
  const paired = { verdict: 'worse', basis: 'observations', paired: true, tasks: 40, lost: { count: 9 } }
  expect(await router.compare(AB)).toMatchObject({ ...paired, new: { cost_usd: 1 } })
  expect(await other.compare({ ...AB, reporter: 'router' })).toMatchObject(paired)
  expect(await admin.compare(AB)).toMatchObject({ verdict: 'better', paired: false, difference: 0.3, tasks: 100 })
})

test('two versions of one delegate are paired from reports of the same tasks', async () => {
  const registry = await scene()
  const { router } = registry
  const report = (scores, more) =>
    router.observe({ observations: resultsOf(scores, { ...code, delegate_id: 'a', ...more }) })
  await report(GOOD)
  expect(await report(WORSE, { model_version: 'v2' })).toMatchObject({ accepted: 40, replaced: 0 })
  expect(await report(WORSE, { model_version: 'v2' })).toMatchObject({ duplicates: 40 })
  expect(await report(GOOD)).toMatchObject({ duplicates: 40 })
  expect(await report('1', { model_version: 'v2' })).toMatchObject({ replaced: 1 })
  expect(await router.compare({ ...code, old: 'a', new: 'a@v2' })).toMatchObject({
    verdict: 'worse',
    paired: true,
    old: { score: 0.75 },
    lost: { count: 8 },
  })
  await auditFolder(await exported(registry))
})

test('means of unrelated work are shown, and cannot tell', async () => {
  const { lab, router, delegate } = await scene()
  await lab.attest(claim('a', 0.3))
  await lab.attest(claim('b', 0.9, { benchmark: 'easy' }))
  const unrelated = { verdict: 'cannot_tell', paired: false, low: -1, high: 1, more_tasks: null }
  const comparison = await lab.compare({ ...AB, margin: 1 })
  expect(comparison).toMatchObject({ ...unrelated, difference: 0.6 })
  expect(comparison.notes[0]).toMatch(/Only means .* "bench", and the new on "easy"/)
  await delegate('c')
  await router.observe({ observations: reports('c', 50, 0.8) })
  expect(await router.compare({ ...AB, new: 'c' })).toMatchObject({ ...unrelated, difference: 0.5 })
})

test('a partial run is paired with a run of the whole benchmark', async () => {
  const { lab } = await scene()
  await lab.attest(run('a', GOOD))
  await lab.attest(run('b', WORSE.slice(0, 20), { benchmark: 'bench (partial, 20 tasks)' }))
  for (const benchmark of [undefined, 'bench'])
    expect(await lab.compare({ ...AB, benchmark })).toMatchObject({ verdict: 'worse', paired: true, tasks: 20 })
})

test('a version that leaves out the tasks that it failed does not pass, unless they are too few to matter', async () => {
  const { admin, router, write, run: command } = await scene(session)
  const importRun = (version, from) => {
    const rows = Array.from({ length: 400 }, (_, at) => `a,t${at},${Number(at < 300)}`).slice(from)
    write('run.csv', ['agent,task,score', ...rows].join('\n'))
    return command(`import run.csv --issuer lab --skill code --benchmark bench --model-version ${version}`)
  }
  await importRun('v1', 0)
  await importRun('v2', 12)
  await importRun('v3', 2)
  const held = await command('compare a a@v2 --skill code')
  expect(held.code).toBe(3)
  expect(held.stdout).toMatch(/MISSING .*\nt0 +1.000 +-[\s\S]*lacks 12 tasks[\s\S]*--shared-only/)
  expect((await command('compare a a@v2 --skill code --shared-only')).code).toBe(0)
  expect((await command('compare a a@v3 --skill code')).code).toBe(0)
  const query = { ...code, old: 'a', new: 'a@v2' }
  const comparison = await admin.compare(query)
  expect(comparison).toMatchObject({ verdict: 'cannot_tell', difference: 0, tasks: 388, more_tasks: 12 })
  expect(await router.compare(query)).toMatchObject({ low: comparison.low, missing: { count: 12, tasks: null } })
})

test('missing tasks also hold up a comparison of means, of observations, or of several benchmarks', async () => {
  const { lab, router, issuer } = await scene()
  const verdicts = async (query) => {
    const answers = [false, true].map((shared_only) => lab.compare({ ...AB, margin: 0.1, ...query, shared_only }))
    return (await Promise.all(answers)).map(({ verdict, missing }) => `${verdict} ${missing.count}`)
  }
  const report = (delegate_id, scores) => router.observe({ observations: resultsOf(scores, { ...code, delegate_id }) })
  await report('a', '1'.repeat(60))
  await report('b', '1'.repeat(50))
  expect(await verdicts({ reporter: 'router' })).toEqual(['cannot_tell 10', 'no_worse 10'])

  await lab.attest(claim('a', 0.8, { benchmark: 'means' }))
  await lab.attest(claim('b', 1, { benchmark: 'means', sample_size: 300 }))
  expect(await verdicts({ benchmark: 'means' })).toEqual(['cannot_tell 200', 'better 200'])

  for (const id of ['a', 'b']) await lab.attest(run(id, GOOD))
  await (await issuer('rival')).attest(run('a', GOOD, { benchmark: 'theirs' }))
  expect(await verdicts({})).toEqual(['no_worse 0', 'no_worse 0'])
  await lab.attest(run('a', GOOD, { benchmark: 'hard' }))
  expect(await verdicts({})).toEqual(['cannot_tell 40', 'no_worse 40'])
  expect(await verdicts({ benchmark: 'bench' })).toEqual(['no_worse 0', 'no_worse 0'])
})

test('a long name in a note does not let the next one out of its code span', async () => {
  const { lab } = await scene()
  const names = ['a'.repeat(200), 'b <img> @all']
  for (const id of ['a', 'b']) {
    await lab.attest(run(id, GOOD))
    for (const benchmark of names) await lab.attest(claim(id, 0.5, { benchmark }))
  }
  const markdown = [reportOn(await lab.compare(AB), MARKDOWN)].flat(9).join('\n')
  expect(markdown).toContain(`(\`"${names[0]}"\`, \`"${names[1]}"\`)`)
})

test('what cannot be compared is refused, with what there is', async () => {
  const registry = await scene()
  await registry.lab.attest(claim('a', 0.5))
  await registry.lab.attest(claim('b', 0.5, { benchmark: 'other' }))
  for (const [query, error, cause] of [
    [{ benchmark: 'bench' }, 'NOT_FOUND', /"b@v1" has no attestation that counts among those asked for/],
    [{ new: 'a@v3' }, 'NOT_FOUND', /"a@v3" has no results .* "v1"/],
    [{ new: 'c@v1' }, 'UNKNOWN_DELEGATE', /"c"/],
    [{ new: 'a@v1' }, 'INVALID_REQUEST', /both sides/],
    [{ reporter: 'router' }, 'NOT_FOUND', /"router" has not scored/],
    [{ reporter: 'router', issuer: 'lab' }, 'INVALID_REQUEST', /or else/],
    [{ margin: 2 }, 'INVALID_REQUEST', /margin/],
  ])
    await expectRefusal(registry, () => registry.lab.compare({ ...AB, ...query }), error, cause)
})

test('the command exits by its verdict, and task names stay text in Markdown', async () => {
  const { lab, run: command } = await scene(session)
  const named = (score) => ['a|b', '`x` <img> @all'].map((task_id) => ({ task_id, score }))
  await lab.attest(run('a', '', { task_results: named(1) }))
  await lab.attest(run('b', '', { task_results: named(0) }))
  expect(await command('compare a b --skill code')).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/more tasks/),
  })
  const markdown = [reportOn(await lab.compare(AB), MARKDOWN)].flat(9)
  expect(markdown).toContain('| `a\\|b` | 1.000 | 0.000 |')
  expect(markdown).toContain('| `` `x` <img> @all `` | 1.000 | 0.000 |')
})
