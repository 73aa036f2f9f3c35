import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { restore as restoreInProcess } from '../../src/hosts/auditor/restore.ts'
import { describePostgres } from '../hosts/support.ts'
import { commandLine } from '../support/cli.ts'
import { reports, scratchFolder, startRegistry } from '../support/registry.ts'
import { PRIVATE_REASON } from './history.ts'
import { auditFolder, entriesOf, exported, forge, holds, livedRegistry } from './support.ts'

async function backedUp() {
  const lived = await livedRegistry()
  const { data, keys } = lived.registry.settings
  const backup = join(scratchFolder(), 'backup')
  const { log_size } = await lived.cli.json(['backup', backup, '--data', data])
  const restore = (dir, into = backup) => lived.cli.run(['restore', dir, '--data', into, '--keys', keys])
  return { ...lived, backup, log_size, restore }
}

test('a backup taken while writes go on is a whole log that passes an audit', async () => {
  const cli = commandLine()
  const server = await cli.serve()
  await server.delegate('a')
  let writing = true
  const writer = (async () => {
    while (writing) await server.admin.observe({ observations: reports('a', 50, 0.5) })
  })()
  const backup = join(scratchFolder(), 'backup')
  const { stdout } = await cli.run(['backup', backup])
  writing = false
  await writer
  expect(stdout).toContain(`Also keep the keys folder, ${join(cli.home, 'keys')}`)
  expect((await cli.run(['backup', backup])).stderr).toMatch(/already holds a database/)
  expect((await cli.run(['backup', `${backup}2`, '--data', 'nowhere'])).stderr).toMatch(/holds no database/)

  const secret = readFileSync(join(cli.home, 'keys/secret'), 'utf8')
  const copy = await startRegistry({ data: backup, secret })
  const { counts, state } = await auditFolder(await exported(copy))
  expect(stdout).toContain(`Copied ${state.size.toLocaleString('en')} entries`)
  expect(counts.observation % 50).toBe(0)
})

test('an old backup refuses to start until an export fills the gap, and erased annexes stay erased', async () => {
  const { registry, router, revocation, backup, restore, cli, lab } = await backedUp()
  await registry.admin.erase({ index: revocation.log_index })
  const late = reports('b', 400, 0.5)
  await router.observe({ observations: late })
  await cli.json(['audit'])
  const [dir, ranking] = [await exported(registry), await router.rank({ skill: 'code' })]
  expect((await restore(dir, registry.settings.data)).stderr).toMatch(/another vouchlog is using/)

  await expect(registry.restart({ data: backup })).rejects.toThrow(/older copy.*vouchlog restore.*start a new registry/)
  expect(holds(backup, PRIVATE_REASON)).toBe(true)
  expect((await restore(dir)).stdout).toMatch(/Added 401 entries/)
  expect(holds(backup, PRIVATE_REASON)).toBe(false)
  expect((await restore(dir)).stdout).toMatch(/Added 0 entries/)

  await registry.restart({ data: backup })
  expect(await router.rank({ skill: 'code' })).toEqual(ranking)
  expect(await router.observe({ observations: late })).toMatchObject({ accepted: 0, duplicates: 400 })
  await lab.rotateKey({ id: 'lab' })
  expect(await cli.json(['audit'])).toMatchObject({ extends: ranking.log_size })
})

test('the keys and an export rebuild a lost database', async () => {
  const { registry, router, restore, first } = await backedUp()
  const [dir, fresh] = [await exported(registry), join(scratchFolder(), 'fresh')]
  await expect(registry.restart({ data: fresh })).rejects.toThrow(/database is empty/)
  expect(await restore(dir, fresh)).toMatchObject({ code: 0 })
  await registry.restart({ data: fresh })
  expect(await router.getDecision({ id: first.id })).toEqual(first)
})

test('a restore that was cut short is not served with a fresh keys folder, nor finished by a shorter export', async () => {
  const { registry, router, cli } = await livedRegistry()
  for (let batch = 0; batch < 9; batch++) await router.observe({ observations: reports('a', 1000, 1) })
  const shorter = await exported(registry)
  await router.observe({ observations: reports('a', 2, 1) })
  const [dir, ranking] = [await exported(registry), await router.rank({ skill: 'code' })]
  await registry.stop()
  const [data, keys] = [scratchFolder(), scratchFolder()]
  const secret = readFileSync(join(registry.settings.keys, 'secret'), 'utf8')
  // The checkpoint is recorded after the audit, so the next progress is that of the first commit.
  const onProgress = () => {
    if (readdirSync(keys).length > 0) throw new Error('cut short')
  }
  await expect(restoreInProcess({ dir, data, keys, secret, onProgress })).rejects.toThrow('cut short')

  const unfinished = `\`vouchlog restore\` did not finish filling this database, which holds 8192 of ${ranking.log_size}`
  const serve = () => registry.restart({ data, keys: scratchFolder(), secret })
  const restore = (from) =>
    cli.run(['restore', from, '--data', data, '--keys', scratchFolder()], { env: { VOUCHLOG_SECRET: secret } })
  await expect(serve()).rejects.toThrow(unfinished)
  expect((await restore(shorter)).stderr).toContain(unfinished)
  // The source is refused before the target is opened, so no server is needed.
  const env = { VOUCHLOG_DATABASE_URL: `postgres:///unused?host=${scratchFolder()}` }
  expect((await cli.run(['copy', '--data', data], { env })).stderr).toContain(unfinished)
  expect(await restore(dir)).toMatchObject({ code: 0 })
  await serve()
  expect(await router.rank({ skill: 'code' })).toEqual(ranking)
})

test('another log, a fork, a short export and a dishonest one are refused, and add nothing', async () => {
  const { registry, router, restore, log_size } = await backedUp()
  const short = await exported(registry)
  await router.observe({ observations: reports('a', 2, 1) })
  const whole = await exported(registry)
  const { log } = registry.server().registry.keyring
  await registry.stop()
  const entries = entriesOf(whole)
  const last = entries.at(-1)
  const refused = async (dir, cause) =>
    expect(await restore(dir)).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) })

  await refused(await exported(await startRegistry()), /holds another log/)
  await refused(
    short,
    new RegExp(`too short: it has ${log_size} entries, and the last checkpoint released ${log_size + 2}`),
  )
  await refused(forge(whole, entries.with(-1, { ...last, score: 0 }), log), /fork: .* the last checkpoint released/)
  await refused(forge(whole, entries.with(log_size - 1, last), log), /fork: .* the database|counts a task again/)
  await refused(forge(whole, [...entries, last], log), /counts a task again/)
  expect((await restore(whole)).stdout).toMatch(/Added 2 entries/)
})

test('missing keys beside a database are an error, and no new ones are made', async () => {
  const { registry, restore } = await backedUp()
  const dir = await exported(registry)
  await registry.stop()
  rmSync(join(registry.settings.keys, 'secret'))
  await expect(registry.restart()).rejects.toThrow(/secret is missing/)
  expect((await restore(dir)).stderr).toMatch(/secret is missing/)
})

describePostgres('a restore into PostgreSQL', (postgres) => {
  test('rebuilds the registry from its keys and an export', async () => {
    const { registry, router, cli } = await livedRegistry()
    const [dir, ranking] = [await exported(registry), await router.rank({ skill: 'code' })]
    await registry.stop()
    const databaseUrl = await postgres.createDatabase()
    const env = { VOUCHLOG_DATABASE_URL: databaseUrl }
    expect(await cli.json(['restore', dir, '--keys', registry.settings.keys], { env })).toMatchObject({
      added: ranking.log_size,
    })
    expect((await cli.run(['backup', scratchFolder()], { env })).stderr).toMatch(/pg_dump/)
    await registry.restart({ databaseUrl })
    expect(await router.rank({ skill: 'code' })).toEqual(ranking)
  })
})
