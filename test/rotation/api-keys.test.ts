import { expect, test } from 'vitest'
import { reports } from '../support/registry.ts'
import { HOUR, REFUSED, scene, signIn } from './support.ts'

test('a fleet rolls over with no 401, and the old key stops when its overlap ends', async () => {
  const { registry, router, clock } = await scene()
  const session = await signIn(registry, router.apiKey)
  const report = (client) => client.observe({ observations: reports('fixer', 1, 1) })
  const replace = () => router.replaceApiKey({ id: 'router', overlap_seconds: 3600 }, { idempotencyKey: 'once' })
  const [, replaced] = await Promise.all([report(router), replace(), report(router), report(router)])
  const next = registry.as(replaced.api_key)
  expect(Date.parse(replaced.overlap_until) - clock()).toBeCloseTo(HOUR, -3)
  expect(await replace()).toEqual(replaced)
  await expect(router.replaceApiKey({ id: 'router' })).rejects.toMatchObject({ code: 'CONFLICT' })

  clock.advance(HOUR - 1000)
  await registry.restart()
  await Promise.all([report(router), report(next)])
  expect((await router.whoami()).api_key_expires_at).toBe(replaced.overlap_until)
  expect((await next.whoami()).api_key_expires_at).toBeUndefined()
  expect(await session()).toBe('router')

  clock.advance(2000)
  await expect(report(router)).rejects.toMatchObject({ ...REFUSED, message: expect.stringContaining('replaced') })
  expect(await session()).toBeUndefined()
  await report(next)
})

test('a replacement with no overlap also ends the overlaps before it', async () => {
  const { registry, router } = await scene()
  const second = await registry.admin.replaceApiKey({ id: 'router', overlap_seconds: 3600 })
  await registry.admin.replaceApiKey({ id: 'router' })
  for (const old of [router, registry.as(second.api_key)]) await expect(old.whoami()).rejects.toMatchObject(REFUSED)
})

test('a key expires, and only an admin puts that off', async () => {
  const { registry, clock } = await scene()
  const { admin, as } = registry
  const first = await admin.enrol({ id: 'ci', role: 'router', expires_in_seconds: 7200 })
  clock.advance(HOUR)
  for (const expires_in_seconds of ['never', 7200]) {
    await expect(as(first.api_key).replaceApiKey({ id: 'ci', expires_in_seconds })).rejects.toMatchObject({
      code: 'FORBIDDEN',
    })
  }
  const own = await as(first.api_key).replaceApiKey({ id: 'ci' })
  expect(own.expires_at).toBe(first.expires_at)
  clock.advance(HOUR + 1000)
  await expect(as(own.api_key).whoami()).rejects.toThrow(`expired at ${first.expires_at}`)

  const renewed = await admin.replaceApiKey({ id: 'ci', overlap_seconds: 60 })
  expect(renewed).toMatchObject({ expires_at: clock.iso(2 * HOUR) })
  await expect(as(own.api_key).whoami()).rejects.toMatchObject(REFUSED)
  expect((await admin.replaceApiKey({ id: 'ci', expires_in_seconds: 'never' })).expires_at).toBeUndefined()
  await expect(admin.replaceApiKey({ id: 'admin', expires_in_seconds: 60 })).rejects.toThrow('cannot expire')
  await expect(admin.replaceApiKey({ id: 'ci', overlap_seconds: 1e9 })).rejects.toThrow('90 days')
})

test('a preview states the overlap and the expiry', async () => {
  const { registry, clock } = await scene()
  const summary = async (operation, input) => (await registry.admin.preview({ operation, input })).summary.join(' ')
  const hour = (hours) => clock.iso(hours * HOUR).slice(0, 16)
  expect(await summary('replaceApiKey', { id: 'router' })).toContain('stop at once')
  const replaced = await summary('replaceApiKey', { id: 'router', overlap_seconds: 3600, expires_in_seconds: 7200 })
  expect(replaced).toMatch(new RegExp(`work until ${hour(1)}.*expires at ${hour(2)}`))
  expect(await summary('enrol', { id: 'new', role: 'router', expires_in_seconds: 3600 })).toContain(hour(1))
})
