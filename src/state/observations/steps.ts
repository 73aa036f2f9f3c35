// A report's place in a cascade. The registry marks reports by this rule, and an auditor runs it again.
import type { Step } from '../../protocol/stored/entries.ts'
import { type Precedents, tasksOf } from './fallbacks.ts'
import { isReport, type ObservationBody } from './logged.ts'

/** More failures than this before a call tell little more of how hard its task is. */
const EARLIER_STEPS = 4

/** `report` already has its fallback mark. Only one that names a cascade's decision has a step. */
export function stepOf(
  report: ObservationBody,
  { earlier, named, history }: Omit<Precedents, 'rule_index'>,
): Step | undefined {
  const marked = earlier.at(-1)?.entry.step
  if (marked || named?.entry.query.strategy !== 'cascade' || named.entry.query.skill !== report.skill) return marked
  const tasks = tasksOf(report, named.entry)
  const answered = (report.fallback ? history : [])
    .filter(isReport)
    .filter(
      ({ entry }) => entry.skill === report.skill && tasks.includes(entry.task_id) && entry.outcome !== 'unavailable',
    )
    .map(({ entry }) => entry.delegate_id)
  const after = [...new Set(answered)].filter((id) => id !== report.delegate_id).slice(-EARLIER_STEPS)
  return { after, budget_usd: named.entry.query.budget_usd }
}
