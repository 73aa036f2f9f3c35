// What to do after a failure, from the error's category and the contract's actions.
import type { ErrorCategory, LdpError } from '../../protocol/errors.ts'
import type { Action, Contract, Trigger } from '../document/model.ts'
import { actionsOf } from '../document/terms.ts'
import { triggerOf } from '../rules/triggers.ts'
import { ContractViolation, HOOK_FAILED } from './findings.ts'
import type { Hooks } from './hooks.ts'

export type Notice = { type: 'log' } | { type: 'alert'; channels: string[] } | { type: 'escalate'; to?: string }

/** Most lenient first. `retry` calls the same delegate again, and `fall_back` the next one. */
const NEXT = ['retry', 'fall_back', 'stop'] as const
type Next = (typeof NEXT)[number]

/** Give the notices, in order, and then do `next`. */
export interface Recovery {
  notices: Notice[]
  next: Next
}

export interface Attempts {
  /** How often this delegate has already been retried on this task. */
  retries: number
  /** How many other delegates are left to try. */
  fallbacks: number
}

const DEFAULT_RETRIES = 1

const CATEGORY_TRIGGERS: Partial<Record<ErrorCategory, Trigger>> = {
  quality: 'on_invalid_output',
  security: 'on_trust_violation',
}

/** Follows a cascade as far as the first action that has a retry left. */
function follow(actions: Action[], retries: number, otherwise: Next): Recovery {
  const notices: Notice[] = []
  let allowed = 0
  let terminated = false
  for (const { type, max_retries = DEFAULT_RETRIES, escalate_to, alert_channels = [] } of actions) {
    if (type === 'log') notices.push({ type })
    if (type === 'alert' || alert_channels.length > 0) notices.push({ type: 'alert', channels: alert_channels })
    terminated ||= type === 'terminate'
    if (type === 'retry') allowed += max_retries
    if (!terminated && retries < allowed) return { notices, next: 'retry' }
    if (type === 'escalate' || escalate_to !== undefined) notices.push({ type: 'escalate', to: escalate_to })
  }
  if (terminated || notices.some(({ type }) => type === 'escalate')) return { notices, next: 'stop' }
  const decided = actions.some(({ type }) => type === 'retry' || type === 'reject')
  return { notices, next: decided ? 'fall_back' : otherwise }
}

function byCategory({ code, category, retryable, severity }: LdpError, retries: number): Next {
  if (code === 'ABORTED' || code === HOOK_FAILED || category === 'security') return 'stop'
  // Another delegate may accept a session that this one refused. A task that policy forbids is not offered to others.
  if (code === 'SESSION_REJECTED') return 'fall_back'
  if (category === 'policy') return 'stop'
  return retryable && severity !== 'fatal' && retries < DEFAULT_RETRIES ? 'retry' : 'fall_back'
}

/** Each way in which the task failed: the handler that answers it, and what happens without one. */
function causesOf(error: LdpError, retries: number): [Trigger | undefined, Next][] {
  if (!(error instanceof ContractViolation)) {
    return [[error.code === 'TIMEOUT' ? 'on_timeout' : CATEGORY_TRIGGERS[error.category], byCategory(error, retries)]]
  }
  const triggers = new Set(error.report.violations.map(({ code }) => triggerOf(code)))
  return [...triggers].map((trigger) => [trigger, trigger && trigger !== 'on_trust_violation' ? 'fall_back' : 'stop'])
}

/** Where a task failed in several ways, every notice is given and the strictest course is taken. */
export function recover(error: LdpError, contract: Contract | undefined, attempts: Attempts): Recovery {
  const pastDeadline =
    error instanceof ContractViolation && error.report.violations.some(({ code }) => code === 'deadline_exceeded')
  const plan = (retries: number): Recovery => {
    const plans = causesOf(error, retries).map(([trigger, otherwise]) =>
      follow(actionsOf(trigger && contract?.failure_handling?.[trigger]), retries, otherwise),
    )
    const notices = new Map(plans.flatMap((one) => one.notices).map((notice) => [JSON.stringify(notice), notice]))
    const next = NEXT.findLast((course) => plans.some((one) => one.next === course)) ?? 'stop'
    return { notices: [...notices.values()], next }
  }
  const first = plan(attempts.retries)
  if (first.next === 'retry' && !pastDeadline) return first
  // No retry will happen, so whatever was to follow the last one is due now.
  const { notices, next } = plan(Number.POSITIVE_INFINITY)
  return { notices, next: pastDeadline || attempts.fallbacks === 0 ? 'stop' : next }
}

export type Delivery = Notice & { status: 'delivered' | 'not_checked' | 'failed'; fault?: unknown }

/** Gives each notice to its hook. Never throws: a broken pager must not hide the failure that it was to report. */
export async function notify(
  notices: readonly Notice[],
  error: LdpError,
  hooks: Hooks = {},
  limited = (deliver: () => Promise<void>): Promise<void> => deliver(),
): Promise<Delivery[]> {
  const deliveries: Delivery[] = []
  for (const notice of notices) {
    try {
      await limited(async () => {
        if (notice.type === 'log') await hooks.log?.(error)
        else if (notice.type === 'alert') await hooks.alert?.(notice.channels, error)
        else await hooks.escalate?.(notice.to, error)
      })
      deliveries.push({ ...notice, status: hooks[notice.type] ? 'delivered' : 'not_checked' })
    } catch (fault) {
      deliveries.push({ ...notice, status: 'failed', fault })
    }
  }
  return deliveries
}
