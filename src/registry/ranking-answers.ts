// Rankings as JSON, put together from pieces that are kept.
import { utf8 } from '#platform'
import type { EntryOf } from '../protocol/entries.ts'
import { LIMITS } from '../protocol/limits.ts'
import type { Placing, RankedDelegate } from '../protocol/rankings.ts'
import type { Ranking } from '../protocol/routes/routing.ts'
import { Serialised } from './call.ts'
import { readEntries } from './ledger/archive.ts'
import type { Store } from './ports.ts'
import type { StoredCredentials } from './stored-credentials.ts'

type Lineage = Placing['lineage']

/** Pieces are counted as if they were not shared, which also covers an encoded copy. */
const CACHE_LENGTH = 16 * 1024 * 1024

/** The pieces are shared between answers. Whole, each is tens of kilobytes that the collector would have to move. */
type Pieces = readonly string[]

interface Kept {
  until: number
  pieces: Pieces
  /** Made when it is asked for again, and then sent as it is. */
  encoded?: Serialised
}

/** Concatenated and not joined, so that the text is copied only as it is sent. */
export const answerFrom = (pieces: Pieces): Serialised => new Serialised(pieces.reduce((text, piece) => text + piece))

export class RankingAnswers {
  readonly #store: Store
  readonly #credentials: StoredCredentials
  /** Answers for one size of the log. They are dropped as soon as it grows, while they are still cheap to collect. */
  #kept = { size: 0, length: 0, answers: new Map<string, Kept>() }
  /** A placing after its rank, as JSON. The ranker keeps one lineage object for as long as the rest is unchanged. */
  readonly #withTasks = new WeakMap<Lineage, string>()
  readonly #withoutTasks = new WeakMap<Lineage, string>()

  readonly #maxLength: number

  constructor(store: Store, credentials: StoredCredentials, maxLength = CACHE_LENGTH) {
    this.#maxLength = maxLength
    this.#store = store
    this.#credentials = credentials
  }

  /** The answer to the same question, while the log has not grown and nothing in it has expired. */
  recall(question: string, size: number, time: number): Serialised | undefined {
    const kept = this.#kept.size === size ? this.#kept.answers.get(question) : undefined
    // An answer lives for a second at most, so one that is far from its end was given under a clock that was ahead.
    if (!kept || time >= kept.until || time < kept.until - LIMITS.clockSkewMs) return undefined
    kept.encoded ??= new Serialised(utf8(kept.pieces.join('')))
    return kept.encoded
  }

  keep(question: string, size: number, until: number, pieces: Pieces): void {
    if (size !== this.#kept.size || this.#kept.length > this.#maxLength)
      this.#kept = { size, length: 0, answers: new Map() }
    this.#kept.length += pieces.reduce((length, piece) => length + piece.length, question.length)
    this.#kept.answers.set(question, { until, pieces })
  }

  async serialise(head: Omit<Ranking, 'delegates'>, placings: Placing[], withTasks: boolean): Promise<Pieces> {
    const cache = withTasks ? this.#withTasks : this.#withoutTasks
    const missing = placings.filter(({ lineage }) => !cache.has(lineage))
    const completed =
      missing.length > 0
        ? await this.#complete(
            missing.map(({ lineage }) => lineage),
            withTasks,
          )
        : []
    for (const [place, placing] of missing.entries()) {
      cache.set(placing.lineage, JSON.stringify({ ...placing, rank: undefined, lineage: completed[place] }).slice(1))
    }
    const pieces = [`${JSON.stringify(head).slice(0, -1)},"delegates":[`]
    for (const { rank, lineage } of placings) {
      pieces.push(`${pieces.length > 1 ? ',' : ''}{"rank":${rank},`, cache.get(lineage) as string)
    }
    pieces.push(']}')
    return pieces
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
