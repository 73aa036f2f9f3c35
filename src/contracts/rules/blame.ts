// Whose fault a violation is, and how deep a task was sub-delegated. Replay depends on both.
import type { ViolationCode } from '../../protocol/contracts.ts'
import { triggerOf } from './triggers.ts'

/** The delegator chooses the contract, the delegate, the input and the exposure, so faults in those are its own. */
export const isDelegatesFault = (code: ViolationCode): boolean =>
  triggerOf(code) !== undefined && code !== 'exposure_exceeded'

/**
 * Which of one task's violations count against the delegate. A bad input excuses a bad output or an error, though not
 * a broken budget or grant, and a late start excuses a missed deadline.
 */
export function blameFor(codes: readonly ViolationCode[]): { against: ViolationCode[]; excused: boolean } {
  const badInput = codes.includes('input_invalid') || codes.includes('precondition_failed')
  const isExcused = (code: ViolationCode): boolean =>
    code === 'deadline_exceeded'
      ? codes.includes('contract_expired')
      : badInput && triggerOf(code) === 'on_invalid_output'
  const against = codes.filter((code) => isDelegatesFault(code) && !isExcused(code))
  return { against, excused: badInput && against.length === 0 }
}

/**
 * An LDP lineage from the delegate outwards, with a party's consecutive steps as one hop. The SDKs differ on which
 * end the delegate stands at.
 */
export function chainOf<H extends { delegate_id: string }>(delegateId: string, lineage: readonly H[]): H[] {
  const steps = lineage.at(-1)?.delegate_id === delegateId ? lineage.toReversed() : lineage
  return steps.filter(({ delegate_id }, place) => delegate_id !== steps[place - 1]?.delegate_id)
}

/** How many times the work was handed on below the delegate, by its lineage. */
export const depthOf = (delegateId: string, lineage: readonly { delegate_id: string }[]): number =>
  chainOf(delegateId, lineage).filter(({ delegate_id }) => delegate_id !== delegateId).length
