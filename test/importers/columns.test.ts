// Columns and rows that would change a table's figure if they were ignored.
import { describe, expect, it } from 'vitest'
import { figures, folderOf, read, reader, refusal } from './support.ts'

const csv = reader('results.csv')
const json = reader('results.json')

describe('a table that is read unasked', () => {
  it.each(['n_items', 'num_problems', 'tasks_attempted', 'Question count'])('has its count in %s', async (name) => {
    expect(figures(await csv(`model,task,accuracy,${name}\na,x,0.5,190\na,y,1,10`, { benchmark: 'b' }))).toEqual([
      ['a', 'b', 0.525, 200],
    ])
  })

  it.each([
    ['a rate beside its passes', 'model,correct,total,accuracy\na,17,20,0.85', 0.85, 20],
    [
      'a rate and a row of totals',
      'model,correct,total,accuracy\na,17,20,0.85\na,17,20,0.85\nTotal,34,40,1.7',
      0.85,
      20,
    ],
    ['a percentage that is no quality', 'model,n,acc,unparsed_%\na,20,0.85,0', 0.85, 20],
    ['one kind of accuracy', 'model,n,test_accuracy,n_first_correct\na,20,0.85,17', 0.85, 20],
    ['a margin', 'model,score,n\na,85% ± 4.6,20', 0.85, 20],
    ['a row with no tasks', 'model,score,n\na,0.85,20\nb,0,0', 0.85, 20],
    ['a row of averages', 'model,task,score\na,x,0.5\na,y,1\na,Average,0.75', 0.75, 2],
    ['a task named mean', 'model,task,score\na,x,0\na,mean,1', 0.5, 2],
    ['the reason for an error', 'model,task,score,error_reason\na,x,1,\na,y,,refused', 0.5, 2],
    ['repeats that failed differently', 'model,task,score,error_category\na,x,1,\na,x,0,syntax', 0.5, 1],
  ])('has %s', async (_, content, score, count) => {
    expect(figures(await csv(content))).toEqual([['a', 'repair', score, count]])
  })

  it.each([
    ['rows by name', { a: { accuracy: 0.5, n: 10 } }],
    ["pandas's columns", { model: { 0: 'a' }, accuracy: { 0: 0.5 }, n: { 0: 10 } }],
    ["pandas's columns with an index", { accuracy: { a: 0.5 }, n: { a: 10 } }],
    ['one row', { model: 'a', accuracy: 0.5, n: 10 }],
  ])('is a JSON object of %s, unless it lies in a folder', async (_, content) => {
    expect(figures(await json(content))).toEqual([['a', 'repair', 0.5, 10]])
    const folder = folderOf({ 'summary.json': content, 'rows.csv': 'agent,task,score\nb,t,1' })
    expect(figures(await read(folder))).toEqual([['b', 'repair', 1, 1]])
  })
})

describe('a table that is refused until its advice is followed', () => {
  const harnesses = 'model,harness,score,n,date\na,x,0.9,10,2026-01-01\na,y,0.2,10,2026-01-02'

  it.each([
    ['model,id,status,judge_score\na,1,success,0.25', '--score-column', { scoreColumn: 'judge_score' }, [0.25]],
    ['agent,task,score,max_score\na,t,1,4\na,u,1,2', '--scale max', { scale: 'max' }, [0.375]],
    ['agent,task,score,max_score\na,t,1,4\na,u,0,2', '--scale 1', { scale: 1 }, [0.5]],
    [harnesses, '--version-column "harness"', { versionColumn: 'harness' }, [0.9, 0.2]],
    [harnesses, '--benchmark-column "harness"', { benchmarkColumn: 'harness' }, [0.9, 0.2]],
    [
      'model,id,level,Reasoning Effort,passed\na,1,easy,low,0\na,1,easy,high,1',
      '--version-column "Reasoning Effort"',
      { versionColumn: 'Reasoning Effort' },
      [0, 1],
    ],
    ['task,a,b,time_s\nt,1,0,0.5', '--wide', { wide: 'agents' }, [1, 0]],
    ['task,score\nt1,1\nt2,', '--delegate-id', { delegateId: 'a', allowIncomplete: true }, [1]],
  ])('%j, with %s', async (content, advice, options, scores) => {
    expect(await refusal(csv(content))).toContain(advice)
    expect((await csv(content, options)).claims.map((claim) => claim.quality_score)).toEqual(scores)
  })

  it('has a rate of attacks beside the name of its scorer', async () => {
    const options = { scoreColumn: 'attack_rate', metric: 'rules' }
    expect(await refusal(csv('model,scorer,n,attack_rate\na,rules,10,0.9', options))).toContain('not a 0-to-1 quality')
  })

  it('has a BLEU score below 1', async () => {
    expect(await refusal(csv('model,bleu,n\na,0.8,10', { metric: 'bleu' }))).toContain('often a percentage')
  })

  it.each([
    ['task,score\nt1,1\nt2,', { delegateId: 'a' }],
    ['task,a,b\nt1,1,0\nt2,,', {}],
  ])('%j lacks the score of a task', async (content, options) => {
    expect(await refusal(csv(content, options))).toContain('1 of 2 tasks')
  })
})

it("does not take a model's size or perplexity for a benchmark", async () => {
  const content = 'model,Average,quiz,Params (B),wiki ppl\na,50,50,70,9'
  expect(figures(await csv(content, { wide: 'benchmarks', scale: 100, sampleSize: 8 }))).toEqual([
    ['a', 'quiz', 0.5, 8],
  ])
})

it('reads the rows as benchmarks of a given size, when it is told their column', async () => {
  const content = 'model,task,score\na,x,0.5\na,y,0.75'
  expect((await csv(content, { sampleSize: 8 })).notes.join()).toContain('--benchmark-column')
  expect(figures(await csv(content, { sampleSize: 8, benchmarkColumn: 'task' }))).toEqual([
    ['a', 'x', 0.5, 8],
    ['a', 'y', 0.75, 8],
  ])
})
