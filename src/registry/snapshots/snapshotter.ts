// When to take a snapshot, and how to write it while requests go on.
import type { State } from '../../state/state.ts'
import type { Table } from '../../state/table.ts'
import type { Store } from '../ports.ts'
import { codecOf } from './codecs.ts'
import { PART_LENGTH, type Part, type Row, readManifest, writeManifest, writePart } from './format.ts'

/** A snapshot waits until it rewrites no more than this much text for each entry since the last. */
const LENGTH_PER_ENTRY = 600
const PARTS_AT_ONCE = 64

/** The places of consecutive rows that have to be written. */
interface Run {
  from: number
  to: number
}

interface Changes {
  name: string
  table: Table<unknown>
  kept: Part[]
  runs: Run[]
  /** The length of the parts that the runs replace. */
  outdated: number
}

function changesTo(name: string, table: Table<unknown>, saved: Part[] = []): Changes {
  const changes: Changes = { name, table, kept: [], runs: [], outdated: 0 }
  const rewrite = (from: number, to: number): void => {
    const last = changes.runs.at(-1)
    if (last?.to === from) last.to = to
    else if (from < to) changes.runs.push({ from, to })
  }
  let end = 0
  for (const part of saved) {
    end = part.first + part.rows
    // A short last part is filled up, or a slowly growing table would end in many tiny parts.
    const isShort = part === saved.at(-1) && part.length < PART_LENGTH && end < table.size
    if (isShort || table.changedAt.slice(part.first, end).some((index) => index >= part.savedAt)) {
      rewrite(part.first, end)
      changes.outdated += part.length
    } else changes.kept.push(part)
  }
  rewrite(end, table.size)
  return changes
}

interface Copy extends Pick<Table<unknown>, 'keys' | 'values' | 'changedAt'> {
  name: string
  from: number
}

/** Rows are immutable, so these shallow copies stay consistent while writes go on. */
const copiesOf = ({ name, table: { keys, values, changedAt }, runs }: Changes): Copy[] =>
  runs.map(({ from, to }) => ({
    name,
    from,
    keys,
    values: values.slice(from, to),
    changedAt: changedAt.slice(from, to),
  }))

function* partsOf(copies: Copy[], savedAt: number): Generator<{ name: string; part: Part; lines: string[] }> {
  for (const { name, from, keys, values, changedAt } of copies) {
    const { pack } = codecOf(name)
    for (let next = 0; next < values.length; ) {
      const part = { savedAt, first: from + next, rows: 0, length: 0 }
      const lines: string[] = []
      for (; next < values.length && part.length < PART_LENGTH; next++) {
        const row: Row = [changedAt[next] as number, keys[from + next] as string, pack(values[next])]
        const line = JSON.stringify(row)
        part.rows = lines.push(line)
        part.length += line.length
      }
      yield { name, part, lines }
    }
  }
}

export class Snapshotter {
  readonly #store: Store
  readonly #state: State
  readonly #minimumTail: number
  #due = 0
  #saving: Promise<void> | undefined
  #stopped = false

  constructor(store: Store, state: State, minimumTail: number) {
    this.#store = store
    this.#state = state
    this.#minimumTail = minimumTail
  }

  /** Starts a snapshot if the tail has grown long. */
  consider(): Promise<void> | undefined {
    if (this.#saving || this.#stopped || this.#state.size < this.#due) return undefined
    this.#saving = this.#saveIfDue().finally(() => {
      this.#saving = undefined
    })
    return this.#saving
  }

  async stop(): Promise<void> {
    this.#stopped = true
    await this.#saving?.catch(() => {})
  }

  async #saveIfDue(): Promise<void> {
    const state = this.#state
    this.#due = state.size + this.#minimumTail
    // Another replica, or this one before a restart, may have saved it.
    const latest = await readManifest(this.#store, state.size)
    const changes = [...state.tables].map(([name, table]) => changesTo(name, table, latest?.tables.get(name)))
    const outdated = changes.reduce((sum, { outdated }) => sum + outdated, 0)
    const tail = Math.max(this.#minimumTail, outdated / LENGTH_PER_ENTRY)
    const due = (latest?.size ?? 0) + tail
    this.#due = state.size < due ? due : state.size + this.#minimumTail
    if (state.size >= due) await this.#save(changes, tail)
  }

  async #save(changes: Changes[], tail: number): Promise<void> {
    const { size, at } = this.#state
    const tables = new Map(changes.map(({ name, kept }) => [name, kept]))
    const copies = changes.flatMap(copiesOf)
    const total = copies.reduce((sum, { values }) => sum + values.length, 0)
    let done = 0
    let writing: Promise<void>[] = []
    for (const { name, part, lines } of partsOf(copies, size)) {
      tables.get(name)?.push(part)
      writing.push(writePart(this.#store, name, part, lines))
      done += part.rows
      // Writing one part at a time leaves room for requests. Under heavy load several go at once, so that this snapshot
      // ends before the next is due.
      const isBehind = done < (1.25 * total * (this.#state.size - size)) / tail
      if (isBehind && writing.length < PARTS_AT_ONCE) continue
      await Promise.all(writing)
      writing = []
      if (this.#stopped) return
    }
    await Promise.all(writing)
    for (const parts of tables.values()) parts.sort((a, b) => a.first - b.first)
    await writeManifest(this.#store, { size, at, tables })
  }
}
