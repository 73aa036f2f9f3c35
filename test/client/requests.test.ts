import { expect, it, vi } from 'vitest'
import { createClient, LdpError } from '../../src/client/index.ts'

const url = 'http://127.0.0.1:1'
const problem = (body, status) =>
  new Response(JSON.stringify(body), { status, headers: { 'content-type': 'application/problem+json' } })
const outage = { code: 'UNAVAILABLE', category: 'runtime', message: 'down' }

it.each([
  ['during a request', (giveUp) => giveUp()],
  ['between two attempts', (giveUp) => setTimeout(giveUp)],
])('tries no more once the caller gives up %s', async (_, when) => {
  const caller = new AbortController()
  // A router that closes gives a reason like this one, which is retryable.
  const reason = new LdpError({ code: 'UNREACHABLE', category: 'transport', message: 'closed' })
  const fetch = vi.fn(async (_, { signal }) => {
    when(() => caller.abort(reason))
    signal.throwIfAborted()
    return problem(outage, 503)
  })
  await expect(createClient({ url, fetch }).health({}, { signal: caller.signal })).rejects.toBe(reason)
  expect(fetch).toHaveBeenCalledOnce()
})

it("does not take a proxy's problem document for the registry's", async () => {
  const fetch = vi.fn(async () => problem({ type: 'about:blank', title: 'Forbidden', status: 403 }, 403))
  await expect(createClient({ url, fetch }).health()).rejects.toMatchObject({
    code: 'UNREACHABLE',
    status: 403,
    message: expect.stringContaining('answered 403, and not as a Vouchlog registry does'),
  })
  expect(fetch).toHaveBeenCalledOnce()
})
