// Logs an export of spans or log records. Each item is taken or rejected by itself, and one that is sent again is a
// duplicate, so an export may be logged in parts and retried whole.

import { LIMITS } from '../../../protocol/limits.ts'
import { taskBehind } from '../../../protocol/stored/retries.ts'
import { linksTo } from '../../../state/observations/links.ts'
import { isReport } from '../../../state/observations/logged.ts'
import { linkedTo } from '../../../state/observations/scored-task.ts'
import type { Call } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { logObservations, type Observed } from '../observations/observations.ts'
import { logScore, type ScoreBody, writeScores } from '../observations/scores.ts'
import { ScoreReader, settle } from '../observations/settling.ts'
import { isEvaluation, namesOffScale, scoreOf } from './evaluations.ts'
import { observationOf } from './spans.ts'
import type { Tally } from './tally.ts'
import type { Event, Span, Value } from './telemetry.ts'

function* partsOf<T>(items: T[]): Iterable<T[]> {
  for (let at = 0; at < items.length; at += LIMITS.batchItems) yield items.slice(at, at + LIMITS.batchItems)
}

async function logScores(transaction: Transaction, scores: ScoreBody[], tally: Tally): Promise<void> {
  const { by } = transaction
  const reader = new ScoreReader(transaction)
  await reader.readLinks(scores.flatMap((score) => linksTo(by, score)))
  const tasks = new Set<string>()
  for (const score of scores) {
    const logged = tally.attempt('evaluation', () => logScore(transaction, reader, score))
    if (!logged) continue
    tally.add('evaluation', logged.isNew ? 'logged' : 'duplicate')
    if (score.task_id !== undefined) tasks.add(score.task_id)
    else for (const { entry } of linkedTo(reader, linksTo(by, score)).filter(isReport)) tasks.add(taskBehind(entry))
  }
  await settle(transaction, reader, tasks)
}

async function logEvaluations(call: Call, events: Event[], tally: Tally, unlogged?: Set<Event>): Promise<void> {
  const offScale = namesOffScale(events)
  for (const part of partsOf(events)) {
    const scores = part.flatMap(
      (event) => tally.attempt('evaluation', () => scoreOf(event, offScale, !unlogged?.has(event))) ?? [],
    )
    if (scores.length > 0) await writeScores(call, scores, (transaction) => logScores(transaction, scores, tally))
  }
}

/** An evaluation that is an event of a span, with that span's observation and `vouchlog.task_id`. */
interface SpanEvaluation {
  event: Event
  observation: Observed | null | undefined
  task: Value | undefined
}

async function logSpans(
  call: Call,
  observations: Observed[],
  evaluations: SpanEvaluation[],
  tally: Tally,
): Promise<void> {
  const refused = new Set<Observed | undefined>()
  for (const part of partsOf(observations)) {
    const { accepted, duplicates } = await logObservations(call, part, (error, place) => {
      tally.reject('span', error)
      refused.add(part[place])
    })
    tally.add('span', 'logged', accepted)
    tally.add('span', 'duplicate', duplicates)
  }
  const unlogged = new Set<Event>()
  for (const { event, observation, task } of evaluations) {
    if (observation && !refused.has(observation)) continue
    unlogged.add(event)
    // Another party to the call, such as the proxy, may have reported it under this id.
    if (task !== undefined && !event.attributes.has('vouchlog.task_id')) event.attributes.set('vouchlog.task_id', task)
  }
  const events = evaluations.map(({ event }) => event)
  await logEvaluations(call, events, tally, unlogged)
}

/** Not async, so that the spans are garbage before the wait for a commit. Holding them makes collection dear. */
export function ingestSpans(call: Call, spans: Span[], tally: Tally): Promise<void> {
  const observations: Observed[] = []
  const evaluations: SpanEvaluation[] = []
  for (const span of spans) {
    const observation = tally.attempt('span', () => observationOf(call.registry.state, call.caller, span))
    if (observation) observations.push(observation)
    else if (observation === undefined) tally.add('span', 'ignored')
    const task = span.attributes.get('vouchlog.task_id')
    for (const event of span.events) if (isEvaluation(event)) evaluations.push({ event, observation, task })
  }
  return logSpans(call, observations, evaluations, tally)
}

export function ingestLogRecords(call: Call, records: Event[], tally: Tally): Promise<void> {
  const events = records.filter(isEvaluation)
  tally.add('log_record', 'ignored', records.length - events.length)
  return logEvaluations(call, events, tally)
}
