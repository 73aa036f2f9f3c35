// Notes that the registry writes for one request, and that a command writes again for many.
import type { ObservationCounts } from '../routes/evidence.ts'

export function observationNotes(counts: ObservationCounts, selfClaimed: number): string[] {
  const { broke_contract, violations, assumed_late, ungraded, fallbacks, undeclared } = counts
  return [
    broke_contract > 0 && `${broke_contract} broke a contract: ${violations.join(', ')}.`,
    assumed_late > 0 &&
      'Without observed_at, a result arrived when it was first reported. If it came sooner, report it again with that time.',
    selfClaimed > 0 &&
      `${selfClaimed} came from the delegate or its owner, and so are self_claimed and weigh nothing for other owners.`,
    ungraded > 0 && `${ungraded} gave no score, success or error, and will tell of quality only once scored.`,
    fallbacks > 0 && `${fallbacks} came from a fallback, and will stay out of the trust score.`,
    undeclared > 0 &&
      `${undeclared} name a model version that the delegate has not declared, and count only once its card does.`,
  ].filter((note) => note !== false)
}

export const waitingNotes = (waiting: number): string[] =>
  waiting > 0 ? [`${waiting} will take effect when a call that answered the task is reported.`] : []

export const supersededNote = (by = 'another attestation'): string => `This does not count, since ${by} is later.`
