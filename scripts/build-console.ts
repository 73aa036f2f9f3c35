// Bundles the console into one module of compressed files, which the server imports as `#console-assets`.
import { hash } from 'node:crypto'
import { mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { basename, extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import type { Asset } from '../src/console/assets.d.ts'
import { licenceNotices } from './licences.ts'
import { shakeZod } from './shake-zod.ts'

const root = fileURLToPath(new URL('..', import.meta.url))
const PUBLIC_PATH = '/console/assets'
const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain; charset=utf-8',
  '.woff2': 'font/woff2',
}

const pack = (name: string, content: Uint8Array | string): Asset => ({
  type: TYPES[extname(name)] as string,
  gzip: gzipSync(content, { level: 9 }).toString('base64'),
})

const html = (address: (pattern: RegExp) => string): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Vouchlog</title>
<!-- Licence notices: ${address(/^licences-/)} -->
<link rel="icon" href="${address(/^logo-.*\.svg$/)}">
<link rel="stylesheet" href="${address(/^index-.*\.css$/)}">
<script type="module" src="${address(/^main-.*\.js$/)}"></script>
<body><noscript>The console needs JavaScript. The API is described at /openapi.json.</noscript></body>
</html>
`

/** Returns the licence notices of what went into the bundle, which are also served beside it. */
export async function buildConsole(): Promise<string> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['src/console/main.tsx', 'src/console/styles/index.css', 'src/console/logo.svg'],
    entryNames: '[name]-[hash]',
    outdir: 'assets',
    publicPath: PUBLIC_PATH,
    loader: { '.svg': 'copy', '.woff2': 'file' },
    plugins: [shakeZod],
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    write: false,
    metafile: true,
    logLevel: 'error',
  })
  const notices = licenceNotices(metafile)
  const files = [...outputFiles, { path: `licences-${hash('sha256', notices).slice(0, 8)}.txt`, contents: notices }]
  const assets = files.map(({ path, contents }) => [basename(path), pack(path, contents)] as const)
  const page = html((pattern) => `${PUBLIC_PATH}/${assets.find(([name]) => pattern.test(name))?.[0]}`)

  // Other builds and running tests may be reading it, so it appears whole or not at all.
  const target = join(root, '.build/console-assets.js')
  const draft = `${target}.${process.pid}`
  mkdirSync(join(root, '.build'), { recursive: true })
  writeFileSync(
    draft,
    `export const page = ${JSON.stringify(pack('index.html', page))}\nexport const assets = new Map(${JSON.stringify(assets)})\n`,
  )
  renameSync(draft, target)
  return notices
}
