import { createPublicKey, verify } from 'node:crypto'
import { cpSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { auditExport, auditRegistry } from '../../src/hosts/auditor/run.ts'
import { rotateSecret } from '../../src/hosts/node/rotate-secret.ts'
import { verifierKey } from '../../src/log/note.ts'
import { currentLogKey, keyHistory, signSuccession } from '../../src/log/succession.ts'
import { auditFolder, entriesOf, exported, forge, quietly } from '../audit/support.ts'
import { scratchFolder, startRegistry } from '../support/registry.ts'
import { PLANNED, scene, secretOf, secretsIn } from './support.ts'

const [a, b, c, thief] = ['01', '02', '03', '04'].map((byte) => secretOf(byte.repeat(32)).log)
const keyOf = ({ publicKey }) => verifierKey('log.example', publicKey)
const handOver = (previous, next, size, earlier) =>
  signSuccession({ origin: 'log.example', size, root: new Uint8Array(32) }, { previous, next, leaked: false, earlier })
const first = handOver(a, b, 10)
const notes = [first, handOver(b, c, 20, first)]

test('any key of the chain leads to the current one, and both keys sign each step', () => {
  for (const signer of [a, b, c]) expect(currentLogKey(keyOf(signer), notes)).toBe(keyOf(c))
  expect(currentLogKey(`${keyOf(a)}\n`, [])).toBe(keyOf(a))
  expect([10, 11, 21].map((size) => keyHistory(keyOf(a), notes, size).current)).toEqual([a, b, c].map(keyOf))
  const [text, lines] = first.split('\n\n')
  const verified = lines
    .trim()
    .split('\n')
    .map((line, at) => {
      const key = createPublicKey({ key: [a, b][at].jwk, format: 'jwk' })
      return verify(null, Buffer.from(`${text}\n`), key, Buffer.from(line.split(' ')[2], 'base64').subarray(4))
    })
  expect(verified).toEqual([true, true])
})

test.for([
  ['a missing beginning', c, [notes[1]], 'does not follow'],
  ['another beginning', c, [handOver(thief, b, 10), notes[1]], 'does not follow'],
  ['a gap', a, [first, handOver(thief, c, 20, first)], 'does not follow'],
  ['a rival to a succession that was pinned', b, [handOver(a, thief, 10)], 'no succession names'],
  ['a return to a retired key', b, [first, handOver(b, a, 20, first)], 'goes back'],
  ['a changed line', a, [first.replace('planned', 'leaked')], 'bad signature'],
  ['one signature', a, [first.replace(/— [^\n]+\n/, '')], 'is not signed by'],
  ['other text', a, ['log.example\n10\n'], 'seven lines'],
])('%s is refused', ([, pinned, offered, message]) => {
  expect(() => currentLogKey(keyOf(pinned), offered)).toThrow(message)
})

test("an auditor follows the succession, and then catches a thief's rival log", async () => {
  vi.stubEnv('VOUCHLOG_HOME', scratchFolder())
  const s = await scene()
  const { registry, oldKey } = s
  const request = { checkpoints: [], onProgress: quietly }
  await auditRegistry(registry.admin, request)
  const [early, saved, stolen] = [await exported(registry), join(scratchFolder(), 'checkpoint'), scratchFolder()]
  writeFileSync(saved, await s.router.checkpoint())
  await registry.stop()
  for (const name of ['data', 'keys']) cpSync(registry.settings[name], join(stolen, name), { recursive: true })
  await registry.restart()

  const { admin, log_key } = await s.rotate({ leaked_since: s.clock.iso() })
  const report = await auditRegistry(admin, { ...request, checkpoints: [saved] })
  expect(report).toMatchObject({ log_key, log_key_from: 'memory', entries: { succession: 1 } })
  expect(report.notes.join()).toContain('after a leak')
  await registry.restart({ secret: secretsIn(s.keys)[0] })
  for (const logKey of [oldKey, log_key]) await auditRegistry(admin, { ...request, logKey })
  expect(await auditExport(early, { ...request, older: true })).toMatchObject({ log_key: oldKey })

  const rival = await startRegistry({ data: join(stolen, 'data'), keys: join(stolen, 'keys'), clock: s.clock })
  for (let n = 0; n < 10; n++) await rival.delegate(`padding-${n}`)
  for (const rotates of [false, true]) {
    if (rotates) await rotateSecret(rival.admin, { terms: PLANNED, keys: rival.settings.keys })
    for (const logKey of [undefined, oldKey])
      await expect(auditRegistry(rival.admin, { ...request, logKey })).rejects.toThrow('fork')
    await expect(auditRegistry(rival.admin, { ...request, logKey: log_key })).rejects.toThrow(/another log/)
  }
})

test('an audit holds the successions to the entries', async () => {
  const s = await scene()
  await s.registry.admin.setStatus({ id: 'lab', status: 'suspended', reason: 'an annex' })
  const { admin, log_index } = await s.rotate()
  const dir = await exported({ admin })
  const [next, old] = secretsIn(s.keys).map((hex) => secretOf(hex).log)
  const entries = entriesOf(dir)
  const rewritten = entries.with(log_index - 1, { ...entries[log_index - 1], status: 'withdrawn' })
  await expect(auditFolder(forge(dir, rewritten, next))).rejects.toThrow('not of the entries before it')
  await expect(auditFolder(forge(dir, entries.with(log_index, { ...entries[log_index - 1] }), next))).rejects.toThrow(
    'other successions',
  )
  const underOldKey = forge(dir, entries, old)
  await expect(auditFolder(underOldKey)).rejects.toThrow('is not signed by')
  rmSync(join(underOldKey, 'successions'))
  await expect(auditFolder(underOldKey, { logKey: s.oldKey })).rejects.toThrow('other successions')
})
