import pg from 'pg'
import { expect, test } from 'vitest'
import { startPgBouncer } from '../support/pgbouncer.ts'
import { query, startPostgres } from '../support/postgres.ts'
import { order, reports } from '../support/registry.ts'
import { playHistory } from './conformance.ts'
import { clusterForSuite, describeWith, replica } from './support.ts'

const HOSTILE_DEFAULTS = { synchronous_commit: 'off', default_transaction_isolation: 'serializable' }
const POOL_SIZE = 4

const LEFT_BEHIND = `select name from pg_settings where source = 'session' and name <> 'application_name'
  union all select name from pg_prepared_statements
  union all select locktype from pg_locks where locktype = 'advisory'`

const REQUIRE_DURABLE_COMMITS = `alter table vouchlog.entries add check (
  current_setting('synchronous_commit') = 'on' and current_setting('transaction_isolation') = 'read committed'
) not valid`

describeWith(['postgresql', 'pgbouncer'], 'behind PgBouncer', () => {
  const postgres = clusterForSuite(() => startPostgres(HOSTILE_DEFAULTS))

  test.each(['transaction', 'session'])('in %s mode, two replicas keep one log, durably', async (pool_mode) => {
    const direct = await postgres.createDatabase()
    const { url } = await startPgBouncer(direct, { pool_mode })
    const replicas = await Promise.all([0, 1].map(() => replica(url, { snapshotEvery: 200 })))
    await query(direct, REQUIRE_DURABLE_COMMITS)
    await playHistory(replicas[0])
    const all = reports('strong', 40, 1)
    const observe = (n) => replicas[n % 2].admin.observe({ observations: [all[n]] }, { idempotencyKey: `write ${n}` })
    const written = await Promise.all(all.map((_, n) => observe(n)))
    expect(new Set(written.map(({ log_index }) => log_index)).size).toBe(40)
    await replicas[1].restart()
    expect(await observe(1)).toEqual(written[1])
    expect(order(await replicas[1].admin.rank({ skill: 'code' }))[0]).toBe('strong')
    expect(await replicas[1].admin.checkpoint()).toBe(await replicas[0].admin.checkpoint())
  })

  test("the pool's other clients inherit no setting, statement or lock", async () => {
    const { url } = await startPgBouncer(await postgres.createDatabase(), { default_pool_size: POOL_SIZE })
    const registry = await replica(url)
    await playHistory(registry)
    await registry.stop()
    // Open transactions hold every server process of the pool.
    const clients = Array.from({ length: POOL_SIZE }, () => new pg.Client(url))
    const inherited = []
    for (const client of clients) {
      await client.connect()
      inherited.push(...(await client.query(`begin; ${LEFT_BEHIND}`))[1].rows)
    }
    await Promise.all(clients.map((client) => client.end()))
    expect(inherited).toEqual([])
  })

  test('statement mode, which has no transactions, is refused at start', async () => {
    const { url } = await startPgBouncer(await postgres.createDatabase(), { pool_mode: 'statement' })
    await expect(replica(url)).rejects.toThrow(/not allowed in statement pooling mode/)
  })
})
