// Explanations of decisions and tasks: finding their entries, and the state that each decision saw.

import { fail, quote } from '../../../protocol/errors.ts'
import type { DecisionExplanation } from '../../../protocol/routes/audit.ts'
import { decisionId, decisionIndex } from '../../../protocol/stored/entries.ts'
import { toTime } from '../../../protocol/values.ts'
import {
  DECISIONS_EXPLAINED,
  explainDecision,
  explainTask,
  fieldOf,
  type Trail,
} from '../../../read-models/explanation.ts'
import { type Decided, isDecision, isReport, type Logged } from '../../../state/observations/logged.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import { forbid, oversees } from '../../access/access.ts'
import { disclosedLineage } from '../../access/disclosure.ts'
import { readEntries } from '../../archive/entries.ts'
import type { Call, Handlers } from '../../call.ts'
import { withRankings } from '../../past/as-of.ts'
import type { Registry } from '../../registry.ts'
import { decisionKey } from '../../search/index-keys.ts'
import { scanTask } from '../../search/task-index.ts'
import { describeDecision, readDecision } from '../routing/decisions.ts'

const ENTRIES_PER_TASK = 10_000

const inOrder = (indexes: number[]): number[] => [...new Set(indexes)].sort((a, b) => a - b)

async function trailOf({ store, state }: Registry, taskId: string, router?: string): Promise<Trail> {
  const limit = ENTRIES_PER_TASK + 1
  const indexes = await scanTask(store, state, taskId, { reporter: router, withoutSubtasks: true, limit })
  if (indexes.length > ENTRIES_PER_TASK) {
    const advice = router === undefined ? 'name its router' : 'explain it from an export'
    fail('TOO_LARGE', `over ${ENTRIES_PER_TASK} entries name the task ${quote(taskId)}: ${advice}`)
  }
  const read = async (some: number[]): Promise<Logged[]> =>
    (await readEntries(store, inOrder(some.filter((index) => index < state.size)))).filter(
      ({ entry }) => router === undefined || entry.by === router,
    )
  const found = await read(indexes)
  const reports = found.filter(isReport).filter(({ entry }) => entry.task_id === taskId)
  const asked = found.filter(isDecision).filter(({ entry }) => entry.query.task_id === taskId)
  const named = reports.flatMap(({ entry }) => decisionIndex(entry.decision_id ?? '') ?? [])
  const decisions = (await read([...asked.map(({ index }) => index), ...named])).filter(isDecision)
  return { state, decisions, reports }
}

/** The task of the first report that names the decision. */
async function taskNaming({ store, state }: Registry, { index }: Decided): Promise<string | undefined> {
  const first = await store.scan(decisionKey(index), { from: index, to: state.size, limit: 1, newestFirst: false })
  const found: Logged[] = await readEntries(store, first)
  return found.find(isReport)?.entry.task_id
}

/** A retry is reported under a task id of its own, and names the decision that was made for its task. */
async function withRetries({ store, state }: Registry, trail: Trail, { index, entry }: Decided): Promise<Trail> {
  if (entry.query.task_id === undefined) return trail
  const range = { from: index, to: state.size, limit: ENTRIES_PER_TASK + 1, newestFirst: false }
  const naming = await store.scan(decisionKey(index), range)
  if (naming.length > ENTRIES_PER_TASK) {
    fail('TOO_LARGE', `over ${ENTRIES_PER_TASK} reports name ${decisionId(index)}: explain it from an export`)
  }
  const known = new Set(trail.reports.map((report) => report.index))
  const found: Logged[] = await readEntries(
    store,
    naming.filter((other) => !known.has(other)),
  )
  return { ...trail, reports: [...trail.reports, ...found.filter(isReport)].sort((a, b) => a.index - b.index) }
}

async function explained(call: Call, trail: Trail, decided: Decided): Promise<DecisionExplanation> {
  const { registry, caller } = call
  const { log_size, at, query, by } = decided.entry
  const router = requireParty(registry.state, by)
  const field = await withRankings(
    registry,
    query.skill,
    router,
    { as_of: toTime(at), log_size },
    ({ state, ranker }) => fieldOf(state, ranker, decided),
  )
  for (const one of field.candidates) one.lineage = disclosedLineage(registry.state, caller, one.lineage)
  return explainDecision(await withRetries(registry, trail, decided), decided, describeDecision(call, decided), field)
}

export const explanationHandlers = {
  async explainDecision(call, { id }) {
    const { registry } = call
    const decided = await readDecision(call, id)
    const taskId = decided.entry.query.task_id ?? (await taskNaming(registry, decided))
    const trail = taskId
      ? await trailOf(registry, taskId, decided.entry.by)
      : { state: registry.state, decisions: [decided], reports: [] }
    return explained(call, trail, decided)
  },

  async explainTask(call, { id, router = oversees(call.caller) ? undefined : call.caller.id }) {
    const { registry, caller } = call
    if (!oversees(caller) && router !== caller.id) forbid(caller, "read another router's tasks")
    if (router !== undefined) requireParty(registry.state, router)
    const trail = await trailOf(registry, id, router)
    const decisions = []
    for (const decided of trail.decisions.slice(-DECISIONS_EXPLAINED)) {
      decisions.push(await explained(call, trail, decided))
    }
    return explainTask(id, trail, decisions)
  },
} satisfies Partial<Handlers>
