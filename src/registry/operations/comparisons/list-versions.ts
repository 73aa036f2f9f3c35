// The names that a comparison's sides can take.
import type { MeasuredVersion } from '../../../protocol/routes/ranking-views.ts'
import { currentModel, namesOf } from '../../../state/parties/models.ts'
import { isListed, requireDelegate } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Delegate } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { mayReadHistory } from '../../access/access.ts'
import { pageOf } from '../../archive/paging.ts'
import type { Handler } from '../../call.ts'
import { measuredModels } from './versions.ts'

function versionsOf(state: State, skill: string, delegate: Delegate): MeasuredVersion[] {
  const live = currentModel(delegate).version
  const statuses = new Map<string, MeasuredVersion['status']>()
  for (const key of measuredModels(state, skill, delegate)) {
    const declared = delegate.models.findLast(({ keys }) => keys.includes(key))
    const version = declared?.version ?? namesOf(key).model_version
    statuses.set(version, version === live ? 'live' : declared ? 'earlier' : 'candidate')
  }
  return [...statuses].map(([model_version, status]) => ({ delegate_id: delegate.id, model_version, status }))
}

export const listVersions: Handler<'listVersions'> = (
  { registry: { state }, caller },
  { skill, search, ...paging },
) => {
  requireSkill(state, skill)
  const all = state
    .evidence(skill)
    .keys.map((id) => requireDelegate(state, id))
    .filter((delegate) => isListed(delegate) && mayReadHistory(state, caller, delegate))
    .map((delegate) => versionsOf(state, skill, delegate))
    .sort((a, b) => Number(b.length > 1) - Number(a.length > 1))
  const text = search?.toLowerCase() ?? ''
  const isFound = ({ delegate_id, model_version }: MeasuredVersion): boolean =>
    `${delegate_id}@${model_version}`.toLowerCase().includes(text)
  const { page, next_cursor } = pageOf(all.flat(), isFound, paging)
  return { versions: page, next_cursor }
}
