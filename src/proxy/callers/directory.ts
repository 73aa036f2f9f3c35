// What the registry says of the configured delegates, as one key sees them. It is kept for outages.
import pMap from 'p-map'
import { type Client, isRegistryDown } from '../../client/client.ts'
import { LdpError } from '../../protocol/errors.ts'
import { asPickQuery, Filters } from '../../protocol/rankings.ts'
import type { Principal } from '../../protocol/routes/parties.ts'
import { type Config, skillConfig } from '../config.ts'

export interface Directory {
  /** The registry refuses a query that names any other delegate. */
  registered: Set<string>
  /** The skills that can be asked for, each with its ranking under the skill's filters. */
  skills: Map<string, string[]>
}

const AT_ONCE = { concurrency: 4 }
/** Each ranking is a request, and a card may list a thousand skills. The file's own skills come first. */
const RANKED_SKILLS = 100

function unlessRefused(error: unknown): undefined {
  if (error instanceof LdpError && !isRegistryDown(error) && error.status !== 401) return undefined
  throw error
}

/** The configured delegates that the registry knows, and that the client may see. */
export async function registeredDelegates(client: Client, config: Config, signal?: AbortSignal): Promise<Principal[]> {
  const find = (id: string): Promise<Principal | undefined> =>
    client.getPrincipal({ id }, { signal }).catch(unlessRefused)
  return (await pMap(config.delegates.keys(), find, AT_ONCE)).filter(
    (one): one is Principal => one?.role === 'delegate',
  )
}

export async function loadDirectory(client: Client, config: Config, signal: AbortSignal): Promise<Directory> {
  const delegates = await registeredDelegates(client, config, signal)
  const registered = new Set(delegates.map(({ id }) => id))
  const offered = new Set(
    delegates.flatMap(({ id, status, skills = [] }) =>
      skills.filter((skill) => status === 'active' && skillConfig(config, skill).delegates.includes(id)),
    ),
  )
  const names = new Set([...config.skills.keys(), ...offered].filter((skill) => offered.has(skill)))

  async function rank(skill: string, place: number): Promise<[string, string[]]> {
    if (place >= RANKED_SKILLS) return [skill, []]
    const query = asPickQuery({ ...skillConfig(config, skill).query, skill })
    const filters = Object.fromEntries(Object.entries(query).filter(([name]) => name in Filters.shape)) as Filters
    const candidates = skillConfig(config, skill).delegates.filter((id) => registered.has(id))
    const asked = { ...filters, delegates: candidates, limit: candidates.length }
    const ranking = await client.rank(asked, { signal }).catch(unlessRefused)
    return [skill, ranking?.delegates.map(({ delegate_id }) => delegate_id) ?? []]
  }
  return { registered, skills: new Map(await pMap(names, rank, AT_ONCE)) }
}
