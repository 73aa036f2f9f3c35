// Which model a piece of evidence is about.

import { UNSPECIFIED_VERSION } from '../../protocol/values.ts'
import type { Delegate, Model } from '../rows.ts'

interface Named {
  model_version: string
  weights_fingerprint?: string
}

export function modelKey({ model_version, weights_fingerprint }: Named): string {
  return weights_fingerprint === undefined ? model_version : `${model_version}\n${weights_fingerprint}`
}

export function namesOf(key: string): Named {
  const [model_version = '', weights_fingerprint] = key.split('\n')
  return { model_version, weights_fingerprint }
}

export const UNSPECIFIED_MODEL: Model = { version: UNSPECIFIED_VERSION, keys: [UNSPECIFIED_VERSION] }

export const currentModel = (delegate: Delegate): Model => delegate.models.at(-1) as Model

export const latestOf = (models: readonly Model[], version: string): Model | undefined =>
  models.findLast((model) => model.version === version)

/** The fingerprint that `version` has now, to which new evidence binds. */
export function fingerprintOf(delegate: Delegate, version: string): string | undefined {
  return latestOf(delegate.models, version)?.fingerprint
}

/** The models after a card. A card without a fingerprint keeps the one that its version had. */
export function declareModel(models: readonly Model[], card: Named): readonly Model[] {
  const version = card.model_version
  const sameVersion = latestOf(models, version)
  const fingerprint = card.weights_fingerprint ?? sameVersion?.fingerprint
  const known = models.find((model) => model.version === version && model.fingerprint === fingerprint)
  if (known) return known === models.at(-1) ? models : [...models.filter((model) => model !== known), known]

  // Naming a version or a fingerprint for the first time says more about the same model, so its evidence carries over.
  const first = models[0] as Model
  const unnamed = models.length === 1 && first.version === UNSPECIFIED_VERSION && first.fingerprint === undefined
  const refined = unnamed ? first : sameVersion?.fingerprint === undefined ? sameVersion : undefined
  const own = [
    modelKey({ model_version: version, weights_fingerprint: fingerprint }),
    ...(sameVersion ? [] : [version]),
  ]
  const isTaken = (key: string): boolean => models.some((model) => model !== refined && model.keys.includes(key))
  const keys = [...new Set([...own, ...(refined?.keys ?? [])])].filter((key) => !isTaken(key))
  // Unlike `filter` and a spread, `concat` and `slice` leave no spare room in arrays that every delegate keeps.
  return models.filter((model) => model !== refined).concat({ version, fingerprint, keys: keys.slice() })
}
