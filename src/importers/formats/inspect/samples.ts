// The samples of an Inspect log, as the result of each question.

import { z } from 'zod'
import { isObject } from '../../../protocol/is-object.ts'
import { TaskScores } from '../../values/task-scores.ts'
import { Members, OptionalNumber } from '../reader.ts'

export const Failure = z
  .union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)])
  .optional()

export const Sample = z.object({
  id: z.union([z.string(), z.number()]),
  error: Failure,
  scores: Members.optional(),
  total_time: OptionalNumber,
  model_usage: z
    .record(z.string(), z.object({ total_cost: OptionalNumber }))
    .optional()
    .catch(undefined),
})
type Sample = z.output<typeof Sample>

export const endedInError = ({ error, scores }: Sample): boolean =>
  Boolean(error) && Object.keys(scores ?? {}).length === 0

/** Correct, partly correct, incorrect and no answer, as Inspect converts them. */
const GRADES = new Map(Object.entries({ c: 1, p: 0.5, i: 0, n: 0, yes: 1, true: 1, no: 0, false: 0 }))

/** A scorer may give several named values, each of which is a score of its own. */
function gradeOf({ scores }: Sample, { name, scorer = name }: { name: string; scorer?: string }): number {
  const score = scores?.[name] ?? scores?.[scorer]
  const given = isObject(score) ? score.value : undefined
  const value = String(isObject(given) ? given[name] : given).toLowerCase()
  return GRADES.get(value) ?? Number(value || Number.NaN)
}

export function tallySamples(
  samples: Sample[],
  score: { name: string; scorer?: string },
  { task, model = '' }: { task: string; model?: string },
  errorsFail: boolean,
): TaskScores {
  const tally = new TaskScores()
  for (const sample of samples) {
    const { error, total_time, model_usage } = sample
    // Samples are often just numbered. A task's package is named only when it is installed.
    const id = `${task.split('/').at(-1)}/${sample.id}`
    const grade = errorsFail && endedInError(sample) ? 0 : gradeOf(sample, score)
    const latencyMs = error || total_time === undefined ? undefined : Math.round(total_time * 1000)
    if (Number.isNaN(grade)) tally.set.add(id)
    else tally.add(id, grade, latencyMs, model_usage?.[model]?.total_cost)
  }
  return tally
}
