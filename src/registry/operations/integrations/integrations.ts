import { utf8 } from '#platform'
import { attestedCard } from '../../../a2a/attested-card.ts'
import { describeApi } from '../../../protocol/openapi.ts'
import { faultOf, standingAttestations } from '../../../state/attestations/attestations.ts'
import { currentModel } from '../../../state/parties/models.ts'
import { requireDelegate, requireParty, sharesOwner, skillsOf } from '../../../state/parties/parties.ts'
import type { Attestation, Delegate } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { mayReadAttestation, requireHistory } from '../../access/access.ts'
import { type Handlers, Serialised } from '../../call.ts'
import { readCard } from '../parties/cards.ts'

/** Keeps a card small enough to be fetched before every call. */
const CARD_ATTESTATIONS = 50

/** The independent attestations that count for the delegate's current model, newest first. */
function countingAttestations(state: State, delegate: Delegate, time: number): Attestation[] {
  return skillsOf(delegate)
    .flatMap((skill) => {
      const evidence = state.evidence(skill).get(delegate.id)
      return evidence ? standingAttestations(state, skill, evidence, currentModel(delegate)) : []
    })
    .filter((item) => !faultOf(state, item, time) && !sharesOwner(state, requireParty(state, item.issuer), delegate))
    .sort((a, b) => b.log_index - a.log_index)
}

export const integrationHandlers = {
  openapi: ({ registry }) =>
    registry.memo('openapi', 0, () => new Serialised(utf8(JSON.stringify(describeApi(registry.publicUrl))))),

  async getAgentCard({ registry, caller }, { id }) {
    const { state } = registry
    const delegate = requireDelegate(state, id)
    requireHistory(state, caller, delegate)
    const counting = countingAttestations(state, delegate, registry.ledger.now())
    const shown = counting.filter((item) => mayReadAttestation(state, caller, item)).slice(0, CARD_ATTESTATIONS)
    const signed = await registry.credentials.read(shown.map(({ log_index }) => log_index))
    return attestedCard(await readCard(registry.store, delegate), {
      registry: registry.publicUrl,
      delegate_id: id,
      model_version: currentModel(delegate).version,
      attestations: shown.map(({ id, issuer, skill, claim_type, benchmark, quality_score, sample_size, log_index }) => {
        return {
          id,
          issuer,
          skill,
          claim_type,
          benchmark,
          quality_score,
          sample_size,
          log_index,
          jws: signed.get(log_index),
        }
      }),
      omitted: counting.length - shown.length,
    })
  },
} satisfies Partial<Handlers>
