import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openCheckpoint, signCheckpoint } from '../../src/log/checkpoint.ts'
import { itWithGo, runGo } from '../support/outside-verifiers.ts'
import { runWitness, smallLog } from './support.ts'

const [log, fork] = [smallLog(), smallLog({ history: 'b' })]
const HASH = createHash('sha256').update('log.example').digest('hex')
const latest = (witness) => fetch(`${witness.url}/${HASH}/checkpoint`)
const evidenceOf = ({ data }) => readdirSync(join(data, 'logs', HASH, 'evidence'))

test('each answer of the protocol', async () => {
  const witness = await runWitness([log.key])
  const status = async (body) => (await witness.post(body)).status
  expect((await latest(witness)).status).toBe(404)
  const notEmpty = signCheckpoint({ origin: 'log.example', size: 0, root: new Uint8Array(32) }, log.signer)
  expect(await status(`old 0\n\n${notEmpty}`)).toBe(422)
  expect(await status(log.request(0, 0))).toBe(200)
  expect(await status(log.request(2, 5).replace('old 2', 'old 0'))).toBe(422)
  expect(await status(log.request(0, 5))).toBe(200)
  expect(await witness.post(log.request(0, 9))).toEqual({ status: 409, text: '5\n', type: 'text/x.tlog.size' })
  for (const [body, expected] of [
    [smallLog({ origin: 'unknown' }).request(0, 5), 404],
    [smallLog({ seed: 2 }).request(5, 9), 403],
    [log.request(5, 9).replace('\n9\n', '\n10\n'), 403],
    [log.request(5, 4), 400],
    [log.request(5, 9).replace('old 5', 'old 05'), 400],
    [`old 5\n${`${log.proof(5, 9)[0]}\n`.repeat(64)}\n${log.note(9)}`, 400],
    [log.note(9), 400],
    ['', 400],
    [Uint8Array.of(0xff), 400],
    ['x'.repeat(200_000), 413],
    [`old 5\n\n${log.note(9)}`, 422],
    [`old 5\n${log.proof(5, 9)[0]}\n\n${log.note(5)}`, 422],
    [log.request(5, 5), 200],
  ])
    expect(await status(body), String(body).slice(0, 200)).toBe(expected)
  const { text } = await witness.post(`${log.request(5, 9)}— stranger AAAAAAAAAAAA\n`)
  expect(await (await latest(witness)).text()).toBe(log.note(9) + text)
  expect(await (await fetch(`${witness.url}/key`)).text()).toBe(`${witness.key}\n`)
})

itWithGo("Go's note package opens what it cosigns", async () => {
  const witness = await runWitness([log.key], { name: 'witness.example/é' })
  const Note = log.note(5) + (await witness.post(log.request(0, 5))).text
  const input = { LogKey: log.key, WitnessKeys: [witness.key], Note }
  expect(runGo(new URL('verify-cosignatures.go', import.meta.url), input)).toEqual(['log.example', 'witness.example/é'])
})

test('of requests that race from one size, one is cosigned, and a restart remembers which', async () => {
  const witness = await runWitness([log.key])
  await witness.post(log.request(0, 3))
  const bodies = [4, 5, 6, 7, 8, 9].flatMap((size) => [log.request(3, size), fork.request(3, size)])
  const answers = await Promise.all(bodies.map(witness.post))
  expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(11).fill(409)])
  const won = answers.findIndex(({ status }) => status === 200)
  await expect(runWitness([log.key], { data: witness.data })).rejects.toThrow(/another witness is running/)
  await witness.close()

  await expect(runWitness([log.key], { data: witness.data, name: 'other' })).rejects.toThrow(/leave out --name/)
  const again = await runWitness([log.key], { data: witness.data })
  expect(again.key).toBe(witness.key)
  expect(await (await latest(again)).text()).toBe(bodies[won].replace(/^.*?\n\n/s, '') + answers[won].text)
  expect(statSync(join(again.data, 'secret')).mode & 0o077).toBe(0)
})

test('it cosigns nothing that it could not save, and does not start on a damaged record', async () => {
  const witness = await runWitness([log.key])
  writeFileSync(join(witness.data, 'logs'), '')
  expect(await witness.post(log.request(0, 5))).toMatchObject({ status: 500, text: expect.not.stringContaining('—') })
  rmSync(join(witness.data, 'logs'))
  expect((await witness.post(log.request(0, 4))).status).toBe(200)
  await witness.close()
  writeFileSync(join(witness.data, 'logs', HASH, 'checkpoint'), '')
  await expect(runWitness([log.key], { data: witness.data })).rejects.toThrow(/is damaged/)
})

test('a fork is refused and kept as evidence, under any of the keys of its origin', async () => {
  const [rotated, rotatedFork] = [smallLog({ seed: 2 }), smallLog({ seed: 2, history: 'b' })]
  const witness = await runWitness([log.key, rotated.key])
  await witness.post(log.request(0, 5))
  expect((await witness.post(rotatedFork.request(0, 8))).status).toBe(409)
  for (const body of [fork.request(5, 5), fork.request(5, 5), rotatedFork.request(5, 8)])
    expect((await witness.post(body)).status).toBe(422)
  expect(evidenceOf(witness)).toEqual([expect.stringMatching(/^fork-5-/), expect.stringMatching(/^unproven-8-/)])
  const { cosigned, refused } = JSON.parse(readFileSync(witness.lines[0].evidence, 'utf8'))
  const [one, other] = [cosigned, refused].map((note) => openCheckpoint(note, log.key))
  expect([one.size, other.size]).toEqual([5, 5])
  expect(one.root).not.toEqual(other.root)
  expect((await witness.post(rotated.request(5, 8))).status).toBe(200)
})

test('evidence is bounded', async () => {
  const witness = await runWitness([log.key])
  await witness.post(log.request(0, 3))
  for (let size = 4; size < 108; size++) await witness.post(`old 3\n\n${log.note(size)}`)
  expect(evidenceOf(witness)).toHaveLength(101)
})
