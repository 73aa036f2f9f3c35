import { readFileSync } from 'node:fs'
import { build } from 'esbuild'
import { Miniflare } from 'miniflare'
import { expect, it, onTestFinished } from 'vitest'
import { projectWithPackage } from '../support/installed.ts'
import { startRegistry } from '../support/registry.ts'

it('both libraries run in workerd, with nothing of Node', async () => {
  const registry = await startRegistry()
  const contents = `${readFileSync(new URL('consumer.ts', import.meta.url))}
    export default { fetch: async (request) => new Response(await useBoth(...(await request.json()))) }`
  const { outputFiles, metafile } = await build({
    stdin: { contents: contents.replace('export async', 'async'), loader: 'ts', resolveDir: projectWithPackage() },
    bundle: true,
    format: 'esm',
    platform: 'neutral',
    // Dependencies are resolved as wrangler resolves them.
    conditions: ['workerd', 'worker', 'browser'],
    mainFields: ['module', 'main'],
    metafile: true,
    write: false,
  })
  expect(Object.values(metafile.outputs).flatMap(({ imports }) => imports)).toEqual([])

  const worker = new Miniflare({
    modules: true,
    script: outputFiles[0].text,
    compatibilityDate: '2026-04-01',
    cf: false,
  })
  onTestFinished(() => worker.dispose())
  const body = JSON.stringify([registry.url(), registry.admin.apiKey])
  expect(await (await worker.dispatchFetch('http://localhost', { method: 'POST', body })).text()).toBe('fixer')
})
