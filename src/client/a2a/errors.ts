// What A2A's task states and errors mean to the routing loop. The category decides whom the registry blames.
import { type ErrorCategory, LdpError } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { badReply, statusError } from '../delegate-http.ts'
import { messageOf } from '../routing/call-errors.ts'
import { type AgentTask, textOf } from './messages.ts'

type Meaning = [code: string, category: ErrorCategory, retryable: boolean]

/** A rejection counts as a failure. Otherwise an agent could raise its score by taking only the easy tasks. */
const STATES = new Map<string, [...Meaning, words: string]>([
  ['FAILED', ['TASK_FAILED', 'runtime', true, 'failed the task']],
  ['REJECTED', ['TASK_REJECTED', 'capability', false, 'rejected the task']],
  ['CANCELED', ['TASK_CANCELED', 'runtime', false, 'canceled the task']],
  ['INPUT_REQUIRED', ['INPUT_REQUIRED', 'capability', false, 'asked for more input']],
  ['AUTH_REQUIRED', ['AUTH_REQUIRED', 'identity', false, 'asked for authorisation']],
])

const shortened = (message: string): string => message.slice(0, LIMITS.textLength)

export const hasStopped = ({ state }: AgentTask): boolean => state === 'COMPLETED' || STATES.has(state)

/** Whether the agent is still working on the task, or waiting for an answer. */
export const isOpen = (task: AgentTask): boolean => !hasStopped(task) || task.state.endsWith('_REQUIRED')

export function stateError(task: AgentTask): LdpError | undefined {
  const meaning = STATES.get(task.state)
  if (!meaning) return undefined
  const [code, category, retryable, words] = meaning
  const said = textOf(task.status.message?.parts)
  const message = shortened(`the agent ${words}${said && `: ${said}`}`)
  return new LdpError({ code, category, retryable, message, partial_output: task.produced })
}

const REFUSED: Meaning = ['INVALID_REQUEST', 'policy', false]
const UNSUPPORTED: Meaning = ['UNSUPPORTED_PROTOCOL', 'transport', false]

/** By the name of the SDK's error, which is the same for every binding and version. */
const ERRORS = new Map<unknown, Meaning>([
  ['RequestMalformedError', REFUSED],
  ['ContentTypeNotSupportedError', REFUSED],
  ['UnsupportedOperationError', UNSUPPORTED],
  ['VersionNotSupportedError', UNSUPPORTED],
  ['ExtensionSupportRequiredError', UNSUPPORTED],
  ['TaskNotFoundError', ['TASK_LOST', 'session', true]],
  ['InvalidAgentResponseError', ['INVALID_REPLY', 'runtime', false]],
  ['JsonRpcTransportError', ['AGENT_ERROR', 'runtime', true]],
])

/** JSON-RPC's parse error, invalid request and unknown method. They reject the envelope, and not the task's input. */
const ENVELOPE_CODES: unknown[] = [-32700, -32600, -32601]

type SdkError = Error & { envelopeCode?: number }

export const unsupported = (message: string): LdpError =>
  new LdpError({ code: UNSUPPORTED[0], category: UNSUPPORTED[1], retryable: false, message })

/** `response` is the last that the agent sent. */
export function typedError(thrown: unknown, response: Response | undefined, host: string): unknown {
  // With no response, or a missing global such as Buffer, the fault is on this side.
  if (thrown instanceof LdpError || thrown instanceof ReferenceError || !response) return thrown
  // The SDK wraps an error that comes inside a stream.
  const error = [thrown, (thrown as Error).cause].map(Object).find(({ name }: SdkError) => ERRORS.has(name))
  if (error) {
    const meaning = ENVELOPE_CODES.includes(error.envelopeCode) ? UNSUPPORTED : (ERRORS.get(error.name) as Meaning)
    const [code, category, retryable] = meaning
    const message = shortened(`${host} answered with an error: ${error.message}`)
    return new LdpError(
      { code, category, retryable, message },
      { cause: error, status: meaning === REFUSED ? 400 : 500 },
    )
  }
  if (!response.ok) return statusError(response, host)
  return badReply(shortened(`${host} did not answer in A2A: ${messageOf(thrown)}`))
}
