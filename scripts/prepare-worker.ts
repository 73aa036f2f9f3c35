// What wrangler needs before it bundles the Worker: the console, and the licence notices that are uploaded beside it.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { buildConsole } from './build-console.ts'
import { licenceNotices, NOTICES_FILE } from './licences.ts'

const root = fileURLToPath(new URL('..', import.meta.url))

await buildConsole()
// Wrangler does not tell a build command what it will bundle, so the same imports are followed here.
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['src/hosts/worker/index.ts'],
  bundle: true,
  format: 'esm',
  platform: 'node',
  conditions: ['workerd', 'worker', 'browser'],
  external: ['cloudflare:*', '*.sql'],
  write: false,
  metafile: true,
  logLevel: 'error',
})
mkdirSync(join(root, '.build/worker'), { recursive: true })
writeFileSync(join(root, '.build/worker', NOTICES_FILE), licenceNotices(metafile))
