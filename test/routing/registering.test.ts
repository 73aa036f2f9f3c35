import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { trustDocument, usd } from '../contracts/documents.ts'
import { describeShared, sharedJson, sharedPath } from '../support/shared.ts'
import { refusal, scene } from './support.ts'

test('the log holds the terms, and only the annex holds the words', async () => {
  const { registry, router } = await scene()
  const document = {
    objective: 'A secret plan',
    policy: { budget: { max_tokens: 5 } },
    deadline: '2030-01-01T00:00:00Z',
  }
  const first = await router.registerContract(document)
  expect(await router.registerContract(Object.fromEntries(Object.entries(document).reverse()))).toEqual(first)
  expect(await registry.size()).toBe(first.log_index + 1)
  expect((await router.getEntry({ index: first.log_index })).leaf).not.toContain('secret')
  expect(await router.getContract({ id: first.id })).toMatchObject({
    status: 'usable',
    contract: document,
    terms: { max_tokens: 5, deadline: '2030-01-01T00:00:00.000Z' },
  })
  await registry.admin.erase({ index: first.log_index })
  expect(await router.getContract({ id: first.id })).toMatchObject({ contract: null, terms: { max_tokens: 5 } })
})

test("an id does not let one router read, spend or block another's contract", async () => {
  const { registry, router, register, report } = await scene()
  const other = await registry.enrol('other', 'router')
  const id = await register({ contract_id: 'c', trust_bounds: { max_ete: usd(100) } })
  const query = { skill: 'code', contract_id: 'c', damage: 10 }
  for (const use of [
    () => other.getContract({ id }),
    () => other.contractReport({ id }),
    () => other.decide(query),
    () => report({ score: 1, contract_id: id }, other),
  ]) {
    await expect(use()).rejects.toMatchObject(refusal('NOT_FOUND'))
  }
  expect((await other.listContracts()).contracts).toEqual([])

  const own = await other.registerContract({ objective: 'Mine', contract_id: 'c' })
  expect((await other.decide(query)).query.contract_id).toBe(own.id)
  expect((await other.getContract({ id: 'c' })).contract.objective).toBe('Mine')
  expect((await router.getContract({ id })).remaining_exposure.amount).toBe(100)
  await expect(register({ contract_id: 'c' })).rejects.toMatchObject(refusal('CONFLICT'))
  expect(await register({ contract_id: own.id })).not.toBe(own.id)
  expect((await registry.admin.listContracts()).contracts).toHaveLength(3)
})

test('an admin registers for a delegator, and a router does not', async () => {
  const { registry, router } = await scene()
  const other = await registry.enrol('other', 'router')
  const document = trustDocument({ parties: { delegator: 'router', delegatee: '*' }, contract_id: 'c' })
  await expect(other.registerContract(document)).rejects.toMatchObject(refusal('FORBIDDEN', /parties.delegator/))
  const first = await registry.admin.registerContract(document)
  expect(await router.registerContract(document)).toEqual(first)
  expect((await router.decide({ skill: 'code', contract_id: 'c', damage: 1 })).exposure).toBeGreaterThan(0)
})

const withOutput = (output_schema) => ({ objective: 'x', task_specification: { input_schema: {}, output_schema } })

test.each([
  [{}, /objective/],
  [{ objective: 'x', deadline: 'tomorrow' }, /^deadline: .*RFC 3339/],
  [{ objective: 'x', policy: { budget: { max_tokens: -1 } } }, /policy.budget.max_tokens/],
  [{ objective: 'x', trust_bounds: { max_ete: usd(1), further_ete: [{ ...usd(1), currency: 'EUR' }] } }, /USD and EUR/],
  [withOutput({ $ref: '#' }), /task_specification.output_schema/],
  [withOutput({ pattern: '((a{1000}){1000}){1000}' }), /task_specification.output_schema/],
  [{ objective: 'x', success_criteria: [`cel: ${'input.all(a, '.repeat(5)}true)))))`] }, /success_criteria\[0\]/],
])('%j is refused by its place', async (document, place) => {
  const { router } = await scene()
  await expect(router.registerContract(document)).rejects.toMatchObject(refusal('INVALID_CONTRACT', place))
})

test('a chain composes into a contract that can be registered', async () => {
  const { router } = await scene()
  const inner = trustDocument({
    parties: { delegator: 'b', delegatee: 'c' },
    trust_bounds: { max_ete: usd(5, 'per_day') },
  })
  const { contract } = await router.composeContracts({ contracts: [trustDocument(), inner] })
  const { terms } = await router.getContract({ id: (await router.registerContract(contract)).id })
  expect(terms).toMatchObject({ delegatee: 'c', max_ete: { per_day: 5, per_month: 500 } })
  await expect(router.composeContracts({ contracts: [inner, {}] })).rejects.toMatchObject(
    refusal('INVALID_CONTRACT', /^contracts\[1\]/),
  )
})

describeShared('documents written elsewhere', () => {
  test("the trust contract model's example registers as written, and cannot be used", async () => {
    const { router } = await scene()
    const text = readFileSync(sharedPath('../reference/delegation-interfaces.txt'), 'utf8')
    const example = JSON.parse(text.match(/^\{\n {2}"parties"[\s\S]*?\n\}/m)[0])
    const { id } = await router.registerContract(example)
    expect(id).toBe(example.meta.contract_id)
    await expect(router.decide({ skill: 'code', contract_id: id, damage: 1 })).rejects.toMatchObject(
      refusal('CONTRACT_EXPIRED', /2024-04-15/),
    )
  })

  test("the SDK's provenance is judged by the SDK's contract, once that is registered", async () => {
    const { router, report, hop } = await scene()
    const provenance = sharedJson('ldp-wire/provenance-with-lineage.json')
    await report({ task_id: 'before', score: 1, provenance })
    expect(await hop('before')).toMatchObject({ score: 1, contract_id: null })
    await router.registerContract(sharedJson('ldp-wire/contract.json'))
    await report({ score: 1, provenance })
    expect(await hop()).toMatchObject({ score: 0, violations: [{ code: 'budget_tokens_exceeded' }] })
  })
})
