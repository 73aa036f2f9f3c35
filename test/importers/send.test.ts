import { expect, it } from 'vitest'
import type { Client } from '../../src/client/client.ts'
import type { EachObservation } from '../../src/importers/observations/read.ts'
import { sendObservations } from '../../src/importers/observations/send.ts'
import { fail, within } from '../../src/protocol/errors.ts'
import { LIMITS } from '../../src/protocol/limits.ts'

const twoBatches: EachObservation = async (visit) => {
  for (let row = 1; row <= LIMITS.batchItems + 5; row++) {
    await visit({ task_id: `t${row}`, delegate_id: 'fixer', skill: 'code' }, `line ${row}`)
  }
}

const reply = (violations: string[]): object => ({
  accepted: 3,
  duplicates: 0,
  replaced: 0,
  self_claimed: 0,
  log_index: 9,
  counts: { broke_contract: 1, violations, assumed_late: 0, ungraded: 2, fallbacks: 0, undeclared: 0 },
  notes: ['words that may change'],
})

function send(...answers: (() => object)[]): ReturnType<typeof sendObservations> {
  const client = { observe: async () => answers.shift()?.() } as unknown as Client
  return sendObservations(client, twoBatches, () => {})
}

it('writes the notes from the counts of every batch', async () => {
  const sent = await send(
    () => reply(['memory_exceeded']),
    () => reply(['memory_exceeded', 'duration_exceeded']),
  )
  expect(sent.notes).toEqual([
    '2 broke a contract: memory_exceeded, duration_exceeded.',
    '4 gave no score, success or error, and will tell of quality only once scored.',
  ])
})

it("names the line of a refused observation, whatever the registry's words for its place", async () => {
  const refused = (): never => within('the third', () => fail('CONFLICT', 'it clashes'), 2)
  await expect(send(() => reply([]), refused)).rejects.toMatchObject({
    message: `line ${LIMITS.batchItems + 3}: it clashes. The first 3 observations went in, and will not count twice`,
    item: undefined,
  })
})
