// Which delegate and version each side of a comparison names.
import { recordsOf } from '../../../ranking/rule2/evidence/projection.ts'
import { currentModel, latestOf, namesOf } from '../../../state/parties/models.ts'
import { requireDelegate } from '../../../state/parties/parties.ts'
import type { Delegate } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'

export interface Version {
  delegate: Delegate
  model_version: string
  /** The model keys of the evidence that is its own. */
  keys: readonly string[]
}

/** Ids and versions may both hold an @, so the delegate is the longest start of `name` that is one. */
function split(state: State, name: string): [id: string, version?: string] {
  for (let end = name.length; end > 0; end = name.lastIndexOf('@', end - 1)) {
    const id = name.slice(0, end)
    if (state.parties.get(id)?.role === 'delegate') return end === name.length ? [id] : [id, name.slice(end + 1)]
  }
  return [name.replace(/(?<=.)@[^@]*$/, '')]
}

/** The model keys that have evidence in the skill. */
export function measuredModels(state: State, skill: string, { id }: Delegate): string[] {
  const measured = [...(state.evidence(skill).get(id)?.series ?? []), ...(recordsOf(state, skill).get(id) ?? [])]
  return [...new Set(measured.map(({ model }) => model))]
}

export function resolveVersion(state: State, skill: string, name: string): Version {
  const [id, named] = split(state, name)
  const delegate = requireDelegate(state, id)
  const model_version = named ?? currentModel(delegate).version
  const keys =
    latestOf(delegate.models, model_version)?.keys ??
    measuredModels(state, skill, delegate).filter((key) => namesOf(key).model_version === model_version)
  return { delegate, model_version, keys }
}
