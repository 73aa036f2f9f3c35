import { existsSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { exportLog } from '../../src/hosts/auditor/export.ts'
import { commandLine } from '../support/cli.ts'
import { reports, scratchFolder, startRegistry } from '../support/registry.ts'
import { PRIVATE_REASON } from './history.ts'
import { auditFolder, commandFor, copyOf, exported, filesIn, holds, livedRegistry, quietly } from './support.ts'

const failures = (count) => reports('a', count, 1, { score: undefined, error: 'it crashed' })
const stamps = (dir) => new Map(filesIn(dir).map((name) => [name, statSync(join(dir, name), { bigint: true }).mtimeNs]))

test('an export holds the tiles that the registry serves, and a later run adds only what is new', async () => {
  const { registry, router, cli } = await livedRegistry()
  const dir = join(scratchFolder(), 'export')
  await router.observe({ observations: failures(300) })
  const first = await cli.json(['export', dir])
  expect(first).toMatchObject({ added: await registry.size(), log_size: await registry.size() })
  const before = stamps(dir)
  expect(await cli.json(['export', dir])).toMatchObject({ added: 0 })
  expect(stamps(dir)).toEqual(before)

  await router.observe({ observations: failures(600) })
  expect(await cli.json(['export', dir])).toMatchObject({ added: 600 })
  for (const name of ['tile/entries/000', 'tile/0/000', 'annexes/000.json'])
    expect(stamps(dir).get(name)).toBe(before.get(name))
  expect(existsSync(join(dir, 'tile/entries/001.p'))).toBe(false)
  for (const name of filesIn(dir).filter((path) => path.startsWith('tile'))) {
    expect(readFileSync(join(dir, name))).toEqual(Buffer.from(await registry.admin.tile({ path: name.slice(5) })))
  }
  await registry.stop()
  expect(await commandLine().json(['audit', '--dir', dir])).toMatchObject({ ok: true, log_size: first.log_size + 600 })
})

test('an erased annex leaves the database files and the export, and audits still pass', async () => {
  const { registry, revocation, cli } = await livedRegistry()
  const dir = await exported(registry)
  expect([holds(dir, PRIVATE_REASON), holds(registry.settings.data, PRIVATE_REASON)]).toEqual([true, true])
  await cli.json(['erase', String(revocation.log_index), '--reason', 'a name'])
  expect(await cli.json(['export', dir])).toMatchObject({ added: 1, annexes_erased: 1 })
  expect([holds(dir, PRIVATE_REASON), holds(registry.settings.data, PRIVATE_REASON)]).toEqual([false, false])
  expect(await cli.json(['audit'])).toMatchObject({ entries: { erasure: 2 } })
  expect(await cli.json(['audit', '--dir', dir])).toMatchObject({ entries: { erasure: 2 } })
})

test('a run that is cut short leaves the old export whole, and the next one finishes it', async () => {
  const { registry, router, revocation } = await livedRegistry()
  const dir = await exported(registry)
  const size = await registry.size()
  await registry.admin.erase({ index: revocation.log_index })
  await router.observe({ observations: failures(700) })
  const tile = (input) =>
    input.path.startsWith('entries/002') ? Promise.reject(new Error('cut')) : registry.admin.tile(input)
  await expect(exportLog({ ...registry.admin, tile }, dir, quietly)).rejects.toThrow('cut')
  await expect.poll(() => existsSync(join(dir, 'annexes/001.json'))).toBe(true)
  expect((await auditFolder(dir)).state.size).toBe(size)

  const withText = readFileSync(join(dir, 'annexes/000.json'))
  await exported(registry, dir)
  // As a crash just after the checkpoint leaves it.
  writeFileSync(join(dir, 'annexes/000.json'), withText)
  writeFileSync(join(dir, 'erasures.json'), JSON.stringify({ size: size + 701, erased: [revocation.log_index] }))
  await exported(registry, dir)
  expect(holds(dir, PRIVATE_REASON)).toBe(false)
  expect((await auditFolder(dir)).state.size).toBe(size + 701)
})

test('a folder with another log, a fork, a longer log or other files is refused and left alone', async () => {
  const same = { secret: 'cd'.repeat(32), publicUrl: 'https://registry.example' }
  const [registry, twin, stranger] = [await startRegistry(same), await startRegistry(same), await startRegistry()]
  await registry.delegate('a')
  const dir = await exported(registry)
  const before = stamps(dir)
  const refusal = async (from, to = dir) => (await commandFor(from).run(['export', to])).stderr
  expect(await refusal(stranger)).toMatch(/holds another log/)
  expect(await refusal(twin)).toMatch(/rollback: the registry has 2 entries/)
  for (const id of ['a', 'b']) await twin.delegate(id)
  expect(await refusal(twin)).toMatch(/fork: the registry's first 4 entries/)
  expect(stamps(dir)).toEqual(before)
  expect(await refusal(registry, registry.settings.keys)).toMatch(/holds other files, and no export/)
})

test('an export with any file lost, emptied, cut short or damaged fails clearly', async () => {
  const { registry, router } = await livedRegistry()
  await router.observe({ observations: failures(256) })
  const dir = await exported(registry)
  const harms = [
    (path) => rmSync(path),
    (path) => truncateSync(path),
    (path) => truncateSync(path, statSync(path).size >> 1),
    (path) => {
      const bytes = readFileSync(path)
      bytes[bytes.length - 20] ^= 1
      writeFileSync(path, bytes)
    },
  ]
  expect(filesIn(dir)).toHaveLength(9)
  for (const name of filesIn(dir)) {
    for (const harm of harms) {
      const copy = copyOf(dir)
      harm(join(copy, name))
      await expect(auditFolder(copy), `${name}: ${harm}`).rejects.toMatchObject({ name: 'LdpError' })
    }
  }

  const cli = commandLine()
  rmSync(join(dir, 'tile/entries/001.p'), { recursive: true })
  const empty = join(scratchFolder(), 'empty')
  mkdirSync(empty)
  const causes = {
    [dir]: /entry 256 .* has no file tile\/entries\/001/,
    [empty]: /is not an export/,
    nowhere: /is not an export/,
  }
  for (const [folder, cause] of Object.entries(causes)) {
    expect(await cli.run(['audit', '--dir', folder])).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(cause),
    })
  }
})

test('a run is refused while another is writing the folder', async () => {
  const { registry } = await livedRegistry()
  const dir = await exported(registry)
  await registry.delegate('late')
  let refusal: unknown
  async function tile(address) {
    refusal ??= await exported(registry, dir).catch((error) => error)
    return registry.admin.tile(address)
  }
  await exported({ admin: { ...registry.admin, tile } }, dir)
  expect(refusal).toMatchObject({ code: 'CONFLICT', message: expect.stringMatching(/another export/) })
  expect((await auditFolder(dir)).state.size).toBe(await registry.size())
})
