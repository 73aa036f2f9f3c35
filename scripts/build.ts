// Builds the command and the two libraries. `tsx scripts/build.ts [DIR]` writes to DIR, by default dist.
// Our own files are joined, which makes starting quicker. Dependencies stay outside, where `npm audit` sees them.

import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type BuildOptions, build } from 'esbuild'
import manifest from '../package.json' with { type: 'json' }
import { buildConsole } from './build-console.ts'
import { bundledPackages, NOTICES_FILE } from './licences.ts'

const COMMON = {
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  bundle: true,
  external: Object.keys(manifest.dependencies),
  splitting: true,
  format: 'esm',
  // Names stay, for readable stack traces.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  metafile: true,
  logLevel: 'error',
} satisfies BuildOptions

const COMMAND = {
  entryPoints: {
    cli: 'src/cli/main.ts',
    // A thread's module lies beside the chunk that starts it.
    'chunks/verifier-thread': 'src/platform/verifier-thread.js',
    'chunks/commit-thread': 'src/store/sqlite/commit-thread.js',
  },
  chunkNames: 'chunks/[name]-[hash]',
  platform: 'node',
  target: 'node20',
} satisfies BuildOptions

// For the browser, so that an import of a `node:` module fails the build.
const LIBRARIES = {
  entryPoints: { client: 'src/client/index.ts', verify: 'src/audit/index.ts' },
  chunkNames: 'shared/[name]-[hash]',
  platform: 'browser',
  target: 'es2023',
} satisfies BuildOptions

export async function buildPackage(outdir: string): Promise<void> {
  rmSync(outdir, { recursive: true, force: true })
  const consoleNotices = await buildConsole()
  const results = await Promise.all([COMMAND, LIBRARIES].map((options) => build({ ...COMMON, ...options, outdir })))
  const undeclared = results.flatMap(({ metafile }) => bundledPackages(metafile))
  if (undeclared.length > 0) throw new Error(`Declare in "dependencies" what imports ${undeclared.join(', ')}`)
  writeFileSync(join(outdir, NOTICES_FILE), consoleNotices)
  // tsc writes the declarations here. They name `#platform`, which the package's own manifest maps to unshipped source.
  const scope = { type: 'module', imports: { '#platform': './platform/portable.js' } }
  mkdirSync(join(outdir, 'types'))
  writeFileSync(join(outdir, 'types/package.json'), JSON.stringify(scope))
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildPackage(resolve(process.argv[2] ?? 'dist'))
