import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { RuleInForce } from '../../src/ranking/rule-in-force.ts'
import { State } from '../../src/state/state.ts'
import { GOLDEN_LOGS, readGolden } from './golden.ts'
import { replayGolden } from './replay.ts'

const entriesOf = ({ leaves }) => leaves.map((leaf) => JSON.parse(leaf))

test.each(GOLDEN_LOGS)('rule 1 answers as the release did throughout the golden log "%s"', async (name) => {
  const golden = readGolden(name)
  const entries = entriesOf(golden)
  let compared = 0
  for await (const [where, now, released] of replayGolden(entries, golden.questions)) {
    expect(now, where).toEqual(released)
    compared++
  }
  const decisions = entries.filter(({ kind, query }) => kind === 'decision' && !query.contract_id)
  expect(compared).toBe(golden.questions.length + decisions.length)
})

test('the golden logs hold every basis of decision', () => {
  const bases = new Set(entriesOf(readGolden('random')).flatMap(({ basis }) => basis ?? []))
  expect([...bases].sort()).toEqual(['best', 'check', 'equal', 'even', 'explore', 'retry'])
})

test('a large pool is prepared in slices, whatever is asked between them', async () => {
  const entries = entriesOf(readGolden('large'))
  const [rule, undisturbed] = [new RuleInForce(new State()), new RuleInForce(new State())]
  for (const one of [rule, undisturbed]) {
    await one.load(entries[0].policy)
    for (const entry of entries) one.fold(entry)
  }
  const { at: time, parties } = rule.state
  const context = { time, asker: parties.get('large-r0'), offset: 0, limit: 500 }
  let pauses = 0
  for (const _ of rule.ranker.prepare('large', time, context.asker)) {
    rule.ranker.rank({ skill: 'large' }, { ...context, time: time + 1e10 })
    pauses++
  }
  expect(pauses).toBeGreaterThan(3)
  expect(rule.ranker.prepare('large', time, context.asker)).toBeUndefined()
  expect(rule.ranker.rank({ skill: 'large' }, context)).toEqual(undisturbed.ranker.rank({ skill: 'large' }, context))
})

const src = fileURLToPath(new URL('../../src', import.meta.url))
const FOLDER = join('ranking', 'rule1')
const sources = readdirSync(src, { recursive: true })
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path, isSealed: path.startsWith(FOLDER), text: readFileSync(join(src, path), 'utf8') }))

test('only a replay loads rule 1, and only by import()', () => {
  const outside = sources.filter(({ isSealed }) => !isSealed)
  const importing = (pattern) => outside.filter(({ text }) => pattern.test(text)).map(({ path }) => path)
  expect(importing(/(from|import) '[^']*rule1\//)).toEqual([])
  expect(importing(/import\('[^']*rule1\//)).toEqual([join('ranking', 'rule-in-force.ts')])
})

test('rule 1 takes nothing from a later rule, and no arithmetic that runtimes may do differently', () => {
  const code = sources.flatMap(({ isSealed, text }) => (isSealed ? text : [])).join('\n')
  const matches = (pattern) => [...code.matchAll(pattern)].map(([, found]) => found)
  const shared = /^(rule\.ts|\.\.\/(protocol|state|contracts)\/)/
  expect(matches(/from '\.\.\/([^']+)'/g).filter((path) => !shared.test(path))).toEqual([])
  const exact = ['abs', 'ceil', 'floor', 'imul', 'LN2', 'max', 'min', 'round', 'sqrt', 'trunc']
  expect(matches(/Math\.(\w+)/g).filter((name) => !exact.includes(name))).toEqual([])
  expect(code).not.toMatch(/\S \*\* \S|localeCompare/)
})
