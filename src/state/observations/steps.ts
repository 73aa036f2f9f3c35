// A report's place in a cascade. The registry marks reports by this rule, and an auditor runs it again.
import type { EntryOf, Step } from '../../protocol/stored/entries.ts'
import { decisionBehind, type Precedents, tasksOf } from './fallbacks.ts'
import { isDecision, isReport, type ObservationBody } from './logged.ts'

/** More failures than this before a call tell little more of how hard its task is. */
const EARLIER_STEPS = 4

/** The step that comes between the delegates in `after` and those in `later`. */
export const stepAt = (after: string[], later: string[], budget_usd: number | undefined): Step => ({
  after: after.slice(-EARLIER_STEPS),
  budget_usd,
  has_next: later.length > 0 || undefined,
})

/** The decision that a report names. A first report that names none is matched by its task id. */
function decisionOf(report: ObservationBody, { earlier, named, history }: Precedents): EntryOf<'decision'> | undefined {
  if (report.decision_id !== undefined || earlier.length > 0) return named?.entry
  const decisions = history.filter(isDecision).filter(({ entry }) => entry.query.skill === report.skill)
  return decisionBehind(report, decisions)?.entry
}

/** `report` already has its fallback mark. It has a step only if its decision is a cascade. */
export function stepOf(report: ObservationBody, precedents: Precedents): Step | undefined {
  const marked = precedents.earlier.at(-1)?.entry.step
  if (marked) return marked
  const decision = decisionOf(report, precedents)
  if (decision?.query.strategy !== 'cascade' || decision.query.skill !== report.skill) return undefined
  const tasks = tasksOf(report, decision)
  const answered = (report.fallback ? precedents.history : [])
    .filter(isReport)
    .filter(
      ({ entry }) => entry.skill === report.skill && tasks.includes(entry.task_id) && entry.outcome !== 'unavailable',
    )
    .map(({ entry }) => entry.delegate_id)
  // Reports can arrive out of order, and a step never comes after one that its plan puts later.
  const plan = [decision.delegate_id, ...decision.fallbacks]
  const place = plan.indexOf(report.delegate_id)
  const later = place < 0 ? [] : plan.slice(place + 1)
  const after = [...new Set(answered)].filter((id) => id !== report.delegate_id && !later.includes(id))
  return stepAt(after, later, decision.query.budget_usd)
}
