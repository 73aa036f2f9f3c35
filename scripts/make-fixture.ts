// Writes test/fixtures/log: a small export with every kind of entry, its database, and the rankings that it gave.
// It stands for stored data, so run this only while no release has used the format or the ranking rule in it.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { exportLog } from '../src/hosts/auditor/export.ts'
import { startServer } from '../src/hosts/node/server.ts'
import { databasePath } from '../src/store/sqlite/file.ts'
import { FIXTURE, FIXTURE_SETTINGS } from '../test/audit/fixture.ts'
import { liveThrough } from '../test/audit/history.ts'
import { manualClock, users } from '../test/support/registry.ts'

const folder = mkdtempSync(join(tmpdir(), 'vouchlog-fixture-'))
const [data, keys] = [join(folder, 'data'), join(folder, 'keys')]
const clock = manualClock()
const server = await startServer({ host: '127.0.0.1', port: 0, data, keys, clock, ...FIXTURE_SETTINGS })
try {
  const registry = users(() => server.url, server.registry.adminKey)
  await liveThrough(registry, clock)
  const rankings = [await registry.admin.rank({ skill: 'code' }), await registry.admin.rank({ skill: 'prose' })]
  rmSync(FIXTURE, { recursive: true, force: true })
  await exportLog(registry.admin, join(FIXTURE, 'export'), () => {})
  writeFileSync(join(FIXTURE, 'rankings.json'), `${JSON.stringify(rankings, null, 1)}\n`)
} finally {
  await server.close()
}
writeFileSync(join(FIXTURE, 'vouchlog.db.gz'), gzipSync(readFileSync(databasePath(data))))
rmSync(folder, { recursive: true })
