// `tsx scripts/make-fixture.ts DIR` writes a small export with every kind of entry, its database, and its rankings.
// Each such folder stands for a release's stored data, as test/fixtures/log does for 0.1.0, so none is ever replaced.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { exportLog } from '../src/hosts/auditor/export.ts'
import { startServer } from '../src/hosts/node/server.ts'
import { databasePath } from '../src/store/sqlite/file.ts'
import { FIXTURE_SETTINGS } from '../test/audit/fixture.ts'
import { liveThrough } from '../test/audit/history.ts'
import { manualClock, users } from '../test/support/registry.ts'

const target = process.argv[2]
if (!target || existsSync(target)) throw new Error('name a folder that does not exist yet')

const folder = mkdtempSync(join(tmpdir(), 'vouchlog-fixture-'))
const [data, keys] = [join(folder, 'data'), join(folder, 'keys')]
const clock = manualClock()
const server = await startServer({ host: '127.0.0.1', port: 0, data, keys, clock, ...FIXTURE_SETTINGS })
try {
  const registry = users(() => server.url, server.registry.adminKey)
  await liveThrough(registry, clock)
  const rankings = [await registry.admin.rank({ skill: 'code' }), await registry.admin.rank({ skill: 'prose' })]
  await exportLog(registry.admin, join(target, 'export'), () => {})
  writeFileSync(join(target, 'rankings.json'), `${JSON.stringify(rankings, null, 1)}\n`)
} finally {
  await server.close()
}
writeFileSync(join(target, 'vouchlog.db.gz'), gzipSync(readFileSync(databasePath(data))))
rmSync(folder, { recursive: true })
