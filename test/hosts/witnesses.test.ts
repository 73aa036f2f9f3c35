import { expect, onTestFinished, test } from 'vitest'
import { checkQuorum, policyOfWitnesses } from '../../src/audit/index.ts'
import { parseProof } from '../../src/log/tlog-proof.ts'
import { builtWorker } from '../support/built-worker.ts'
import { scratchFolder, users } from '../support/registry.ts'
import { startWorker } from '../support/workerd.ts'
import { outsideWitness } from '../witness/outside-witness.ts'
import { adminKey, describePostgres, replica, SETTINGS } from './support.ts'

/** Cosignatures that are sent to the two at once must all be served by either. */
async function expectQuorum(one, other) {
  await one.delegate('agent')
  const [note, logKey] = [await one.admin.checkpoint(), await one.admin.logKey()]
  await other.admin.getProof({ index: 2 })
  const witnesses = ['a', 'b', 'c', 'd'].map((name) => outsideWitness(name))
  await Promise.all(witnesses.map((witness, n) => [one, other][n % 2].admin.addCosignature(witness.cosigned(note))))
  await one.delegate('later')
  const keys = witnesses.map(({ key }) => key)
  for (const { admin } of [one, other]) {
    const { checkpoint } = parseProof(await admin.getProof({ index: 2, witness: keys }))
    expect(checkQuorum(checkpoint, logKey, { policy: policyOfWitnesses(keys), now: Date.now() }).met).toBe(true)
  }
}

describePostgres('PostgreSQL', (postgres) => {
  test('replicas share cosignatures', async () => {
    const databaseUrl = await postgres.createDatabase()
    await expectQuorum(await replica(databaseUrl), await replica(databaseUrl))
  })
})

test('the Worker serves cosignatures', async () => {
  const build = await builtWorker()
  const worker = await startWorker(build, { data: scratchFolder(), secrets: SETTINGS })
  onTestFinished(() => worker.close())
  const registry = users(() => worker.url, adminKey)
  await expectQuorum(registry, registry)
})
