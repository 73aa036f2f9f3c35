// Which skills a registry lists. An audit holds the list to the same rule.
import { recordsOf } from '../ranking/rule2/evidence/projection.ts'
import { walkSeries } from '../state/attestations/attestations.ts'
import { hasSkill, requireDelegate } from '../state/parties/parties.ts'
import type { Attestation } from '../state/rows.ts'
import type { State } from '../state/state.ts'

export const isReportedOn = (state: State, skill: string, delegateId: string): boolean =>
  !!recordsOf(state, skill).get(delegateId)?.length

/** The delegate's attestations in the skill that have not been revoked, whether or not they count. */
export function* unrevokedAttestations(state: State, skill: string, delegateId: string): Generator<Attestation> {
  for (const series of state.evidence(skill).get(delegateId)?.series ?? []) {
    for (const attestation of walkSeries(state, skill, series)) if (attestation.revoked === undefined) yield attestation
  }
}

/** A skill is listed while a delegate has it, or has evidence in it that was not taken back. */
export const keepsSkillListed = (state: State, skill: string, delegateId: string): boolean =>
  hasSkill(requireDelegate(state, delegateId), skill) ||
  isReportedOn(state, skill, delegateId) ||
  !unrevokedAttestations(state, skill, delegateId).next().done

export const isSkillListed = (state: State, skill: string): boolean =>
  state.evidence(skill).keys.some((id) => keepsSkillListed(state, skill, id))
