// The keys of the search index: numbers that lead to entries. They are hashes and can collide, so a reader checks what
// it finds. The database stores them, so their values never change.
import { LRUCache } from 'lru-cache'
import { sha256 } from '#platform'
import { decisionIndex, type Entry, type EntryKind, type EntryOf } from '../../protocol/stored/entries.ts'
import { type KeyMaker, PARTITIONS, type Partition } from '../../state/kinds/kind.ts'
import { KINDS, kindOf } from '../../state/kinds/table.ts'
import { possibleFallbacks } from '../../state/observations/fallbacks.ts'
import type { State } from '../../state/state.ts'
import { halfSipHash } from './half-siphash.ts'

type Hash = (text: string, seed?: number) => number

const LOW_BITS = 2 ** 20

/** FNV-1a with a final mix, for the ids that an admin chooses. */
function plainHash(text: string, seed = 0x811c9dc5): number {
  let h = seed
  for (let i = 0; i < text.length; i++) h = Math.imul(h ^ text.charCodeAt(i), 0x01000193)
  h = Math.imul(h ^ (h >>> 16), 0x85ebca6b)
  return (h ^ (h >>> 13)) >>> 0
}

export { PARTITIONS }

export const partitionOf = (kind: EntryKind): Partition => KINDS[kind].partition

/** The topic under which every entry but an observation is indexed. No party has this id. */
export const WHOLE_LOG = ''

/** The key of a party's or a contract's entries. It is negative, so that it cannot be a task's key. */
export function topicKey(partition: Partition, topic: string, hash: Hash = plainHash): number {
  return -1 - (hash(topic) * LOW_BITS + (hash(topic, 1) % (LOW_BITS / 4)) * 4 + PARTITIONS.indexOf(partition))
}

/** The key of the reports that name the decision at `index`. These rise with the log, so inserts are cheap. */
export const decisionKey = (index: number): number => 2 ** 52 + index

// A task's key is 24 bits of its id, 12 of its reporter and 16 of the delegate and skill. So one index finds a whole task,
// one reporter's part of it, or a single report.
const PER_TASK = 2 ** 28
const PER_REPORTER = 2 ** 16

const firstKey = (task: number, byReporter: number): number =>
  (task >>> 8) * PER_TASK + (byReporter >>> 20) * PER_REPORTER

/** The start of the range that `IndexKeys.task` gives for the task and reporter of `key`. */
export const firstKeyLike = (key: number): number => Math.floor(key / PER_REPORTER) * PER_REPORTER

/** Computes keys with one hash function for the ids that parties choose: those of tasks and contracts. */
export class IndexKeys implements KeyMaker {
  readonly #hash: Hash

  constructor(hash: Hash) {
    this.#hash = hash
  }

  /** The keys of a task's entries: everyone's, or one reporter's. The first of a reporter's keys leads to subtasks. */
  task(taskId: string, reporter?: string): [from: number, to: number] {
    const task = this.#hash(taskId)
    const from = firstKey(task, reporter === undefined ? 0 : this.#byReporter(taskId, task, reporter))
    return [from, from + (reporter === undefined ? PER_TASK : PER_REPORTER)]
  }

  report(reporter: string, report: { task_id: string; delegate_id: string; skill: string }): number {
    return this.#call(reporter, report.task_id, report.delegate_id, report.skill)
  }

  decision(id: string): number {
    return decisionKey(decisionIndex(id) as number)
  }

  /** The key of the decisions that gave a router's task to a delegate. */
  pick(router: string, taskId: string, delegateId: string): number {
    return this.#call(router, taskId, delegateId, '')
  }

  /**
   * A decision also gets the keys of the reports that it may turn into fallbacks. Every report looks its own key up to
   * find duplicates, and so finds the decision at no extra cost. Decisions logged under rule 1 may lack these keys.
   */
  fallbacks(decision: EntryOf<'decision'>): number[] {
    const { task_id, skill } = decision.query
    if (task_id === undefined) return []
    return possibleFallbacks(decision).map((id) => this.#call(decision.by, task_id, id, skill))
  }

  contract(partition: Partition, id: string): number {
    return topicKey(partition, `\n${id}`, this.#hash)
  }

  /** The key of the contracts that others registered in a party's name. No contract's id has a newline. */
  delegator(partyId: string): number {
    return this.contract('other', `\n${partyId}`)
  }

  /** The key of the entries that have this among their `linksOf`. It cannot be a contract's or a delegator's. */
  link(name: string): number {
    return this.contract('observation', `\n${name}`)
  }

  registration({ id, by, terms: { delegator = by } }: EntryOf<'contract'>): number[] {
    return [this.contract('other', id), ...(delegator === by ? [] : [this.delegator(delegator)])]
  }

  /** All the keys of an entry. */
  of(entry: Entry): number[] {
    const { partition, addIndexKeys } = kindOf(entry)
    const keys = partiesOf(entry).map((party) => topicKey(partition, party))
    if (entry.kind !== 'observation') keys.push(topicKey(partition, WHOLE_LOG))
    addIndexKeys?.(keys, this, entry)
    return keys
  }

  #byReporter(taskId: string, task: number, reporter: string): number {
    // Release 0.1.0 hashed the task a second time.
    return this.#hash(reporter, this.#hash === plainHash ? plainHash(taskId, 1) : task)
  }

  #call(reporter: string, taskId: string, delegateId: string, skill: string): number {
    const task = this.#hash(taskId)
    const byReporter = this.#byReporter(taskId, task, reporter)
    // These bits need no secret, since a reporter could only make its own entries collide.
    const call = plainHash(skill, plainHash(delegateId, byReporter))
    return firstKey(task, byReporter) + 1 + (call % (PER_REPORTER - 1))
  }
}

/** The keys that release 0.1.0 gave its entries. New entries do not get them, since anyone can work out a collision. */
export const UNKEYED_INDEX = new IndexKeys(plainHash)

const keyed = new LRUCache<string, IndexKeys>({
  max: 16,
  memoMethod(secret) {
    const bytes = new DataView(Uint8Array.from(sha256(`vouchlog index\n${secret}`)).buffer)
    const [k0, k1] = [bytes.getInt32(0, true), bytes.getInt32(4, true)]
    return new IndexKeys((text, seed = 0) => halfSipHash(k0, k1, seed, text))
  },
})

/** A log's secret is the salt of its entry 1, which every copy has, and only admins and auditors may read. */
export const keyedIndex = (secret: string): IndexKeys => keyed.get(secret) ?? keyed.memo(secret)

/** For the next entry. The first two come before the secret is known, and have no key that depends on it. */
export const currentIndexKeys = (state: State): IndexKeys =>
  state.size < 2 ? UNKEYED_INDEX : keyedIndex(state.settings.index_key)

/** Each way in which entries may be indexed, oldest first. A log that began under rule 1 keeps its old postings. */
export const storedIndexKeys = (state: State): IndexKeys[] =>
  state.settings.rule_index > 0 ? [UNKEYED_INDEX, currentIndexKeys(state)] : [currentIndexKeys(state)]

/** The parties whose history an entry is in: its author, and those it is about. */
export function partiesOf(entry: Entry): string[] {
  const parties = [entry.by]
  for (const member of kindOf(entry).parties) {
    const id = entry[member] as string
    if (!parties.includes(id)) parties.push(id)
  }
  return parties
}
