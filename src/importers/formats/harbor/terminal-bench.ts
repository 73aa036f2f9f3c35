// The results.json of the Terminal-Bench harness, which came before Harbor.
import { z } from 'zod'
import { parse } from '../../../protocol/parse.ts'
import { refuseAsEmpty } from '../../errors.ts'
import { runDate } from '../../values/dates.ts'
import { type Measurement, OptionalText, onlyMetric, type ReadContext } from '../reader.ts'
import { elapsed, tallyOf } from './trials.ts'

const TerminalBenchRun = z.object({
  results: z.array(
    z.object({
      task_id: z.string(),
      is_resolved: z.boolean().optional(),
      trial_started_at: OptionalText,
      agent_started_at: OptionalText,
      agent_ended_at: OptionalText,
    }),
  ),
})

export function readTerminalBenchRun(document: unknown, context: ReadContext): Measurement[] {
  const { settings, tasks } = context
  const { results } = parse(TerminalBenchRun, document, 'the results', 'INVALID_FILE')
  if (!tasks.has(undefined)) return []
  if (results.every(({ is_resolved }) => is_resolved === undefined)) refuseAsEmpty('no trial was verified')
  const trials = results.map(({ task_id, is_resolved, agent_started_at, agent_ended_at }) => ({
    task: task_id,
    reward: is_resolved === undefined ? undefined : Number(is_resolved),
    latencyMs: elapsed(agent_started_at, agent_ended_at),
  }))
  const date = runDate(results[0]?.trial_started_at, settings)
  const metric = onlyMetric('accuracy', settings)
  return [{ format: 'terminal-bench', metric, date, ...tallyOf(trials, 'the run', context).figures() }]
}
