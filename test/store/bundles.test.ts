// Entries read back byte for byte, whether they are rows or in bundles, on both databases.
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import fc from 'fast-check'
import { describe, expect, it, onTestFinished } from 'vitest'
import { openStore } from '../../src/hosts/node/open-store.ts'
import { emptyPlan } from '../../src/registry/ledger/plan.ts'
import { databasePath } from '../../src/store/sqlite/file.ts'
import { describePostgres } from '../hosts/support.ts'
import { query } from '../support/postgres.ts'
import { scratchFolder } from '../support/registry.ts'

const entryAt = (index) => JSON.stringify({ index, text: 'é😀\x1e\n"'.repeat(index % 211 === 7 ? 4000 : index % 40) })
const range = (from, to) => Array.from({ length: Math.max(0, to - from) }, (_, place) => from + place)
const append = (store, count) =>
  store.append(async ({ size }) => ({ ...emptyPlan(size), entries: range(size, size + count).map(entryAt) }))

function checks(open) {
  it('reads any range and any set of entries, after commits of any size', async () => {
    const { store, sql } = await open()
    for (const count of [1, 254, 1, 1, 700, 3, 0, 255, 2500, 1]) await append(store, count)
    const size = 3716
    expect(await store.head()).toEqual({ size, last: entryAt(size - 1) })
    expect((await sql('select log_index from entries')).length).toBeLessThan(256)
    const index = fc.nat(size + 50)
    await fc.assert(
      fc.asyncProperty(index, fc.nat(300), fc.array(index), async (from, count, indexes) => {
        expect(await store.entries(from, from + count)).toEqual(range(from, Math.min(size, from + count)).map(entryAt))
        const logged = indexes.filter((one) => one < size)
        expect(await store.entriesAt(indexes)).toEqual(new Map(logged.map((one) => [one, entryAt(one)])))
      }),
      { seed: 1, numRuns: 60 },
    )
  })

  it('bundles the rows of an earlier release over its next commits', async () => {
    const { store, sql } = await open()
    await sql(`insert into entries values ${range(0, 5000).map((index) => `(${index}, '${entryAt(index)}')`)}`)
    for (const rowsLeft of [3100, 1100, 256]) {
      await append(store, 1)
      expect((await sql('select log_index from entries')).length).toBeLessThan(rowsLeft)
      const { size } = await store.head()
      expect(await store.entries(0, size)).toEqual(range(0, size).map(entryAt))
    }
  })

  it('refuses a plan for a head that has since gone into a bundle', async () => {
    const { store } = await open()
    await append(store, 1000)
    await expect(store.append(async () => ({ ...emptyPlan(5), entries: ['{}'] }))).rejects.toThrow()
    expect(await store.entries(5, 6)).toEqual([entryAt(5)])
  })

  it('names a damaged bundle', async () => {
    const { store, sql } = await open()
    await append(store, 1000)
    await sql('update bundles set data = substr(data, 1, 40)')
    await expect(store.entries(0, 1)).rejects.toMatchObject({ code: 'LOG_INCONSISTENT' })
  })
}

async function opened(location, sql) {
  const store = await openStore(location)
  onTestFinished(() => store.close())
  return { store, sql }
}

describe('on SQLite', () =>
  checks(() => {
    const data = join(scratchFolder(), 'data')
    return opened({ data }, (text) => {
      const database = new Sqlite(databasePath(data))
      const statement = database.prepare(text)
      const rows = statement.reader ? statement.all() : statement.run()
      database.close()
      return rows
    })
  }))

describePostgres('on PostgreSQL', (postgres) =>
  checks(async () => {
    const databaseUrl = await postgres.createDatabase()
    return opened({ databaseUrl }, (text) => query(databaseUrl, text.replace(/entries|bundles/, 'vouchlog.$&')))
  }),
)
