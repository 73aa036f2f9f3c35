import type { Client, ClientOptions } from '../client/client.ts'
import { readIfPresent } from '../hosts/node/files.ts'
import { adminKeyPath, findLocalServer } from '../hosts/node/home.ts'
import { fail } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'

/** Every item of a list, page after page. */
export async function listAll<
  I extends { cursor?: string; limit?: number },
  P extends { next_cursor: string | null },
  T,
>(list: (input: I) => Promise<P>, input: I, itemsOf: (page: P) => T[]): Promise<T[]> {
  const { pages } = await import('../client/client.ts')
  const { limit = Number.POSITIVE_INFINITY } = input
  const items: T[] = []
  for await (const page of pages(list, { ...input, limit: Math.min(limit, LIMITS.pageItems) })) {
    if (items.push(...itemsOf(page)) >= limit) break
  }
  return items.slice(0, limit)
}

type Fetch = NonNullable<ClientOptions['fetch']>

export async function clientFor(
  url: string,
  apiKey: string | undefined,
  wrap = (fetch: Fetch): Fetch => fetch,
): Promise<Client> {
  const [{ createClient }, { httpFetchFor }] = await Promise.all([
    import('../client/client.ts'),
    import('./node/http-fetch.ts'),
  ])
  return createClient({ url, apiKey, fetch: wrap((await httpFetchFor(url)) as Fetch) })
}

/**
 * A client for VOUCHLOG_URL with VOUCHLOG_API_KEY. With neither set it is the local server's admin,
 * whose key goes nowhere else, and is not lent out when `lendAdminKey` is false.
 */
export async function connect({ lendAdminKey = true } = {}): Promise<Client> {
  const url = process.env.VOUCHLOG_URL || undefined
  const apiKey = process.env.VOUCHLOG_API_KEY?.trim() || undefined
  if (url) return clientFor(url, apiKey)

  const local = await findLocalServer()
  if (!local) {
    fail(
      'UNREACHABLE',
      'no registry is running here: start one with `vouchlog serve`, or set VOUCHLOG_URL and VOUCHLOG_API_KEY',
    )
  }
  return apiKey || !lendAdminKey ? clientFor(local.url, apiKey) : localAdmin(local.url, adminKeyPath(local.keys))
}

/** A refused key is read again, so that a relay outlives a replacement of the admin's key or a rotation of the secret. */
async function localAdmin(url: string, path: string): Promise<Client> {
  const readKey = async (): Promise<string | undefined> => (await readIfPresent(path))?.trim()
  let key = await readKey()
  if (key === undefined) return clientFor(url, undefined)
  return clientFor(url, key, (fetch) => async (target, init) => {
    const send = (): Promise<Response> =>
      fetch(target, { ...init, headers: { ...init.headers, authorization: `Bearer ${key}` } })
    const sent = key
    const response = await send()
    if (response.status !== 401 || (await findLocalServer())?.url !== url) return response
    key = (await readKey()) ?? key
    return key === sent ? response : send()
  })
}
