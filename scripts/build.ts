// Bundles the command and the two libraries. `tsx scripts/build.ts [DIR]` writes to DIR, by default dist.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild'
import { buildConsole } from './build-console.ts'
import { shakeZod } from './shake-zod.ts'

const root = fileURLToPath(new URL('..', import.meta.url))

const EXTERNAL = ['better-sqlite3', 'sodium-native', 'pg']

/** Compiling string-width's Unicode tables takes longer than the rest of start-up, so it waits for text that needs them. */
const deferStringWidth: Plugin = {
  name: 'defer-string-width',
  setup({ onResolve, onLoad }) {
    const namespace = 'deferred'
    onResolve({ filter: /^string-width$/, namespace: 'file' }, ({ path }) => ({ path, namespace }))
    onLoad({ filter: /./, namespace }, () => ({
      contents: "export default (text) => /^[ -~]*$/.test(text) ? text.length : require('string-width').default(text)",
      resolveDir: root,
    }))
  },
}

/** A CommonJS package loaded by `import()` would become a chunk with only a default export. */
const keepNamedExports: Plugin = {
  name: 'keep-named-exports',
  setup({ onResolve, onLoad }) {
    const namespace = 'named'
    onResolve({ filter: /^[@\w][^:]*$/ }, ({ path, kind, importer }) => {
      const isLazyPackage = kind === 'dynamic-import' && !EXTERNAL.includes(path)
      return isLazyPackage && importer.startsWith(join(root, 'src')) ? { path, namespace } : undefined
    })
    onLoad({ filter: /./, namespace }, async ({ path }) => {
      const names = Object.keys(await import(path)).filter((name) => /^[a-z]\w*$/i.test(name))
      return { contents: `export { ${names.join(', ')} } from '${path}'`, resolveDir: root }
    })
  },
}

const COMMON = {
  absWorkingDir: root,
  bundle: true,
  splitting: true,
  format: 'esm',
  legalComments: 'eof',
  // Names stay, for readable stack traces.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  plugins: [shakeZod],
  metafile: true,
  logLevel: 'error',
} satisfies BuildOptions

// Loading one chunk is several times quicker than resolving a package's files, so only addons and drivers stay outside.
const COMMAND = {
  entryPoints: { cli: 'src/cli/main.ts' },
  chunkNames: 'chunks/[name]-[hash]',
  platform: 'node',
  target: 'node20',
  external: EXTERNAL,
  plugins: [shakeZod, deferStringWidth, keepNamedExports],
  // As a literal, a pattern is compiled when its file is parsed, whether it is used or not.
  supported: { 'regexp-set-notation': false },
  // Bundled CommonJS packages require Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
} satisfies BuildOptions

// For the browser, so that an import of a `node:` module fails the build.
const LIBRARIES = {
  entryPoints: { client: 'src/client/index.ts', verify: 'src/audit/index.ts' },
  chunkNames: 'shared/[name]-[hash]',
  platform: 'browser',
  target: 'es2023',
} satisfies BuildOptions

/** The licence of each package whose code is in a bundle. */
function licences(metafiles: Metafile[]): string {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs))
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []))
  const notices = [...folders].sort().map((folder) => {
    const read = (file: string): string => readFileSync(resolve(root, folder, file), 'utf8')
    const { name, version, license } = JSON.parse(read('package.json'))
    const files = readdirSync(resolve(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file))
    return [`${name} ${version} (${license})`, ...files.map(read)].join('\n\n')
  })
  return notices.join(`\n${'-'.repeat(80)}\n`)
}

export async function buildPackage(outdir: string): Promise<void> {
  rmSync(outdir, { recursive: true, force: true })
  const consoleInputs = await buildConsole()
  const results = await Promise.all([COMMAND, LIBRARIES].map((options) => build({ ...COMMON, ...options, outdir })))
  const notices = licences([consoleInputs, ...results.map(({ metafile }) => metafile)])
  writeFileSync(join(outdir, 'THIRD-PARTY-LICENSES.txt'), notices)
  // tsc writes the declarations here. They name `#platform`, which the package's own manifest maps to unshipped source.
  const scope = { type: 'module', imports: { '#platform': './platform/portable.js' } }
  mkdirSync(join(outdir, 'types'))
  writeFileSync(join(outdir, 'types/package.json'), JSON.stringify(scope))
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildPackage(resolve(process.argv[2] ?? 'dist'))
