import { expect } from 'vitest'

/** The call gets a 4xx LdpError with this code and a message that names the cause, and the log does not grow. */
export async function expectRefusal(registry, call, code, cause) {
  const before = await registry.size()
  const error = await call().then(
    (reply) => expect.unreachable(`expected ${code}, got ${JSON.stringify(reply)}`),
    (thrown) => thrown,
  )
  expect(error).toMatchObject({ name: 'LdpError', code, message: expect.stringMatching(cause) })
  expect(Math.floor(error.status / 100)).toBe(4)
  expect(await registry.size()).toBe(before)
}
