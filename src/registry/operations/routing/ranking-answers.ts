// Rankings as JSON, put together from pieces that are kept.
import { utf8 } from '#platform'
import { LIMITS } from '../../../protocol/limits.ts'
import type { Placing, RankedDelegate } from '../../../protocol/rankings.ts'
import type { Ranking } from '../../../protocol/routes/routing.ts'
import type { EntryOf } from '../../../protocol/stored/entries.ts'
import { findAttestation } from '../../../state/attestations/attestations.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { mayKnowReporter, mayKnowSources, oversees, VISITOR } from '../../access/access.ts'
import { disclosedLineage } from '../../access/disclosure.ts'
import { readEntries } from '../../archive/entries.ts'
import type { StoredCredentials } from '../../archive/stored-credentials.ts'
import { Serialised } from '../../call.ts'
import type { Store } from '../../ports.ts'

type Lineage = Placing['lineage']

/** Pieces are counted as if they were not shared, which also covers an encoded copy. */
const CACHE_LENGTH = 16 * 1024 * 1024

/** The placings that are kept for all audiences may take this many times the room of the answers. */
const PLACINGS_PER_ANSWER = 4

/** The pieces are shared between answers. Whole, each is tens of kilobytes that the collector would have to move. */
type Pieces = readonly string[]

interface Kept {
  until: number
  pieces: Pieces
  /** Made when it is asked for again, and then sent as it is. */
  encoded?: Serialised
}

/** A placing after its rank, as JSON. It holds while the reporters behind it stay in their domains. */
interface Piece {
  json: string
  reporters: Party[]
  /** Of the parties, when that was last so. */
  revision: number
}

/** Callers that are shown the same. */
function audienceOf(caller: Party): string {
  if (caller === VISITOR || oversees(caller)) return caller === VISITOR ? 'visitors' : 'overseers'
  return `${caller.role === 'delegate'}\n${caller.trust_domain}`
}

/** Concatenated and not joined, so that the text is copied only as it is sent. */
export const answerFrom = (pieces: Pieces): Serialised => new Serialised(pieces.reduce((text, piece) => text + piece))

export class RankingAnswers {
  readonly #store: Store
  readonly #state: State
  readonly #credentials: StoredCredentials
  /** Answers for one size of the log. They are dropped as soon as it grows, while they are still cheap to collect. */
  #kept = { size: 0, length: 0, answers: new Map<string, Kept>() }
  /** The ranker keeps one lineage object for as long as the rest of its placing is unchanged. */
  readonly #audiences = new Map<string, WeakMap<Lineage, Piece>>()
  /** Of the pieces made since the audiences were last emptied. */
  #piecesLength = 0

  readonly #maxLength: number

  constructor(store: Store, state: State, credentials: StoredCredentials, maxLength = CACHE_LENGTH) {
    this.#maxLength = maxLength
    this.#state = state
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

  async serialise(head: Omit<Ranking, 'delegates'>, placings: Placing[], caller: Party): Promise<Pieces> {
    if (this.#piecesLength > PLACINGS_PER_ANSWER * this.#maxLength) {
      this.#audiences.clear()
      this.#piecesLength = 0
    }
    const audience = audienceOf(caller)
    const cache = this.#audiences.get(audience) ?? new WeakMap<Lineage, Piece>()
    this.#audiences.set(audience, cache)
    const missing = placings.filter(({ lineage }) => !this.#holds(cache.get(lineage)))
    if (missing.length > 0) await this.#complete(missing, caller, cache)
    const pieces = [`${JSON.stringify(head).slice(0, -1)},"delegates":[`]
    for (const { rank, lineage } of placings) {
      pieces.push(`${pieces.length > 1 ? ',' : ''}{"rank":${rank},`, (cache.get(lineage) as Piece).json)
    }
    pieces.push(']}')
    return pieces
  }

  #holds(piece: Piece | undefined): boolean {
    const { parties } = this.#state
    if (!piece || piece.revision === parties.revision) return !!piece
    if (piece.reporters.some(({ id, trust_domain }) => parties.get(id)?.trust_domain !== trust_domain)) return false
    piece.revision = parties.revision
    return true
  }

  /** Adds what the state does not hold: the credentials themselves, and the ids of recent tasks. */
  async #complete(placings: Placing[], caller: Party, cache: WeakMap<Lineage, Piece>): Promise<void> {
    const state = this.#state
    const withTasks = caller.role !== 'delegate'
    const indexesOf = (part: 'attestations' | 'recent_tasks'): number[] =>
      placings.flatMap(({ lineage }) => lineage[part].map(({ log_index }) => log_index))
    const [credentials, reports] = await Promise.all([
      this.#credentials.read(indexesOf('attestations')),
      readEntries(this.#store, withTasks ? indexesOf('recent_tasks') : []),
    ])
    const tasks = new Map(reports.map(({ index, entry }) => [index, entry as EntryOf<'observation'>]))
    for (const placing of placings) {
      const { attestations, observations, alarms = [], recent_tasks } = placing.lineage
      const named = [...observations, ...alarms].map(({ source }) => source)
      const lineage: RankedDelegate['lineage'] = {
        ...disclosedLineage(state, caller, placing.lineage),
        attestations: attestations.map((item) => {
          const observed = findAttestation(state, item.id)?.observed
          for (const { source } of observed?.sources ?? []) named.push(source)
          const isShown = mayKnowSources(state, caller, observed)
          return { ...item, jws: isShown ? (credentials.get(item.log_index) as string) : '' }
        }),
        recent_tasks: withTasks
          ? recent_tasks.flatMap(({ log_index }) => {
              const { by, task_id, verification_status = 'unverified' } = tasks.get(log_index) as EntryOf<'observation'>
              named.push(by)
              return mayKnowReporter(caller, requireParty(state, by)) ? { task_id, log_index, verification_status } : []
            })
          : undefined,
      }
      const json = JSON.stringify({ ...placing, rank: undefined, lineage }).slice(1)
      this.#piecesLength += json.length
      cache.set(placing.lineage, {
        json,
        reporters: [...new Set(named)].flatMap((id) => state.parties.get(id) ?? []),
        revision: state.parties.revision,
      })
    }
  }
}
