// Turns a `gen_ai.evaluation.result` event into a late score.

import { z } from 'zod'
import { fail, quote } from '../../../protocol/errors.ts'
import { parse } from '../../../protocol/parse.ts'
import { LateScore, Observation } from '../../../protocol/routes/evidence.ts'
import { responseAlias, spanAlias } from '../observations/aliases.ts'
import type { ScoreBody } from '../observations/scores.ts'
import { EVALUATION_EVENT, type Event, hasSpanId, NANOS_PER_MS, numberOf, responseIdOf, textOf } from './telemetry.ts'

const Evaluation = LateScore.extend({
  task_id: z.optional(LateScore.shape.task_id),
  response_id: Observation.shape.response_id,
})

const GOOD = /^(pass(ed)?|correct|relevant|success|good|positive|thumbs.?up)$/i
const BAD = /^(fail(ed|ure)?|incorrect|(not.|ir)relevant|bad|negative|thumbs.?down)$/i
const SCALE = /^(-?\d+(?:\.\d+)?)\.\.(-?\d+(?:\.\d+)?)$/

/** Before log records had a field for it, an event's name was an attribute. */
export const isEvaluation = ({ name, attributes }: Event): boolean =>
  (name || attributes.get('event.name')) === EVALUATION_EVENT

const nameOf = ({ attributes }: Event): string | undefined => textOf(attributes, 'gen_ai.evaluation.name')

function scaleOf(event: Event): string | undefined {
  const named = `vouchlog.scale.${nameOf(event)}` as const
  return textOf(event.attributes, 'vouchlog.scale') ?? textOf(event.resource, named)
}

/** The names that have a value outside 0 to 1 and no scale. Their other values are on that unknown scale too. */
export function namesOffScale(events: Event[]): Set<string | undefined> {
  const isOff = (event: Event): boolean => {
    const value = Number(event.attributes.get('gen_ai.evaluation.score.value'))
    return (value < 0 || value > 1) && scaleOf(event) === undefined
  }
  return new Set(events.filter(isOff).map(nameOf))
}

function rescale(value: number, scale: string): number {
  const [worst, best] = (SCALE.exec(scale)?.slice(1) ?? []).map(Number)
  if (worst === undefined || best === undefined || worst === best) {
    fail('INVALID_REQUEST', `the scale ${quote(scale)} is not WORST..BEST, such as 1..5`)
  }
  const score = (value - worst) / (best - worst)
  return score >= 0 && score <= 1 ? Math.abs(score) : fail('INVALID_REQUEST', `its value is outside the scale ${scale}`)
}

function scoreIn(event: Event, isOffScale: boolean): number {
  const value = numberOf(event.attributes, 'gen_ai.evaluation.score.value')
  const scale = scaleOf(event)
  if (value !== undefined && scale !== undefined) return rescale(value, scale)
  const label = textOf(event.attributes, 'gen_ai.evaluation.score.label') ?? ''
  const verdict = GOOD.test(label) ? 1 : BAD.test(label) ? 0 : undefined
  // A value on the other side from its label is on another scale, or on one where less is better.
  if (value !== undefined && !isOffScale && (verdict === undefined || Math.abs(value - verdict) <= 0.5)) return value
  if (verdict !== undefined) return verdict
  const name = nameOf(event)
  if (value === undefined)
    fail('INVALID_REQUEST', `${quote(name)} has no score value, and no label such as pass or fail`)
  return fail(
    'INVALID_REQUEST',
    `${quote(name)} has values outside 0 to 1: give its resource an attribute such as vouchlog.scale.NAME=1..5`,
  )
}

/** `isSpanKnown` is false for the event of a span that was not logged, and so can never be found. */
export function scoreOf(event: Event, offScale: Set<string | undefined>, isSpanKnown: boolean): ScoreBody {
  const { attributes, traceId, spanId, time } = event
  if (attributes.has('error.type')) fail('INVALID_REQUEST', `the evaluator of ${quote(nameOf(event))} failed`)
  const stated = {
    task_id: textOf(attributes, 'vouchlog.task_id'),
    response_id: responseIdOf(attributes),
    name: nameOf(event),
    score: scoreIn(event, offScale.has(nameOf(event))),
  }
  const { task_id, response_id, name, score } = parse(Evaluation, stated, 'the evaluation')
  const observed_at = time > 0 ? Math.floor(time / NANOS_PER_MS) : undefined
  if (task_id !== undefined) return { kind: 'score', task_id, name, score, observed_at }
  const aliases = isSpanKnown && hasSpanId(event) ? [spanAlias(traceId, spanId)] : []
  if (response_id !== undefined) aliases.push(responseAlias(response_id))
  if (aliases.length > 0) return { kind: 'score', aliases, name, score, observed_at }
  return fail(
    'NOT_FOUND',
    "it names no call: emit it in the context of the call's span, or set gen_ai.response.id or vouchlog.task_id",
  )
}
