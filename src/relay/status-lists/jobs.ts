// Keeps the registry's copies of outside status lists fresh, and reports the credentials that no fresh list covers.
import pMap from 'p-map'
import { z } from 'zod'
import { isRegistryDown, pages } from '../../client/client.ts'
import { requireUrl } from '../../config/file.ts'
import { addressesOf } from '../../credentials/status-entries.ts'
import { fail, LdpError, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { JOB_LIMITS } from '../../protocol/routes/relay.ts'
import type { OutsideList } from '../../protocol/routes/status-lists.ts'
import { plural } from '../../protocol/text/words.ts'
import { fromEitherAddress } from '../../read-models/own-status.ts'
import type { Job, Round } from '../job.ts'
import { fetchList } from './fetch-list.ts'

export const StatusListsSection = z.strictObject({
  origins: z.array(z.string()).max(500).default([]),
  refresh_seconds: z.number().min(1).max(3600).default(30),
})

const AT_ONCE = 8
/** After this many requests in a row get no answer, the origin is taken to be down. */
const UNANSWERED = 2 * AT_ONCE

async function listsNamed({ registry, signal }: Round, origin?: string): Promise<OutsideList[]> {
  const lists: OutsideList[] = []
  const page = (input: { cursor?: string }): ReturnType<typeof registry.listOutsideStatusLists> =>
    registry.listOutsideStatusLists({ ...input, origin, limit: LIMITS.pageItems }, { signal })
  for await (const one of pages(page, {})) lists.push(...one.lists)
  return lists
}

async function refreshOrigin(round: Round, origin: string): Promise<string[]> {
  const { registry, signal } = round
  // Those that worked most recently go first, so that addresses that hang cannot crowd them out.
  const lists = (await listsNamed(round, origin))
    .filter(({ url }) => url !== null && new URL(url).origin === origin)
    .sort((a, b) => (b.fresh_until ?? '').localeCompare(a.fresh_until ?? ''))
  let unanswered = 0
  const refresh = async ({ issuer, url, did }: OutsideList): Promise<string[]> => {
    if (unanswered >= UNANSWERED) return [`${url} was not fetched, because ${origin} is not answering`]
    let isFetching = true
    try {
      const { held } = await fromEitherAddress(addressesOf(url as string, did), async (address) => {
        const jws = await fetchList(address, { signal })
        unanswered = 0
        isFetching = false
        return registry.holdStatusList({ issuer, url: url as string, jws, fetched: true }, { signal })
      })
      return held ? [] : [`${url} serves an older list than the one that the registry holds`]
    } catch (error) {
      if (!(error instanceof LdpError) || (!isFetching && isRegistryDown(error))) throw error
      if (error.code === 'UNREACHABLE') unanswered++
      return [`${url} could not be refreshed: ${error.message}`]
    }
  }
  const warnings = (await pMap(lists, refresh, { concurrency: AT_ONCE, signal })).flat()
  if (lists.length > 0 && unanswered === lists.length) fail('UNREACHABLE', warnings[0] as string)
  return warnings
}

const isCalled = ({ url }: OutsideList, origins: string[]): boolean =>
  url === null || origins.includes(new URL(url).origin)

function gapsIn(list: OutsideList, origins: string[]): { count: number; warning: string }[] {
  const { issuer, url, not_checked, suspended, reason, examples } = list
  // A copy that someone else handed over covers its credentials only for minutes.
  const [uncovered, why] = isCalled(list, origins)
    ? [not_checked, [reason, url ?? []].flat().join(', at ')]
    : [list.credentials, `add ${new URL(url as string).origin} to status_lists.origins`]
  const example = examples[0] === undefined ? '' : `, such as ${quote(examples[0])}`
  const gaps = [
    { count: uncovered, what: 'The relay cannot check', why },
    { count: suspended, what: 'Rankings still count', why: `suspended in ${url}` },
  ]
  return gaps
    .filter(({ count }) => count > 0)
    .map(({ count, what, why }) => ({
      count,
      warning: `${what} ${plural(count, 'credential')} of ${quote(issuer)}${example}: ${why}`,
    }))
}

/** The jobs run side by side, so a list that is yet to be fetched is a gap only from the second round that finds it. */
function coverageRound(origins: string[]): Job['run'] {
  const keyOf = ({ issuer, url }: OutsideList): string => `${issuer}\n${url}`
  let seen = new Set<string>()
  const awaitsFetch = (list: OutsideList): boolean =>
    list.url !== null && list.fresh_until === null && isCalled(list, origins) && !seen.has(keyOf(list))
  return async (round) => {
    const lists = await listsNamed(round)
    const due = lists.filter((list) => !awaitsFetch(list))
    seen = new Set(lists.map(keyOf))
    return warningsAbout(due, origins)
  }
}

function warningsAbout(lists: OutsideList[], origins: string[]): string[] {
  const gaps = lists.flatMap((list) => gapsIn(list, origins)).sort((a, b) => b.count - a.count)
  const rest = gaps.splice(JOB_LIMITS.warnings - 1).reduce((sum, { count }) => sum + count, 0)
  const warnings = gaps.map(({ warning }) => warning)
  return rest === 0
    ? warnings
    : [...warnings, `GET /v1/outside-status-lists accounts for ${plural(rest, 'more credential')}`]
}

function originAt(text: string, place: number): string {
  const name = `status_lists.origins[${place}]`
  requireUrl(name, text)
  const { origin, href } = new URL(text)
  return href === `${origin}/` ? origin : fail('INVALID_FILE', `${name}: must be an origin, with no path or query`)
}

/** A job for each origin, so that one that is down delays no other. `further` holds addresses whose origins also count. */
export function statusListJobs(section: z.infer<typeof StatusListsSection> | undefined, further: string[]): Job[] {
  if (!section && further.length === 0) return []
  const { origins: given, refresh_seconds } = section ?? StatusListsSection.parse({})
  const origins = [...new Set([...given.map(originAt), ...further.map((url) => new URL(url).origin)])]
  const everyMs = refresh_seconds * 1000
  return [
    ...origins.map(
      (origin): Job => ({ name: `status-lists ${origin}`, everyMs, run: (round) => refreshOrigin(round, origin) }),
    ),
    { name: 'status-lists coverage', everyMs, run: coverageRound(origins) },
  ]
}
