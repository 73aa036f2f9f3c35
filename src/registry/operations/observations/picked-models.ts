// A report counts against the model that its decision picked, whatever the delegate's card says by the time it arrives.

import type { Observation } from '../../../protocol/routes/evidence.ts'
import type { Target } from '../../../protocol/stored/entries.ts'
import { UNSPECIFIED_VERSION } from '../../../protocol/values.ts'
import { currentModel } from '../../../state/parties/models.ts'
import type { Delegate } from '../../../state/rows.ts'
import { search } from '../../archive/entries.ts'
import type { Registry } from '../../registry.ts'
import { topicKey } from '../../search/index-keys.ts'

type Names = Pick<Target, 'model_version' | 'weights_fingerprint'>

/** By delegate id, the models of the time of one decision. */
export type PickedModels = Map<string, Names>

async function cardBefore({ store }: Registry, id: string, index: number): Promise<Names> {
  for await (const found of search(store, [topicKey('other', id)], { from: 0, to: index, newestFirst: true }, 4)) {
    for (const { entry } of found) if (entry.kind === 'card' && entry.delegate_id === id) return entry.card
  }
  return { model_version: UNSPECIFIED_VERSION }
}

/** The model that the delegate had at the entry `index`. The log is read only if its card has changed since. */
export async function modelAt(registry: Registry, delegate: Delegate, index: number): Promise<Names> {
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

/** Nothing if the reporter says that another version did the work. */
export function pickedModel(models: PickedModels, report: Observation): Names | undefined {
  const picked = models.get(report.delegate_id)
  return (report.model_version ?? picked?.model_version) === picked?.model_version ? picked : undefined
}
