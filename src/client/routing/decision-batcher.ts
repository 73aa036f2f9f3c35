// Sends the decisions of concurrent tasks in one request. There is no timer: a lone task's query leaves at once, and
// queries gather only while earlier requests are under way.
import { LdpError } from '../../protocol/errors.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { Decision } from '../../protocol/routes/routing.ts'
import { type Client, isRegistryDown } from '../client.ts'
import { withDeadline } from '../waiting.ts'

const BATCH = 250
/** A request that takes longer than this no longer holds back new ones. */
const STALLED_MS = 100

interface Asked {
  query: DecisionQuery
  resolve(decision: Decision): void
  reject(error: unknown): void
  isAbandoned: boolean
  request?: Request
}

interface Request {
  members: Asked[]
  controller: AbortController
  began: number
}

export class DecisionBatcher {
  readonly #client: Client
  readonly #waiting: Asked[] = []
  readonly #requests = new Set<Request>()

  constructor(client: Client) {
    this.#client = client
  }

  decide(query: DecisionQuery, ms: number, signal?: AbortSignal): Promise<Decision> {
    let asked: Asked
    const ask = (): Promise<Decision> =>
      new Promise((resolve, reject) => {
        asked = { query, resolve, reject, isAbandoned: false, request: undefined }
        this.#waiting.push(asked)
        queueMicrotask(this.#sendWaiting)
      })
    return withDeadline(ms, signal, 'the registry', ask, (why) => {
      asked.isAbandoned = true
      if (asked.request?.members.every(({ isAbandoned }) => isAbandoned)) asked.request.controller.abort(why)
    })
  }

  readonly #sendWaiting = (): void => {
    while (this.#isWorthSending()) {
      const members = this.#waiting.splice(0, BATCH).filter(({ isAbandoned }) => !isAbandoned)
      if (members.length > 0) this.#send(members)
    }
  }

  /** Once as many wait as are under way, they leave too, and the registry works on them while it commits the others. */
  #isWorthSending(): boolean {
    const since = performance.now() - STALLED_MS
    let underWay = 0
    for (const { began, members } of this.#requests) if (began > since) underWay += members.length
    return this.#waiting.length >= Math.min(BATCH, Math.max(1, underWay))
  }

  async #send(members: Asked[]): Promise<void> {
    const request = { members, controller: new AbortController(), began: performance.now() }
    const { signal } = request.controller
    for (const asked of members) asked.request = request
    this.#requests.add(request)
    try {
      await this.#ask(members, signal)
    } catch (error) {
      // One malformed query has its whole request refused, and must not take the others with it.
      const mayBeAnothers = members.length > 1 && !signal.aborted && !isRegistryDown(error)
      for (const asked of members) mayBeAnothers && !asked.isAbandoned ? this.#send([asked]) : asked.reject(error)
    }
    this.#requests.delete(request)
    this.#sendWaiting()
  }

  async #ask(members: Asked[], signal: AbortSignal): Promise<void> {
    const decisions = members.map(({ query }) => query)
    const { results } =
      decisions.length === 1
        ? { results: [await this.#client.decide(decisions[0] as DecisionQuery, { signal })] }
        : await this.#client.decideBatch({ decisions }, { signal })
    for (const [place, result] of results.entries()) {
      const { resolve, reject } = members[place] as Asked
      if ('error' in result) reject(new LdpError(result.error, { status: result.status }))
      else resolve(result)
    }
  }
}
