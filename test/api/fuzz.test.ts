// Every route of the OpenAPI description, with each field in turn given a value that it was not made for.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { ROUTES } from '../../src/protocol/routes/index.ts'
import { expectAuditToPass } from '../durability/checks.ts'
import { useEveryOperation } from '../integrations/every-operation.ts'
import { commandLine } from '../support/cli.ts'
import { edits, forAll, HOSTILE } from '../support/mutations.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'

// One request in three is sent. The long run: FUZZ=all npx vitest run test/api/fuzz.test.ts
const STRIDE = process.env.FUZZ === 'all' ? 1 : 3
const HOLE = '\u0001'

const asText = (json) => (json.startsWith('"') ? JSON.parse(json) : json).slice(0, 3000).toWellFormed()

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
      const route = `${method} ${path}`
      const body = schema && JSON.stringify(sample(schema, '', values))
      yield { route, method, path: target(), body }
      for (const json of HOSTILE) {
        for (const { name } of parameters)
          yield { route, method, path: target(name, encodeURIComponent(asText(json))), body }
        for (const holed of schema ? holes(schema, values) : []) {
          yield { route, method, path: target(), body: JSON.stringify(holed).replace('"\\u0001"', () => json) }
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

  const requests = [...requestsOf(await server.admin.openapi(), known)].filter(
    ({ route }, place, all) => place % STRIDE === 0 || route !== all[place - 1].route,
  )
  expect(requests.length).toBeGreaterThan(5000)
  const routes = Object.values(ROUTES).map(({ method, path }) => `${method.toLowerCase()} ${path}`)
  expect(new Set(requests.map(({ route }) => route))).toEqual(new Set(routes))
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

// A sample made from a schema stops at the first check that needs a real key, signature or id. These requests get further.
test('no 500 from a request that once succeeded, and is then damaged', { timeout: 240_000 }, async () => {
  const clock = { lead: 0 }
  const registry = await startRegistry({ clock: () => Date.now() + clock.lead })
  const sent = new Map()
  async function record(target, init) {
    const url = new URL(target)
    if (init.body || url.search) sent.set(`${init.method} ${url.pathname}`, { url, ...init })
    return fetch(target, init)
  }
  await useEveryOperation(
    (apiKey = registry.admin.apiKey) => createClient({ url: registry.url(), apiKey, fetch: record }),
    clock,
  )

  const faults = []
  for (const { url, method, body } of sent.values()) {
    await forAll(40, edits, fc.nat(), fc.constantFrom(...HOSTILE), async (edit, place, json) => {
      const query = new URLSearchParams(url.search)
      if (!body) query.set([...query.keys()][place % query.size], asText(json))
      const damaged = body && edit(JSON.parse(body))
      const { status } = await registry.raw(method, `${url.pathname}?${query}`, damaged)
      if (status >= 500) faults.push(`${status} ${method} ${url.pathname} ${String(damaged ?? query).slice(0, 400)}`)
    })
  }
  expect(sent.size).toBeGreaterThan(40)
  expect(faults).toEqual([])
  await expectAuditToPass(registry.url(), registry.admin.apiKey)
})
