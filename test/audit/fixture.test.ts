// Stored data must go on opening, and replay to the last bit on every runtime. Release 0.1.0 wrote this log.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Placing } from '../../src/protocol/rankings.ts'
import { ENTRY_KINDS } from '../../src/protocol/stored/entries.ts'
import { describePostgres } from '../hosts/support.ts'
import { rankings, releasedPostgres, releasedSqlite } from '../rule1/released.ts'
import { manualClock, reports, startRegistry } from '../support/registry.ts'
import { FIXTURE, FIXTURE_SETTINGS } from './fixture.ts'
import { auditFolder, commandFor, entriesOf, exported } from './support.ts'

const EXPORT = join(FIXTURE, 'export')

test('the committed log passes an audit, and replays to the rankings that it gave', async () => {
  const { counts, state, ranker } = await auditFolder(EXPORT)
  expect(Object.keys(counts).sort()).toEqual(
    ENTRY_KINDS.filter(
      (kind) => !['alias', 'earlier_key', 'clock_correction', 'peering', 'reply', 'score', 'succession'].includes(kind),
    ).sort(),
  )
  expect(counts.decision).toBeGreaterThan(5)
  for (const { skill, as_of, delegates } of rankings) {
    const context = { time: Date.parse(as_of), asker: state.parties.get('admin'), offset: 0, limit: 10 }
    expect(ranker.rank({ skill }, context).delegates).toEqual(delegates.map((placing) => Placing.parse(placing)))
  }
})

async function expectToCrossTheChange(location) {
  const [{ as_of, log_size, delegates }] = rankings
  // The clock has not moved since the release's last answer, which must keep its instant all the same.
  const clock = manualClock(as_of)
  const registry = await startRegistry({ ...FIXTURE_SETTINGS, ...location, clock })
  const { admin } = registry
  const expectThePast = async () => {
    for (const ranking of rankings) {
      expect(await admin.rank({ skill: ranking.skill, as_of })).toEqual(ranking)
      expect(await admin.rank({ skill: ranking.skill, as_of, log_size })).toEqual(ranking)
    }
  }
  expect(await admin.getPolicy()).toMatchObject({ log_index: log_size, policy: { rule: 2, half_life_days: 60 } })
  await expectThePast()

  clock.advance(60_000)
  const decision = await admin.decide({ skill: 'code', task_id: 'after' })
  await admin.observe({ observations: reports('b', 30, 0.9) })
  await admin.attest({
    issuer: 'lab',
    delegate_id: 'b',
    skill: 'code',
    claim_type: 'issuer_attested',
    from_observations: {},
  })
  await registry.restart()
  expect(await registry.size()).toBe(log_size + 33)
  await expectThePast()

  const { next_cursor: cursor } = await admin.rank({ skill: 'code', as_of, limit: 1 })
  expect((await admin.rank({ skill: 'code', cursor })).delegates).toEqual(delegates.slice(1))
  expect(await admin.costs({ skill: 'code', as_of })).toMatchObject({ total: delegates.length })
  const { points } = await admin.trustHistory({ id: 'b', skill: 'code' })
  expect([points[0].log_size < log_size, points.at(-2).log_size > log_size]).toEqual([true, true])
  const voiding = entriesOf(EXPORT).findIndex(({ kind }) => kind === 'voiding')
  expect((await admin.impact({ index: voiding })).ranks).not.toEqual([])

  // Explanations from before the change are those of the release's own export; both kinds are those of a new one.
  const [cli, dir] = [commandFor(registry), await exported(registry)]
  for (const [id, folder] of [
    ['last', EXPORT],
    ['last', dir],
    ['after', dir],
  ]) {
    const [offline] = (await commandFor(registry).json(['explain', id, '--dir', folder])).decisions
    expect((await admin.explainTask({ id })).decisions[0].candidates).toEqual(offline.candidates)
  }
  expect((await admin.explainTask({ id: 'first' })).fallback_ran).toBe(true)
  expect((await admin.explainTask({ id: 'last' })).decisions[0].decision.reason).toBe('It ranks first.')
  expect(await admin.getDecision({ id: decision.id })).toEqual(decision)
  const audit = await cli.json(['audit', '--checkpoint', join(EXPORT, 'checkpoint')])
  expect(audit).toMatchObject({ ok: true, log_size: log_size + 33, entries: { policy: 2 } })
}

const CROSSING =
  'opens, answers for its past as it did, takes new entries, and passes an audit across the change of rule'

test(`its SQLite database ${CROSSING}`, () => expectToCrossTheChange({ data: releasedSqlite() }))

describePostgres('on PostgreSQL', (postgres) => {
  test(`it ${CROSSING}`, async () => expectToCrossTheChange({ databaseUrl: await releasedPostgres(postgres) }))
})
