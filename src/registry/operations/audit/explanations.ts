// Explanations of decisions and tasks: finding their entries, and the state that each decision saw.

import { fail, quote } from '../../../protocol/errors.ts'
import type { DecisionExplanation } from '../../../protocol/routes/audit.ts'
import { decisionId, decisionIndex } from '../../../protocol/stored/entries.ts'
import { toTime } from '../../../protocol/values.ts'
import { candidatesOf, DECISIONS_EXPLAINED, explainDecision, explainTask } from '../../../read-models/explanation.ts'
import { type HistoryScope, historyFrom, isInScope, type TaskHistory } from '../../../read-models/task-history.ts'
import { isReport, type Logged, type LoggedDecision } from '../../../state/observations/logged.ts'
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

async function readHistory({ store, state }: Registry, taskId: string, router?: string): Promise<TaskHistory> {
  const limit = ENTRIES_PER_TASK + 1
  const indexes = await scanTask(store, state, taskId, { reporter: router, withoutSubtasks: true, limit })
  if (indexes.length > ENTRIES_PER_TASK) {
    const advice = router === undefined ? 'name its router' : 'explain it from an export'
    fail('TOO_LARGE', `over ${ENTRIES_PER_TASK} entries name the task ${quote(taskId)}: ${advice}`)
  }
  const scope: HistoryScope = { tasks: new Set([taskId]), decisions: new Set(), router }
  const read = async (some: number[]): Promise<Logged[]> => {
    const logged = [...new Set(some)].filter((index) => index < state.size)
    return (await readEntries(store, logged)).filter((one) => isInScope(scope, one))
  }
  const found = await read(indexes)
  for (const { entry } of found.filter(isReport)) scope.decisions.add(entry.decision_id)
  const named = await read([...scope.decisions].flatMap((id = '') => decisionIndex(id) ?? []))
  return historyFrom(state, [...found, ...named])
}

/** The task of the first report that names the decision. */
async function taskNaming({ store, state }: Registry, { index }: LoggedDecision): Promise<string | undefined> {
  const first = await store.scan(decisionKey(index), { from: index, to: state.size, limit: 1, newestFirst: false })
  return (await readEntries(store, first)).find(isReport)?.entry.task_id
}

/** A retry is reported under a task id of its own, and names the decision that was made for its task. */
async function withRetries(
  { store, state }: Registry,
  history: TaskHistory,
  { index, entry }: LoggedDecision,
): Promise<TaskHistory> {
  if (entry.query.task_id === undefined) return history
  const range = { from: index, to: state.size, limit: ENTRIES_PER_TASK + 1, newestFirst: false }
  const naming = await store.scan(decisionKey(index), range)
  if (naming.length > ENTRIES_PER_TASK) {
    fail('TOO_LARGE', `over ${ENTRIES_PER_TASK} reports name ${decisionId(index)}: explain it from an export`)
  }
  return historyFrom(state, [
    ...history.decisions,
    ...history.reports,
    ...(await readEntries(store, naming)).filter(isReport),
  ])
}

async function explained(call: Call, history: TaskHistory, decided: LoggedDecision): Promise<DecisionExplanation> {
  const { registry, caller } = call
  const { log_size, at, query, by } = decided.entry
  const router = requireParty(registry.state, by)
  const asOf = { as_of: toTime(at), log_size }
  const ranking = await withRankings(registry, query.skill, router, asOf, ({ state, ranker }) =>
    candidatesOf(state, ranker, decided),
  )
  for (const one of ranking.candidates) one.lineage = disclosedLineage(registry.state, caller, one.lineage)
  return explainDecision(
    await withRetries(registry, history, decided),
    decided,
    describeDecision(call, decided),
    ranking,
  )
}

export const explanationHandlers = {
  async explainDecision(call, { id }) {
    const { registry } = call
    const decided = await readDecision(call, id)
    const taskId = decided.entry.query.task_id ?? (await taskNaming(registry, decided))
    const history = taskId
      ? await readHistory(registry, taskId, decided.entry.by)
      : historyFrom(registry.state, [decided])
    return explained(call, history, decided)
  },

  async explainTask(call, { id, router = oversees(call.caller) ? undefined : call.caller.id }) {
    const { registry, caller } = call
    if (!oversees(caller) && router !== caller.id) forbid(caller, "read another router's tasks")
    if (router !== undefined) requireParty(registry.state, router)
    const history = await readHistory(registry, id, router)
    const decisions = []
    for (const decided of history.decisions.slice(-DECISIONS_EXPLAINED)) {
      decisions.push(await explained(call, history, decided))
    }
    return explainTask(id, history, decisions)
  },
} satisfies Partial<Handlers>
