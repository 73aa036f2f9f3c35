// What a ranking leaves out about one delegate. Its lineage lists only the latest of the evidence, by log index.
import type { Exclusion } from '../../../protocol/routes/ranking-views.ts'
import { toTime } from '../../../protocol/values.ts'
import { exclusionsOf } from '../../../ranking/explain/lineage.ts'
import { evidenceOn } from '../../../ranking/rule2/evidence/sources.ts'
import { clockCorrections, timeAsRead } from '../../../state/log-time.ts'
import { hasSkill } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Delegate } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { mayReadEntry, visibleDelegate } from '../../access/access.ts'
import { readEntries, type Stored } from '../../archive/entries.ts'
import { pageOf } from '../../archive/paging.ts'
import type { Call, Handler } from '../../call.ts'
import { withRankings } from '../../past/as-of.ts'

const STOPPED = {
  suspended: 'An admin has suspended it, so it gets no tasks until it is reinstated. Its evidence is kept.',
  withdrawn: 'It has withdrawn, so it gets no tasks until an admin reinstates it. Its evidence is kept.',
  removed: 'It was removed when the import that registered it was undone.',
}

function whyUnranked(state: State, id: string, skill: string): string {
  const delegate = state.parties.get(id) as Delegate | undefined
  if (!delegate) return 'It had not been enrolled yet.'
  if (delegate.status !== 'active') return STOPPED[delegate.status]
  if (!hasSkill(delegate, skill)) return 'Its card does not name this skill, and no admin has assigned the skill to it.'
  return 'It is not open to your trust domain.'
}

function detailsOf({ registry: { state }, caller }: Call, { entry, index }: Stored): Exclusion['details'] {
  if (!mayReadEntry(state, caller, entry)) return null
  const at = toTime(timeAsRead(clockCorrections(state), entry.at, index))
  if (entry.kind !== 'attestation') return { source: entry.by, at }
  const { id, benchmark, quality_score } = entry.claim
  return { source: entry.issuer, at, attestation_id: id, benchmark, score: quality_score }
}

export const exclusions: Handler<'exclusions'> = async (call, { id, skill, as_of, ...paging }) => {
  const { registry, caller } = call
  visibleDelegate(registry.state, caller, id)
  requireSkill(registry.state, skill)
  const { unranked, all } = await withRankings(registry, skill, caller, { as_of }, (ranked, { time }) => {
    const { state } = ranked
    const isKnown = state.skills.get(skill) && state.evidence(skill).get(id)
    return {
      unranked: ranked.placing(skill, id, { time, asker: caller }) ? null : whyUnranked(state, id, skill),
      all: isKnown ? exclusionsOf(evidenceOn(state, skill, id), { state, skill, time }, Number.POSITIVE_INFINITY) : [],
    }
  })
  const { page, next_cursor } = pageOf(all, () => true, paging)
  const entries = await readEntries(
    registry.store,
    page.map(({ log_index }) => log_index),
  )
  const excluded = page.map((one, place) => ({ ...one, details: detailsOf(call, entries[place] as Stored) }))
  return { unranked, total: all.length, excluded, next_cursor }
}
