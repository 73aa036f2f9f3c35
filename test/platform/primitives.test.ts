import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import fc from 'fast-check'
import { expect, it } from 'vitest'
import * as node from '../../src/platform/node.ts'
import * as portable from '../../src/platform/portable.ts'
import { sodiumSigner } from '../../src/platform/sodium.ts'

const hex = (bytes) => Buffer.from(bytes).toString('hex')

it('gives the same bytes on every platform', () => {
  const seeds = fc.uint8Array({ minLength: 32, maxLength: 32 })
  const property = fc.property(seeds, fc.uint8Array(), fc.string({ unit: 'binary' }), (seed, whole, text) => {
    const bytes = whole.subarray(1)
    const outputs = (platform) => [
      hex(platform.utf8(`${text}\ud800`)),
      hex(platform.sha256(`${text}\ud800`)),
      hex(platform.sha256(bytes)),
      platform.toBase64(bytes),
      hex(platform.fromBase64url(platform.toBase64url(bytes))),
      hex(platform.ed25519Signer(seed)(bytes)),
    ]
    expect(outputs(portable)).toEqual(outputs(node))
    expect(outputs({ ...node, ed25519Signer: sodiumSigner })).toEqual(outputs(node))
  })
  fc.assert(property, { seed: 1, numRuns: 50 })
})

it('bundles credentials and the log for a browser, with no Node module', async () => {
  const { errors, outputFiles } = await build({
    absWorkingDir: fileURLToPath(new URL('../..', import.meta.url)),
    entryPoints: ['src/credentials/*.ts', 'src/log/*.ts'],
    bundle: true,
    platform: 'browser',
    format: 'esm',
    outdir: 'unwritten',
    write: false,
  })
  expect(errors).toEqual([])
  expect(outputFiles.filter(({ text }) => /["']node:/.test(text)).map(({ path }) => path)).toEqual([])
})
