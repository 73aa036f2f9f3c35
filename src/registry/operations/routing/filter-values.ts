// The issuers and benchmarks behind a ranking, so that a reader can choose one instead of guessing its name.
import { countingAttestations, isSelfClaimed } from '../../../state/attestations/attestations.ts'
import { currentModel } from '../../../state/parties/models.ts'
import { requireDelegate } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Evidence } from '../../../state/rows.ts'
import type { Handler } from '../../call.ts'
import { withRankings } from '../../past/as-of.ts'

const LISTED = 1000

const listed = (names: Set<string>): string[] => [...names].sort().slice(0, LISTED)

export const filterValues: Handler<'filterValues'> = async ({ registry, caller }, { skill, as_of }) => {
  requireSkill(registry.state, skill)
  return withRankings(registry, skill, caller, { as_of }, (ranked, { time }) => {
    const { state } = ranked
    const [issuers, benchmarks] = [new Set<string>(), new Set<string>()]
    for (const { delegate_id } of ranked.candidates({ skill }, { time, asker: caller })) {
      const evidence = state.evidence(skill).get(delegate_id) as Evidence
      const model = currentModel(requireDelegate(state, delegate_id))
      for (const attestation of countingAttestations(state, skill, evidence, model, time)) {
        if (isSelfClaimed(state, attestation)) continue
        issuers.add(attestation.issuer)
        if (attestation.benchmark !== undefined) benchmarks.add(attestation.benchmark)
      }
    }
    return { issuers: listed(issuers), benchmarks: listed(benchmarks) }
  })
}
