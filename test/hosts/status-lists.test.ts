// Outside status lists on the hosts that test/status-lists leaves out.
import { expect, onTestFinished, test } from 'vitest'
import { entry, listServer, resultOf, unsignedList } from '../status-lists/support.ts'
import { builtWorker } from '../support/built-worker.ts'
import { outsideIssuer } from '../support/outside-issuer.ts'
import { scratchFolder, users } from '../support/registry.ts'
import { startWorker } from '../support/workerd.ts'
import { adminKey, describePostgres, replica, SETTINGS } from './support.ts'

async function expectShared(here, there) {
  await here.delegate('a')
  const lab = await outsideIssuer(here, 'lab')
  const url = `${(await listServer()).origin}/list`
  const signed = (index) => lab.signed({}, { credentialStatus: entry(url, index) })
  const credentials = await Promise.all([0, 1, 2].map(signed))
  await lab.submit({ credentials })
  const jws = await lab.key.sign({ ...(await unsignedList(url, [1, 2, 3])), issuer: lab.did })
  const answers = await Promise.all(
    [here, there].map(({ admin }) => admin.holdStatusList({ issuer: 'lab', url, jws, fetched: true })),
  )
  expect(answers[0].revoked + answers[1].revoked).toBe(2)
  expect(resultOf(await there.admin.verify({ jws: credentials[0] }))).toBe('passed')
  await expect(there.admin.submit({ jws: await signed(3) })).rejects.toMatchObject({ code: 'CREDENTIAL_REVOKED' })
  expect((await there.admin.listOutsideStatusLists()).lists).toMatchObject([{ credentials: 1, not_checked: 0 }])
}

describePostgres('outside status lists', (postgres) => {
  test('replicas share a list, and log each of its revocations once', async () => {
    const url = await postgres.createDatabase()
    await expectShared(await replica(url), await replica(url))
  })
})

test('the Worker holds lists and logs their revocations', async () => {
  const build = await builtWorker()
  const worker = await startWorker(build, { data: scratchFolder(), secrets: SETTINGS })
  onTestFinished(worker.close)
  const registry = users(() => worker.url, adminKey)
  await expectShared(registry, registry)
})
