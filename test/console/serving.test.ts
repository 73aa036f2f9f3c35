import { expect, test } from 'vitest'
import { createApp } from '../../src/http/app.ts'
import { claim, startRegistry } from '../support/registry.ts'

test('the page has a strict policy, and its files are compressed and cached for good', async () => {
  const { raw } = await startRegistry()
  const page = await raw('GET', '/')
  const policy = page.headers.get('content-security-policy')
  expect(policy).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self';.*frame-ancestors 'none'/)
  expect(policy).not.toMatch(/unsafe|data:|http|\*/)
  expect(page.headers.get('cache-control')).toBe('no-cache')
  expect((await raw('GET', '/console/delegates/a%2Fb')).body).toBe(page.body)

  const files = [...page.body.matchAll(/(?:href|src)="([^"]+)"/g)].map((match) => match[1])
  expect(files).toEqual(Array(3).fill(expect.stringMatching(/^\/console\/assets\/\w+-\w{8}\.\w+$/)))
  for (const path of files) {
    const [packed, plain] = await Promise.all(
      ['gzip', 'identity'].map((encoding) => raw('GET', path, undefined, { 'accept-encoding': encoding })),
    )
    expect([packed, plain].map(({ headers }) => headers.get('content-encoding'))).toEqual(['gzip', null])
    expect(packed.headers.get('cache-control')).toContain('immutable')
    expect(plain.body).toBe(packed.body)
  }
})

test("other addresses keep the API's own errors, and its fast router", async () => {
  const { raw, server } = await startRegistry()
  for (const path of ['/v1/nothing', '/rankings', '/consoles', '/console/assets/main-OUTDATED.js']) {
    expect((await raw('GET', path)).body, path).toMatchObject({ status: 404, code: 'NOT_FOUND' })
  }
  expect((await raw('GET', '/v1/observations')).headers.get('allow')).toBe('POST')
  expect((await raw('POST', '/')).body.code).toBe('METHOD_NOT_ALLOWED')
  const app = createApp(server().registry)
  await app.request('/')
  expect(app.router.name).toContain('RegExpRouter')
})

test('only a public registry has badges, which follow the ranking and keep names as text', async () => {
  const registry = await startRegistry()
  const skill = '<script>&"'
  const lab = await registry.issuer('lab')
  await registry.delegate('a/b', { skill, claims: 0.99 })
  const { id } = await lab.attest(claim('a/b', 0.6, { skill }))
  const badge = (delegate = 'a/b') =>
    fetch(`${registry.url()}/console/badge.svg?${new URLSearchParams({ delegate, skill })}`)
  expect((await badge()).status).toBe(404)

  await registry.restart({ public: true })
  // Not the lab's ranking, in which its own word has no cap.
  const { trust_score } = (await registry.admin.rank({ skill })).delegates[0]
  const response = await badge()
  expect(response.headers.get('content-type')).toContain('image/svg+xml')
  expect(await response.text()).toContain(`&lt;script&gt;&amp;&quot; trust: ${trust_score.toFixed(2)}, overclaims`)
  await lab.revoke({ id, reason: 'a bad run' })
  expect(await (await badge()).text()).toContain('no evidence')
  expect((await badge('nobody')).status).toBe(404)
})
