// Which logged credentials name which outside lists. Only a credential's own text says, so each is read once and indexed.
import { Mutex } from 'async-mutex'
import { parseJws } from '../../credentials/jws.ts'
import { type ReadEntry, type StatusEntry, statusEntriesOf } from '../../credentials/status-entries.ts'
import { STATUS_LIMITS } from '../../protocol/limits.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import type { Attestation } from '../../state/rows.ts'
import { readEntries } from '../archive/entries.ts'
import type { Registry } from '../registry.ts'
import { yieldToEventLoop } from '../scheduling/slices.ts'

/** A credential, by its place among its skill's attestations, and its entry in the list or why it has none. */
export interface Member {
  skill: string
  place: number
  entry: Pick<StatusEntry, 'index' | 'purpose'> | string
}

/** Each issuer has one with no address, for the entries that name no list that can be held. */
export interface NamedList {
  issuer: string
  url: string | null
  members: Member[]
}

const SLICE = 500
const OVER_LIMIT = `its issuer's credentials name more than ${STATUS_LIMITS.listsPerIssuer} status lists`

class NamedLists {
  /** Lists are only added, so a place here is a cursor. */
  readonly all: NamedList[] = []
  readonly #byIssuer = new Map<string, Map<string | null, NamedList>>()
  /** By skill: how many of its attestations have been read. */
  readonly #read = new Map<string, number>()
  readonly #reading = new Mutex()

  find(issuer: string, url: string): NamedList | undefined {
    return this.#byIssuer.get(issuer)?.get(url)
  }

  catchUp({ state, store }: Registry): Promise<void> {
    return this.#reading.runExclusive(async () => {
      for (const skill of state.skills.keys) {
        for (let from = this.#read.get(skill) ?? 0; from < state.attestations(skill).size; ) {
          const table = state.attestations(skill)
          const rows = table.values.slice(from, from + SLICE)
          const outside = rows.filter(({ status_index }) => status_index === undefined)
          const stored = await readEntries(
            store,
            outside.map(({ log_index }) => log_index),
          )
          for (const [at, { entry }] of stored.entries()) {
            const { id, issuer } = outside[at] as Attestation
            const { credentialStatus } = parseJws((entry as EntryOf<'attestation'>).jws).payload as Record<
              string,
              unknown
            >
            for (const one of statusEntriesOf(credentialStatus))
              this.#add(issuer, skill, table.placeOf(id) as number, one)
          }
          from += rows.length
          this.#read.set(skill, from)
          await yieldToEventLoop()
        }
      }
    })
  }

  #add(issuer: string, skill: string, place: number, given: ReadEntry): void {
    const lists = this.#byIssuer.get(issuer) ?? new Map<string | null, NamedList>()
    const isFull = lists.size - Number(lists.has(null)) >= STATUS_LIMITS.listsPerIssuer
    const read = typeof given !== 'string' && isFull && !lists.has(given.url) ? OVER_LIMIT : given
    const url = typeof read === 'string' ? null : read.url
    let list = lists.get(url)
    if (!list) {
      list = { issuer, url, members: [] }
      this.#byIssuer.set(issuer, lists.set(url, list))
      this.all.push(list)
    }
    list.members.push({
      skill,
      place,
      entry: typeof read === 'string' ? read : { index: read.index, purpose: read.purpose },
    })
  }
}

/** The first call after a start reads every outside credential, and later calls only the new ones. */
export async function namedLists(registry: Registry): Promise<Pick<NamedLists, 'all' | 'find'>> {
  const named = registry.memo('outside-lists', 0, () => new NamedLists())
  await named.catchUp(registry)
  return named
}
