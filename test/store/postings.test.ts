import Sqlite from 'better-sqlite3'
import { drizzle } from 'drizzle-orm/better-sqlite3'
import { migrate } from 'drizzle-orm/better-sqlite3/migrator'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { migrationsFolder } from '../../src/store/migrations-folder.ts'
import { Postings } from '../../src/store/sqlite/postings.ts'

const keys = fc.oneof(fc.integer({ min: -3, max: 3 }), fc.integer({ min: -(2 ** 52), max: 2 ** 52 + 1e9 }))
const commits = fc.array(
  fc.record({ keys: fc.array(keys, { maxLength: 12 }), fails: fc.boolean(), wakes: fc.boolean() }),
  {
    minLength: 40,
    maxLength: 80,
  },
)

test('the sweep keeps the recent table small, and loses and repeats nothing, through failed commits and restarts', () => {
  fc.assert(
    fc.property(commits, (history) => {
      const sqlite = new Sqlite(':memory:')
      const db = drizzle(sqlite)
      migrate(db, { migrationsFolder: migrationsFolder('sqlite') })
      const kept = new Map()
      const record = { read: () => kept.get('sweep'), write: (sweep) => kept.set('sweep', sweep) }
      let postings = new Postings(db, record, 10)
      const all = []
      for (const { keys, fails, wakes } of history) {
        if (wakes) postings = new Postings(db, record, 10)
        const added = keys.map((term, place) => [term, all.length + place])
        const steps = postings.stepsToAdd({ keys, indexes: added.map(([, index]) => index) })
        if (fails) continue
        for (const { query, rows } of steps) for (const row of rows) query.run(row)
        all.push(...added)
      }
      const byIndex = (a, b) => a[1] - b[1]
      expect(postings.lookUp([...new Set(all.map(([term]) => term))]).sort(byIndex)).toEqual(all)
      const ofZero = all.filter(([term]) => term === 0).map(([, index]) => index)
      const range = { from: 0, to: all.length, limit: 5 }
      expect(postings.scan(0, { ...range, newestFirst: false })).toEqual(ofZero.slice(0, 5))
      expect(postings.scan(0, { ...range, newestFirst: true })).toEqual(ofZero.toReversed().slice(0, 5))
      expect(postings.scanKeys(0, 1, 1000).sort((a, b) => a - b)).toEqual(ofZero)
      expect(sqlite.prepare('select count(*) from recent_postings').pluck().get()).toBeLessThan(60)
    }),
    { seed: 2027, numRuns: 40 },
  )
})
