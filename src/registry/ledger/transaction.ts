import { sha256, toBase64url, utf8 } from '#platform'
import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { parse } from '../../protocol/parse.ts'
import { ENTRY_VERSION, Entry, type EntryBody } from '../../protocol/stored/entries.ts'
import { fold } from '../../ranking/fold.ts'
import { admit } from '../../state/admit.ts'
import type { Draft } from '../../state/draft.ts'
import type { Logged } from '../archive/entries.ts'
import type { Posting } from '../ports.ts'
import { currentIndexKeys } from '../search/index-keys.ts'
import type { TaskEntries } from '../search/task-entries.ts'

export interface Staged extends Logged {
  leaf: string
  annex?: string
  terms: number[]
}

/** Entries by term, for the terms that a batch asked for: those in the store, and those staged since. */
export type Found = Map<number, Logged[]>

/** Shared by the terms that have no entry, which are nearly all. */
export const NONE = Object.freeze<Logged[]>([]) as Logged[]

export function addFound(found: Found, term: number, logged: Logged): void {
  const known = found.get(term)
  if (known?.length) known.push(logged)
  else if (known) found.set(term, [logged])
}

/** A staged entry that a later write may look for. Few do, and keeping its object would cost the collector 500 bytes. */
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
export interface Sources {
  found: Found
  trails(reporter: string, tasks: string[]): Promise<TaskEntries>
}

const SALT_LENGTH = 22
let salts = ''
let saltsUsed = 0

// One call to the system's generator serves many entries.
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

/** A JWS that has been read or signed here needs no escaping, and looking for any takes longer than all the rest. */
function textOf(entry: Entry): string {
  if (entry.kind !== 'attestation') return JSON.stringify(entry)
  const { jws } = entry
  const rest = JSON.stringify(Object.assign(entry, { jws: undefined }))
  Object.assign(entry, { jws })
  return `${rest.slice(0, -1)},"jws":"${jws}"}`
}

/** One request's entries, on its batch's draft of the state. */
export class Transaction {
  readonly state: Draft
  readonly by: string
  readonly at: number
  readonly staged: Staged[] = []
  /** To add for entries that are already in the log. */
  postings: Posting[] = []
  readonly #found: Found
  readonly #trails: Sources['trails']

  constructor(state: Draft, by: string, at: number, { found, trails }: Sources) {
    this.state = state
    this.by = by
    this.at = at
    this.#found = found
    this.#trails = trails
  }

  /** Appends one entry and returns its index, or throws and changes nothing. It takes `body` over. */
  append(body: EntryBody, freeText?: Record<string, unknown>): number {
    const entry = body as Entry
    entry.v = ENTRY_VERSION
    entry.at = this.at
    entry.by = this.by
    entry.salt = salt()
    // An entry that an audit cannot read spoils the log for good. These two hold only what their requests' schemas passed.
    if (entry.kind !== 'observation' && entry.kind !== 'attestation') parse(Entry, entry, 'the log entry')
    admit(this.state, entry)

    // The annex has a salt of its own, erased with it, so that its hash cannot be tested against guesses.
    const annex = freeText && JSON.stringify({ ...freeText, salt: salt() })
    if (annex) {
      requireWithin(annex, LIMITS.annexBytes, `the free text of this ${entry.kind}`)
      entry.annex = toBase64url(sha256(annex))
    }
    const leaf = textOf(entry)
    requireWithin(leaf, LIMITS.entryBytes, `the log entry for this ${entry.kind}`)

    const staged = { index: this.state.size, entry, leaf, annex, terms: currentIndexKeys(this.state).of(entry) }
    fold(this.state, entry)
    this.staged.push(staged)
    const unparsed = new Unparsed(staged)
    for (const term of staged.terms) addFound(this.#found, term, unparsed)
    return staged.index
  }

  /** The entries that have a term which the write named in `lookUp`, oldest first. Nothing, if they are too many. */
  find(term: number): readonly Logged[] | undefined {
    return this.#found.get(term)
  }

  /** Its party's entries for these tasks, up to this write. The whole batch waits for the store meanwhile. */
  trails(tasks: string[]): Promise<TaskEntries> {
    return this.#trails(this.by, tasks)
  }

  rollBack(): void {
    this.state.rollBack()
    for (const { entry, terms } of this.staged) {
      for (const term of terms) this.#found.get(term)?.pop()
      if (entry.kind === 'contract') this.state.contracts?.delete?.(entry.id)
    }
  }
}

export const annexOf = (reason: string | undefined): { reason: string } | undefined => (reason ? { reason } : undefined)
