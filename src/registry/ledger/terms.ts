// The search index: 52-bit terms that lead to entries. Terms can collide, so a reader checks what it finds.
import { decisionIndex, type Entry, type EntryKind } from '../../protocol/entries.ts'

const LOW_BITS = 2 ** 20

/** FNV-1a with a final mix. The stored index depends on it, so it never changes. */
function hash(text: string, seed = 0x811c9dc5): number {
  let h = seed
  for (let i = 0; i < text.length; i++) h = Math.imul(h ^ text.charCodeAt(i), 0x01000193)
  h = Math.imul(h ^ (h >>> 16), 0x85ebca6b)
  return (h ^ (h >>> 13)) >>> 0
}

/** Everything about one task id lies in this range of terms, so lineage and duplicates share one index. */
export function taskTerms(taskId: string): [from: number, to: number] {
  const from = hash(taskId) * LOW_BITS
  return [from, from + LOW_BITS]
}

export function reportTerm(reporter: string, report: { task_id: string; delegate_id: string; skill: string }): number {
  const low = hash(report.skill, hash(report.delegate_id, hash(reporter, hash(report.task_id, 1))))
  return hash(report.task_id) * LOW_BITS + (low % LOW_BITS)
}

/** Of the reports that name the decision at `index`. Above the tasks, and in order, so that adding one is cheap. */
export const decisionTerm = (index: number): number => 2 ** 52 + index

/** The frequent kinds are filed apart, so that looking for the rare ones never wades through them. */
export const SHELVES = ['observation', 'decision', 'attestation', 'other'] as const
export type Shelf = (typeof SHELVES)[number]

export const shelfOf = (kind: EntryKind): Shelf =>
  kind === 'observation' || kind === 'decision' || kind === 'attestation' ? kind : 'other'

/** The topic of every entry but an observation. No party has this id. */
export const WHOLE_LOG = ''

export const contractTopic = (id: string): string => `\n${id}`

/** Negative, to stay clear of the tasks. */
export function topicTerm(shelf: Shelf, topic: string): number {
  return -1 - (hash(topic) * LOW_BITS + (hash(topic, 1) % (LOW_BITS / 4)) * 4 + SHELVES.indexOf(shelf))
}

/** The parties whose history an entry is in: its author, and those it is about. */
export function partiesOf(entry: Entry): string[] {
  const parties = [entry.by]
  const add = (id: string): unknown => parties.includes(id) || parties.push(id)
  if ('delegate_id' in entry) add(entry.delegate_id)
  if ('issuer' in entry) add(entry.issuer)
  if ('id' in entry && entry.kind !== 'contract') add(entry.id)
  return parties
}

export function termsOf(entry: Entry): number[] {
  const shelf = shelfOf(entry.kind)
  const terms = partiesOf(entry).map((party) => topicTerm(shelf, party))
  const contractId =
    entry.kind === 'observation' ? entry.contract_id : entry.kind === 'decision' ? entry.query.contract_id : undefined
  if (contractId !== undefined) terms.push(topicTerm(shelf, contractTopic(contractId)))
  if (entry.kind === 'observation') {
    terms.push(reportTerm(entry.by, entry))
    if (entry.parent_task_id !== undefined) terms.push(taskTerms(entry.parent_task_id)[0])
    if (entry.decision_id !== undefined) terms.push(decisionTerm(decisionIndex(entry.decision_id) as number))
    return terms
  }
  terms.push(topicTerm(shelf, WHOLE_LOG))
  if (entry.kind === 'decision' && entry.query.task_id !== undefined) terms.push(taskTerms(entry.query.task_id)[0])
  return terms
}
