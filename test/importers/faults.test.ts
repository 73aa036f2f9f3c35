// Invented files, each in the shape of a real one that is easy to misread.
import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { parseCard } from '../../src/a2a/registration.ts'
import { figures, fixture, read, refusal } from './support.ts'

const SAMPLES = 'samples_quiz_2024-10-20T10-00-00.000000.jsonl'
const SLICES = { taskColumn: 'bucket', countColumn: 'count', benchmark: 'b' }

it.each([
  [
    'error-cells.csv',
    {},
    [
      ['alder', 0.4, 10],
      ['birch', 0.8, 10],
    ],
    /6 rows that ended in an error.*--skip-errors/,
  ],
  ['error-cells.csv', { skipErrors: true }, [['birch', 0.8, 10]], /"alder" is a partial run/],
  ['limited-run', {}, [['m/x', 0.41, 1319]], /5 of 1319.*held back/],
  [SAMPLES, { delegateId: 'alder' }, [['alder', 0.1, 10]], /2 filters/],
  [SAMPLES, { delegateId: 'alder', metric: 'exact_match,filter-2' }, [['alder', 0.8, 10]], /^$/],
  ['promptfoo-summed-metric.json', { metric: 'm' }, [['echo', 0.5, 2]], /^$/],
  ['promptfoo-grader-down.json', { allowIncomplete: true }, [['echo', 1, 1]], /grader failed on 3 rows/],
  ['lighteval-lower.json', { sampleSize: 100 }, [['acme/alder', 0.8, 100]], /^$/],
  ['group-count.json', { tasks: 'quiz' }, [['acme/alder', 0.5, 200]], /does not count "quiz_free"/],
  ['slices.csv', SLICES, [['alder', 0.6, 200]], /pools 2 tasks/],
  ['breakdown.csv', { ...SLICES, tasks: 'billing,returns' }, [['alder', 0.6, 20]], /pools 2 tasks/],
  ['two-scorers.json', {}, [['acme/alder', 0.55, 10]], /"Solved\/mean"/],
  [
    'index-column.csv',
    { scale: 100 },
    [
      ['alder', 0.625, 200],
      ['birch', 0.41, 200],
    ],
    /^$/,
  ],
  ['wide.csv', {}, [['acme/alder', 0.75, 4]], /"acme\/birch" is a partial run/],
  [
    'percentile.csv',
    { sampleSize: 80 },
    [
      ['alder', 0.7125, 80],
      ['birch', 0.55, 80],
    ],
    /took "Overall Acc"/,
  ],
  ['rows.jsonl', {}, [['alder', 0.75, 4]], /^$/],
  ['swebench-report.json', { delegateId: 'alder' }, [['alder', 0.4, 5]], /4 of 5 instances were submitted/],
])('reads %s with %j', async (name, options, expected, note) => {
  const found = await read(fixture(name), options)
  expect(figures(found).map(([id, , score, count]) => [id, score, count])).toEqual(expected)
  expect(found.notes.join()).toMatch(note)
})

it.each([
  ['promptfoo-grader-down.json', {}, /grader failed on 3 rows.*429.*--allow-incomplete/],
  ['harm-rate.json', {}, /jailbreak_rate" is not a 0-to-1 quality/],
  ['slices.csv', { taskColumn: 'bucket' }, /--count-column "count"/],
  ['breakdown.csv', { taskColumn: 'bucket' }, /--count-column "count"/],
  ['breakdown.csv', SLICES, /overlap.*--tasks/],
  ['breakdown.csv', { ...SLICES, tasks: 'billing,returns,easy,hard' }, /overlap/],
  ['breakdown.csv', { ...SLICES, tasks: '-,billing,returns' }, /overlap/],
])('refuses %s with %j', async (name, options, message) => {
  expect(await refusal(read(fixture(name), options))).toMatch(message)
})

it('makes a partial run a benchmark of its own, when it is allowed', async () => {
  expect(figures(await read(fixture('limited-run'), { allowIncomplete: true }))).toEqual([
    ['m/x', 'gsm8k', 0.41, 1319],
    ['m/x', 'gsm8k (partial, 5 tasks)', 1, 5],
  ])
})

it('says that an agent card with a list of capabilities has no skills', () => {
  const text = readFileSync(fixture('card-capability-list.json'), 'utf8')
  expect(() => parseCard(text)).toThrow('an agent card that has no skills')
})
