import { expect, test } from 'vitest'
import { manualClock, startRegistry } from '../support/registry.ts'

const OWN_PAGE = { 'sec-fetch-site': 'same-origin' }

const post = (registry, path, body, headers) =>
  fetch(registry.url() + path, { method: 'POST', body: JSON.stringify(body), headers })

async function signIn(registry, api_key = registry.admin.apiKey, headers = OWN_PAGE) {
  const response = await post(registry, '/console/sign-in', { api_key }, headers)
  const [cookie, ...attributes] = response.headers.get('set-cookie')?.split('; ') ?? []
  return { status: response.status, cookie, attributes }
}

const statusWith = async (registry, cookie) => (await fetch(`${registry.url()}/v1/me`, { headers: { cookie } })).status

test('the cookie is HttpOnly and SameSite, Secure behind https, and is no API key', async () => {
  const registry = await startRegistry()
  const { cookie, attributes } = await signIn(registry)
  expect(attributes.sort()).toEqual(['HttpOnly', 'Max-Age=43200', 'Path=/', 'SameSite=Strict'])
  expect(await statusWith(registry, cookie)).toBe(200)
  expect(cookie).not.toContain(registry.admin.apiKey.slice(-48))
  await expect(registry.as(cookie.split('=')[1]).whoami()).rejects.toMatchObject({ status: 401 })
  for (const sign of [{ origin: 'https://trust.example' }, { 'x-forwarded-proto': 'https' }]) {
    expect((await signIn(registry, undefined, { ...OWN_PAGE, ...sign })).attributes).toContain('Secure')
  }
  const out = await post(registry, '/console/sign-out', {}, { ...OWN_PAGE, cookie })
  expect(out.headers.get('set-cookie')).toContain(`${cookie.split('=')[0]}=; Max-Age=0; Path=/`)
})

test('a wrong, empty or oversized key gets no cookie', async () => {
  const registry = await startRegistry()
  const tries = await Promise.all(['vl_wrong', ' ', 'x'.repeat(5000)].map((key) => signIn(registry, key)))
  expect(tries.map(({ status, cookie }) => [status, cookie])).toEqual(
    [401, 400, 413].map((status) => [status, undefined]),
  )
})

test('a session needs only the log and the secret, and lasts twelve hours', async () => {
  const clock = manualClock()
  const registry = await startRegistry({ clock, adminKey: 'a.key.that.the.operator.chose' })
  const { cookie } = await signIn(registry)
  await registry.restart()
  clock.advance(12 * 3_600_000 - 1)
  expect(await statusWith(registry, cookie)).toBe(200)
  clock.advance(1)
  expect(await statusWith(registry, cookie)).toBe(401)
})

test('a session has its role, and stops with a suspension or a new key', async () => {
  const registry = await startRegistry()
  const { apiKey } = await registry.enrol('router', 'router')
  const { cookie } = await signIn(registry, apiKey)
  expect((await fetch(`${registry.url()}/v1/history`, { headers: { cookie } })).status).toBe(403)
  await registry.admin.setStatus({ id: 'router', status: 'suspended' })
  expect(await statusWith(registry, cookie)).toBe(401)
  await registry.admin.setStatus({ id: 'router', status: 'active' })
  const again = await signIn(registry, apiKey)
  await registry.restart()
  expect([await statusWith(registry, cookie), await statusWith(registry, again.cookie)]).toEqual([401, 200])
  await registry.admin.replaceApiKey({ id: 'router' })
  expect(await statusWith(registry, again.cookie)).toBe(401)
})

test('a cookie cannot be changed, or taken to another registry', async () => {
  const [registry, other] = [await startRegistry(), await startRegistry()]
  const { cookie } = await signIn(registry, (await registry.enrol('router', 'router')).apiKey)
  const [name, keyId, expiry, mac] = cookie.split(/[=.]/)
  const adminKeyId = (await registry.admin.getEntry({ index: 1 })).key_id
  const changed = [`${adminKeyId}.${expiry}.${mac}`, `${keyId}.${expiry}0.${mac}`, `${keyId}.${expiry}.`, '', '%']
  for (const value of changed) expect(await statusWith(registry, `${name}=${value}`)).toBe(401)
  expect(await statusWith(other, cookie)).toBe(401)
  expect((await signIn(other)).cookie).not.toContain(name)
})

test("signing in, signing out and writing with a cookie take only the console's own requests", async () => {
  const registry = await startRegistry({ publicUrl: 'https://trust.example' })
  const { cookie } = await signIn(registry)
  const statuses = async (from) => [
    (await signIn(registry, undefined, from)).status,
    (await post(registry, '/console/sign-out', {}, { cookie, ...from })).status,
    (await post(registry, '/v1/principals', { id: crypto.randomUUID(), role: 'admin' }, { cookie, ...from })).status,
  ]
  const size = await registry.size()
  for (const from of [
    {},
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site', origin: registry.url() },
    { origin: 'https://trust.example.elsewhere.example' },
    { origin: 'http://127.0.0.1' },
    { origin: 'null' },
  ]) {
    expect(await statuses(from), JSON.stringify(from)).toEqual([403, 403, 403])
  }
  expect(await registry.size()).toBe(size)
  for (const from of [OWN_PAGE, { origin: registry.url() }, { origin: 'https://trust.example' }]) {
    expect(await statuses(from), JSON.stringify(from)).toEqual([200, 200, 201])
  }
})
