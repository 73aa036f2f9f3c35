// A registry that cannot write is not ready. Each fault here is confined to the test's own process, folder or database.
import { execFileSync, spawnSync } from 'node:child_process'
import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { describePostgres, outcome, replica } from '../hosts/support.ts'
import { commandLine } from '../support/cli.ts'
import { query } from '../support/postgres.ts'
import { startRegistry } from '../support/registry.ts'
import { expectAuditToPass } from './checks.ts'

const hasPrlimit = spawnSync('prlimit', ['--version']).status === 0

async function expectUnreadyUntilThereIsRoom({ admin, delegate, size }, fill, free) {
  await delegate('a')
  let logged = await size()
  await fill()
  const decide = () => outcome(admin.decide({ skill: 'code' }))
  while (logged < 100 && !((await decide()) instanceof Error)) logged++
  for (let round = 0; round < 3; round++) {
    await expect(admin.health()).rejects.toMatchObject({
      status: 503,
      message: expect.stringMatching(/takes no writes/),
    })
    expect(await decide()).toMatchObject({ status: 503 })
  }
  expect(await admin.live()).toEqual({ status: 'alive' })
  expect(await admin.rank({ skill: 'code' })).toMatchObject({ total: 1 })

  await free()
  // With no write to show it, since a load balancer sends none.
  expect(await admin.health()).toEqual({ status: 'ready', log_size: logged })
  expect(await decide()).toMatchObject({ log_index: logged })
}

test.runIf(hasPrlimit || process.env.CI)('SQLite, when its files may grow no more', async () => {
  const cli = commandLine()
  const server = await cli.serve()
  const limit = (bytes) => execFileSync('prlimit', [`--pid=${server.child.pid}`, `--fsize=${bytes}:`])
  const written = () => statSync(join(cli.home, 'data/vouchlog.db-wal')).size
  await expectUnreadyUntilThereIsRoom(
    server,
    () => limit(written() + 50_000),
    () => limit('unlimited'),
  )
  await expectAuditToPass(server.url, server.admin.apiKey)
})

describePostgres('PostgreSQL', (postgres) => {
  test('when no table can be extended', async () => {
    const url = await postgres.createDatabase()
    const triggers = ['entries', 'answers'].map(
      (table) => `create trigger full_disk before insert on vouchlog.${table} execute function full_disk()`,
    )
    const raise = "create function full_disk() returns trigger language plpgsql as 'begin raise disk_full; end'"
    await expectUnreadyUntilThereIsRoom(
      await replica(url),
      () => query(url, [raise, ...triggers].join(';')),
      () => query(url, 'drop function full_disk cascade'),
    )
  })
})

test('a keys folder that takes no checkpoint', async () => {
  const registry = await startRegistry()
  const { admin, settings } = registry
  renameSync(settings.keys, `${settings.keys}.aside`)
  writeFileSync(settings.keys, '')
  await registry.delegate('a')
  await expect(admin.checkpoint()).rejects.toMatchObject({ status: 503 })
  await expect(admin.health()).rejects.toMatchObject({ message: expect.stringMatching(/cannot record a checkpoint/) })
  rmSync(settings.keys)
  renameSync(`${settings.keys}.aside`, settings.keys)
  expect(await admin.health()).toMatchObject({ status: 'ready' })
})
