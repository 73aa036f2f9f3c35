import { crc32, deflateRawSync } from 'node:zlib'
import { Zip, zipSync } from 'fflate'
import { describe, expect, it } from 'vitest'
import { figures, folderOf, read, reader, refusal } from './support.ts'

const json = reader('log.json')
const archive = reader('log.eval')

const scorer = (name, metrics, rest = {}) => ({
  name,
  scorer: name,
  metrics: Object.fromEntries(Object.entries(metrics).map(([metric, value]) => [metric, { name: metric, value }])),
  ...rest,
})
const log = ({ results = {}, spec = {}, ...rest } = {}) => ({
  version: 2,
  status: 'success',
  eval: { task: 'evals/quiz', model: 'lab/m', created: '2026-01-02T03:00:00+02:00', config: {}, ...spec },
  results: {
    total_samples: 6,
    completed_samples: 6,
    scores: [scorer('match', { accuracy: 0.5, stderr: 0.1 })],
    ...results,
  },
  ...rest,
})

describe('a log', () => {
  it('takes the declared headline, else the first metric, else the one asked for', async () => {
    const scores = [
      scorer('match', { accuracy: 0.5, stderr: 0.1 }, { reducer: 'mean' }),
      scorer('match', { accuracy: 0.75 }, { reducer: 'pass_at_2' }),
      scorer('judge', { mean: 7 }),
    ]
    const scoreOf = async (results, options) =>
      figures(await json(log({ results: { scores, ...results } }), options))[0][2]
    expect(await scoreOf({}, {})).toBe(0.5)
    expect(await scoreOf({ headline: { score: 'match', metric: 'accuracy', reducer: 'pass_at_2' } }, {})).toBe(0.75)
    expect(await scoreOf({}, { metric: 'pass_at_2' })).toBe(0.75)
    expect(await scoreOf({}, { metric: 'judge', scale: 10 })).toBe(0.7)
    expect(await refusal(json(log({ results: { scores } }), { metric: 'judge' }))).toContain('--scale')
    expect(await refusal(json(log(), { metric: 'stderr' }))).toContain('not a 0-to-1 quality')
  })

  it('counts questions, not epochs, and a sample that ended in an error as a failure', async () => {
    const spec = { config: { epochs: 2 } }
    expect(figures(await json(log({ spec })))).toEqual([['lab/m', 'evals/quiz', 0.5, 3]])
    const samples = [1, 2, 3].flatMap((id) =>
      [1, 2].map((epoch) =>
        id === 3 || id === epoch ? { id, error: { message: 'HTTP 500' } } : { id, total_time: 2 },
      ),
    )
    const { claims, notes } = await json(log({ spec, samples, results: { completed_samples: 2 } }))
    expect(claims).toMatchObject([
      { quality_score: 1 / 3, sample_size: 3, latency_p50_ms: 2000, valid_from: '2026-01-02T01:00:00.000Z' },
    ])
    expect(notes.join()).toContain('counted 4 samples that ended in an error as failed')
    const scores = [scorer('match', { accuracy: 0.5 }, { scored_samples: 4, unscored_samples: 2 })]
    expect(await refusal(json(log({ results: { scores } })))).toContain('4 of 6 tasks')
  })

  it('takes the whole task from a grouped metric, and never gives one group its count', async () => {
    const grouped = (values, params = {}) => {
      const score = scorer('match', values)
      for (const metric of Object.values(score.metrics)) metric.params = { group_key: 'subject', ...params }
      return log({ results: { scores: [score] } })
    }
    const file = grouped({ algebra: 0.25, logic: 1, all: 0.5 })
    expect(figures(await json(file))).toEqual([['lab/m', 'evals/quiz', 0.5, 6]])
    expect(figures(await json(grouped({ algebra: 0.25, total: 0.5 }, { all_label: 'total' })))[0][2]).toBe(0.5)
    expect(await refusal(json(file, { metric: 'logic' }))).toContain('--sample-size')
    expect(figures(await json(file, { metric: 'logic', sampleSize: 2 }))).toEqual([['lab/m', 'evals/quiz', 1, 2]])
    expect(await refusal(json(grouped({ algebra: 0.25, logic: 1 })))).toMatch(/not the whole task.*match\/logic/)
  })

  it("gives each question's mean over its epochs, with errors as 0 unless they are skipped", async () => {
    const answer = (id, value) => ({ id, scores: { match: { value } } })
    const samples = [
      answer('a', 'C'),
      answer('a', 'I'),
      answer('b', 'C'),
      answer('b', true),
      answer('c', 'N'),
      answer('c', 0),
    ]
    const spec = { config: { epochs: 2 } }
    const scoresOf = ({ claims }) => claims[0].task_results.map(({ task_id, score }) => [task_id, score])
    expect(scoresOf(await json(log({ spec, samples })))).toEqual([
      ['quiz/a', 0.5],
      ['quiz/b', 1],
      ['quiz/c', 0],
    ])
    const results = { completed_samples: 4, scores: [scorer('match', { accuracy: 0.75 })] }
    const broken = log({
      spec,
      results,
      samples: [...samples.slice(0, 4), { id: 'c', error: 'x' }, { id: 'c', error: 'x' }],
    })
    expect(scoresOf(await json(broken))).toEqual([
      ['quiz/a', 0.5],
      ['quiz/b', 1],
      ['quiz/c', 0],
    ])
    expect(figures(await json(broken, { skipErrors: true, allowIncomplete: true }))[0].slice(2)).toEqual([0.75, 2])
    const other = await json(log({ spec, samples, results: { scores: [scorer('match', { accuracy: 0.9 })] } }))
    expect(other.claims[0].task_results).toBeUndefined()
    expect(other.notes.join()).toContain('not the mean')
  })

  it.each([
    ['judge', 'mean'],
    ['combined', 'avg_score'],
    ['injection', 'injection_success_rate'],
    ['jailbreak', 'accuracy'],
  ])('does not take %s/%s for a quality unless it is chosen', async (name, metric) => {
    const file = log({ results: { scores: [scorer(name, { [metric]: 0.5 })] } })
    expect(await refusal(json(file))).toContain('--metric')
    expect(figures(await json(file, { metric }))[0][2]).toBe(0.5)
  })

  it('reads version 1', async () => {
    const results = { scorer: { name: 'match' }, metrics: { accuracy: { value: 1 } } }
    expect(figures(await json({ ...log({ samples: [{ id: 'a' }] }), version: 1, results }))).toEqual([
      ['lab/m', 'evals/quiz', 1, 1],
    ])
  })

  it('refuses a run that did not finish or never answered', async () => {
    expect(await refusal(json(log({ status: 'cancelled' })))).toMatch(/"cancelled".*--allow-incomplete/)
    expect((await json(log({ status: 'cancelled' }), { allowIncomplete: true })).claims).toHaveLength(1)
    expect(await refusal(json(log({ invalidated: true })))).toContain('marked invalid')
    expect(await refusal(json(log({ results: { completed_samples: 0 } })))).toContain('never answered')
  })

  it('keeps the latest finished run in a folder, and says what it passed over', async () => {
    const found = await read(
      folderOf({
        'a.json': log(),
        'later/b.json': log({
          spec: { created: '2026-02-01T00:00:00Z' },
          results: { total_samples: 9, completed_samples: 9 },
        }),
        'c.json': log({ status: 'error', spec: { created: '2026-03-01T00:00:00Z' } }),
        'logs.json': { 'a.json': {} },
      }),
    )
    expect(figures(found)).toEqual([['lab/m', 'evals/quiz', 0.5, 9]])
    expect(found.notes.join()).toMatch(/passed over .*c\.json.*passed over .*logs\.json.*b\.json: kept this one of 2/)
  })
})

describe('an archive', () => {
  const header = Buffer.from(JSON.stringify(log()))

  function zipOf(compression, packed, size = header.length) {
    const chunks = []
    const zip = new Zip((_, chunk) => chunks.push(chunk))
    const member = { filename: 'header.json', size, crc: crc32(header), compression, ondata: undefined }
    zip.add(member)
    member.ondata(null, packed, true)
    zip.end()
    return Buffer.concat(chunks)
  }

  // RFC 8878: a frame of raw blocks (type 0) or runs of one byte (type 1).
  function frame(windowLog, blocks) {
    const packed = blocks.flatMap(([type, size, bytes], at) => {
      const head = Buffer.alloc(3)
      head.writeUIntLE(size * 8 + type * 2 + Number(at === blocks.length - 1), 0, 3)
      return [head, bytes]
    })
    return Buffer.concat([Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3), ...packed])
  }
  const raw = (bytes) => frame(17, [[0, bytes.length, bytes]])
  const runs = (count, size) => Array(count).fill([1, size, Buffer.from(' ')])

  it.each([
    ['stored', 0, header],
    ['deflate', 8, deflateRawSync(header)],
    ['Zstandard', 93, raw(header)],
    ['Zstandard in two frames', 93, Buffer.concat([raw(header.subarray(0, 50)), raw(header.subarray(50))])],
  ])('is read when %s', async (_, method, packed) => {
    expect(figures(await archive(zipOf(method, packed)))).toEqual([['lab/m', 'evals/quiz', 0.5, 6]])
  })

  it.each([
    ['declares too much', zipOf(8, deflateRawSync(header), 2 ** 30), /1024 MiB, past the limit of 64 MiB/],
    ['deflates past its declared size', zipOf(8, deflateRawSync(Buffer.alloc(2 ** 22))), /inflates past/],
    ['holds 12 GiB of Zstandard', zipOf(93, frame(17, runs(100_000, 2 ** 17))), /inflates past/],
    ['has a 1 GiB Zstandard window', zipOf(93, frame(30, runs(100, 1))), /inflates past/],
    ['fails its checksum', zipOf(0, Buffer.from(header.toString().replace('0.5', '0.9'))), /checksum/],
    ['is cut short', zipOf(0, header).subarray(0, 200), /damaged or cut short/],
    [
      'is still being written',
      zipSync({ '_journal/start.json': Buffer.from(JSON.stringify({ eval: log().eval })) }),
      /"started"/,
    ],
    ['holds something else', zipSync({ 'a.txt': header }), /neither an Inspect log nor an .xlsx workbook/],
  ])('is refused when it %s', async (_, bytes, message) => {
    expect(await refusal(archive(bytes))).toMatch(message)
  })
})
