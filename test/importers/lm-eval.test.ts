import { join } from 'node:path'
import { expect, it } from 'vitest'
import { figures, folderOf, read, reader, refusal } from './support.ts'

const harness = reader('results.json')
const STAMP = '2026-03-04T05-06-07.000001'

const run = (results, rest = {}) => ({
  results,
  versions: {},
  config: { model: 'hf', model_args: 'pretrained=org/base,dtype=auto' },
  'n-samples': Object.fromEntries(Object.keys(results).map((task, at) => [task, { effective: 10 * (at + 1) }])),
  ...rest,
})
const acc = (value) => ({ alias: 'x', 'acc,none': value, 'acc_stderr,none': 'N/A' })

it('takes the first configured metric and filter, or the one asked for', async () => {
  const file = run(
    { gsm: { sample_len: 10, 'f1,strict': 0.1, 'em,loose': 0.75, 'em,strict': 0.5 } },
    {
      configs: {
        gsm: {
          metric_list: [{ metric: 'em' }, { metric: 'f1' }],
          filter_list: [{ name: 'strict' }, { name: 'loose' }],
        },
      },
    },
  )
  expect(figures(await harness(file))).toEqual([['org/base', 'gsm', 0.5, 10]])
  expect(figures(await harness(file, { metric: 'em,loose' }))[0][2]).toBe(0.75)
  expect(await refusal(harness(file, { metric: 'acc' }))).toMatch(/--metric chooses among "em,strict"/)
})

it('counts members or their group, never both', async () => {
  const file = run(
    { a: acc(1), b: acc(0.25), inner: acc(0.5), outer: acc(0.5) },
    { group_subtasks: { outer: ['inner'], inner: ['a', 'b'], a: [] } },
  )
  expect(figures(await harness(file)).map((row) => row[1])).toEqual(['a', 'b'])
  expect(figures(await harness(file, { tasks: 'outer, inner,a' }))).toEqual([['org/base', 'outer', 0.5, 30]])
  expect(figures(await harness(file, { benchmark: 'suite' }))).toEqual([['org/base', 'suite', 0.5, 30]])
  expect(await refusal(harness(file, { tasks: ['a', 'c*'] }))).toContain('"c*" matches nothing')
})

it('leaves out, and says so, tasks with no quality metric or a bare NaN', async () => {
  const file = run(
    {
      good: { 'perplexity,none': 3, 'acc,none': 0.5 },
      nan: { 'acc,none': 'HOLE', 'f1,none': 1 },
      risk: { 'rate,none': 0.1 },
      'say "NaN"': acc(1),
    },
    { higher_is_better: { risk: { rate: false } } },
  )
  const text = JSON.stringify(file).replace('"HOLE"', 'NaN').replace('"N/A"', '-Infinity')
  const found = await harness(text)
  expect(figures(found).map((row) => row[1])).toEqual(['good', 'say "NaN"'])
  expect(found.notes.join()).toMatch(/"NaN", not a number.*lower is better/)
  expect(await refusal(harness(text, { tasks: ['risk'], metric: 'rate', scale: 1 }))).toContain('lower is better')
})

it('asks for the scale of a metric that may be a percentage, and never applies it to fractions', async () => {
  for (const [bleu, score] of [
    [31.5, 0.315],
    [0.8, 0.008],
  ]) {
    const file = run({ wmt: { 'bleu,none': bleu }, arc: acc(0.5) })
    const mixed = await harness(file)
    expect(figures(mixed)).toEqual([['org/base', 'arc', 0.5, 20]])
    expect(mixed.notes.join()).toMatch(/left out "wmt".*--scale 100/)
    for (const tasks of ['wmt', 'wmt,arc'])
      expect(await refusal(harness(file, { tasks }))).toMatch(/"wmt".*--scale 100/)
    expect(await refusal(harness(file, { scale: 100 }))).toMatch(/"acc" is within 0 to 1.*--tasks/)
    expect(figures(await harness(file, { scale: 100, tasks: ['wmt'] }))[0][2]).toBe(score)
  }
})

it("reads lighteval's counts, and leaves out its averages", async () => {
  const found = await harness({
    config_general: { model_name: 'org/small' },
    results: { 'quiz:a|5': { acc: 0.5, acc_stderr: 0.1 }, 'quiz:_average|5': { acc: 0.5 }, all: { acc: 0.5 } },
    config_tasks: { 'quiz:a|5': { effective_num_docs: 40 } },
  })
  expect(figures(found)).toEqual([['org/small', 'quiz:a|5', 0.5, 40]])
})

it('keeps tasks apart under one benchmark when their metrics differ', async () => {
  const found = await harness(run({ a: acc(1), b: { 'f1,none': 0.5 } }), { benchmark: 'suite' })
  expect(figures(found).map((row) => row[1])).toEqual(['suite/a', 'suite/b'])
})

it('names an adapter rather than its base, with its revision and date', async () => {
  const config = { model_args: { pretrained: 'org/base', peft: 'org/tuned', revision: 'step9' } }
  const { claims } = await harness(run({ a: acc(1) }, { config, date: 1767225600.5 }))
  expect(claims).toMatchObject([
    { delegate_id: 'org/tuned', model_version: 'step9', valid_from: '2026-01-01T00:00:00.500Z' },
  ])
})

it('reads one filter of a samples file, unless its results file is there too', async () => {
  const rows = ['strict', 'loose'].flatMap((filter) =>
    [0, 1].map((doc_id) => JSON.stringify({ doc_id, filter, metrics: ['em'], em: filter === 'loose' || doc_id === 0 })),
  )
  const name = `samples_gsm_${STAMP}.jsonl`
  const samples = { [name]: rows.join('\r\n') }
  expect(await refusal(read(folderOf(samples)))).toContain('--delegate-id')
  const folder = folderOf({ ...samples, [`results_${STAMP}.json`]: run({ gsm: acc(0.3) }) })
  expect(await refusal(read(join(folder, name)))).toContain('2 of 10 tasks')
  const alone = await read(join(folder, name), { allowIncomplete: true })
  expect(figures(alone)).toEqual([['org/base', 'gsm (partial, 2 tasks)', 0.5, 2]])
  expect(alone.claims[0].valid_from).toBe('2026-03-04T05:06:07.000Z')
  expect(figures(await read(join(folder, name), { metric: 'em,loose', allowIncomplete: true }))[0][2]).toBe(1)
  expect(figures(await read(folder))).toEqual([['org/base', 'gsm', 0.3, 10]])
})

it("takes per-task results from a run's samples, under each task's name where tasks are pooled", async () => {
  const lines = (...scores) => scores.map((value, doc_id) => JSON.stringify({ doc_id, acc: value })).join('\n')
  const counts = { 'n-samples': { a: { effective: 2 }, b: { effective: 2 } }, group_subtasks: { both: ['a', 'b'] } }
  const folder = folderOf({
    [`results_${STAMP}.json`]: run({ a: acc(0.5), b: acc(1), both: acc(0.75) }, counts),
    [`samples_a_${STAMP}.jsonl`]: lines(1, 0),
    [`samples_b_${STAMP}.jsonl`]: lines(1, 1),
  })
  const [apart, pooled, group] = await Promise.all(
    [{}, { benchmark: 'x' }, { tasks: 'both' }].map((options) => read(folder, options)),
  )
  expect(apart.claims[0].task_results).toEqual([
    { task_id: 'a/0', score: 1 },
    { task_id: 'a/1', score: 0 },
  ])
  expect(pooled.claims[0].task_results.map(({ task_id }) => task_id)).toEqual(['a/0', 'a/1', 'b/0', 'b/1'])
  expect(group.claims[0]).toMatchObject({
    task_results: pooled.claims[0].task_results,
    task_set: pooled.claims[0].task_set,
  })
})

it('never gives a whole benchmark the figure of the tasks that were run in full', async () => {
  const counts = { 'n-samples': { a: { original: 9, effective: 9 }, b: { original: 90, effective: 10 } } }
  const found = await harness(run({ a: acc(1), b: acc(0.5) }, counts), { benchmark: 'suite' })
  expect(figures(found)).toEqual([['org/base', 'suite/a', 1, 9]])
  const old = { results: { a: acc(1) }, versions: {}, config: { model_args: 'pretrained=m', limit: 10 } }
  expect(await refusal(harness(old, { sampleSize: 10 }))).toContain('a limit of 10')
})
