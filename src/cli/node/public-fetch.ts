// Fetches a status list from an address that a credential's author chose, and so not from just any address on a private network.
import { lookup } from 'node:dns'
import { BlockList, isIP, type LookupFunction } from 'node:net'
import { fail, LdpError, ldpError } from '../../protocol/errors.ts'
import { fetchList } from '../../relay/status-lists/fetch-list.ts'

function subnets(...ranges: string[]): BlockList {
  const list = new BlockList()
  for (const [address = '', bits] of ranges.map((range) => range.split('/')))
    list.addSubnet(address, Number(bits), isIP(address) === 6 ? 'ipv6' : 'ipv4')
  return list
}

// IANA's special-purpose ranges, with multicast and the reserved block.
const SPECIAL_V4 = subnets(
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.0.0.0/24'],
  ...['192.0.2.0/24', '192.88.99.0/24', '192.168.0.0/16', '198.18.0.0/15', '198.51.100.0/24', '203.0.113.0/24'],
  '224.0.0.0/3',
)
// IPv4 addresses that are mapped or translated into IPv6 lie outside global unicast, or in the ranges after it.
const GLOBAL_V6 = subnets('2000::/3')
const SPECIAL_V6 = subnets('2001::/23', '2001:db8::/32', '2002::/16', '3fff::/20')

export const isPublicAddress = (address: string): boolean =>
  isIP(address) === 4
    ? !SPECIAL_V4.check(address, 'ipv4')
    : GLOBAL_V6.check(address, 'ipv6') && !SPECIAL_V6.check(address, 'ipv6')

const LINK_LOCAL = subnets('169.254.0.0/16', 'fe80::/10')
/** Where a Vouchlog registry serves its lists. A request for this means nothing to any other service. */
const REGISTRY_LIST = /^\/v1\/status-lists\/\d+(\?issuer=[\w:%]+)?$/

/** Registries often run on a private network or on this machine, so their lists may be there too. */
export function mayConnect({ pathname, search }: URL, address: string): boolean {
  if (!REGISTRY_LIST.test(pathname + search)) return isPublicAddress(address)
  return !LINK_LOCAL.check(address, isIP(address) === 6 ? 'ipv6' : 'ipv4')
}

async function fetchGuarded(url: string, refusal: (why: string) => LdpError): Promise<string> {
  const target = new URL(url)
  const { protocol, hostname, pathname, search } = target
  const isAllowed = (address: string): boolean => mayConnect(target, address)
  const literal = hostname.replace(/^\[|\]$/g, '')
  if (isIP(literal) && !isAllowed(literal)) throw refusal('is not a public address')
  if (protocol !== 'https:' && !REGISTRY_LIST.test(pathname + search)) throw refusal('does not use https')
  let refused: LdpError | undefined
  // The addresses are checked as the connection is made, so a name cannot pass the check and then resolve elsewhere.
  const guarded: LookupFunction = (name, options, done) =>
    lookup(name, options, (error, found, family) => {
      const addresses = typeof found === 'string' ? [found] : found?.map(({ address }) => address)
      if (!error && !addresses.every(isAllowed)) refused = refusal('is not a public address')
      done(error ?? refused ?? null, found, family)
    })
  const dispatcher = new (await import('undici')).Agent({ connect: { lookup: guarded } })
  try {
    return await fetchList(url, { dispatcher } as RequestInit)
  } catch (error) {
    throw refused ?? error
  } finally {
    await dispatcher.destroy()
  }
}

/** `allowed` holds the origins that the user vouches for, which may be private or use plain http. */
export function listFetcher(allowed: string[]): (url: string) => Promise<string> {
  const silent = new Set<string>()
  return async (url) => {
    const { origin } = new URL(url)
    if (silent.has(origin)) fail('UNREACHABLE', `no answer from ${origin}`)
    const refusal = (why: string): LdpError =>
      ldpError('FORBIDDEN', `${origin} ${why} (if you trust it, pass --allow-origin ${origin})`)
    try {
      return await (allowed.includes(origin) ? fetchList(url, {}) : fetchGuarded(url, refusal))
    } catch (error) {
      // A file of credentials must not wait for the same server once for each of its lists.
      if (error instanceof LdpError && error.code === 'UNREACHABLE') silent.add(origin)
      throw error
    }
  }
}
