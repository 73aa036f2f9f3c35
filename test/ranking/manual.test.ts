import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { Placing } from '../../src/protocol/rankings.ts'
import { DEFAULT_POLICY } from '../../src/protocol/stored/policy.ts'
import { Bench, mixed, times } from './support.ts'

const manual = readFileSync(new URL('../../docs/ranking.md', import.meta.url), 'utf8')

describe('the manual', () => {
  it('works its example correctly', () => {
    const bench = new Bench([])
    bench.join('fixer', 0.95)
    bench.score('fixer', 0.8)
    bench.report('r1', 'fixer', mixed(50, 0.74))
    bench.report('r2', 'fixer', times(300, 1))
    bench.report('fixer', 'fixer', times(1000, 1))
    const { lineage, quality, flags, effective_sample_size } = Placing.parse(bench.placing('fixer'))
    const shares = [...lineage.attestations, ...lineage.observations].map(({ weight }) => weight.toFixed(2)).sort()
    const rows = [...manual.matchAll(/\| ([\d.]+) \| (0\.\d\d) \|\n/g)]
    expect(rows.map((row) => row[2]).sort()).toEqual(shares)
    expect(rows.reduce((sum, row) => sum + Number(row[1]), 0)).toBe(effective_sample_size)
    const [estimate, low, high] = [quality.estimate, quality.low, quality.high].map((rate) => rate.toFixed(3))
    expect(manual).toContain(`${estimate}, from ${low} to ${high}`)
    expect(flags).toEqual(['overclaims'])
  })

  it('gives every parameter with its default', () => {
    for (const [name, value] of Object.entries(DEFAULT_POLICY))
      expect(manual).toContain(`| \`${name}\` | ${JSON.stringify(value)} |`)
  })
})
