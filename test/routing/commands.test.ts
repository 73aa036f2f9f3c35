import { execFile } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, inject, test } from 'vitest'
import { trustDocument, usd } from '../contracts/documents.ts'
import { scratchFolder, startRegistry } from '../support/registry.ts'
import { codes, commandsFor, scene } from './support.ts'

function file(value) {
  const path = join(scratchFolder(), 'contract.json')
  writeFileSync(path, JSON.stringify(value))
  return path
}

const meta = { created: '2020-01-01T00:00:00Z', expires: '2099-01-01T00:00:00Z' }
const bid = (delegatee, value, more = {}) =>
  trustDocument({ parties: { delegator: 'router', delegatee }, trust_bounds: { max_ete: usd(value) }, meta, ...more })

test('the example ends up on the good delegate, and its log passes an audit', async () => {
  const registry = await startRegistry()
  const { env, json, run } = commandsFor(registry)
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'examples/three-delegates.ts'], {
    env,
  })
  expect(stdout).toMatch(/-12: (.*then )?good-/)
  expect(stdout).toMatch(/^good-\w+ claims 0.8, and is trusted at 0.[5-9]/m)
  const [lineage, report] = [...stdout.matchAll(/^ {2}vouchlog (.+)/gm)].map(([, command]) => command.split(' '))

  const { hops, decisions } = await json(lineage)
  expect(hops.flatMap(codes).sort()).toEqual(['budget_tokens_exceeded', 'postcondition_failed'])
  expect(hops.map((hop) => hop.verification_status)).toEqual(['self_verified', 'self_verified'])
  expect(decisions).toHaveLength(2)
  for (const { receipt } of decisions) expect((await registry.admin.verify({ jws: receipt })).valid).toBe(true)
  expect((await run(lineage)).stdout).toContain('budget_tokens_exceeded (by the registry; 6,200 tokens')
  expect((await run(report)).stdout).toMatch(/per_day +\d{4}-\d\d-\d\d +500[\s\S]*postcondition_failed/)
  expect(await run(['audit'])).toMatchObject({ code: 0, stdout: expect.stringContaining('The audit passed') })
})

test('check, compose, register, list and show', async () => {
  const { registry, router } = await scene()
  const { run, json } = commandsFor(registry, router)
  const chain = [file(bid('a', 100)), file(bid('b', 200, { parties: { delegator: 'a', delegatee: 'b' } }))]
  const wider = await run(['contract', 'check', ...chain, '--tolerance', '500'])
  expect(wider).toMatchObject({ code: 1, stdout: expect.stringMatching(/least_privilege +no +trust_bounds.max_ete/) })
  expect((await json(['contract', 'check', chain[0], '--tolerance', '500'])).answer).toBe('yes')
  const bad = await run(['contract', 'check', file([bid('a', 1), { objective: 'x', deadline: 'soon' }])])
  expect(bad.stderr).toMatch(/contract.json\[1\]: deadline/)

  const composed = await run(['contract', 'compose', ...chain])
  expect((await run(['contract', 'register', '-'], composed.stdout)).code).toBe(0)
  const [{ id }] = (await json(['contract', 'list'])).contracts
  expect((await run(['contract', 'show', id])).stdout).toMatch(/delegatee +b\n[\s\S]*exposure left +100 USD per_month/)
})

test('only an accepted offer is logged', async () => {
  const { registry, router } = await scene()
  const { run, json } = commandsFor(registry, router)
  const negotiate = (offer) => [
    'contract',
    'negotiate',
    file(offer),
    '--budget',
    file({ trust_bounds: { max_ete: usd(100) } }),
  ]
  expect(await run(negotiate(bid('a', 200)))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('the offer is final'),
  })
  const counter = await json(negotiate(bid('a', 200, { meta: { ...meta, renegotiation_allowed: true } })))
  expect(counter.outcome).toBe('counter')
  const { registered } = await json(negotiate(counter.contract))
  expect((await router.listContracts()).contracts).toMatchObject([
    { id: registered.id, terms: { max_ete: { per_month: 100 } } },
  ])
})

test("the registry's evidence decides who is capable in an auction", async () => {
  const { registry, router } = await scene()
  const bids = file([bid('a', 300), bid('b', 200), bid('new', 1), bid('stranger', 1)])
  const winnerAt = async (least) => {
    const args = ['contract', 'auction', bids, '--skill', 'code', '--min-quality', least]
    const { registered } = await commandsFor(registry, router).json(args)
    return (await router.getContract({ id: registered.id })).terms.delegatee
  }
  expect([await winnerAt('0.3'), await winnerAt('0.7')]).toEqual(['b', 'a'])
})

test('the client loads the schema and CEL libraries only for a contract', () => {
  const textOf = (path) => {
    const text = readFileSync(path, 'utf8')
    const imports = [...text.matchAll(/(?:from|import)\s*"(\.[^"]+)"/g)].map(([, name]) => join(path, '..', name))
    return text + imports.map(textOf).join()
  }
  const entry = join(inject('dist'), 'client.js')
  const [, lazy] = /import\(\s*"([^"]+)"/.exec(textOf(entry))
  for (const mark of ['@cfworker/json-schema', '@marcbachmann/cel-js']) {
    expect([textOf(entry).includes(mark), textOf(join(entry, '..', lazy)).includes(mark)]).toEqual([false, true])
  }
})
