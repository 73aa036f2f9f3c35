// The decisions that a request's observations name. A report counts against the model that its decision picked,
// whatever the delegate's card says by the time the report arrives.

import type { Observation } from '../../../protocol/routes/evidence.ts'
import { decisionId, decisionIndex, type Target } from '../../../protocol/stored/entries.ts'
import { UNSPECIFIED_VERSION } from '../../../protocol/values.ts'
import type { LoggedDecision } from '../../../state/observations/logged.ts'
import { currentModel } from '../../../state/parties/models.ts'
import type { Delegate } from '../../../state/rows.ts'
import { readEntries, search } from '../../archive/entries.ts'
import type { Registry } from '../../registry.ts'
import { topicKey } from '../../search/index-keys.ts'

type ModelNames = Pick<Target, 'model_version' | 'weights_fingerprint'>

/** By decision id. `models` has, by delegate id, the model that each reported delegate had at the decision. */
export type NamedDecisions = Map<string | undefined, LoggedDecision & { models: Map<string, ModelNames> }>

async function cardBefore({ store }: Registry, id: string, index: number): Promise<ModelNames> {
  for await (const found of search(store, [topicKey('other', id)], { from: 0, to: index, newestFirst: true }, 4)) {
    for (const { entry } of found) if (entry.kind === 'card' && entry.delegate_id === id) return entry.card
  }
  return { model_version: UNSPECIFIED_VERSION }
}

/** The model that the delegate had at the entry `index`. The log is read only if its card has changed since. */
async function modelAt(registry: Registry, delegate: Delegate, index: number): Promise<ModelNames> {
  let model = currentModel(delegate)
  if (delegate.card && delegate.card.log_index > index) {
    const { model_version, weights_fingerprint } = await cardBefore(registry, delegate.id, index)
    // A model that had no fingerprint, or no version, may have been given one since.
    const named = weights_fingerprint ? undefined : delegate.models.find(({ keys }) => keys.includes(model_version))
    if (!named) return { model_version, weights_fingerprint }
    model = named
  }
  return { model_version: model.version, weights_fingerprint: model.fingerprint }
}

/** Entries never change, so these are read outside the transaction. */
export async function decisionsNamed(registry: Registry, observations: Observation[]): Promise<NamedDecisions> {
  const indexes = new Set(observations.flatMap(({ decision_id = '' }) => decisionIndex(decision_id) ?? []))
  const logged = [...indexes].filter((index) => index < registry.state.size)
  const decisions: NamedDecisions = new Map()
  for (const { index, entry } of await readEntries(registry.store, logged)) {
    if (entry.kind === 'decision') decisions.set(decisionId(index), { index, entry, models: new Map() })
  }
  for (const { decision_id, delegate_id } of observations) {
    const [decision, delegate] = [decisions.get(decision_id), registry.state.parties.get(delegate_id)]
    if (!decision || delegate?.role !== 'delegate' || decision.models.has(delegate_id)) continue
    decision.models.set(delegate_id, await modelAt(registry, delegate as Delegate, decision.index))
  }
  return decisions
}
