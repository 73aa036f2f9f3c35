import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { expectAuditToPass } from '../durability/checks.ts'
import { commandLine } from '../support/cli.ts'
import { PASSWORD, query } from '../support/postgres.ts'
import { claim, reports, scratchFolder, startRegistry } from '../support/registry.ts'
import { playHistory } from './conformance.ts'
import { describePostgres, faultyLink, firstTime, replica } from './support.ts'

const copy = (data, VOUCHLOG_DATABASE_URL) =>
  commandLine().run(['copy', '--data', data, '--json'], { env: { VOUCHLOG_DATABASE_URL } })

const refusal = (cause) => ({ code: 1, stderr: expect.stringMatching(cause) })

describePostgres('vouchlog copy', (postgres) => {
  test('moves the log, its annexes, checkpoints, API keys and kept answers, and resumes after a failure', async () => {
    const registry = await startRegistry()
    const { admin, settings } = registry
    const { lab, revocation } = await playHistory(registry)
    await admin.observe({ observations: reports('strong', 1000, 1, { score: undefined, error: 'kept' }) })
    await admin.observe({ observations: reports('strong', 1000, 1) })
    await admin.erase({ index: revocation.log_index })
    const decide = () => admin.decide({ skill: 'code' }, { idempotencyKey: 'before the move' })
    const decision = await decide()
    const state = async () => [await admin.checkpoint(), await admin.annexes({ from: 0, to: 3000 })]
    const [before, ranking] = [await state(), await lab.rank({ skill: 'code' })]
    const { as_of, log_size } = ranking

    const databaseUrl = await postgres.createDatabase()
    expect(await copy(settings.data, databaseUrl)).toMatchObject(refusal(/is being served/))
    await registry.stop()
    const link = await faultyLink(databaseUrl)
    link.fault = firstTime('"kind":"erasure"', 'drop')
    expect(await copy(settings.data, link.url)).toMatchObject(refusal(/run the command again/))
    const unfinished = `\`vouchlog copy\` did not finish filling this database, which holds 2500 of ${log_size} entries`
    const elsewhere = {
      databaseUrl,
      keys: scratchFolder(),
      secret: readFileSync(join(settings.keys, 'secret'), 'utf8'),
    }
    await expect(registry.restart({ databaseUrl })).rejects.toThrow(unfinished)
    await expect(registry.restart(elsewhere)).rejects.toThrow(unfinished)
    await expect(registry.restart({ ...elsewhere, readOnly: true })).rejects.toThrow(unfinished)
    await expect(registry.restart()).rejects.toThrow(/has moved to postgres:.*fork/)
    expect(await copy(settings.data, await postgres.createDatabase())).toMatchObject(refusal(/has moved to/))

    const resumed = await copy(settings.data, databaseUrl)
    expect(JSON.parse(resumed.stdout)).toMatchObject({
      copied: log_size - 2500,
      log_size,
      root: before[0].split('\n')[2],
    })
    expect(resumed.stdout).not.toContain(PASSWORD)
    expect(JSON.parse((await copy(settings.data, databaseUrl)).stdout)).toMatchObject({ copied: 0 })
    expect(await query(databaseUrl, "select from vouchlog.annexes where annex ~ 'kept|names a person'")).toHaveLength(
      1000,
    )

    await expect(registry.restart()).rejects.toThrow(/has moved to/)
    await registry.restart({ readOnly: true })
    await registry.restart({ databaseUrl })
    expect(await decide()).toEqual(decision)
    expect(await state()).toEqual(before)
    expect(await lab.rank({ skill: 'code', as_of, log_size })).toEqual(ranking)
    await lab.attest(claim('strong', 0.9))
    await expectAuditToPass(registry.url(), admin.apiKey)
    expect(await copy(settings.data, databaseUrl)).toMatchObject(refusal(/and 1 more/))
    rmSync(join(settings.data, 'moved-to'))
    await expect(registry.restart()).rejects.toThrow(/older copy/)
  })

  test('refuses a target with another log, a missing source and a missing target', async () => {
    const source = await startRegistry()
    await source.delegate('a')
    await source.stop()
    const databaseUrl = await postgres.createDatabase()
    const other = await replica(databaseUrl)
    expect(await copy(source.settings.data, databaseUrl)).toMatchObject(refusal(/holds another log/))
    expect(await copy(scratchFolder(), databaseUrl)).toMatchObject(refusal(/no registry in/))
    expect(await copy(source.settings.data, '')).toMatchObject(refusal(/set VOUCHLOG_DATABASE_URL/))
    expect(await other.size()).toBe(2)
    await source.restart()
  })
})
