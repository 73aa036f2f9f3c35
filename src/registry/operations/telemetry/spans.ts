// Turns a GenAI client or agent span into an observation.

import { fail, quote } from '../../../protocol/errors.ts'
import { parse } from '../../../protocol/parse.ts'
import { Observation } from '../../../protocol/routes/evidence.ts'
import { toTime } from '../../../protocol/values.ts'
import { requireDelegate, skillsOf } from '../../../state/parties/parties.ts'
import type { Delegate, Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { mayReportOn, reportableDelegate } from '../../access/access.ts'
import { spanAlias } from '../observations/aliases.ts'
import type { Observed } from '../observations/observations.ts'
import { isModelCall, modelOf, providerOf, tokensOf } from './model-spans.ts'
import { errorOf } from './span-errors.ts'
import { type Attributes, hasSpanId, NANOS_PER_MS, numberOf, responseIdOf, type Span, textOf } from './telemetry.ts'

/** The ids that a span's delegate may have, best first. None if the span is not of a call to a model or a named agent. */
function delegateNames(attributes: Attributes, isModel: boolean): (string | undefined)[] {
  const stated = textOf(attributes, 'vouchlog.delegate_id')
  if (stated !== undefined) return [stated]
  if (isModel) {
    const model =
      modelOf(attributes) ?? fail('UNKNOWN_DELEGATE', 'it names no model: set vouchlog.delegate_id on the span')
    const provider = providerOf(attributes)
    return [model, provider && `${provider}/${model}`]
  }
  const operation = textOf(attributes, 'gen_ai.operation.name')
  if (operation === 'invoke_agent')
    return [textOf(attributes, 'gen_ai.agent.id'), textOf(attributes, 'gen_ai.agent.name')]
  return operation === 'invoke_workflow' ? [textOf(attributes, 'gen_ai.workflow.name')] : []
}

function findDelegate(state: State, reporter: Party, names: string[]): Delegate | undefined {
  const known = names.filter((id) => state.parties.get(id)?.role === 'delegate')
  const id = known.find((one) => mayReportOn(state, reporter, requireDelegate(state, one), state.at)) ?? known[0]
  return id === undefined ? undefined : reportableDelegate(state, reporter, id, state.at)
}

function skillOf({ attributes, resource }: Span, delegate: Delegate): string {
  const stated = textOf(attributes, 'vouchlog.skill') ?? textOf(resource, 'vouchlog.skill')
  if (stated !== undefined) return stated
  const [only, another] = skillsOf(delegate)
  if (only !== undefined && another === undefined) return only
  return fail(
    'UNKNOWN_SKILL',
    `${quote(delegate.id)} does not have just one skill: set vouchlog.skill on the span or its resource`,
  )
}

/** Undefined for a span that tells nothing of a delegate. Throws if it may, but cannot be placed. */
export function observationOf(state: State, reporter: Party, span: Span): Observed | undefined {
  const { attributes, traceId, spanId, start, end } = span
  const isModel = isModelCall(attributes)
  const names = delegateNames(attributes, isModel).filter((name): name is string => !!name)
  const error = names.length > 0 ? errorOf(span, isModel) : null
  if (error === null) return undefined
  const delegate = findDelegate(state, reporter, names)
  // A call through the proxy names a skill as its model, and the proxy reports it.
  if (!delegate && isModel && !attributes.has('vouchlog.delegate_id') && state.skills.get(names[0] as string))
    return undefined
  if (!delegate) {
    const ids = names.map(quote).join(' or ')
    fail('UNKNOWN_DELEGATE', `no delegate has the id ${ids}: register it, or set vouchlog.delegate_id on the span`)
  }
  if (!hasSpanId(span)) fail('INVALID_REQUEST', 'its trace id or span id is missing or malformed')

  const observation = {
    task_id: textOf(attributes, 'vouchlog.task_id') ?? `${traceId}-${spanId}`,
    delegate_id: delegate.id,
    skill: skillOf(span, delegate),
    error,
    model_version: textOf(attributes, 'vouchlog.model_version'),
    parent_task_id: textOf(attributes, 'vouchlog.parent_task_id'),
    attempt: numberOf(attributes, 'vouchlog.attempt'),
    cost_usd: numberOf(attributes, 'vouchlog.cost_usd'),
    response_id: responseIdOf(attributes),
    tokens_used: tokensOf(attributes),
    latency_ms: start > 0 && end >= start ? Math.round((10 * (end - start)) / NANOS_PER_MS) / 10 : undefined,
    observed_at: end > 0 ? toTime(end / NANOS_PER_MS) : undefined,
  }
  return Object.assign(parse(Observation, observation, 'the span'), { span: spanAlias(traceId, spanId) })
}
