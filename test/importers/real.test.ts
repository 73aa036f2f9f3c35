import { readFileSync } from 'node:fs'
import { parse } from 'csv-parse/sync'
import { expect, it } from 'vitest'
import { describeShared, sharedJson, sharedPath } from '../support/shared.ts'
import { figures, read, refusal } from './support.ts'

const real = (name, options = {}) => read(sharedPath(`real/${name}`), options)
const expected = (folder) => Object.entries(sharedJson(`real/${folder}/expected.json`))

describeShared('real result files', () => {
  it('gives each SWE-bench agent the score in its headline file', async () => {
    for (const [name, { agents, best, worst }] of expected('matrix')) {
      const found = figures(await real(`matrix/${name}`, { benchmark: 'swe' }))
      expect(found).toHaveLength(agents)
      for (const [agent, score] of [best, worst]) expect(found).toContainEqual([agent, 'swe', score, 500])
      const headline = `matrix/${name.replace('.csv', '.headline.csv')}`
      const rows = parse<Record<string, string>>(readFileSync(sharedPath(`real/${headline}`)), { columns: true })
      expect(found).toEqual(rows.map((row) => [row.agent, 'swe', Number(row.resolved) / 500, 500]))
      expect(await refusal(real(headline))).toMatch(/published_pct.*computed_pct.*--score-column/)
      for (const options of [{ scoreColumn: 'computed_pct' }, { scoreColumn: 'resolved', scale: 'count' }]) {
        expect(figures(await real(headline, { benchmark: 'swe', ...options }))).toEqual(found)
      }
    }
  })

  it('gives every lm-evaluation-harness figure that is a quality, and refuses the rest', async () => {
    for (const [name, file] of expected('lm-eval')) {
      for (const { task, metric, mean, n, n_summed_from_subtasks } of file.results ?? [file]) {
        const count = n ?? n_summed_from_subtasks
        const reading = real(`lm-eval/${name}`, {
          tasks: [task],
          metric,
          sampleSize: count ? undefined : 7,
          allowIncomplete: true,
        })
        // This samples file has 10 of its run's 5,000 documents.
        const benchmark = name.startsWith('samples_math') ? `${task} (partial, 10 tasks)` : task
        if (/^(acc|exact_match)/.test(metric))
          expect(figures(await reading)).toEqual([[file.model, benchmark, mean, count ?? 7]])
        else expect(await refusal(reading)).toContain('not a 0-to-1 quality')
      }
    }
    expect(await refusal(real('lm-eval/pythia_160m_step143000.json'))).toContain('--sample-size')
  })

  it('counts the questions of an MMLU group once', async () => {
    const name = 'lm-eval/results_2025-09-25T09-53-24.656847.json'
    const { claims } = await real(name)
    expect(claims.reduce((sum, claim) => sum + claim.sample_size, 0)).toBe(3153)
    expect(figures(await real(name, { benchmark: 'stem' }))).toEqual([
      ['google/gemma-3-4b-it', 'stem', expect.closeTo(0.507453219156359, 12), 3153],
    ])
  })

  it('gives each finished Inspect run, with epochs counted once', async () => {
    for (const [name, { model, task, status, results, distinct_sample_ids }] of expected('inspect')) {
      const reading = real(`inspect/${name}`)
      if (status !== 'success') expect(await refusal(reading)).toContain(`"${status}"`)
      else if (results.length === 0) expect(await refusal(reading)).toContain('nothing to attest')
      else {
        const whole = name === 'popularity_100.eval'
        if (!whole) expect(await refusal(reading)).toContain('is a partial run')
        const found = await real(`inspect/${name}`, { allowIncomplete: true })
        const benchmark = whole ? task : `${task} (partial, ${distinct_sample_ids} tasks)`
        expect(figures(found)).toEqual([[model, benchmark, results[0].mean, distinct_sample_ids]])
        expect(found.claims[0].task_results).toHaveLength(distinct_sample_ids)
      }
    }
    expect((await real('inspect')).claims).toHaveLength(1)
  })

  it('gives each promptfoo provider that answered', async () => {
    for (const [name, { task, results }] of expected('promptfoo')) {
      const reading = real(`promptfoo/${name}`)
      if (results[0].errored === results[0].n) expect(await refusal(reading)).toContain('never answered')
      else
        expect(figures(await reading)).toEqual(results.map(({ model, mean, n }) => [model, task ?? 'repair', mean, n]))
    }
  })
})
