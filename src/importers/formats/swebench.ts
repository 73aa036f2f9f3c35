// The report that the SWE-bench harness writes at the end of an evaluation.
import { z } from 'zod'
import { parse } from '../../protocol/parse.ts'
import { plural } from '../../protocol/text/words.ts'
import { Count } from '../../protocol/values.ts'
import { refuse, refuseAsEmpty } from '../errors.ts'
import { TaskScores } from '../values/task-scores.ts'
import { shortfall } from '../values/task-set.ts'
import { describeErrors, type Measurement, onlyMetric, type ReadContext } from './reader.ts'

const Ids = z.array(z.string()).default([])
const Report = z.object({
  total_instances: Count,
  submitted_instances: Count.optional(),
  resolved_instances: Count,
  error_instances: Count.default(0),
  resolved_ids: Ids,
  unresolved_ids: Ids,
  error_ids: Ids,
  empty_patch_ids: Ids,
  incomplete_ids: Ids,
})

/** As on SWE-bench's leaderboard, the score is the share of all instances that were resolved. */
export function readSwebenchReport(document: unknown, { settings, tasks, note }: ReadContext): Measurement[] {
  const report = parse(Report, document, 'the report', 'INVALID_FILE')
  const { total_instances: total, submitted_instances: submitted = total, resolved_instances, error_instances } = report
  if (settings.tasks && !tasks.has(undefined)) return []
  const metric = onlyMetric('resolved', settings)
  if (total === 0 || submitted === 0) refuseAsEmpty('no instance was submitted')
  if (error_instances >= Math.min(submitted, total)) refuseAsEmpty('no instance was evaluated: each ended in an error')
  if (resolved_instances + error_instances > total) refuse(`it has more results than its ${plural(total, 'instance')}`)
  if (submitted < total) {
    note(`${submitted} of ${total} instances were submitted, and the rest count as unresolved`)
  }
  if (error_instances > 0) note(describeErrors(error_instances, 'instance', settings))

  const [resolved, errors] = [new Set(report.resolved_ids), new Set(report.error_ids)]
  const { unresolved_ids, empty_patch_ids, incomplete_ids } = report
  const tally = new TaskScores()
  for (const id of [
    ...new Set([...resolved, ...errors, ...unresolved_ids, ...empty_patch_ids, ...incomplete_ids]),
  ].sort()) {
    if (settings.skipErrors && errors.has(id)) tally.set.add(id)
    else tally.add(id, Number(resolved.has(id)))
  }
  const count = total - (settings.skipErrors ? error_instances : 0)
  // With --instance_ids, the total is that of the chosen instances, and every prediction still counts as submitted.
  const chosen = submitted > total ? `it evaluated ${total} of ${submitted} submitted instances` : undefined
  const perTask = tally.set.size === total ? tally.figures().perTask : undefined
  return [
    {
      format: 'swebench',
      metric,
      score: resolved_instances / count,
      count,
      perTask,
      partial: chosen ?? shortfall(count, total),
    },
  ]
}
