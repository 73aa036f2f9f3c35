// Logs late scores. A score may come before its call's report, so it is an entry of its own, and waits in the log.

import { fail, quote, within } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import { parse } from '../../../protocol/parse.ts'
import { LateScore } from '../../../protocol/routes/evidence.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import type { EntryBody } from '../../../protocol/stored/entries.ts'
import { retriedTask } from '../../../protocol/stored/retries.ts'
import { waitingNotes } from '../../../protocol/text/notes.ts'
import { withoutVoid } from '../../../state/observations/corrections.ts'
import { linksTo } from '../../../state/observations/links.ts'
import { isDecision, isScore, type LoggedScore } from '../../../state/observations/logged.ts'
import { callsFor, firstTries, linkedTo, type TaskCall } from '../../../state/observations/scored-task.ts'
import type { Call, Handlers } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { currentIndexKeys } from '../../search/index-keys.ts'
import { ScoreReader, settle } from './settling.ts'

export type ScoreBody = EntryBody<'score'>

/** The entry that makes `score` needless: the same score, or a later one of its name. `earlier` is oldest first. */
function supersederOf({ score, observed_at }: ScoreBody, earlier: LoggedScore[]): LoggedScore | undefined {
  if (observed_at === undefined) return earlier.at(-1)?.entry.score === score ? earlier.at(-1) : undefined
  return earlier.findLast(({ entry }) =>
    entry.observed_at === observed_at
      ? entry.score === score
      : // A sender's time can make a score older, never newer, or one wrong clock would shut out all later scores.
        entry.observed_at !== undefined && Math.min(entry.observed_at, entry.at) > observed_at,
  )
}

/** Appends a score unless the log has it. `reader` must have read its links, and its task is still to be settled. */
export function logScore(
  transaction: Transaction,
  reader: ScoreReader,
  score: ScoreBody,
): { index: number; isNew: boolean } {
  const { reporter } = reader
  const earlier = withoutVoid(reporter, linkedTo(reader, linksTo(reporter.id, score)).filter(isScore))
  const superseder = supersederOf(
    score,
    earlier.filter(({ entry }) => entry.name === score.name),
  )
  if (superseder) return { index: superseder.index, isNew: false }
  if (earlier.length >= LIMITS.scoresPerTask) {
    fail(
      'TOO_LARGE',
      `${quote(score.task_id ?? score.aliases?.[0])} has the most scores that a task may, ${LIMITS.scoresPerTask}`,
    )
  }
  return { index: transaction.append(score), isNew: true }
}

/** Refuses a task that the reporter has not logged, or whose id it has used for unrelated calls. */
function requireScorable(reader: ScoreReader, taskId: string, calls: TaskCall[]): void {
  const { id } = reader.reporter
  const unrelated = firstTries(calls).map(
    ({ counting: { entry } }) => `${quote(entry.delegate_id)} in ${quote(entry.skill)}`,
  )
  if (unrelated.length > 1) {
    fail(
      'CONFLICT',
      `both ${unrelated[0]} and ${unrelated[1]} served the task ${quote(taskId)}: send the score as an observation, which names its delegate`,
    )
  }
  const decisions = reader.ofTask(taskId).filter(isDecision)
  if (calls.length > 0 || decisions.some(({ entry }) => entry.by === id && entry.query.task_id === taskId)) return
  const advice = retriedTask(taskId)
    ? 'for a retry, give the id of its task'
    : 'check the id, and use the key that routed it'
  fail('NOT_FOUND', `${quote(id)} has no decision or report for the task ${quote(taskId)}: ${advice}`)
}

async function scoreAll(transaction: Transaction, scores: LateScore[]): Promise<Reply<'score'>> {
  const reader = new ScoreReader(transaction)
  const tasks = new Set(scores.map(({ task_id }) => task_id))
  await reader.readTasks(tasks)
  // Only the last of each name is logged, so that a batch which is sent again changes nothing.
  const lastOf = new Map(scores.map((score) => [`${score.task_id}\n${score.name ?? ''}`, score]))
  const reply = { accepted: 0, duplicates: 0, waiting: 0, log_index: 0 }

  function take(score: LateScore): void {
    const calls = callsFor(reader, score.task_id)
    requireScorable(reader, score.task_id, calls)
    const isLast = lastOf.get(`${score.task_id}\n${score.name ?? ''}`) === score
    const logged = isLast ? logScore(transaction, reader, { kind: 'score', ...score }) : undefined
    reply[logged?.isNew ? 'accepted' : 'duplicates']++
    if (!logged) return
    reply.log_index = logged.index
    if (calls.every(({ counting }) => counting.entry.error)) reply.waiting++
  }

  for (const [place, score] of scores.entries()) within(`scores[${place}]`, () => take(score), place)
  await settle(transaction, reader, tasks)
  return { ...reply, notes: waitingNotes(reply.waiting) }
}

/** Queues a write of scores, whose links are then looked up with those of its whole batch. */
export function writeScores<T>(
  call: Call,
  scores: Pick<ScoreBody, 'task_id' | 'aliases'>[],
  apply: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  const keys = currentIndexKeys(call.registry.state)
  const lookUp = scores.flatMap((score) => linksTo(call.caller.id, score)).map((link) => keys.link(link))
  return call.write(apply, { weight: scores.length, lookUp })
}

function scoresIn({ scores, ...one }: Input<'score'>): LateScore[] {
  if (!scores) return [parse(LateScore, one, 'the request')]
  return Object.keys(one).length === 0 ? scores : fail('INVALID_REQUEST', 'give one score, or else scores, not both')
}

export const scoreHandlers = {
  score(call, input) {
    const scores = scoresIn(input)
    return writeScores(call, scores, (transaction) => scoreAll(transaction, scores))
  },
} satisfies Partial<Handlers>
