import { expect, onTestFinished, test } from 'vitest'
import { expectAuditToPass } from '../durability/checks.ts'
import { startPgBouncer } from '../support/pgbouncer.ts'
import { atPorts, query, startPostgres } from '../support/postgres.ts'
import { freePort } from '../support/programs.ts'
import { reports } from '../support/registry.ts'
import { adminKey, clusterForSuite, describeWith, faultyLink, outcome, replica, UNAVAILABLE } from './support.ts'

describeWith(['postgresql'], 'with a standby', () => {
  const primary = clusterForSuite()
  const standby = clusterForSuite(() => startPostgres({}, { standbyOf: primary.port }))
  const onStandby = (url, text) => query(atPorts(url, standby.port), text)

  async function untilReplayed(url) {
    const [{ lsn }] = await query(url, 'select pg_current_wal_flush_lsn() as lsn')
    const replayed = () => outcome(onStandby(url, `select where pg_last_wal_replay_lsn() >= '${lsn}'`))
    await expect.poll(replayed, { timeout: 20_000 }).toHaveLength(1)
  }

  async function expectToRideOutLag(url, way) {
    const [one, two] = [await replica(way.url), await replica(url)]
    await one.delegate('a')
    await untilReplayed(url)
    await onStandby(url, 'select pg_wal_replay_pause()')
    onTestFinished(() => onStandby(url, 'select pg_wal_replay_resume()'))
    await two.delegate('b')
    const { log_index } = await one.admin.observe({ observations: reports('b', 1, 1) })
    await two.delegate('c')

    await way.moveTo(standby.port)
    const asks = [
      () => one.admin.getCard({ id: 'c' }),
      () => one.admin.health(),
      () => one.delegate('d'),
      // As if the address had moved after the request read the head.
      () => one.server().registry.store.entriesAt([log_index]),
    ]
    // Twice, since the first may meet a connection that was cut.
    for (const ask of [...asks, ...asks]) await expect(ask()).rejects.toMatchObject(UNAVAILABLE)

    await way.moveTo(primary.port)
    expect(await one.admin.getCard({ id: 'c' })).toMatchObject({ delegate_id: 'c' })
    await one.delegate('d')
    expect(await one.admin.checkpoint()).toBe(await two.admin.checkpoint())
  }

  test('an address that points at it for a moment gives 503, and the replica recovers', async () => {
    const url = await primary.createDatabase()
    await expectToRideOutLag(url, await faultyLink(url))
  })

  describeWith(['pgbouncer'], 'behind PgBouncer', () => {
    test('the same holds when the pooler moves, and no connection of ours is cut', async () => {
      const url = await primary.createDatabase()
      await expectToRideOutLag(url, await startPgBouncer(url))
    })
  })

  test('a start with no primary says what is wrong with each host', async () => {
    const [url, closed] = [await primary.createDatabase(), await freePort()]
    await untilReplayed(url)
    await expect(replica(atPorts(url, closed, standby.port))).rejects.toThrow(
      new RegExp(`${closed}: connect ECONNREFUSED.*${standby.port}: it is a standby`),
    )
    await query(url, `alter database ${url.split('/').at(-1)} set default_transaction_read_only = on`)
    await expect(replica(`${url}?target_session_attrs=read-write`)).rejects.toThrow(/it is read-only/)
  })

  // Last, since it ends the primary.
  test('replicas that list both hosts find the primary, and follow a failover with no loss', async () => {
    const url = await primary.createDatabase()
    await query(url, "alter system set synchronous_standby_names = '*'")
    await query(url, 'select pg_reload_conf()')
    await expect.poll(() => query(url, "select from pg_stat_replication where sync_state = 'sync'")).toHaveLength(1)
    await untilReplayed(url)
    const one = await replica(atPorts(url, primary.port, standby.port))
    const two = await replica(atPorts(url, standby.port, primary.port))
    await one.delegate('a')
    const observe = ({ admin }) => admin.observe({ observations: reports('a', 10, 1) })
    const { log_index } = await observe(two)

    await primary.stop('immediate')
    await expect(one.admin.health()).rejects.toMatchObject(UNAVAILABLE)
    await standby.promote()
    expect([await observe(one), await observe(two)]).toMatchObject([10, 20].map((n) => ({ log_index: log_index + n })))
    await expectAuditToPass(one.url(), adminKey)
  })
})
