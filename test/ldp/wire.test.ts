import { readdirSync, readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { startDelegate } from '../../examples/ldp-delegate.ts'
import { LdpCaller } from '../../src/client/ldp/caller.ts'
import { checkUsage, readContract, termsOf } from '../../src/contracts/index.ts'
import { ErrorReport, IdentityCard, Provenance } from '../../src/protocol/ldp/documents.ts'
import { readEnvelope } from '../../src/protocol/ldp/messages.ts'
import { parseJson } from '../../src/protocol/parse.ts'
import { describeShared, sharedJson, sharedPath } from '../support/shared.ts'

const names = () => readdirSync(sharedPath('ldp-wire')).filter((name) => /^\d\d-/.test(name))
const textOf = (name) => readFileSync(sharedPath(`ldp-wire/${name}`), 'utf8')
const captured = (number) => textOf(names().find((name) => Number.parseInt(name, 10) === number))
const withoutNulls = (text) => JSON.parse(text, (_, value) => value ?? undefined)
const shapeOf = (text) =>
  JSON.parse(text, (_, value) => (value === null ? undefined : typeof value === 'object' ? value : typeof value))

/** Answers as the Python SDK did, and keeps what it was sent. */
function replaying(...numbers) {
  const sent = []
  const fetch = async (_url, { body }) => {
    sent.push(body)
    return new Response(captured(numbers.shift()))
  }
  return { sent, fetch }
}

const submitted = (number) => {
  const { task_id, skill, input, contract } = JSON.parse(captured(number)).body
  return { task_id, skill, input, contract: readContract(contract) }
}

describeShared('messages captured from the LDP SDK', () => {
  const endpoint = 'http://127.0.0.1:18090'

  it('reads every envelope, losing nothing', () => {
    expect(names()).toHaveLength(16)
    for (const name of names()) {
      const message = readEnvelope(textOf(name), name)
      expect(name).toContain(message.body.type)
      expect(message).toEqual(withoutNulls(textOf(name)))
    }
  })

  it.each([
    ['identity-card.json', IdentityCard],
    ['identity-card-hints.json', IdentityCard],
    ['capabilities.json', IdentityCard.pick({ capabilities: true })],
    ['provenance-stock.json', Provenance],
    ['provenance-with-lineage.json', Provenance],
    ['ldp-error.json', ErrorReport],
  ])('reads %s', (name, schema) => {
    expect(schema.parse(parseJson(textOf(name), name))).toEqual(withoutNulls(textOf(name)))
  })

  it('finds the violation that the SDK found', () => {
    const result = sharedJson('ldp-wire/client-result-contract-violated.json')
    const terms = termsOf(readContract(sharedJson('ldp-wire/contract.json')))
    const usage = { ...result.provenance, finished_at: Date.parse(result.provenance.timestamp) }
    expect(checkUsage(terms, usage).map(({ code }) => code)).toEqual(result.contract_violations)
  })

  it('holds the captured conversation as the caller', async () => {
    const { sent, fetch } = replaying(2, 4, 6, 8, 10, 12)
    const caller = new LdpCaller({ fetch })
    expect((await caller.submit(endpoint, submitted(5))).output).toEqual({ summary: 'Revenue rose 12%.' })
    expect((await caller.submit(endpoint, submitted(7))).provenance.lineage).toHaveLength(2)
    await expect(caller.submit(endpoint, submitted(9))).rejects.toMatchObject({
      code: 'TASK_EXECUTION_ERROR',
      retryable: true,
    })
    await caller.close()
    expect(sent.map(shapeOf)).toEqual([1, 3, 5, 7, 9, 11].map((number) => shapeOf(captured(number))))
    expect(JSON.parse(sent[2]).body).toEqual(withoutNulls(captured(5)).body)
  })

  it('understands the captured rejection', async () => {
    const caller = new LdpCaller({ ...replaying(14, 16), trustDomain: 'other' })
    await expect(caller.submit(endpoint, submitted(5))).rejects.toMatchObject({
      code: 'SESSION_REJECTED',
      category: 'policy',
      severity: 'fatal',
    })
  })

  it('holds the captured conversation as the delegate', async ({ onTestFinished }) => {
    const { capabilities } = withoutNulls(captured(2)).body
    const delegate = await startDelegate({
      card: { delegate_id: 'ldp:delegate:summarizer', model_version: 'example-large-1', capabilities },
      handle({ input }) {
        if (input.fail) throw new Error('model backend unavailable')
        return { output: { summary: 'Up.' }, provenance: { confidence: 0.9 } }
      },
    })
    onTestFinished(delegate.close)
    let session_id = ''
    for (const number of [1, 3, 5, 9, 11, 13, 15]) {
      const body = JSON.stringify({ ...JSON.parse(captured(number)), session_id })
      const reply = await (await fetch(`${delegate.endpoint}/ldp/messages`, { method: 'POST', body })).text()
      session_id = JSON.parse(reply).session_id
      expect(shapeOf(reply)).toEqual(shapeOf(captured(number + 1)))
    }
    const card = await (await fetch(`${delegate.endpoint}/.well-known/ldp-identity`)).json()
    expect(Object.keys(card).sort()).toEqual(Object.keys(withoutNulls(textOf('identity-card.json'))).sort())
  })
})
