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
import type { Event, Span } from './telemetry.ts'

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

/** Returns the spans that the log now has. */
async function logSpans(call: Call, spans: Span[], tally: Tally): Promise<Set<Span>> {
  const placed: [Span, Observed][] = []
  for (const span of spans) {
    const observation = tally.attempt('span', () => observationOf(call.registry.state, call.caller, span))
    if (observation) placed.push([span, observation])
    else if (observation === undefined) tally.add('span', 'ignored')
  }
  const logged = new Set(placed.map(([span]) => span))
  if (placed.length === 0) return logged
  const observations = placed.map(([, observation]) => observation)
  const { accepted, duplicates } = await logObservations(call, observations, (error, place) => {
    tally.reject('span', error)
    logged.delete(placed[place]?.[0] as Span)
  })
  tally.add('span', 'logged', accepted)
  tally.add('span', 'duplicate', duplicates)
  return logged
}

export async function ingestSpans(call: Call, spans: Span[], tally: Tally): Promise<void> {
  const events: Event[] = []
  const unlogged = new Set<Event>()
  for (const part of partsOf(spans)) {
    const logged = await logSpans(call, part, tally)
    for (const span of part) {
      const task = span.attributes.get('vouchlog.task_id')
      for (const event of span.events.filter(isEvaluation)) {
        events.push(event)
        if (logged.has(span)) continue
        unlogged.add(event)
        // Another party to the call, such as the proxy, may have reported it under this id.
        if (task !== undefined && !event.attributes.has('vouchlog.task_id'))
          event.attributes.set('vouchlog.task_id', task)
      }
    }
  }
  await logEvaluations(call, events, tally, unlogged)
}

export function ingestLogRecords(call: Call, records: Event[], tally: Tally): Promise<void> {
  const events = records.filter(isEvaluation)
  tally.add('log_record', 'ignored', records.length - events.length)
  return logEvaluations(call, events, tally)
}
