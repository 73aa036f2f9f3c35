// Damaged requests to a witness, and damaged cosignatures and policies in a verifier.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { cosign, parseWitnessKey, witnessKey } from '../../src/log/cosignature.ts'
import { readNote, signNote } from '../../src/log/note.ts'
import { checkQuorum } from '../../src/log/quorum.ts'
import { parseWitnessPolicy } from '../../src/log/witness-policy.ts'
import { damaged, fuzz } from '../credentials/support.ts'
import { byteEdits, forAll } from '../support/mutations.ts'
import { runWitness, smallLog } from './support.ts'

const log = smallLog()
const RUNS = Number(process.env.RUNS ?? 400)
const now = 1_800_000_000_000
const [one, two] = [2, 3].map((seed) => {
  const { signer } = smallLog({ seed })
  return { signer, key: witnessKey(`w${seed}.example`, signer.publicKey) }
})
const POLICY = `log ${log.key}\nwitness a ${one.key} https://a.example\nwitness b ${two.key}\ngroup both all a b\nquorum both\n`

test('a witness refuses a damaged request with a 4xx, and cosigns no other tree', async () => {
  const witness = await runWitness([log.key])
  await witness.post(log.request(0, 5))
  const [request, { text }] = [log.request(5, 9), readNote(log.note(9))]
  const resigned = (edit) => request.replace(log.note(9), () => signNote(`${edit(text)}`, 'log.example', log.signer))
  const bodies = fc.oneof(
    byteEdits.map((edit) => edit(request)),
    byteEdits.map(resigned),
  )
  const statuses = new Set()
  await forAll(300, bodies, async (body) => {
    const { status } = await witness.post(body)
    statuses.add(status)
    expect(status).toBeLessThan(500)
    if (status === 200) expect(String(body)).toContain(text)
  })
  expect([...statuses]).toEqual(expect.arrayContaining([400, 403, 404]))
  expect(await witness.post(log.request(0, 12))).toMatchObject({ status: 409, text: expect.stringMatching(/^[59]\n$/) })
})

test('damage to a cosigned checkpoint never adds to what is witnessed', () => {
  const { text } = readNote(log.note(5))
  const lines = [one, two].map(({ key, signer }) => cosign(text, parseWitnessKey(key), signer, now))
  const quorum = { policy: parseWitnessPolicy(POLICY), now }
  const check = (checkpoint) => checkQuorum(log.note(9), log.key, quorum, [{ checkpoint, proof: log.proof(5, 9) }])
  const note = log.note(5) + lines.join('')
  expect(check(note).witnessed_size).toBe(5)
  fuzz(damaged(note), check, ({ witnessed_size }) => expect([0, 5]).toContain(witnessed_size), RUNS)
})

test('a damaged policy is refused, or trusts only keys that it was given', () => {
  const given = [one, two].map(({ key }) => parseWitnessKey(key))
  const check = ({ witnesses }) => expect(given).toEqual(expect.arrayContaining(witnesses.map(({ key }) => key)))
  fuzz(damaged(POLICY), parseWitnessPolicy, check, RUNS)
})
