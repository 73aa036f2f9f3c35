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
import { errorOf } from './span-errors.ts'
import { type Attributes, hasSpanId, NANOS_PER_MS, numberOf, type Span, textOf } from './telemetry.ts'

const modelOf = (attributes: Attributes): string | undefined =>
  textOf(attributes, 'gen_ai.request.model') ?? textOf(attributes, 'gen_ai.response.model')

/** The ids that a span's delegate may have, best first. Undefined if the span is not of a call to a model or an agent. */
function delegateNames(attributes: Attributes): (string | undefined)[] | undefined {
  const stated = textOf(attributes, 'vouchlog.delegate_id')
  const operation = textOf(attributes, 'gen_ai.operation.name')
  if (stated !== undefined) return [stated]
  if (operation === 'invoke_agent')
    return [textOf(attributes, 'gen_ai.agent.id'), textOf(attributes, 'gen_ai.agent.name')]
  if (operation === 'invoke_workflow') return [textOf(attributes, 'gen_ai.workflow.name')]
  if (operation !== 'chat' && operation !== 'text_completion' && operation !== 'generate_content') return undefined
  const model = modelOf(attributes)
  const provider = textOf(attributes, 'gen_ai.provider.name') ?? textOf(attributes, 'gen_ai.system')
  return [model, model && provider && `${provider}/${model}`]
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
  const names = delegateNames(attributes)?.filter((name) => name !== undefined)
  const error = names && errorOf(span)
  if (!names || error === null) return undefined
  const delegate = findDelegate(state, reporter, names)
  // A call through the proxy names a skill as its model, and the proxy reports it.
  if (!delegate && names[0] !== undefined && names[0] === modelOf(attributes) && state.skills.get(names[0]))
    return undefined
  if (!delegate) {
    const lack =
      names.length > 0
        ? `no delegate has the id ${names.map(quote).join(' or ')}: register it, or`
        : 'it names no model or agent:'
    fail('UNKNOWN_DELEGATE', `${lack} set vouchlog.delegate_id on the span`)
  }
  if (!hasSpanId(span)) fail('INVALID_REQUEST', 'its trace id or span id is missing or malformed')

  const [input, output] = [
    numberOf(attributes, 'gen_ai.usage.input_tokens'),
    numberOf(attributes, 'gen_ai.usage.output_tokens'),
  ]
  const observation = {
    task_id: textOf(attributes, 'vouchlog.task_id') ?? `${traceId}-${spanId}`,
    delegate_id: delegate.id,
    skill: skillOf(span, delegate),
    error,
    model_version: textOf(attributes, 'vouchlog.model_version'),
    parent_task_id: textOf(attributes, 'vouchlog.parent_task_id'),
    attempt: numberOf(attributes, 'vouchlog.attempt'),
    cost_usd: numberOf(attributes, 'vouchlog.cost_usd'),
    response_id: textOf(attributes, 'gen_ai.response.id'),
    tokens_used: (input ?? output) === undefined ? undefined : (input ?? 0) + (output ?? 0),
    latency_ms: start > 0 && end >= start ? Math.round((10 * (end - start)) / NANOS_PER_MS) / 10 : undefined,
    observed_at: end > 0 ? toTime(end / NANOS_PER_MS) : undefined,
  }
  return Object.assign(parse(Observation, observation, 'the span'), { span: spanAlias(traceId, spanId) })
}
