// The routers whose keys the registry has accepted. Each key has a routing loop of its own, so decisions and reports are
// logged in its holder's name.
import { type Client, isRegistryDown } from '../../client/client.ts'
import { Outbox } from '../../client/routing/outbox.ts'
import { createRouter, type Router } from '../../client/routing/router.ts'
import { withTimeout } from '../../client/waiting.ts'
import { fail, LdpError, quote } from '../../protocol/errors.ts'
import type { LateScore } from '../../protocol/routes/evidence.ts'
import type { Principal } from '../../protocol/routes/parties.ts'
import type { Config } from '../config.ts'
import type { Monitor } from '../monitor.ts'
import { type Directory, loadDirectory } from './directory.ts'

type Party = Pick<Principal, 'id' | 'role'>

export interface Caller {
  id: string
  apiKey: string
  client: Client
  router: Router
  /** Scores that nobody waits for: a judge's, and those given during an outage. */
  scores: Outbox<LateScore>
  directory: Directory
  /** When the registry last accepted the key for the directory. */
  confirmedAt: number
}

/** An idle key is checked this often too, so that an outage finds its revocation known and its rankings recent. */
const REFRESH_MS = 60_000
const REGISTRY_MS = 10_000
const CLOSE_MS = 5000
/** Well under the time that Prometheus allows a scrape. */
const SCRAPE_MS = 2000

export const isKeyRefused = (error: unknown): boolean =>
  error instanceof LdpError && (error.code === 'UNAUTHENTICATED' || error.code === 'PARTY_INACTIVE')

const fromRegistry = <T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> =>
  withTimeout(REGISTRY_MS, undefined, work, 'the registry')

export class Callers {
  readonly #config: Config
  readonly #connect: (apiKey: string) => Client
  readonly #monitor: Monitor
  readonly #known = new Map<string, Caller>()
  readonly #arriving = new Map<string, Promise<Caller>>()
  /** Keys that have read the metrics, which matter most during an outage. */
  readonly #scrapers = new Set<string>()
  readonly #timer = setInterval(() => this.#refreshAll(), REFRESH_MS).unref()

  constructor(config: Config, connect: (apiKey: string) => Client, monitor: Monitor) {
    this.#config = config
    this.#connect = connect
    this.#monitor = monitor
  }

  /** Asks the registry only about a key that is new. Each decision checks the key again. */
  find(apiKey: string): Caller | Promise<Caller> {
    const found = this.#known.get(apiKey) ?? this.#arriving.get(apiKey)
    if (found) return found
    const arriving = this.#admit(apiKey).finally(() => this.#arriving.delete(apiKey))
    this.#arriving.set(apiKey, arriving)
    return arriving
  }

  /** Accepts the key of an auditor, an admin or a router that may call. */
  async requireScraper(apiKey: string): Promise<void> {
    const whoami = (signal: AbortSignal): Promise<Party> => this.#connect(apiKey).whoami({}, { signal })
    try {
      const party = await withTimeout(SCRAPE_MS, undefined, whoami, 'the registry')
      if (party.role !== 'auditor' && party.role !== 'admin') this.#requireRouter(party)
      this.#scrapers.add(apiKey)
    } catch (error) {
      if (!isRegistryDown(error)) this.#scrapers.delete(apiKey)
      else if (this.#scrapers.has(apiKey) || this.#known.has(apiKey)) return
      throw error
    }
  }

  /** Whether the caller may be served without the registry. */
  isFresh({ confirmedAt }: Caller): boolean {
    const { outage_seconds } = this.#config.limits
    return outage_seconds > 0 && Date.now() - confirmedAt < outage_seconds * 1000 + REFRESH_MS
  }

  /** Keeps the last directory if the registry is down. */
  async refresh(caller: Caller): Promise<void> {
    try {
      caller.directory = await fromRegistry(async (signal) => {
        await caller.client.whoami({}, { signal })
        return loadDirectory(caller.client, this.#config, signal)
      })
      caller.confirmedAt = Date.now()
      await this.#loadContracts(caller.router)
    } catch (error) {
      if (!isKeyRefused(error)) return
      this.forget(caller)
      throw error
    }
  }

  /** A key that the registry has refused must not be served in a later outage. */
  forget(caller: Caller): void {
    if (this.#known.get(caller.apiKey) === caller) this.#known.delete(caller.apiKey)
  }

  /** Sends what is waiting. */
  async close(): Promise<void> {
    clearInterval(this.#timer)
    const closing = [...this.#known.values()].flatMap(({ router, scores }) => [
      router.close(CLOSE_MS),
      scores.close(CLOSE_MS),
    ])
    await Promise.all(closing)
  }

  async #refreshAll(): Promise<void> {
    await Promise.allSettled([...this.#known.values()].map((caller) => this.refresh(caller)))
  }

  /** A contract that is refused fails only its own skill's calls, which then say why. */
  async #loadContracts(router: Router): Promise<void> {
    const skills = [...this.#config.skills.values()]
    const contracts = skills.flatMap(({ contract, query }) => contract ?? query.contract_id ?? [])
    await Promise.allSettled(contracts.map((one) => fromRegistry((signal) => router.loadContract(one, signal))))
  }

  #requireRouter({ id, role }: Party): void {
    if (role !== 'router' && role !== 'admin')
      fail('FORBIDDEN', `the proxy needs a router's key, and ${quote(id)} has the role ${role}`)
    if (this.#config.routers?.includes(id) === false)
      fail('FORBIDDEN', `${quote(id)} is not among the routers in the proxy's file`)
  }

  async #admit(apiKey: string): Promise<Caller> {
    const client = this.#connect(apiKey)
    const { id, role } = await fromRegistry((signal) => client.whoami({}, { signal }))
    this.#requireRouter({ id, role })
    const directory = await fromRegistry((signal) => loadDirectory(client, this.#config, signal))
    const { waiting_reports: capacity, timeout_seconds } = this.#config.limits
    const outbox = {
      capacity,
      onLost: (items: unknown[], error: unknown) => this.#monitor.lost(id, items.length, error),
    }
    const router = createRouter(client, { outbox, timeoutMs: timeout_seconds * 1000, secondOpinion: false })
    const scores = new Outbox<LateScore>(
      {
        // A call that was made in an outage has no decision, so the registry knows of it only by its report.
        async send(batch, options) {
          if (!(await router.tryFlush())) fail('UNREACHABLE', 'the registry is down')
          return client.score({ scores: batch }, options)
        },
      },
      outbox,
    )
    await this.#loadContracts(router)
    const caller = { id, apiKey, client, router, scores, directory, confirmedAt: Date.now() }
    this.#known.set(apiKey, caller)
    return caller
  }
}
