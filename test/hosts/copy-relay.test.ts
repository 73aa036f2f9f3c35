import { expect, test } from 'vitest'
import { copyToPostgres } from '../../src/hosts/node/copy-to-postgres.ts'
import { twoRegistries } from '../relay/following.ts'
import { claim } from '../support/registry.ts'
import { describePostgres } from './support.ts'

describePostgres('a copy to PostgreSQL', (postgres) => {
  test("keeps the relay's checkpoints, and its place in each feed", async () => {
    const { home, lab, round, status } = await twoRegistries()
    await lab.attest(claim('a', 0.9))
    await round()
    const before = await status()
    const databaseUrl = await postgres.createDatabase()
    await home.stop()
    await copyToPostgres(home.settings.data, databaseUrl, () => {})
    await home.restart({ databaseUrl, data: undefined })
    expect(await status()).toEqual(before)
    expect(await round()).toEqual([])
  })
})
