import { Validator } from '@seriousme/openapi-schema-validator'
import { Ajv2020 } from 'ajv/dist/2020.js'
import addFormats from 'ajv-formats'
import { expect, it } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { rotateSecret } from '../../src/hosts/node/rotate-secret.ts'
import { OPERATIONS } from '../../src/protocol/routes/index.ts'
import { startRegistry } from '../support/registry.ts'
import { useEveryOperation } from './every-operation.ts'

/** The document lets replies gain fields. Here an object may hold only what it declares, unless it says otherwise. */
function closed(document) {
  const resolve = (schema) => (schema.$ref ? document.components.schemas[schema.$ref.split('/').at(-1)] : schema)
  const merge = (a, b) => ({
    ...a,
    properties: { ...a.properties, ...b.properties },
    required: [...a.required, ...b.required],
  })
  const close = (node) => {
    if (typeof node !== 'object' || node === null) return node
    if (Array.isArray(node)) return node.map(close)
    if (node.allOf?.length === 2) {
      const [first, second] = node.allOf.map(resolve)
      return close({ anyOf: (first.anyOf ?? [first]).map((option) => merge(option, second)) })
    }
    const copy = Object.fromEntries(Object.entries(node).map(([name, value]) => [name, close(value)]))
    return node.type === 'object' && node.properties ? { additionalProperties: false, ...copy } : copy
  }
  return close(document)
}

async function describedRegistry(options) {
  const registry = await startRegistry(options)
  const document = await (await fetch(`${registry.url()}/openapi.json`)).json()
  const strict = closed(document)
  const ajv = addFormats(new Ajv2020({ strict: false, allErrors: true })).addSchema(strict, 'api')
  const operations = Object.entries(strict.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  )
  const validators = new Map()
  function mismatch(schema, value) {
    if (!schema) return 'it is not described'
    const text = JSON.stringify(schema).replaceAll('"#/', '"api#/')
    if (!validators.has(text)) validators.set(text, ajv.compile(JSON.parse(text)))
    const validate = validators.get(text)
    return validate(value)
      ? undefined
      : validate.errors
          .map((error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`)
          .join('; ')
  }
  async function replyMismatch({ responses }, response) {
    const { $ref, ...described } = responses[response.status] ?? responses[`${String(response.status)[0]}XX`] ?? {}
    const { content } = $ref ? strict.components.responses[$ref.split('/').at(-1)] : described
    const media = response.headers.get('content-type')
    return mismatch(content?.[media]?.schema, await (/[/+]json$/.test(media) ? response.json() : response.text()))
  }
  return { registry, document, operations, mismatch, replyMismatch }
}

it('is valid OpenAPI 3.1, with every operation', async () => {
  const { document, operations } = await describedRegistry()
  expect(await new Validator().validate(document)).toEqual({ valid: true })
  expect(operations.map(({ operationId }) => operationId).sort()).toEqual([...OPERATIONS].sort())
  expect(document.paths['/v1/credentials'].post.requestBody.content).toHaveProperty(['application/vc+jwt'])
  expect(JSON.stringify(document)).not.toMatch(/\\\\p\{|__schema/)
})

it('describes the real requests and replies of every operation', async () => {
  const clock = { lead: 0 }
  const { registry, operations, mismatch, replyMismatch } = await describedRegistry({
    clock: () => Date.now() + clock.lead,
  })
  const unused = new Set(OPERATIONS)
  const faults = new Set()
  async function watch(url, init) {
    const { pathname } = new URL(url)
    const operation = operations.find(
      ({ method, path }) =>
        method === init.method &&
        new RegExp(`^${path.replace('{path}', '.+').replace(/\{\w+\}/g, '[^/]+')}$`).test(pathname),
    )
    const response = await fetch(url, init)
    if (response.ok) unused.delete(operation.operationId)
    const fault =
      (await replyMismatch(operation, response.clone())) ??
      (init.body && mismatch(operation.requestBody.content['application/json'].schema, JSON.parse(init.body)))
    if (fault) faults.add(`${operation.operationId}: ${fault}`)
    return response
  }
  await useEveryOperation(
    (apiKey = registry.admin.apiKey) => createClient({ url: registry.url(), apiKey, fetch: watch }),
    clock,
  )
  const rotation = { terms: { overlap_seconds: 0 }, keys: registry.settings.keys }
  await rotateSecret(createClient({ url: registry.url(), fetch: watch }), rotation)
  expect({ faults: [...faults], unused: [...unused] }).toEqual({ faults: [], unused: [] })
})

it('describes the refusals of every operation, and who may use it', async () => {
  const { registry, operations, replyMismatch } = await describedRegistry()
  const keys = { nobody: undefined, admin: registry.admin.apiKey, issuer: (await registry.issuer('issuer')).apiKey }
  for (const role of ['router', 'delegate', 'auditor']) keys[role] = (await registry.enrol(role, role)).apiKey
  for (const operation of operations) {
    const { method, path, security, operationId } = operation
    for (const [role, key] of Object.entries(keys)) {
      const headers = key ? { authorization: `Bearer ${key}` } : {}
      const response = await fetch(`${registry.url()}${path.replace(/\{\w+\}/g, '0')}?unknown=1`, { method, headers })
      const allowed = security.length === 0 || security.some(({ apiKey }) => !apiKey || apiKey.includes(role))
      const found = [operationId, role, response.status, await replyMismatch(operation, response)]
      expect(found).toEqual([operationId, role, allowed ? 400 : key ? 403 : 401, undefined])
    }
  }
})

it('is checked strictly enough to notice an undeclared or a missing field', async () => {
  const { operations, replyMismatch } = await describedRegistry()
  const health = operations.find(({ operationId }) => operationId === 'health')
  expect(await replyMismatch(health, Response.json({ status: 'ready', log_size: 2, more: 1 }))).toMatch(/additional/)
  expect(await replyMismatch(health, Response.json({ status: 'ready' }))).toMatch(/log_size/)
})
