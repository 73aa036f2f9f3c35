// The first start of a registry that release 0.1.0 wrote.
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import pg from 'pg'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openStore } from '../../src/hosts/node/open-store.ts'
import { Placing } from '../../src/protocol/rankings.ts'
import { DEFAULT_POLICY } from '../../src/protocol/stored/policy.ts'
import { refill } from '../../src/registry/ledger/refill.ts'
import { readManifest } from '../../src/registry/snapshots/format.ts'
import { FIXTURE, FIXTURE_SETTINGS } from '../audit/fixture.ts'
import { auditFolder, entriesOf, exported, forge } from '../audit/support.ts'
import { adminKey, describePostgres, SETTINGS } from '../hosts/support.ts'
import { builtWorker } from '../support/built-worker.ts'
import { commandLine } from '../support/cli.ts'
import { query } from '../support/postgres.ts'
import { manualClock, scratchFolder, startRegistry, users } from '../support/registry.ts'
import { startWorker } from '../support/workerd.ts'
import { inBrief, readGolden } from './golden.ts'
import { onSqlite, RELEASED_MIGRATIONS, rankings, releasedPostgres, releasedSqlite } from './released.ts'

const released = entriesOf(join(FIXTURE, 'export'))
const { policy: oldPolicy } = released.findLast(({ policy }) => policy)
const [{ as_of, log_size }] = rankings
const MOVED = /moved to a new ranking rule/g

const start = (options) => startRegistry({ ...FIXTURE_SETTINGS, clock: manualClock(as_of), ...options })

/** The release's database, with these entries at its end. */
async function releasedWith(...bodies) {
  const data = releasedSqlite()
  const store = await openStore({ data })
  const leaves = bodies.map((body) => JSON.stringify({ v: 1, at: released.at(-1).at, by: 'admin', salt: 's', ...body }))
  await refill(store, [{ from: log_size, leaves, annexes: new Map() }]).finally(() => store.close())
  return data
}

const keyOf = (registry, id) => {
  const { keyring, state } = registry.server().registry
  return keyring.apiKey(state.parties.get(id).key_ids.at(-1))
}

test('a new registry starts on rule 2, and cannot be set back', async () => {
  const { admin } = await startRegistry()
  expect(await admin.getPolicy()).toEqual({ policy: DEFAULT_POLICY, log_index: 0 })
  await expect(admin.setPolicy({ rule: 1 })).rejects.toThrow(/rule 1 only answers for the past/)
  await expect(admin.setPolicy({ optimism: 5 })).rejects.toThrow(/optimism: only rule 1 had it/)
})

test("the operator's settings carry over, and odds that were left at the default follow the new one", async () => {
  expect((await (await start({ data: releasedSqlite() })).admin.getPolicy()).policy.alarm_odds).toBe(
    DEFAULT_POLICY.alarm_odds,
  )
  const chosen = {
    peer_cap: 2,
    router_cap: 50,
    attested_cap: 60,
    benchmarked_cap: 70,
    half_life_days: 7,
    age_floor: 0.5,
    alarm_odds: 500,
    exploration_budget: 0,
    near_best: 0.2,
  }
  const data = await releasedWith({ kind: 'policy', policy: { rule: 1, optimism: 3, ...chosen } })
  expect((await (await start({ data })).admin.getPolicy()).policy).toEqual({ rule: 2, ...chosen, scales: [] })
})

test.each(['suspended', 'withdrawn'])('another admin logs the move when the first is %s', async (status) => {
  const data = await releasedWith(
    {
      kind: 'enrolment',
      id: 'second',
      role: 'admin',
      owner: 'second',
      trust_domain: 'default',
      key_id: 'ab'.repeat(12),
    },
    { kind: 'status', id: 'admin', status, by: 'second' },
  )
  const registry = await start({ data })
  const dir = await exported({ admin: registry.as(keyOf(registry, 'second')) })
  expect(entriesOf(dir).at(-1)).toMatchObject({ kind: 'policy', by: 'second', policy: { rule: 2 } })
  expect((await auditFolder(dir)).state.size).toBe(log_size + 3)
})

test('the last instant of rule 1 stays its own when the clock is far behind the log', async () => {
  const { admin } = await start({ data: releasedSqlite(), clock: manualClock('2020-01-01T00:00:00Z') })
  const ranking = await admin.rank({ skill: 'code', as_of: new Date(released.at(-1).at).toISOString() })
  expect(ranking).toMatchObject({ log_size, delegates: rankings[0].delegates })
})

test('an audit refuses a log that goes back to rule 1', async () => {
  const registry = await start({ data: releasedSqlite() })
  const dir = await exported(registry)
  const entries = entriesOf(dir)
  const back = forge(
    dir,
    [...entries, { ...entries.at(-1), policy: oldPolicy }],
    registry.server().registry.keyring.log,
  )
  await expect(auditFolder(back)).rejects.toMatchObject({
    log_index: log_size + 1,
    message: expect.stringMatching(/cannot go back/),
  })
})

test('the server says once that it moved, and the release can then neither read nor write its database', async () => {
  const [cli, data] = [commandLine(), releasedSqlite()]
  const outputs = []
  for (const _ of [1, 2]) {
    const server = await cli.serve(['--data', data], { VOUCHLOG_SECRET: FIXTURE_SETTINGS.secret })
    await server.stop()
    outputs.push(server.output().match(MOVED)?.length)
  }
  expect(outputs).toEqual([1, undefined])
  onSqlite(join(data, 'vouchlog.db'), (database) => {
    for (const statement of [
      'select "log_index", "leaf" from "entries"',
      'insert into "entries" ("log_index", "leaf") values (?, ?)',
    ])
      expect(() => database.prepare(statement)).toThrow(/no (such )?column/)
  })
})

test('a past state has the policy that pinned the scale of another skill', async () => {
  const registry = await startRegistry()
  await registry.delegate('d')
  await registry.delegate('w', { skill: 'prose' })
  const { log_index } = await registry.admin.setPolicy({ scales: [{ skill: 'prose', benchmark: 'essays' }] })
  await registry.delegate('later')
  expect((await registry.admin.rank({ skill: 'code', log_size: log_index + 1 })).policy_index).toBe(log_index)
})

async function expectGoldenPast(location) {
  const { leaves, annexes, questions } = readGolden('scenes')
  const store = await openStore(location)
  await refill(store, [{ from: 0, leaves, annexes: new Map(annexes) }]).finally(() => store.close())
  const registry = await start({ ...location, snapshotEvery: 500 })
  const { state, store: opened } = registry.server().registry
  const hasRule1 = ({ tables }) => [...tables.keys()].some((name) => name.startsWith('rule1'))
  const last = await readManifest(opened, leaves.length)
  expect([hasRule1(state), hasRule1(last), last.size > leaves.length - 1500]).toEqual([false, true, true])

  for (const { size, time, asker, filters, limit, answer } of questions.filter(
    ({ asker }, n) => asker && n % 7 === 0,
  )) {
    // Log time may run a little ahead of the clock, and `as_of` may not be behind the log.
    const instant = Math.max(time, JSON.parse(leaves[size - 1]).at)
    const asked = { ...filters, limit, log_size: size, as_of: new Date(instant).toISOString() }
    const ranking = await registry.as(keyOf(registry, asker)).rank(asked)
    // A delegate is not shown recent tasks.
    if (state.parties.get(asker).role === 'delegate') expect(inBrief(ranking).first).toBe(answer.ranking.first)
    else
      expect(inBrief({ ...ranking, delegates: ranking.delegates.map((one) => Placing.parse(one)) })).toEqual(
        answer.ranking,
      )
  }
  await registry.admin.decide({ skill: 'routing' })
  expect((await auditFolder(await exported(registry))).state.size).toBe(leaves.length + 2)
}

const GOLDEN_PAST = "a golden log gives the release's rankings from snapshots, and passes an audit"

test(GOLDEN_PAST, () => expectGoldenPast({ data: scratchFolder() }))

describePostgres('on PostgreSQL', (postgres) => {
  test(GOLDEN_PAST, async () =>
    expectGoldenPast({ data: scratchFolder(), databaseUrl: await postgres.createDatabase() }),
  )

  test('replicas that start together log one move', async () => {
    const databaseUrl = await releasedPostgres(postgres)
    const replicas = await Promise.all([1, 2, 3, 4].map(() => start({ databaseUrl })))
    for (const { admin } of replicas) expect((await admin.health()).log_size).toBe(log_size + 1)
  })

  test("a released replica's commit that is under way lands before the move, and its next one fails", async () => {
    const LOCK_HEAD = `begin;
      select pg_advisory_xact_lock(1986817895, 1);
      select log_index as index, leaf from vouchlog.entries order by log_index desc limit 1`
    const HEAD = { name: 'head', text: 'select "log_index", "leaf" from "vouchlog"."entries" order by 1 desc limit 1' }
    const databaseUrl = await releasedPostgres(postgres)
    const old = new pg.Client(databaseUrl)
    await old.connect()
    onTestFinished(() => old.end())
    await old.query(HEAD)
    await old.query(LOCK_HEAD)
    const starting = start({ databaseUrl })
    const waiting = () => query(databaseUrl, 'select from pg_locks where not granted')
    await vi.waitFor(async () => expect(await waiting()).toHaveLength(1), { timeout: 20_000 })
    const late = {
      kind: 'policy',
      policy: { ...oldPolicy, near_best: 0.3 },
      v: 1,
      at: Date.parse(as_of),
      by: 'admin',
      salt: 's',
    }
    await old.query('insert into vouchlog.entries select $1::bigint, $2', [log_size, JSON.stringify(late)])
    await old.query('commit')

    const { admin } = await starting
    expect(await admin.getPolicy()).toMatchObject({ log_index: log_size + 1, policy: { rule: 2, near_best: 0.3 } })
    for (const statement of [HEAD, LOCK_HEAD])
      await expect(old.query(statement)).rejects.toThrow(/"leaf" does not exist/)
  })
})

test('a Durable Object moves too, and answers for its past as the release did', async () => {
  const [build, data] = [await builtWorker(), scratchFolder()]
  const secrets = { ...SETTINGS, VOUCHLOG_SECRET: FIXTURE_SETTINGS.secret }
  const first = await startWorker(build, { data, secrets })
  await fetch(`${first.url}/healthz`).finally(first.close)

  // Only a Worker can make an object's file. The release's tables then take the place of those in it.
  const folder = join(data, 'vouchlog-RegistryObject')
  const file = readdirSync(folder).find((name) => /^[0-9a-f]{64}\.sqlite$/.test(name))
  onSqlite(join(folder, file), (database) => {
    database.prepare('attach ? as released').run(join(releasedSqlite(), 'vouchlog.db'))
    database.exec('alter table main.entries rename column entry to leaf')
    database.exec('drop table main.relay_records; drop table main.bundles')
    database.exec(`delete from main.__drizzle_migrations where rowid > ${RELEASED_MIGRATIONS}`)
    for (const table of ['entries', 'annexes', 'postings', 'recent_postings'])
      database.exec(`delete from main.${table}; insert into main.${table} select * from released.${table}`)
  })
  rmSync(join(data, 'vouchlog-CheckpointObject'), { recursive: true })

  const worker = await startWorker(build, { data, secrets })
  onTestFinished(worker.close)
  const { admin } = users(() => worker.url, adminKey)
  expect(await admin.getPolicy()).toMatchObject({ log_index: log_size, policy: { rule: 2 } })
  for (const ranking of rankings) expect(await admin.rank({ skill: ranking.skill, as_of, log_size })).toEqual(ranking)
  await vi.waitFor(() => expect(worker.output().match(MOVED)).toHaveLength(1))
})
