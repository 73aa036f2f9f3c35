// What the routing loop takes and gives.

import type { Report } from '../../contracts/checks/findings.ts'
import type { Hooks } from '../../contracts/checks/hooks.ts'
import type { Delivery } from '../../contracts/checks/recovery.ts'
import type { Contract } from '../../contracts/document/model.ts'
import type { Usage } from '../../contracts/rules/usage.ts'
import { LdpError } from '../../protocol/errors.ts'
import type { Provenance } from '../../protocol/ldp/documents.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { Decision } from '../../protocol/routes/routing.ts'
import type { VerificationStatus } from '../../protocol/values.ts'
import type { A2aEvent } from '../a2a/messages.ts'

/** One call to one delegate. */
export interface Assignment<I = unknown> {
  delegate_id: string
  endpoint: string | null
  task_id: string
  skill: string
  input: I
  contract?: Contract
  /** Absent if the registry was down. */
  decision_id?: string
  signal: AbortSignal
  /**
   * Says that the output has begun to reach its user, as a stream's does. The timeout stops, and whatever happens next,
   * no other call is made for the task.
   */
  commit(): void
}

export interface Work<O = unknown> {
  output: O
  /** What you measured. It takes precedence over the delegate's own figures. */
  usage?: Partial<Omit<Usage, 'finished_at' | 'depth'>>
  /** The delegate's own account. */
  provenance?: Provenance
  /** The provider's id for the answer, by which an OpenTelemetry evaluation can name it. */
  response_id?: string
  /** For a parent task that only the output reveals. A retry's report keeps its own task as its parent. */
  parent_task_id?: string
}

/** A score from 0 to 1, optionally with how it was verified. `null` leaves the output ungraded. */
export type Grade = number | boolean | null | { score: number; verification_status: VerificationStatus }

export interface Handling<I = unknown, O = unknown> {
  /** Calls a delegate. By default, in the protocol that its card names. To fail, throw: an LdpError, or an SDK's own. */
  call?(assignment: Assignment<I>): Work<O> | Promise<Work<O>>
  /** Grades an output that broke no term. Without it, only a contract that checks the output gives a grade. */
  score?(output: O, assignment: Assignment<I>): Grade | Promise<Grade>
  /** The lowest score that ends a task. Below it, the next delegate is tried. In a cascade it is 0.5 by default. */
  accept?: number
  /** Sees each event of an A2A agent that the default `call` calls. What it throws is ignored. */
  onEvent?(event: A2aEvent, assignment: Assignment<I>): unknown
  hooks?: Hooks
  /** For each wait: a call, `score`, a hook or the registry. By default two minutes, or the contract's duration if that is longer. */
  timeoutMs?: number
  /** Calls for one task, retries included. By default 5. */
  maxAttempts?: number
  /** Fail while the registry is down, and do not go by its last known order. */
  requireReceipt?: boolean
  /** False falls back at once instead of retrying, unless the contract has `failure_handling`. */
  retry?: boolean
  /** False never offers a refused task to another delegate, however often the first has refused. */
  secondOpinion?: boolean
}

/** Where a task goes, besides what its decision says. */
export interface Placement {
  /** The delegate that gets the task if it is a candidate, as for a session. Others get it only if that one fails. */
  prefer?: string
  /** Delegates to call, in order, while the registry is down and there is no recent decision to go by. */
  standby?: string[]
}

/** The filters are those of a decision. With `contract_id`, the registered contract is fetched and checked. */
export interface RoutedTask<I = unknown, O = unknown> extends DecisionQuery, Handling<I, O>, Placement {
  input: I
  /** A contract of either kind. It is read and registered when it is first used. */
  contract?: object
  parent_task_id?: string
  signal?: AbortSignal
}

export interface Attempt {
  delegate_id: string
  /** A retry has an id of its own, under the task's, so that it does not wipe out the failure before it. */
  task_id: string
  /** Absent if the registry was down, and the delegate came from its last known order. */
  decision?: Decision
  /** The decision's, or null if there was none. */
  receipt: string | null
  /** The checks after the call. */
  report?: Report
  /** Absent if nothing graded it. */
  score?: number
  verification_status: VerificationStatus
  error?: LdpError
  /** The logs, alerts and escalations that followed. */
  notices: Delivery[]
}

export interface Routed<O = unknown> extends Work<O> {
  task_id: string
  delegate_id: string
  contract_id?: string
  /** The checks before and after the call that gave the output. */
  report?: Report
  /** False if no output reached `accept`. The output is then the best-scored one. */
  accepted: boolean
  /** In order. If the output was accepted, the last gave it. */
  attempts: Attempt[]
}

/** The last attempt's error, with all the attempts. `cause` is that error, or why no other delegate could be tried. */
export class TaskFailed extends LdpError {
  readonly task_id: string
  readonly attempts: Attempt[]

  constructor(task_id: string, attempts: Attempt[], error: LdpError, cause: unknown = error) {
    const partial_output = attempts.findLast((one) => one.error?.partial_output !== undefined)?.error?.partial_output
    super({ ...error.toJSON(), partial_output }, { cause, status: error.status })
    this.task_id = task_id
    this.attempts = attempts
  }
}
