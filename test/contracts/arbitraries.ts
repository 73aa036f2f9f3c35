import fc from 'fast-check'
import { readContract } from '../../src/contracts/index.ts'

export const SEEDED = { seed: 2603, numRuns: 150 }

const some = (model) => fc.record(model, { requiredKeys: [], noNullPrototype: true })
const names = fc.shuffledSubarray(['x', 'y', 'z', '*'])
const amount = fc.integer({ min: 1, max: 9 })
const time = amount.map((day) => `2028-01-0${day}T00:00:00Z`)
const prose = fc.shuffledSubarray(['one', 'two', 'three'])
const exposure = fc.record({
  value: fc.nat(1000),
  period: fc.constantFrom('per_invocation', 'per_hour', 'per_day', 'per_month'),
})
const action = fc.record({ type: fc.constantFrom('retry', 'reject', 'log', 'terminate') })
const schema = fc.constantFrom({}, { type: 'string' }, { const: null })
const methods = fc.array(
  fc.record({ method: fc.constantFrom('sampling', 'human_review'), coverage: amount.map((n) => n / 10) }),
  { maxLength: 2 },
)
const budget = some({ max_tokens: amount, max_cost_usd: amount })
const bounds = some({
  max_capabilities: some({ can_read: names, can_network: names }),
  max_information: some({ sees: names, does_not_see: names }),
  max_duration_seconds: amount,
  max_memory_mb: amount,
  max_compute_flops: amount,
})
const trustBounds = fc.tuple(bounds, exposure).map(([rest, max_ete]) => ({ ...rest, max_ete }))

const ldp = some({
  success_criteria: prose,
  deadline: time,
  policy: some({
    budget,
    failure_policy: fc.constantFrom('fail_open', 'fail_closed'),
    safety_constraints: prose,
    max_delegation_depth: fc.integer({ min: 2, max: 6 }),
  }),
}).map((fields) => ({ objective: 'Summarise', ...fields }))

const trust = fc.record({
  parties: fc.constant({ delegator: '*', delegatee: '*' }),
  task_specification: fc.record({ input_schema: schema, output_schema: schema }),
  trust_bounds: trustBounds,
  verification: some({ post_conditions: prose, invariants: prose, verification_methods: methods }),
  failure_handling: some({ on_timeout: action, on_invalid_output: action }),
  meta: fc.record({ created: time, expires: time, renegotiation_allowed: fc.boolean() }),
})

export const contracts = fc.oneof(ldp, trust).map(readContract)
export const budgets = some({
  trust_bounds: trustBounds,
  policy: some({ budget }),
  deadline: time,
  verification: some({ verification_methods: methods }),
})

export const { schemas } = fc.letrec((tie) => {
  const child = fc.oneof({ maxDepth: 2, depthIdentifier: 'schema' }, fc.constantFrom(true, false, {}), tie('schemas'))
  const small = fc.nat(2)
  const type = fc.constantFrom('number', 'integer', 'string', 'object', 'array', 'boolean', 'null')
  const keywords = {
    type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 2 })),
    enum: fc.subarray([0, 1, 'a', null, {}], { minLength: 1 }),
    minimum: small,
    maximum: small,
    exclusiveMinimum: small,
    exclusiveMaximum: small,
    minLength: small,
    maxItems: small,
    required: fc.subarray(['a', 'b']),
    properties: some({ a: child, b: child }),
    patternProperties: some({ '^a': child }),
    additionalProperties: child,
    items: child,
    prefixItems: fc.tuple(child),
    anyOf: fc.tuple(child, child),
    oneOf: fc.tuple(child, child),
    allOf: fc.tuple(child, child),
    not: child,
  }
  const chosen = fc.subarray(Object.keys(keywords), { maxLength: 3 })
  return { schemas: chosen.chain((keys) => fc.record(Object.fromEntries(keys.map((key) => [key, keywords[key]])))) }
})
