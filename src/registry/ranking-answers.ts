// Rankings as bytes. Lineage is most of an answer and changes least, so its JSON is kept.
import { LRUCache } from 'lru-cache'
import { utf8 } from '#platform'
import type { EntryOf } from '../protocol/entries.ts'
import type { Placing, RankedDelegate } from '../protocol/rankings.ts'
import type { Ranking } from '../protocol/routes/routing.ts'
import { Serialised } from './call.ts'
import { readEntries } from './ledger/archive.ts'
import type { Store } from './ports.ts'
import type { StoredCredentials } from './stored-credentials.ts'

type Lineage = Placing['lineage']

const CACHE_BYTES = 32 * 1024 * 1024

export class RankingAnswers {
  readonly #store: Store
  readonly #credentials: StoredCredentials
  readonly #answers = new LRUCache<string, { size: number; until: number; answer: Serialised }>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ answer }, key) => answer.bytes.length + key.length,
  })
  readonly #withTasks = lineageCache()
  readonly #withoutTasks = lineageCache()

  constructor(store: Store, credentials: StoredCredentials) {
    this.#store = store
    this.#credentials = credentials
  }

  /** The answer to the same question, while the log has not grown and nothing in it has expired. */
  recall(question: string, size: number, time: number): Serialised | undefined {
    const kept = this.#answers.get(question)
    return kept && kept.size === size && time < kept.until ? kept.answer : undefined
  }

  keep(question: string, size: number, until: number, answer: Serialised): void {
    this.#answers.set(question, { size, until, answer })
  }

  async serialise(head: Omit<Ranking, 'delegates'>, placings: Placing[], withTasks: boolean): Promise<Serialised> {
    const cache = withTasks ? this.#withTasks : this.#withoutTasks
    const lineages = placings.map(({ lineage }) => cache.get(lineage))
    const missing = placings.flatMap(({ lineage }, place) => (lineages[place] ? [] : [{ lineage, place }]))
    if (missing.length > 0) {
      const completed = await this.#complete(
        missing.map(({ lineage }) => lineage),
        withTasks,
      )
      for (const [order, { lineage, place }] of missing.entries()) {
        lineages[place] = JSON.stringify(completed[order])
        cache.set(lineage, lineages[place])
      }
    }
    const delegates = placings.map(
      (placing, place) =>
        `${JSON.stringify({ ...placing, lineage: undefined }).slice(0, -1)},"lineage":${lineages[place]}}`,
    )
    return new Serialised(utf8(`${JSON.stringify(head).slice(0, -1)},"delegates":[${delegates}]}`))
  }

  /** Adds what the state does not hold: the credentials themselves, and the ids of recent tasks. */
  async #complete(lineages: Lineage[], withTasks: boolean): Promise<RankedDelegate['lineage'][]> {
    const indexesOf = (part: 'attestations' | 'recent_tasks'): number[] =>
      lineages.flatMap((lineage) => lineage[part].map(({ log_index }) => log_index))
    const [credentials, reports] = await Promise.all([
      this.#credentials.read(indexesOf('attestations')),
      readEntries(this.#store, withTasks ? indexesOf('recent_tasks') : []),
    ])
    const tasks = new Map(reports.map(({ index, entry }) => [index, entry as EntryOf<'observation'>]))
    return lineages.map((lineage) => ({
      ...lineage,
      attestations: lineage.attestations.map((item) => ({ ...item, jws: credentials.get(item.log_index) as string })),
      recent_tasks: withTasks
        ? lineage.recent_tasks.map(({ log_index }) => {
            const { task_id, verification_status = 'unverified' } = tasks.get(log_index) as EntryOf<'observation'>
            return { task_id, log_index, verification_status }
          })
        : undefined,
    }))
  }
}

function lineageCache(): LRUCache<Lineage, string> {
  return new LRUCache({ maxSize: CACHE_BYTES / 2, sizeCalculation: (json) => json.length })
}
