// Keeps a session, or a call that continues an earlier answer, with its delegate.
//
// Proxies share nothing but the registry, so that is where they find each other's answers. A report that a later call may
// need names a parent task, whose id is a hash of the session or of the answer's id. That task's lineage gives the delegate.
import { hash } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { isRegistryDown } from '../client/client.ts'
import { withTimeout } from '../client/waiting.ts'
import type { Hop } from '../protocol/routes/lineage.ts'
import type { Caller } from './callers/callers.ts'
import type { Reading } from './protocols/protocol.ts'
import type { ModelRequest } from './request.ts'

const REMEMBERED = 100_000
const LOOK_UP_MS = 1000
/** After a look-up fails, calls go by this proxy's memory for so long. */
const DOWN_MS = 3000

const parentId = (kind: string, id: string): string => `${kind}:${hash('sha256', id, 'base64url').slice(0, 22)}`

/** Results may come back in any order, so a set of tool calls goes by its least id. */
const toolsParent = (ids: string[]): string | undefined =>
  ids.length > 0 ? parentId('tools', [...ids].sort()[0] as string) : undefined

/** The first is the one that goes in the report. */
function parentsOf({ toolCalls, storedIds }: Reading): string[] {
  const tools = toolsParent([...toolCalls.values()].map(({ id }) => id).filter(Boolean))
  return [...(tools ? [tools] : []), ...storedIds.map((id) => parentId('answer', id))]
}

/** Who served the latest task in a parent's lineage. In a cascade, that is whoever scored best. */
function latestDelegate(hops: Hop[]): string | undefined {
  const served = hops.filter(({ depth, error }) => depth === 0 && !error)
  const steps = served.filter(({ task_id }) => task_id === served.at(-1)?.task_id)
  return steps.sort((a, b) => (a.score ?? 0) - (b.score ?? 0) || a.log_index - b.log_index).at(-1)?.delegate_id
}

/** One call's place among earlier and later ones. */
export interface Thread {
  delegate?: string
  /** Says that `delegate` is being called, or with none, that the call has ended. */
  begin(delegate?: string): void
  /** The parent task for this answer's report. A session is named only when it starts or moves, to keep look-ups short. */
  parentOf(delegate: string, reading: Reading): string | undefined
  remember(delegate: string, reading: Reading): void
}

export class Affinity {
  readonly #memory = new LRUCache<string, string>({ max: REMEMBERED })
  /** Sessions with a call that has no delegate yet. Their other calls wait for it, so that all start with the same one. */
  readonly #starting = new Map<string, Promise<void>>()
  #downUntil = 0

  async threadOf(caller: Caller, { skill, session: named, continuation }: ModelRequest): Promise<Thread> {
    const { toolCallIds, storedId, conversation } = continuation
    const name = conversation ?? named
    const session = name === undefined ? undefined : parentId('session', `${skill}\n${name}`)
    const keyOf = (parent: string): string => `${caller.id}\n${parent}`
    const recall = (parent?: string): string | undefined => parent && this.#memory.get(keyOf(parent))
    const find = async (parent?: string): Promise<string | undefined> =>
      parent && (recall(parent) ?? this.#lookUp(caller, parent))

    // Another proxy may have moved the session, so the registry's word comes before memory.
    const logged = session && (await this.#lookUp(caller, session))
    const stored = storedId === undefined ? undefined : parentId('answer', storedId)
    const tools = toolsParent(toolCallIds)
    const owner = stored && (recall(stored) ?? (await find(tools)) ?? (await find(stored)))
    let delegate = owner ?? logged ?? recall(session) ?? (stored ? undefined : await find(tools))
    let started: (() => void) | undefined
    if (session && delegate === undefined) {
      const key = keyOf(session)
      while (this.#starting.has(key)) await this.#starting.get(key)
      delegate = recall(session)
      const start = (resolve: () => void): void => {
        started = () => {
          started = undefined
          this.#starting.delete(key)
          resolve()
        }
      }
      if (delegate === undefined) this.#starting.set(key, new Promise(start))
    }
    return {
      delegate,
      begin: (called) => {
        if (session && called) this.#memory.set(keyOf(session), called)
        started?.()
      },
      parentOf: (called, reading) => {
        const reported = session && `reported ${session}`
        if (!reported || called === (logged ?? recall(reported))) return parentsOf(reading)[0]
        this.#memory.set(keyOf(reported), called)
        return session
      },
      remember: (served, reading) => {
        for (const parent of [session, ...parentsOf(reading)]) if (parent) this.#memory.set(keyOf(parent), served)
      },
    }
  }

  async #lookUp({ client, id: reporter }: Caller, parent: string): Promise<string | undefined> {
    if (Date.now() < this.#downUntil) return undefined
    try {
      const { hops } = await withTimeout(LOOK_UP_MS, undefined, (signal) =>
        client.lineage({ id: parent, reporter }, { signal }),
      )
      return latestDelegate(hops)
    } catch (error) {
      if (isRegistryDown(error)) this.#downUntil = Date.now() + DOWN_MS
      return undefined
    }
  }
}
