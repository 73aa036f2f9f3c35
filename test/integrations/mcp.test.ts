import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { expect, it, onTestFinished } from 'vitest'
import { cliPath, commandLine } from '../support/cli.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'
import { stageTroubles } from '../support/troubles.ts'

async function agentOf(registry, { apiKey }) {
  const client = new Client({ name: 'test', version: '1' })
  const env = { VOUCHLOG_URL: registry.url(), VOUCHLOG_API_KEY: apiKey }
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [cliPath(), 'mcp'], env }))
  onTestFinished(() => client.close())
  return {
    tools: (await client.listTools()).tools,
    async call(name, input) {
      const { content, isError } = await client.callTool({ name, arguments: input })
      return { ...JSON.parse(content[0].text), isError, characters: content[0].text.length }
    },
  }
}

it('takes a router from a ranking to a report', async () => {
  const registry = await startRegistry()
  const lab = await registry.issuer('lab')
  const router = await registry.enrol('router', 'router')
  for (let n = 0; n < 12; n++) {
    await registry.delegate(`d${n}`, { description: 'long '.repeat(5000) })
    for (const benchmark of 'abcde') await lab.attest(claim(`d${n}`, 0.3 + n / 20, { benchmark }))
  }
  const { tools, call } = await agentOf(registry, router)
  const ajv = new Ajv2020({ validateFormats: false })
  const accepts = (name, input) => ajv.validate(tools.find((tool) => tool.name === name).inputSchema, input)
  expect([accepts('rank', { skill: 'code' }), accepts('rank', { skil: 'code' })]).toEqual([true, false])
  expect(JSON.stringify(tools).length).toBeLessThan(15_000)

  expect((await call('list_skills', {})).skills).toEqual([{ skill: 'code', delegates: 12 }])
  const ranking = await call('rank', { skill: 'code', issuer: null })
  expect(ranking.delegates.map(({ delegate_id }) => delegate_id)).toEqual(['d11', 'd10', 'd9', 'd8', 'd7'])
  expect(ranking.characters).toBeLessThan(6000)
  const { jws } = await call('get_attestation', { id: ranking.delegates[0].evidence[0].attestation_id })
  expect(await call('verify', { jws })).toMatchObject({ valid: true, says: { delegate_id: 'd11' } })

  const decision = await call('decide', { skill: 'code', explore: false })
  expect(await call('verify', { jws: decision.receipt })).toMatchObject({ valid: true, kind: 'receipt' })
  const observations = reports(decision.delegate_id, 1, 1, { decision_id: decision.id })
  expect(await call('report', { observations })).toMatchObject({ accepted: 1, isError: false })
  const history = await call('history', { id: decision.delegate_id })
  expect(history.entries[0]).toMatchObject({ kind: 'observation', by: 'router', score: 1 })
  expect(history.characters).toBeLessThan(5000)
})

it("gives the scale and routers' alarms, and no mean for ungraded calls", async () => {
  const registry = await startRegistry()
  const { call } = await agentOf(registry, (await stageTroubles(registry)).asia)
  const { scale, delegates } = await call('rank', { skill: 'code' })
  const find = (id) => delegates.find(({ delegate_id }) => delegate_id === id)
  expect(scale.benchmark).toBe('bench')
  expect(find('falling').alarms).toEqual([{ source: 'eu', flag: 'degrading' }])
  expect(find('quiet').evidence).toContainEqual({ observed_by: 'asia', count: 0, weight: 0 })
})

it("offers only its role's tools, and gives refusals as tool errors", async () => {
  const registry = await startRegistry()
  const { tools, call } = await agentOf(registry, await registry.enrol('eye', 'auditor'))
  expect(tools.map(({ name }) => name)).toEqual([
    'list_skills',
    'rank',
    'plans',
    'compare',
    'verify',
    'get_attestation',
    'history',
  ])
  for (const name of ['decide', 'nonesuch']) await expect(call(name, {})).rejects.toMatchObject({ code: -32602 })
  expect(await call('rank', { skill: 'code' })).toMatchObject({ isError: true, code: 'UNKNOWN_SKILL' })
  expect(await call('rank', { skill: 'code', min_trust: 85 })).toMatchObject({
    isError: true,
    message: expect.stringMatching(/min_trust: must be from 0 to 1/),
  })
  await registry.stop()
  expect(await call('list_skills', {})).toMatchObject({ isError: true, code: 'UNREACHABLE', retryable: true })
})

it("does not borrow the local admin's key, and ends with its input", async () => {
  const cli = commandLine()
  const server = await cli.serve()
  expect(await cli.run(['mcp'])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/a key of its own/),
  })
  const { apiKey } = await server.enrol('router', 'router')
  expect(await cli.run(['mcp'], { env: { VOUCHLOG_API_KEY: apiKey } })).toEqual({ code: 0, stdout: '', stderr: '' })
})
