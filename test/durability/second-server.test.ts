// A backup beside the live server: it must not sign with the same keys, and can be tried without that.
import { hash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { FIXTURE_SETTINGS } from '../audit/fixture.ts'
import { filesIn } from '../audit/support.ts'
import { describePostgres, replica } from '../hosts/support.ts'
import { releasedPostgres, releasedSqlite } from '../rule1/released.ts'
import { commandLine } from '../support/cli.ts'
import { query } from '../support/postgres.ts'
import { reports, scratchFolder, startRegistry } from '../support/registry.ts'

const contentsOf = (dir) =>
  filesIn(dir)
    .filter((name) => name !== 'server.lock')
    .map((name) => [name, hash('sha256', readFileSync(join(dir, name)))])

async function backedUp() {
  const cli = commandLine()
  const live = await cli.serve()
  await live.delegate('a')
  await live.admin.observe({ observations: reports('a', 20, 0.5) })
  const monday = join(scratchFolder(), 'monday')
  await cli.json(['backup', monday])
  return { cli, live, monday }
}

test('a backup is refused beside the live server, which goes on; once that has died, it may take its place', async () => {
  const { cli, live, monday } = await backedUp()
  await expect(cli.serve(['--data', monday])).rejects.toThrow(/in use by a server of .*data.*fork the log.*--read-only/)
  expect(await cli.json(['audit'])).toMatchObject({ source: live.url })
  await live.stop('SIGKILL')
  const successor = await cli.serve(['--data', monday])
  expect(await successor.admin.decide({ skill: 'code' })).toMatchObject({ delegate_id: 'a' })
})

test('--read-only answers as the backup stood, passes an audit, and changes neither it nor the keys', async () => {
  const { cli, live, monday } = await backedUp()
  const then = await live.admin.rank({ skill: 'code', log_size: await live.size() })
  await live.admin.observe({ observations: reports('a', 20, 0) })
  await live.admin.checkpoint()
  const folders = () => [monday, join(cli.home, 'keys')].map(contentsOf)
  const before = folders()

  const trial = await cli.serve(['--data', monday, '--read-only'], { VOUCHLOG_DATABASE_URL: 'not used' })
  expect(await trial.admin.rank({ skill: 'code' })).toEqual(then)
  await expect(trial.admin.decide({ skill: 'code' })).rejects.toMatchObject({ code: 'FORBIDDEN', retryable: false })
  const env = { VOUCHLOG_URL: trial.url, VOUCHLOG_API_KEY: trial.admin.apiKey }
  expect(await commandLine().json(['audit'], { env })).toMatchObject({ log_size: then.log_size })
  expect(await cli.json(['rank', 'code'])).toMatchObject({ log_size: then.log_size + 20 })
  await trial.stop()
  expect(folders()).toEqual(before)
  await live.stop()
  expect(await (await cli.serve()).size()).toBe(then.log_size + 20)
})

test('--read-only makes no registry, and does not migrate the backup of an earlier release', async () => {
  const settings = { ...FIXTURE_SETTINGS, readOnly: true }
  await expect(startRegistry(settings)).rejects.toThrow(/holds no database/)
  const data = releasedSqlite()
  const before = readFileSync(join(data, 'vouchlog.db'))
  await expect(startRegistry({ ...settings, data })).rejects.toThrow(/earlier release/)
  expect(readFileSync(join(data, 'vouchlog.db')).equals(before)).toBe(true)
})

describePostgres('on PostgreSQL', (postgres) => {
  test("--read-only does not migrate an earlier release's database", async () => {
    const url = await releasedPostgres(postgres)
    await expect(replica(url, { ...FIXTURE_SETTINGS, readOnly: true })).rejects.toThrow(/earlier release/)
    expect(await query(url, 'select leaf from vouchlog.entries limit 1')).toHaveLength(1)
  })

  test('replicas share their keys folder, and a copy of their database may only read', async () => {
    const [url, keys] = [await postgres.createDatabase(), scratchFolder()]
    const first = await replica(url, { keys })
    await first.delegate('a')
    await first.stop()
    const copy = await postgres.createDatabase(`template ${new URL(url).pathname.slice(1)}`)
    const [second] = await Promise.all([replica(url, { keys }), first.restart()])
    await first.stop()

    await expect(replica(copy, { keys })).rejects.toThrow(/in use by a server of postgres:.*fork the log/)
    const trial = await replica(copy, { keys, readOnly: true })
    await second.delegate('b')
    expect(await trial.admin.rank({ skill: 'code' })).toMatchObject({ total: 1 })
    await expect(trial.delegate('c')).rejects.toMatchObject({ code: 'FORBIDDEN' })
  })
})
