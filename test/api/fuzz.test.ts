// Every route of the OpenAPI description, with each field in turn given a value that it was not made for.
import { expect, test } from 'vitest'
import { expectAuditToPass } from '../durability/checks.ts'
import { commandLine } from '../support/cli.ts'
import { claim, reports } from '../support/registry.ts'

const nested = (depth, open, close) => `${open.repeat(depth)}1${close.repeat(depth)}`

/** As JSON text, so that they can hold what JSON.stringify would not write. */
const HOSTILE = [
  ...[null, true, 0, -1, 0.5, 1e308, 2 ** 53, '', ' ', [], {}, [null], [[]], [{}]],
  ...['a\u0000b', '\ud800', '\u202e\u0301😀', '__proto__', 'constructor', '..', '%', "'; drop table entries; --"],
  ...[
    '0000-01-01T00:00:00+23:59',
    '9999-12-31T23:59:59-23:59',
    '1.1.999999999999999',
    'x'.repeat(300),
    'x'.repeat(70_000),
  ],
  Array(2000).fill('a'),
]
  .map((value) => JSON.stringify(value))
  .concat('1e999', '-0', '{"__proto__":{"x":1},"toString":1}', nested(50, '[', ']'), nested(5000, '{"a":', '}'))

const HOLE = '\u0001'

function describer(document) {
  const resolve = (schema) => {
    if (schema.$ref)
      return resolve(
        schema.$ref
          .split('/')
          .slice(1)
          .reduce((at, step) => at[step], document),
      )
    const choice = (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.[0]
    return choice ? resolve(choice) : schema
  }

  function sample(given, name, known) {
    if (name in known) return known[name]
    const schema = resolve(given)
    if (schema.enum || 'const' in schema) return schema.const ?? schema.enum[0]
    if (schema.format === 'date-time') return '2026-01-01T00:00:00Z'
    if (schema.type === 'array') return [sample(schema.items ?? {}, '', known)]
    if (schema.type !== 'object') return { number: 1, integer: 1, boolean: true }[schema.type] ?? 'a'
    const names = Object.keys(schema.properties ?? {}).filter(
      (member) => schema.required?.includes(member) || known.always.includes(member),
    )
    return Object.fromEntries(names.map((member) => [member, sample(schema.properties[member], member, known)]))
  }

  /** A sample for each place in the schema, with a hole at that place. */
  function* holes(given, known, depth = 0) {
    yield HOLE
    const schema = resolve(given)
    if (depth > 4) return
    if (schema.items) for (const item of holes(schema.items, known, depth + 1)) yield [item]
    for (const [name, member] of Object.entries(schema.properties ?? {})) {
      for (const value of holes(member, known, depth + 1)) yield { ...sample(schema, '', known), [name]: value }
    }
  }
  return { resolve, sample, holes }
}

function* requestsOf(document, known) {
  const { resolve, sample, holes } = describer(document)
  const asText = (json) =>
    encodeURIComponent((json.startsWith('"') ? JSON.parse(json) : json).slice(0, 3000).toWellFormed())
  for (const [path, methods] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const values = { ...known, id: known.ids[path.split('/')[2]] ?? 'a' }
      const parameters = (operation.parameters ?? []).map(resolve).filter((parameter) => parameter.in !== 'header')
      const schema = operation.requestBody?.content['application/json']?.schema
      const target = (changed, text) => {
        const written = ({ name, schema }) =>
          name === changed ? text : encodeURIComponent(sample(schema, name, values))
        const query = parameters.filter((each) => each.in === 'query' && (each.required || each.name === changed))
        const filled = path.replace(/\{(\w+)\}/g, (_, name) => written(parameters.find((each) => each.name === name)))
        return `${filled}?${query.map((each) => `${each.name}=${written(each)}`).join('&')}`
      }
      for (const json of HOSTILE) {
        const body = schema && JSON.stringify(sample(schema, '', values))
        for (const { name } of parameters) yield { method, path: target(name, asText(json)), body }
        for (const holed of schema ? holes(schema, values) : []) {
          yield { method, path: target(), body: JSON.stringify(holed).replace('"\\u0001"', () => json) }
        }
      }
    }
  }
}

test('no 500, no hang and no entry from a refused request, in a heap of 200 MB', { timeout: 240_000 }, async () => {
  const cli = commandLine()
  const server = await cli.serve([], { NODE_OPTIONS: '--max-old-space-size=200' })
  await server.issuer('i')
  await server.delegate('a')
  const attestation = await server.admin.attest(claim('a', 0.8, { issuer: 'i' }))
  await server.admin.observe({ observations: reports('a', 3, 1, { task_id: 'a' }) })
  const decision = await server.admin.decide({ skill: 'code', task_id: 'a' })
  const known = {
    ids: { principals: 'i', attestations: attestation.id, decisions: decision.id },
    always: ['issuer', 'score', 'quality_score', 'sample_size', 'jws'],
    ...{ issuer: 'i', skill: 'code', name: 'code', jws: attestation.jws, index: attestation.log_index },
  }

  const requests = [...requestsOf(await server.admin.openapi(), known)]
  expect(requests.length).toBeGreaterThan(5000)
  const faults = []
  let size = await server.size()
  for (const { method, path, body } of requests) {
    const headers = { authorization: `Bearer ${server.admin.apiKey}` }
    const response = await fetch(server.url + path, {
      method: method.toUpperCase(),
      headers,
      body,
      signal: AbortSignal.timeout(10_000),
    })
    const reply = await response.text()
    const before = size
    if (method !== 'get') size = await server.size()
    if (response.status >= 500 || (!response.ok && size !== before)) {
      faults.push(`${response.status} ${method} ${path.slice(0, 120)} ${body?.slice(0, 200)} ${reply.slice(0, 80)}`)
    }
  }
  expect(faults, server.output().slice(-2000)).toEqual([])
  // What was accepted must also replay.
  await expectAuditToPass(server.url, server.admin.apiKey)
})
