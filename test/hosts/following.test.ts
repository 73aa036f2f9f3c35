// Following, on the hosts that test/relay leaves out.
import { expect, onTestFinished, test } from 'vitest'
import { follower, keyOf, statuses } from '../relay/following.ts'
import { builtWorker } from '../support/built-worker.ts'
import { claim, scratchFolder, startRegistry, users } from '../support/registry.ts'
import { startWorker } from '../support/workerd.ts'
import { adminKey, describePostgres, replica, SETTINGS } from './support.ts'

/** `homes` are replicas of one registry, and each has a relay. */
async function expectMirrored(source, homes) {
  const [home] = homes
  const lab = await source.issuer('lab')
  await Promise.all([source.delegate('a'), source.delegate('late'), home.delegate('a')])
  const first = await lab.attest(claim('a', 0.9))
  await lab.rotateKey({ id: 'lab' })
  await home.issuer('their-lab', { public_jwk: await keyOf(source, 'lab') })
  await lab.attestBatch({ claims: Array.from({ length: 50 }, (_, n) => claim(n % 2 ? 'a' : 'late', n / 100)) })
  const { round, status } = await follower(source, home, { reader: await source.enrol('partner', 'reader') })
  const rounds = () => Promise.all(homes.map(({ admin }) => round({}, admin)))
  await rounds()
  expect((await status()).unplaced).toBe(25)
  await lab.revoke({ id: first.id, reason: 'wrong' })
  await home.delegate('late')
  await rounds()
  expect(await statuses(homes.at(-1))).toEqual(await statuses(source))
}

describePostgres('following', (postgres) => {
  test('relays on two replicas mirror everything once', async () => {
    const url = await postgres.createDatabase()
    await expectMirrored(await startRegistry(), [await replica(url), await replica(url)])
  })
})

test('the Worker follows, and is followed', async () => {
  const build = await builtWorker()
  const start = async () => {
    const worker = await startWorker(build, { data: scratchFolder(), secrets: SETTINGS })
    onTestFinished(worker.close)
    return { ...users(() => worker.url, adminKey), url: () => worker.url }
  }
  await expectMirrored(await start(), [await startRegistry()])
  await expectMirrored(await startRegistry(), [await start()])
})
