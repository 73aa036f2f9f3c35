// Callbacks for the checks that Vouchlog cannot make itself, such as prose conditions, and for notices.
import type { LdpError } from '../../protocol/errors.ts'
import type { Contract, Method } from '../document/model.ts'
import type { Usage } from '../rules/usage.ts'

/** Before the call, a task has only its input. */
export interface Task {
  input: unknown
  output?: unknown
  usage?: Usage
}

/** True if it holds, false if it is broken, undefined if the hook cannot say. */
export type Verdict = boolean | undefined | Promise<boolean | undefined>

type Bounds = NonNullable<Contract['trust_bounds']>

export interface Hooks {
  /** Judges prose: a condition, invariant, success criterion, safety constraint or requirement. */
  condition?(condition: { place: string; text: string }, task: Task): Verdict
  /** Whether the delegate kept to its grants. */
  capabilities?(bound: NonNullable<Bounds['max_capabilities']>, task: Task): Verdict
  information?(bound: NonNullable<Bounds['max_information']>, task: Task): Verdict
  /** Reviews a task that was drawn for a verification method. */
  review?(method: Method, task: Task): Verdict
  log?(error: LdpError): unknown
  alert?(channels: string[], error: LdpError): unknown
  escalate?(to: string | undefined, error: LdpError): unknown
}
