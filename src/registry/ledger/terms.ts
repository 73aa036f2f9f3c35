// The search index: 52-bit terms that lead to entries. Terms can collide, so a reader checks what it finds.
import { decisionIndex, type Entry, type EntryKind, type EntryOf } from '../../protocol/entries.ts'
import { possibleFallbacks } from '../../state/fallbacks.ts'

const LOW_BITS = 2 ** 20

/** FNV-1a with a final mix. The stored index depends on it, so it never changes. */
function hash(text: string, seed = 0x811c9dc5): number {
  let h = seed
  for (let i = 0; i < text.length; i++) h = Math.imul(h ^ text.charCodeAt(i), 0x01000193)
  h = Math.imul(h ^ (h >>> 16), 0x85ebca6b)
  return (h ^ (h >>> 13)) >>> 0
}

// A task's term is 24 bits of its id, 12 of its reporter and 16 of the delegate and skill. So lineage and duplicates share
// one index, and one reporter's entries can be read without wading through another's.
const PER_TASK = 2 ** 28
const PER_REPORTER = 2 ** 16

export type TermRange = [from: number, to: number]

const reporterHash = (taskId: string, reporter: string): number => hash(reporter, hash(taskId, 1))
const firstTerm = (taskId: string, byReporter: number): number =>
  (hash(taskId) >>> 8) * PER_TASK + (byReporter >>> 20) * PER_REPORTER

/** Of the reports in which `reporter` names the task as their parent: the first of its terms for that task. */
const subtaskTerm = (taskId: string, reporter: string): number => firstTerm(taskId, reporterHash(taskId, reporter))

/** Of the entries that name a task id: everyone's, or one reporter's. */
export function taskTerms(taskId: string, reporter?: string): TermRange {
  const from = reporter === undefined ? firstTerm(taskId, 0) : subtaskTerm(taskId, reporter)
  return [from, from + (reporter === undefined ? PER_TASK : PER_REPORTER)]
}

/** The start of the range that `taskTerms` gives for the task and reporter of `term`. */
export const firstTermLike = (term: number): number => Math.floor(term / PER_REPORTER) * PER_REPORTER

function callTerm(reporter: string, taskId: string, delegateId: string, skill: string): number {
  const byReporter = reporterHash(taskId, reporter)
  return firstTerm(taskId, byReporter) + 1 + (hash(skill, hash(delegateId, byReporter)) % (PER_REPORTER - 1))
}

export const reportTerm = (reporter: string, report: { task_id: string; delegate_id: string; skill: string }): number =>
  callTerm(reporter, report.task_id, report.delegate_id, report.skill)

/** Of the decisions that gave a router's task to a delegate. */
export const pickTerm = (router: string, taskId: string, delegateId: string): number =>
  callTerm(router, taskId, delegateId, '')

/**
 * A decision is filed with the reports that it may make fallbacks, so the look-up that every report makes for its
 * duplicates finds it at no cost. Decisions that were logged under rule 1 may lack these terms.
 */
export function fallbackTerms(decision: EntryOf<'decision'>): number[] {
  const { task_id, skill } = decision.query
  return task_id === undefined ? [] : possibleFallbacks(decision).map((id) => callTerm(decision.by, task_id, id, skill))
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
    if (entry.parent_task_id !== undefined) terms.push(subtaskTerm(entry.parent_task_id, entry.by))
    if (entry.decision_id !== undefined) terms.push(decisionTerm(decisionIndex(entry.decision_id) as number))
    return terms
  }
  terms.push(topicTerm(shelf, WHOLE_LOG))
  if (entry.kind === 'decision' && entry.query.task_id !== undefined)
    terms.push(pickTerm(entry.by, entry.query.task_id, entry.delegate_id), ...fallbackTerms(entry))
  return terms
}
