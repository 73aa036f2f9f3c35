import type { Client } from '../client/client.ts'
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

export async function clientFor(url: string, apiKey: string | undefined): Promise<Client> {
  const [{ createClient }, { httpFetchFor }] = await Promise.all([
    import('../client/client.ts'),
    import('./node/http-fetch.ts'),
  ])
  return createClient({ url, apiKey, fetch: await httpFetchFor(url) })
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
  if (apiKey) return clientFor(local.url, apiKey)
  const adminKey = lendAdminKey ? await readIfPresent(adminKeyPath(local.keys)) : undefined
  return clientFor(local.url, adminKey?.trim())
}
