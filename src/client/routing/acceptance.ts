// Whether an output is good enough to end its task, and which to return when none is.
import { fail } from '../../protocol/errors.ts'
import { parse } from '../../protocol/parse.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import { Score } from '../../protocol/values.ts'
import { ACCEPT } from '../../ranking/rule2/constants.ts'
import { loadContracts } from '../contracts.ts'
import type { AttemptResult } from './attempt.ts'
import type { PreparedTask } from './prepared-task.ts'

/** The lowest score that ends the task. Without a check, a cascade would hand back its cheapest step's mistakes. */
export async function acceptOf(task: PreparedTask, { strategy }: DecisionQuery): Promise<number | undefined> {
  const { accept = strategy === 'cascade' ? ACCEPT : undefined, score, agreement } = task
  if (accept === undefined) return undefined
  if (!score && !(agreement && (await loadContracts()).canCheckOutput(agreement.contract))) {
    const what = strategy === 'cascade' ? 'a cascade' : 'accept'
    fail('INVALID_REQUEST', `${what} needs a check: give a score function, or a contract that checks the output`)
  }
  return parse(Score, accept, 'accept')
}

/** An output that its check could not grade is not accepted. */
export const isAccepted = ({ attempt: { error, score = 0 } }: AttemptResult, { accept = 0 }: PreparedTask): boolean =>
  !error && score >= accept

/** The best-scored output that may be used. Of equals it is the latest, since plans end with their strongest step. */
export function bestOutput(results: AttemptResult[]): AttemptResult | undefined {
  const usable = results.filter(({ attempt }) => !attempt.error)
  const best = Math.max(...usable.map(({ attempt }) => attempt.score ?? 0))
  return usable.findLast(({ attempt }) => (attempt.score ?? 0) === best)
}
