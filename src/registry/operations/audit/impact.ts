// What a compromise, voiding, revocation or suspension undid. The work is bounded, and done in slices.

import { fail } from '../../../protocol/errors.ts'
import type { Placing } from '../../../protocol/rankings.ts'
import type { Impact } from '../../../protocol/routes/audit.ts'
import { decisionId, type EntryOf } from '../../../protocol/stored/entries.ts'
import { toTime } from '../../../protocol/values.ts'
import { reportersOf } from '../../../ranking/reporters.ts'
import {
  attestationsUndone,
  type CountedSpan,
  type Invalidation,
  partyOf,
  ranksMoved,
  reliedOn,
} from '../../../read-models/impact.ts'
import type { Logged } from '../../../state/observations/logged.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Party } from '../../../state/rows.ts'
import { search } from '../../archive/entries.ts'
import { pageOfEntries } from '../../archive/paging.ts'
import type { Handlers } from '../../call.ts'
import { type RankingsAt, replayRankings } from '../../past/as-of.ts'
import type { RankedState } from '../../ranked-state.ts'
import type { Registry } from '../../registry.ts'
import { yieldToEventLoop } from '../../scheduling/slices.ts'
import { topicKey, WHOLE_LOG } from '../../search/index-keys.ts'
import { requireEntry } from '../log/history.ts'

const SKILLS_COMPARED = 25
const RANKS_COMPARED = 1000
const RANKS_PER_SLICE = 100
const ATTESTATIONS_LISTED = 10_000
const REPORTS_SEARCHED = 100_000

/** The stretches of the log in which the undone evidence counted, by skill and then by delegate. */
type Spans = Map<string, Map<string, CountedSpan[]>>

interface Analysis {
  registry: Registry
  entry: Invalidation
  asker: Party
  impact: Impact
  spans: Spans
  /** The size of the log once the entry has had its whole effect. */
  end: number
}

function addSpan(spans: Spans, skill: string, span: CountedSpan): void {
  const delegates = spans.get(skill) ?? new Map<string, CountedSpan[]>()
  const known = delegates.get(span.delegate_id) ?? []
  // A span of reports has no end, so a delegate's earliest one covers all its later ones.
  if (!known.some(({ from, to }) => to === undefined && from <= span.from)) known.push(span)
  spans.set(skill, delegates.set(span.delegate_id, known))
}

function requireUndoing({ index, entry }: Logged): Invalidation {
  if (entry.kind === 'compromise' || entry.kind === 'voiding' || entry.kind === 'revocation') return entry
  if (entry.kind === 'status' && entry.status !== 'active') return entry
  return fail(
    'INVALID_REQUEST',
    `entry ${index} (${entry.kind}) takes no evidence away: give a compromise, voiding, revocation or suspension`,
  )
}

async function followRetractions(analysis: Analysis): Promise<void> {
  const { registry, impact, spans } = analysis
  for await (const found of search(registry.store, undefined, { from: analysis.end, to: registry.state.size }, 16)) {
    for (const { entry } of found) {
      if (entry.kind !== 'retraction') return
      const from = Math.min(...entry.results.map(({ log_index }) => log_index))
      addSpan(spans, entry.skill, { delegate_id: entry.delegate_id, from })
      impact.observations_voided += entry.results.length
      analysis.end++
    }
  }
}

async function followReports({ registry, impact, spans }: Analysis): Promise<void> {
  let searched = 0
  const terms = [topicKey('observation', impact.party)]
  for await (const found of search(registry.store, terms, { from: 0, to: impact.log_index })) {
    for (const { index, entry } of found) {
      if (entry.kind !== 'observation' || entry.by !== impact.party) continue
      addSpan(spans, entry.skill, { delegate_id: entry.delegate_id, from: index })
    }
    searched += found.length
    if (searched < REPORTS_SEARCHED) continue
    impact.notes.push(`Decisions are traced through the party's first ${searched} reports only.`)
    return
  }
}

async function skillsTouched({ registry: { state }, entry, impact, spans }: Analysis): Promise<string[]> {
  if (entry.kind === 'revocation') return [entry.skill]
  if (entry.kind === 'voiding') return [...spans.keys()].sort()
  const skills = []
  for (const skill of state.skills.keys.toSorted()) {
    for (const [id, { series }] of state.evidence(skill)) {
      const sources = [id, ...series.map(({ issuer }) => issuer), ...reportersOf(state, skill, id)]
      if (!sources.includes(impact.party)) continue
      skills.push(skill)
      break
    }
    await yieldToEventLoop()
  }
  return skills
}

async function rankInSlices(ranked: RankedState, skill: string, time: number, asker: Party): Promise<Placing[]> {
  const placings: Placing[] = []
  for (let offset = 0; offset < RANKS_COMPARED && offset === placings.length; offset += RANKS_PER_SLICE) {
    await yieldToEventLoop()
    placings.push(...ranked.ranker.rank({ skill }, { time, asker, offset, limit: RANKS_PER_SLICE }).delegates)
  }
  return placings
}

async function compareSkill(
  { entry, asker, impact, spans, end }: Analysis,
  skill: string,
  at: RankingsAt,
): Promise<void> {
  const ranked = await at(impact.log_index, entry.at)
  const { state } = ranked
  if (!state.skills.get(skill)) return
  for (const [attestation, span] of attestationsUndone(state, entry, skill)) {
    const { id, delegate_id, quality_score, log_index } = attestation
    addSpan(spans, skill, span)
    if (++impact.attestations_voided > ATTESTATIONS_LISTED) continue
    impact.attestations.push({ id, delegate_id, skill, quality_score, log_index })
  }
  if (entry.kind === 'status' && state.evidence(skill).get(entry.id)) {
    addSpan(spans, skill, { delegate_id: entry.id, from: 0 })
  }

  const before = await rankInSlices(ranked, skill, entry.at, asker)
  const after = await rankInSlices(await at(end, entry.at), skill, entry.at, asker)
  impact.ranks.push(...ranksMoved(skill, { before, after }, (id) => !!spans.get(skill)?.has(id)))
  if (before.length === RANKS_COMPARED)
    impact.notes.push(`In ${skill}, the first ${RANKS_COMPARED} places are compared.`)
}

async function addDecisions(
  { registry, impact, spans }: Analysis,
  skills: string[],
  paging: { limit?: number; cursor?: string },
): Promise<void> {
  const all = skills.flatMap((skill) => [...(spans.get(skill)?.values() ?? [])].flat())
  const from = all.reduce((first, span) => Math.min(first, span.from), impact.log_index)
  const { page, next_cursor } = await pageOfEntries(
    registry.store,
    [topicKey('decision', all.length === 1 ? (all[0] as CountedSpan).delegate_id : WHOLE_LOG)],
    { from, to: impact.log_index, newestFirst: true },
    paging,
    (entry) => {
      if (entry.kind !== 'decision' || !skills.includes(entry.query.skill)) return false
      const held = spans.get(entry.query.skill)?.get(entry.delegate_id) ?? []
      return held.some((span) => reliedOn(entry, span))
    },
  )
  impact.next_cursor = next_cursor
  impact.decisions = page.map(({ index, entry }) => {
    const { at, by, query, delegate_id } = entry as EntryOf<'decision'>
    const { skill, task_id } = query
    return { id: decisionId(index), at: toTime(at), router: by, skill, task_id, delegate_id }
  })
}

export const impactHandlers = {
  async impact(call, { index, skill, ...paging }) {
    const { registry, caller } = call
    const entry = requireUndoing(await requireEntry(registry, index))
    if (skill !== undefined) requireSkill(registry.state, skill)
    const impact: Impact = {
      log_index: index,
      kind: entry.kind,
      at: toTime(entry.at),
      party: partyOf(entry),
      attestations_voided: 0,
      observations_voided: 0,
      attestations: [],
      ranks: [],
      decisions: [],
      notes: [],
      next_cursor: null,
    }
    const analysis: Analysis = { registry, entry, asker: caller, impact, spans: new Map(), end: index + 1 }
    if (entry.kind === 'voiding') await followRetractions(analysis)
    if (entry.kind === 'status' && requireParty(registry.state, entry.id).role !== 'issuer')
      await followReports(analysis)

    const skills = (await skillsTouched(analysis)).filter((touched) => skill === undefined || touched === skill)
    const left = skills.splice(SKILLS_COMPARED)
    if (left.length > 0) impact.notes.push(`These skills are left out; ask for each by name: ${left.join(', ')}.`)
    // Each skill is queued separately, so that `as_of` questions are answered in between.
    for (const one of skills) await replayRankings(call, one, (at) => compareSkill(analysis, one, at))
    if (impact.attestations_voided > ATTESTATIONS_LISTED) {
      impact.notes.push(`The first ${ATTESTATIONS_LISTED} attestations are listed.`)
    }
    await addDecisions(analysis, skills, paging)
    return impact
  },
} satisfies Partial<Handlers>
