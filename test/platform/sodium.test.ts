import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Worker } from 'node:worker_threads'
import { ED25519_TORSION_SUBGROUP } from '@noble/curves/ed25519.js'
import { bytesToNumberLE, numberToBytesLE } from '@noble/curves/utils.js'
import { Point, utils } from '@noble/ed25519'
import { build } from 'esbuild'
import { CompactSign, exportJWK, generateKeyPair } from 'jose'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { checkSignature, signatureCheckWith, signJws } from '../../src/credentials/jws.ts'
import { startVerifierPool } from '../../src/platform/sodium.ts'
import { header, rawJws, seedOf, signer, stranger } from '../credentials/support.ts'

const root = fileURLToPath(new URL('../..', import.meta.url))
const tokens = Array.from({ length: 1000 }, (_, n) => signJws(n % 7 ? signer : stranger, 'JWT', { n }))
const verdicts = tokens.map((_, n) => n % 7 > 0)
const checkAll = (check, list = tokens) => list.map((jws) => check(jws, signer.jwk))

function openPool() {
  const pool = startVerifierPool()
  onTestFinished(() => pool.close())
  return pool
}

describe('the verifier pool', () => {
  it.each([1, 2, 17, 100, 1000])('gives each of %d checks its own verdict', async (count) => {
    expect(await Promise.all(checkAll(openPool().check, tokens.slice(0, count)))).toEqual(verdicts.slice(0, count))
  })

  it('starts no thread for checks that come one at a time', async () => {
    const started = []
    const record = (worker) => started.push(worker)
    process.on('worker', record)
    onTestFinished(() => process.off('worker', record))
    const { check } = openPool()
    for (const jws of tokens.slice(1, 5)) expect(await check(jws, signer.jwk)).toBe(true)
    expect(started).toEqual([])
  })

  it('rejects the checks of a worker that dies, and replaces it', async () => {
    const { check } = openPool()
    const started = once(process, 'worker')
    // Withholding the chunk keeps the worker from answering before it is stopped.
    const post = vi.spyOn(Worker.prototype, 'postMessage').mockImplementationOnce(() => {})
    onTestFinished(() => post.mockRestore())
    const lost = Promise.allSettled(checkAll(check, tokens.slice(0, 10)))
    await (await started)[0].terminate()
    expect((await lost).map(({ reason }) => reason?.message)).toEqual(Array(10).fill('a signature worker stopped'))
    expect(await Promise.all(checkAll(check))).toEqual(verdicts)
  })

  it('answers what is waiting when it closes, and nothing after', async () => {
    const pool = openPool()
    const waiting = Promise.all(checkAll(pool.check))
    await once(process, 'worker')
    await pool.close()
    expect(await waiting).toEqual(verdicts)
    await expect(pool.check(tokens[1], signer.jwk)).rejects.toThrow(/closed/)
  })

  it('works minified, and keeps the process alive only while busy', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'vouchlog-pool-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction')
    const contents = `
      import { startVerifierPool } from './src/platform/sodium.ts'
      const { check } = startVerifierPool()
      const checks = ${JSON.stringify(tokens.slice(0, 20))}.map((jws) => check(jws, ${JSON.stringify(signer.jwk)}))
      console.log(JSON.stringify(await Promise.all(checks)))`
    const outfile = join(folder, 'bundle.mjs')
    const options = {
      bundle: true,
      minify: true,
      keepNames: true,
      platform: 'node',
      format: 'esm',
      packages: 'external',
    }
    await build({ ...options, stdin: { contents, resolveDir: root }, outfile })
    const thread = join(root, 'src/platform/verifier-thread.js')
    await build({ ...options, entryPoints: [thread], outdir: folder })
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }')
    expect(JSON.parse(execFileSync(process.execPath, [outfile], { timeout: 30_000 }))).toEqual(verdicts.slice(0, 20))
  })
})

describe('libsodium and jose', () => {
  const ORDER = Point.CURVE().n
  const { scalar } = utils.getExtendedPublicKey(seedOf(1))

  /** Signs as the key's holder, with nonce `r` and any bytes for R. */
  const crafted = (r, R, extra = 0n) =>
    rawJws(header, {}, (message) => {
      const k = bytesToNumberLE(createHash('sha512').update(R).update(signer.publicKey).update(message).digest())
      return Buffer.concat([R, numberToBytesLE(((r + k * scalar) % ORDER) + extra, 32)])
    })
  const honestR = Point.BASE.multiply(5n)
  const torsion = ED25519_TORSION_SUBGROUP.map((hex) => Point.fromHex(hex))
  const identitySpellings = [`ee${'ff'.repeat(30)}7f`, `01${'00'.repeat(30)}80`, `ee${'ff'.repeat(31)}`]
  const good = crafted(5n, honestR.toBytes())

  it.each([
    ['an honest signature', true, [good, rawJws({ alg: 'Ed25519' }, {})]],
    ['R of small order, the identity included', false, torsion.map((R) => crafted(0n, R.toBytes()))],
    ['R of mixed order', false, torsion.filter((T) => !T.is0()).map((T) => crafted(5n, honestR.add(T).toBytes()))],
    ['a non-canonical R', false, identitySpellings.map((hex) => crafted(0n, Buffer.from(hex, 'hex')))],
    ['an unreduced S', false, [1n, 2n, 8n, 14n].map((times) => crafted(5n, honestR.toBytes(), times * ORDER))],
    ['other spellings and lengths', false, [`${good}==`, `${good}AA`, `${good}\n`, good.slice(0, -2), '', '..']],
    ['other algorithms', false, ['none', 'ES256', 'HS256'].map((alg) => rawJws({ alg }, {}))],
    ['extensions', false, [rawJws({ ...header, crit: ['b64'], b64: false }, {})]],
  ])('agree on %s', async (_, valid, list) => {
    for (const check of [checkSignature, signatureCheckWith(openPool().check)]) {
      expect(await Promise.all(checkAll(check, list))).toEqual(list.map(() => valid))
    }
  })

  it('leave ES256 to jose', async () => {
    const { privateKey, publicKey } = await generateKeyPair('ES256')
    const jws = await new CompactSign(Buffer.from('{}')).setProtectedHeader({ alg: 'ES256' }).sign(privateKey)
    expect(await signatureCheckWith(openPool().check)(jws, await exportJWK(publicKey))).toBe(true)
  })
})
