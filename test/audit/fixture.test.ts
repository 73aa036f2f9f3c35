// Stored data must go on opening, and replay to the last bit on every runtime. scripts/make-fixture.ts made it.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { ENTRY_KINDS } from '../../src/protocol/entries.ts'
import { Placing } from '../../src/protocol/rankings.ts'
import { manualClock, scratchFolder, startRegistry } from '../support/registry.ts'
import { FIXTURE, FIXTURE_SETTINGS } from './fixture.ts'
import { auditFolder, commandFor } from './support.ts'

const rankings = JSON.parse(readFileSync(join(FIXTURE, 'rankings.json'), 'utf8'))

test('the committed log passes an audit, and replays to the rankings that it gave', async () => {
  const { counts, state, ranker } = await auditFolder(join(FIXTURE, 'export'))
  expect(Object.keys(counts).sort()).toEqual(ENTRY_KINDS.toSorted())
  expect(counts.decision).toBeGreaterThan(5)
  for (const { skill, as_of, delegates } of rankings) {
    const context = { time: Date.parse(as_of), asker: state.parties.get('admin'), offset: 0, limit: 10 }
    expect(ranker.rank({ skill }, context).delegates).toEqual(delegates.map((placing) => Placing.parse(placing)))
  }
})

test('its database opens, gives the same answers, and takes new entries', async () => {
  const data = scratchFolder()
  writeFileSync(join(data, 'vouchlog.db'), gunzipSync(readFileSync(join(FIXTURE, 'vouchlog.db.gz'))))
  const registry = await startRegistry({ ...FIXTURE_SETTINGS, data, clock: manualClock(rankings[0].as_of) })
  for (const ranking of rankings) expect(await registry.admin.rank({ skill: ranking.skill })).toEqual(ranking)
  expect((await registry.admin.explainTask({ id: 'first' })).fallback_ran).toBe(true)
  await registry.admin.decide({ skill: 'code' })
  const audit = await commandFor(registry).json(['audit', '--checkpoint', join(FIXTURE, 'export/checkpoint')])
  expect(audit.log_size).toBe(rankings[0].log_size + 1)
})
