import { describe, expect, it } from 'vitest'
import { checkBefore, checkUsage, enforce, termsOf } from '../../src/contracts/index.ts'
import { codes, finish, ldp, NOW, statuses, trust, usd, withSchemas } from './documents.ts'

const budget = { max_tokens: 100, max_cost_usd: 0 }

describe('usage', () => {
  const terms = termsOf(
    ldp({
      deadline: '2027-01-02T10:00:00Z',
      policy: { budget, max_delegation_depth: 0 },
      trust_bounds: { max_duration_seconds: 1, max_memory_mb: 5, max_compute_flops: 7 },
    }),
  )
  const limit = { finished_at: NOW, tokens_used: 100, cost_usd: 0, depth: 0, latency_ms: 1000, memory_mb: 5 }

  it('passes at the limit, with one shared answer', () => {
    expect(checkUsage(terms, limit)).toEqual([])
    expect(checkUsage(terms, limit)).toBe(checkUsage(terms, limit))
  })

  it.each([
    ['finished_at', NOW + 1, 'deadline_exceeded'],
    ['tokens_used', 101, 'budget_tokens_exceeded'],
    ['cost_usd', 0.01, 'budget_cost_exceeded'],
    ['depth', 1, 'delegation_depth_exceeded'],
    ['latency_ms', 1001, 'duration_exceeded'],
    ['memory_mb', 6, 'memory_exceeded'],
    ['compute_flops', 8, 'compute_exceeded'],
  ])('catches %s of %d', (figure, actual, code) => {
    expect(checkUsage(terms, { ...limit, [figure]: actual })).toEqual([{ code, actual, limit: expect.any(Number) }])
  })

  it.each([undefined, null, Number.NaN, -1, '5'])('takes %j for no report, which passes no budget', (figure) => {
    const found = checkUsage(terms, { ...limit, tokens_used: figure, cost_usd: figure })
    expect(codes(found)).toEqual(['budget_tokens_unreported', 'budget_cost_unreported'])
  })
})

describe('schemas', () => {
  const detail = async (schema, output) => (await finish(withSchemas(schema), output)).checks[0].detail
  const hostile = `${'a'.repeat(5000)}!`

  it('names the place of a mismatch, and not the value', async () => {
    const schema = { properties: { items: { items: { maximum: 1 } } }, required: ['items'] }
    expect(await detail(schema, { items: [0, 1], extra: undefined })).toBeUndefined()
    expect(await detail(schema, { items: [0, 4242] })).toBe(
      'the value at "#/items/1" fails "#/properties/items/items/maximum"',
    )
    expect(await detail(schema, {})).toContain('required property "items"')
  })

  it('does not backtrack', async () => {
    expect(await detail({ pattern: '^(a+)+$' }, hostile)).toContain('#/pattern')
    expect(await detail({ pattern: '^(a+)+\\u0021$' }, hostile)).toBeUndefined()
    const keyed = { patternProperties: { '^(a+)+$': { type: 'number' } }, additionalProperties: false }
    expect(await detail(keyed, { aa: 1 })).toBeUndefined()
    expect(await detail(keyed, { [hostile]: 1 })).toContain('additionalProperties')
    expect(await detail({ format: 'url' }, `http://${hostile} `)).toContain('#/format')
    expect(new RegExp(hostile.slice(-1))).toBeInstanceOf(/x/.constructor)
    expect(RegExp).toBe(/x/.constructor)
  })

  it('follows recursion, and fails a value that makes it explode', async () => {
    const deep = Array.from({ length: 60 }).reduce((next) => ({ next }), {})
    const link = { properties: { next: { $ref: '#' } } }
    expect(await detail(link, deep)).toBeUndefined()
    expect(await detail({ allOf: [link, link] }, deep)).toContain('more work')
  })

  it('allows a large value its share of work', async () => {
    const rows = Array.from({ length: 10_000 }, (_, id) => ({ id, name: 'row' }))
    const row = { type: 'object', required: ['id'], properties: { id: { type: 'integer' }, name: { pattern: '^r' } } }
    expect(await detail({ items: row }, rows)).toBeUndefined()
  })

  it('finds a repeat in a long list, whatever the order of members', async () => {
    const rows = Array.from({ length: 5000 }, (_, id) => ({ id, name: 'row' }))
    expect(await detail({ uniqueItems: true }, rows)).toBeUndefined()
    expect(await detail({ uniqueItems: true }, [1, '1', [1], { 0: 1 }, null, 'null'])).toBeUndefined()
    expect(await detail({ uniqueItems: true }, [...rows, { name: 'row', id: 7 }])).toBe(
      'the value at "#" fails "#/uniqueItems"',
    )
    expect(await detail({ allOf: Array(500).fill({ uniqueItems: true }) }, rows)).toContain('more work')
  })

  it('fails a value that is not JSON, at every check', async () => {
    const output = {}
    output.self = output
    const contract = trust({ success_criteria: ['cel: true'] })
    expect((await finish(contract, output)).checks.map(({ status }) => status)).toEqual(['failed', 'failed'])
  })
})

describe('CEL', () => {
  const output = { n: 3, tags: ['a', 'b'], text: `${'a'.repeat(5000)}!`, many: Array(5000).fill(1), none: null }

  it.each([
    ['output.n == 3 && output.n > 2 && output.none == null', undefined],
    ['has(output.n) && !has(output.m) && usage.tokens_used < 10', undefined],
    ['output.tags.all(t, t.matches("^[a-z]$") && t in ["a", "b"])', undefined],
    ['output.many.map(x, x * 2.0).filter(x, x > 1).size() == size(output.many)', undefined],
    ['{"a": output.n}["a"] == 3 && -output.n < 0', undefined],
    ['output.text.matches("^(a+)+$")', 'is false'],
    ['{"k": [output.text.matches("^(a+)+$")]}.k[0]', 'is false'],
    ['output.n', 'is neither true nor false'],
    ['output.missing > 1', 'could not be evaluated: no_such_key at "missing"'],
    ['output.many.all(a, output.many.all(b, a == b)) || true', 'takes more work than a check is allowed'],
    ['output.many.all(a, output.many == output.many)', 'takes more work than a check is allowed'],
    ['output.many.all(a, [1, 2, 3, 4].all(b, dyn(b)))', 'takes more work than a check is allowed'],
    ['has(output.missing.n)', 'could not be evaluated: no_such_key at "missing"'],
    [
      '(output.n + 1.0) * 2.0 == 8.0 && output.tags[5] == "a"',
      'could not be evaluated: index_out_of_bounds at "output.tags[5]"',
    ],
    ['duration(output.text) > duration("1s")', 'takes more work than a check is allowed'],
  ])('%s', async (source, detail) => {
    const report = await finish(ldp({ success_criteria: [`cel:${source}`] }), output, { usage: { tokens_used: 5 } })
    expect(report.checks[0].detail).toBe(detail)
    expect(report.satisfied).toBe(detail === undefined)
  })
})

describe('hooks', () => {
  const contract = trust({
    success_criteria: ['short'],
    policy: { safety_constraints: ['polite'] },
    trust_bounds: { max_ete: usd(1), max_capabilities: { can_network: [] }, max_information: { sees: ['code'] } },
    verification: {
      post_conditions: ['complete'],
      invariants: ['offline'],
      verification_methods: [{ method: 'sampling', coverage: 0.05 }],
    },
  })
  const answering = (verdict) =>
    Object.fromEntries(['condition', 'capabilities', 'information', 'review'].map((name) => [name, verdict]))

  it.each([undefined, answering(() => undefined), answering(() => 'yes')])('passes nothing unasked', async (hooks) => {
    const report = await finish(contract, {}, { hooks })
    expect(report.checks.slice(1).map(({ status }) => status)).toEqual(Array(7).fill('not_checked'))
    expect(report.satisfied).toBeUndefined()
  })

  it('takes their verdicts', async () => {
    expect((await finish(contract, {}, { hooks: answering(async () => true) })).satisfied).toBe(true)
    expect(codes((await finish(contract, {}, { hooks: answering(() => false) })).violations)).toEqual([
      'postcondition_failed',
      'invariant_broken',
      'success_criterion_failed',
      'safety_constraint_broken',
      'capability_exceeded',
      'information_exceeded',
      'review_failed',
    ])
  })

  it('reviews at the stated coverage', async () => {
    let reviews = 0
    const hooks = { review: () => ++reviews > 0 }
    for (let n = 0; n < 200; n++) await finish(contract, {}, { hooks, draw: n / 200 })
    expect(reviews).toBe(10)
  })

  it('withholds the output when one throws, without blaming the delegate', async () => {
    const report = await finish(contract, 'draft', { hooks: { review: () => Promise.reject(new Error('down')) } })
    expect(report.violations).toEqual([])
    expect(() => enforce(contract, report, 'draft')).toThrow(
      expect.objectContaining({ code: 'HOOK_FAILED', partial_output: 'draft' }),
    )
  })

  it('does not pass a bound that was not reported or is not known', async () => {
    const report = await finish(ldp({ trust_bounds: { max_memory_mb: 1 }, policy: { budget: { max_token: 5 } } }), {})
    expect(statuses(report)).toEqual({
      'trust_bounds.max_memory_mb': 'not_checked',
      'policy.budget.max_token': 'not_checked',
    })
  })
})

it('checks expiry, parties, input and pre-conditions before the call', async () => {
  const contract = trust({
    task_specification: { input_schema: { required: ['code'] }, output_schema: {} },
    verification: { pre_conditions: ['cel: input.code != ""'] },
  })
  const good = { input: { code: 'x' }, now: NOW, delegator: 'a', delegatee: 'b' }
  expect((await checkBefore(contract, good)).satisfied).toBe(true)
  expect(statuses(await checkBefore(contract, { ...good, delegatee: undefined })).parties).toBe('not_checked')
  const { violations } = await checkBefore(contract, { input: {}, now: NOW * 2, delegatee: 'c' })
  expect(codes(violations)).toEqual(['contract_expired', 'wrong_party', 'input_invalid', 'precondition_failed'])
})

describe('failure policy', () => {
  const enforcing = async (fields) => {
    const contract = ldp(fields)
    const report = await finish(contract, 'draft', { usage: { tokens_used: 101, cost_usd: 0 } })
    expect(report.satisfied).toBe(false)
    return enforce(contract, report, 'draft')
  }

  it('fails open by default', () => expect(enforcing({ policy: { budget } })).resolves.toBeUndefined())

  it('fails closed, keeping the output', () =>
    expect(enforcing({ policy: { budget, failure_policy: 'fail_closed' } })).rejects.toMatchObject({
      code: 'CONTRACT_VIOLATED',
      category: 'policy',
      partial_output: 'draft',
      message: 'budget_tokens_exceeded at policy.budget.max_tokens: 101 is over 100',
    }))

  it('lets an action refuse what an open contract would take', async () => {
    const policy = { budget, failure_policy: 'fail_open' }
    await expect(
      enforcing({ policy, failure_handling: { on_resource_exceeded: { type: 'reject' } } }),
    ).rejects.toThrow()
    await enforcing({ policy, failure_handling: { on_resource_exceeded: { type: 'log' } } })
  })
})
