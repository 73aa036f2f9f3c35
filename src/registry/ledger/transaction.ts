import { sha256, toBase64url, utf8 } from '#platform'
import { fail } from '../../protocol/errors.ts'
import { extended } from '../../protocol/extended.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { parse } from '../../protocol/parse.ts'
import { ENTRY_VERSION, Entry, type EntryBody } from '../../protocol/stored/entries.ts'
import { fold } from '../../ranking/fold.ts'
import { admit } from '../../state/admit.ts'
import type { Draft } from '../../state/draft.ts'
import type { Logged } from '../../state/observations/logged.ts'
import type { Posting } from '../ports.ts'
import { currentIndexKeys } from '../search/index-keys.ts'
import type { KeyedEntries, TaskEntries } from '../search/task-entries.ts'

export interface Staged extends Logged {
  leaf: string
  annex?: string
  keys: number[]
}

/** The entries for each index key that a batch asked for: those in the store, and those staged since. */
export type Found = KeyedEntries

/** Shared by the keys that have no entry, which are nearly all. */
export const NONE = Object.freeze<Logged[]>([]) as Logged[]

export function addFound(found: Found, key: number, logged: Logged): void {
  const known = found.get(key)
  if (known?.length) known.push(logged)
  else if (known) found.set(key, [logged])
}

/**
 * A staged entry that a later write may look for, though few do. Keeping each entry's object until its batch ends would
 * make the garbage collector promote 40% more for each observation.
 */
class Unparsed implements Logged {
  readonly index: number
  readonly #leaf: string
  #entry: Entry | undefined

  constructor({ index, leaf }: Staged) {
    this.index = index
    this.#leaf = leaf
  }

  get entry(): Entry {
    this.#entry ??= JSON.parse(this.#leaf) as Entry
    return this.#entry
  }
}

/** What a batch's writes can read of the log. */
export interface LogReads {
  found: Found
  tasks(reporter: string, ids: string[]): Promise<TaskEntries>
  keys(keys: number[]): Promise<Found>
}

const UNCHECKED = new Set<Entry['kind']>(['observation', 'score', 'attestation'])
const SALT_LENGTH = 22
let salts = ''
let saltsUsed = 0

// One call to the random generator serves many entries. A call for each would add 3.5 µs, or 9%, to an observation.
function salt(): string {
  if (saltsUsed + SALT_LENGTH > salts.length) {
    salts = toBase64url(crypto.getRandomValues(new Uint8Array(12_288)))
    saltsUsed = 0
  }
  saltsUsed += SALT_LENGTH
  return salts.slice(saltsUsed - SALT_LENGTH, saltsUsed)
}

function requireWithin(text: string, limit: number, what: string): void {
  if (text.length * 3 > limit && utf8(text).length > limit)
    fail('TOO_LARGE', `${what} is over the limit of ${limit} bytes`)
}

/** One request's entries, on its batch's draft of the state. */
export class Transaction {
  readonly state: Draft
  readonly by: string
  readonly at: number
  readonly staged: Staged[] = []
  /** Postings to add for entries that are already in the log. */
  postings: Posting[] = []
  readonly #reads: LogReads

  constructor(state: Draft, by: string, at: number, reads: LogReads) {
    this.state = state
    this.by = by
    this.at = at
    this.#reads = reads
  }

  /** Appends one entry and returns its index, or throws and changes nothing. It adds the envelope to `body` itself. */
  append(body: EntryBody, freeText?: Record<string, unknown>): number {
    const entry = body as Entry
    entry.v = ENTRY_VERSION
    entry.at = this.at
    entry.by = this.by
    entry.salt = salt()
    // An entry that an audit cannot read would spoil the log for good. The most frequent kinds skip this check, and
    // the copy that it makes, since they hold only values that their requests' schemas have passed.
    if (!UNCHECKED.has(entry.kind)) parse(Entry, entry, 'the log entry')
    admit(this.state, entry)

    // The annex has a salt of its own, erased with it, so that its hash cannot be tested against guesses.
    const annex = freeText && JSON.stringify(extended(freeText, { salt: salt() }))
    if (annex) {
      requireWithin(annex, LIMITS.annexBytes, `the free text of this ${entry.kind}`)
      entry.annex = toBase64url(sha256(annex))
    }
    const leaf = JSON.stringify(entry)
    requireWithin(leaf, LIMITS.entryBytes, `the log entry for this ${entry.kind}`)

    const staged = { index: this.state.size, entry, leaf, annex, keys: currentIndexKeys(this.state).of(entry) }
    fold(this.state, entry)
    this.staged.push(staged)
    const unparsed = new Unparsed(staged)
    for (const key of staged.keys) addFound(this.#reads.found, key, unparsed)
    return staged.index
  }

  /** The entries for a key that the write named in `lookUp`, oldest first. Undefined if they are too many. */
  find(key: number): readonly Logged[] | undefined {
    return this.#reads.found.get(key)
  }

  /** The author's entries for these tasks, up to this write. The whole batch waits for the store meanwhile. */
  taskEntries(tasks: string[]): Promise<TaskEntries> {
    return this.#reads.tasks(this.by, tasks)
  }

  /** Like `find`, for keys that the write could not name beforehand. It leaves out this write's own entries. */
  lookUp(keys: number[]): Promise<Found> {
    return this.#reads.keys(keys)
  }

  rollBack(): void {
    this.state.rollBack()
    for (const { entry, keys } of this.staged) {
      for (const key of keys) this.#reads.found.get(key)?.pop()
      if (entry.kind === 'contract') this.state.contracts?.delete?.(entry.id)
    }
  }
}

export const annexOf = (reason: string | undefined): { reason: string } | undefined => (reason ? { reason } : undefined)
