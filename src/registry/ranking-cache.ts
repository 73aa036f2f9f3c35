// Rankings as JSON, cached at two levels: whole answers, and the fragment that each delegate adds to an answer.
// For ten delegates, a cached answer cuts a request from about 65 to 30 µs, and cached fragments save about 230 µs.

import { LRUCache } from 'lru-cache'
import { utf8 } from '#platform'
import { extended } from '../protocol/extended.ts'
import { LIMITS } from '../protocol/limits.ts'
import type { Placing, RankedDelegate } from '../protocol/rankings.ts'
import type { Ranking } from '../protocol/routes/routing.ts'
import type { EntryOf } from '../protocol/stored/entries.ts'
import { mirrorViewOf } from '../state/attestations/attestations.ts'
import { requireAttestation } from '../state/evidence-checks.ts'
import { requireParty } from '../state/parties/parties.ts'
import type { Party } from '../state/rows.ts'
import type { State } from '../state/state.ts'
import { isOutsider, mayKnowReporter, mayKnowSources, oversees, seesTasks, VISITOR } from './access/access.ts'
import { disclosedLineage } from './access/disclosure.ts'
import { readThrough, type Stored } from './archive/entries.ts'
import type { StoredCredentials } from './archive/stored-credentials.ts'
import type { Store } from './ports.ts'

type Lineage = Placing['lineage']

/** The characters of all cached answers. Shared fragments count in each answer, which also covers its encoded copy. */
const CACHE_LENGTH = 16 * 1024 * 1024

/** The fragments of all audiences may take this many times the room of the answers. */
const FRAGMENTS_PER_ANSWER = 4

interface CachedAnswer {
  until: number
  /** Fragments are shared between answers. Joined, each answer is tens of kilobytes for the collector to move. */
  json: readonly string[]
  /** Made on the first hit, and then sent as it is. */
  encoded?: Uint8Array
}

/** The JSON of a placing after its rank. It is valid while the reporters that it names stay in their trust domains. */
interface Fragment {
  json: string
  reporters: Party[]
  /** The revision of the parties table at which it was last found valid. */
  revision: number
}

type ReportedTask = Pick<EntryOf<'observation'>, 'by' | 'task_id' | 'verification_status'>

/** What keeping a task costs besides its id, in bytes. */
const TASK_OVERHEAD = 200

function taskOf({ entry }: Stored): ReportedTask {
  const { by, task_id, verification_status } = entry as EntryOf<'observation'>
  return { by, task_id, verification_status }
}

/** Callers in one audience are shown the same fragments. */
function audienceOf(caller: Party): string {
  if (caller === VISITOR || oversees(caller)) return caller === VISITOR ? 'visitors' : 'overseers'
  return `${seesTasks(caller)}\n${isOutsider(caller)}\n${caller.trust_domain}`
}

export class RankingCache {
  readonly #store: Store
  readonly #state: State
  readonly #credentials: StoredCredentials
  /** Answers for one size of the log. They are dropped as soon as it grows, while they are still cheap to collect. */
  #current = { size: 0, length: 0, answers: new Map<string, CachedAnswer>() }
  /** The ranker keeps one lineage object for as long as the rest of its placing is unchanged. */
  readonly #audiences = new Map<string, WeakMap<Lineage, Fragment>>()
  /** The length of the fragments made since the audiences were last emptied. */
  #fragmentsLength = 0
  readonly #maxLength: number
  /** By log index. A new report replaces one of a fragment's five tasks, and reading each would decompress a bundle. */
  readonly #tasks: LRUCache<number, ReportedTask>

  constructor(store: Store, state: State, credentials: StoredCredentials, maxLength = CACHE_LENGTH) {
    this.#maxLength = maxLength
    this.#state = state
    this.#store = store
    this.#credentials = credentials
    this.#tasks = new LRUCache({ maxSize: maxLength, sizeCalculation: ({ task_id }) => TASK_OVERHEAD + task_id.length })
  }

  /** The answer to the same request, while the log has not grown and nothing in it has expired. */
  get(key: string, size: number, time: number): Uint8Array | undefined {
    const cached = this.#current.size === size ? this.#current.answers.get(key) : undefined
    // An answer lives for a second at most, so one that is far from its end was given under a clock that was ahead.
    if (!cached || time >= cached.until || time < cached.until - LIMITS.clockSkewMs) return undefined
    cached.encoded ??= utf8(cached.json.join(''))
    return cached.encoded
  }

  set(key: string, size: number, until: number, json: readonly string[]): void {
    if (size !== this.#current.size || this.#current.length > this.#maxLength)
      this.#current = { size, length: 0, answers: new Map() }
    this.#current.length += json.reduce((length, fragment) => length + fragment.length, key.length)
    this.#current.answers.set(key, { until, json })
  }

  async serialise(head: Omit<Ranking, 'delegates'>, placings: Placing[], caller: Party): Promise<string[]> {
    if (this.#fragmentsLength > FRAGMENTS_PER_ANSWER * this.#maxLength) {
      this.#audiences.clear()
      this.#fragmentsLength = 0
    }
    const audience = audienceOf(caller)
    const cache = this.#audiences.get(audience) ?? new WeakMap<Lineage, Fragment>()
    this.#audiences.set(audience, cache)
    const missing = placings.filter(({ lineage }) => !this.#isValid(cache.get(lineage)))
    if (missing.length > 0) await this.#complete(missing, caller, cache)
    const json = [`${JSON.stringify(head).slice(0, -1)},"delegates":[`]
    for (const { rank, lineage } of placings) {
      json.push(`${json.length > 1 ? ',' : ''}{"rank":${rank},`, (cache.get(lineage) as Fragment).json)
    }
    json.push(']}')
    return json
  }

  #isValid(fragment: Fragment | undefined): boolean {
    const { parties } = this.#state
    if (!fragment || fragment.revision === parties.revision) return !!fragment
    if (fragment.reporters.some(({ id, trust_domain }) => parties.get(id)?.trust_domain !== trust_domain)) return false
    fragment.revision = parties.revision
    return true
  }

  /** Adds what the state does not hold: the credentials themselves, and the ids of recent tasks. */
  async #complete(placings: Placing[], caller: Party, cache: WeakMap<Lineage, Fragment>): Promise<void> {
    const state = this.#state
    const withTasks = seesTasks(caller)
    const indexesOf = (part: 'attestations' | 'recent_tasks'): number[] =>
      placings.flatMap(({ lineage }) => lineage[part].map(({ log_index }) => log_index))
    const [credentials, tasks] = await Promise.all([
      this.#credentials.read(indexesOf('attestations')),
      readThrough(this.#store, this.#tasks, withTasks ? indexesOf('recent_tasks') : [], taskOf),
    ])
    for (const placing of placings) {
      const { attestations, observations, alarms = [], recent_tasks } = placing.lineage
      const named = [...observations, ...alarms].map(({ source }) => source)
      const lineage: RankedDelegate['lineage'] = {
        ...disclosedLineage(state, caller, placing.lineage),
        attestations: attestations.map((item) => {
          const attestation = requireAttestation(state, item.id)
          const { observed } = attestation
          for (const { source } of observed?.sources ?? []) named.push(source)
          const isShown = mayKnowSources(state, caller, observed)
          const jws = isShown ? (credentials.get(item.log_index) as string) : ''
          return extended(item, { jws, mirrored_from: mirrorViewOf(attestation) })
        }),
        recent_tasks: withTasks
          ? recent_tasks.flatMap(({ log_index }) => {
              const { by, task_id, verification_status = 'unverified' } = tasks.get(log_index) as ReportedTask
              named.push(by)
              return mayKnowReporter(caller, requireParty(state, by)) ? { task_id, log_index, verification_status } : []
            })
          : undefined,
      }
      const json = JSON.stringify({ ...placing, rank: undefined, lineage }).slice(1)
      this.#fragmentsLength += json.length
      const reporters = [...new Set(named)].flatMap((id) => state.parties.get(id) ?? [])
      cache.set(placing.lineage, { json, reporters, revision: state.parties.revision })
    }
  }
}
