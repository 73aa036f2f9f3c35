// Documents for other software: the OpenAPI description, and a delegate's A2A card with its attestations.

import { utf8 } from '#platform'
import { attestedCard } from '../../../a2a/attested-card.ts'
import { describeApi } from '../../../protocol/openapi.ts'
import { countingAttestations, isSelfClaimed } from '../../../state/attestations/attestations.ts'
import { currentModel } from '../../../state/parties/models.ts'
import { requireDelegate, skillsOf } from '../../../state/parties/parties.ts'
import type { Attestation, Delegate } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { mayReadAttestation, requireHistory } from '../../access/access.ts'
import { disclosedEndpoint } from '../../access/disclosure.ts'
import { type Handlers, Serialised } from '../../call.ts'
import { readCard } from '../parties/cards.ts'

/** Keeps a card small enough to be fetched before every call. */
const CARD_ATTESTATIONS = 50

/** The independent attestations that count for the delegate's current model, newest first. */
function independentAttestations(state: State, delegate: Delegate, time: number): Attestation[] {
  return skillsOf(delegate)
    .flatMap((skill) => {
      const evidence = state.evidence(skill).get(delegate.id)
      return evidence ? countingAttestations(state, skill, evidence, currentModel(delegate), time) : []
    })
    .filter((item) => !isSelfClaimed(state, item))
    .sort((a, b) => b.log_index - a.log_index)
}

export const integrationHandlers = {
  openapi: ({ registry }) =>
    registry.memo('openapi', 0, () => new Serialised(utf8(JSON.stringify(describeApi(registry.publicUrl))))),

  async getAgentCard({ registry, caller }, { id }) {
    const { state } = registry
    const delegate = requireDelegate(state, id)
    requireHistory(state, caller, delegate)
    const counting = independentAttestations(state, delegate, registry.ledger.now())
    const shown = counting.filter((item) => mayReadAttestation(state, caller, item)).slice(0, CARD_ATTESTATIONS)
    const signed = await registry.credentials.read(shown.map(({ log_index }) => log_index))
    const attestations = shown.map((attestation) => {
      const { id, issuer, skill, claim_type, benchmark, quality_score, sample_size, log_index } = attestation
      const jws = signed.get(log_index)
      return { id, issuer, skill, claim_type, benchmark, quality_score, sample_size, log_index, jws }
    })
    return attestedCard(disclosedEndpoint(caller, await readCard(registry.store, delegate)), {
      registry: registry.publicUrl,
      delegate_id: id,
      model_version: currentModel(delegate).version,
      attestations,
      omitted: counting.length - shown.length,
    })
  },
} satisfies Partial<Handlers>
