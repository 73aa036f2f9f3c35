// What a compromise, voiding, revocation or suspension undid. The work is bounded, and done in slices.

import { fail } from '../../../protocol/errors.ts'
import type { Placing } from '../../../protocol/rankings.ts'
import { type Impact, takesEvidenceAway } from '../../../protocol/routes/audit.ts'
import { decisionId, type EntryOf, type PartyStatus } from '../../../protocol/stored/entries.ts'
import { toTime } from '../../../protocol/values.ts'
import { remembered } from '../../../ranking/collections.ts'
import { reportersOf } from '../../../ranking/reporters.ts'
import { CountedSpans, type Reports } from '../../../read-models/counted-spans.ts'
import {
  attestationsDoubted,
  type CountedSpan,
  type Invalidation,
  impactInWords,
  insiderOf,
  partyOf,
  ranksMoved,
  reliedOn,
} from '../../../read-models/impact.ts'
import { Draft } from '../../../state/draft.ts'
import { countingTest } from '../../../state/observations/corrections.ts'
import { firstIndexOf, isReport, type Logged } from '../../../state/observations/logged.ts'
import { modelKey } from '../../../state/parties/models.ts'
import { partyAt, requireParty } from '../../../state/parties/parties.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Attestation, Party } from '../../../state/rows.ts'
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
const ENTRIES_SEARCHED = 250_000
/** With more delegates than this, reading everyone's entries is quicker than finding each one's. */
const DELEGATES_LOOKED_UP = 20

/** The stretches of the log in which the undone evidence counted, by skill and then by delegate. */
type Spans = Map<string, Map<string, CountedSpan[]>>

interface Analysis {
  registry: Registry
  entry: Invalidation
  asker: Party
  /** The only skill that was asked about. */
  skill?: string
  impact: Impact
  spans: Spans
  /** The attestations that decisions may have relied on. */
  doubted: Attestation[]
  /** The same for reports, by delegate, skill and model. */
  reports: Map<string, Reports>
  /** The party's status when the log had this size. */
  statusAt(size: number): PartyStatus
  /** The size of the log once the entry has had its whole effect. */
  end: number
}

function spansOf(spans: Spans, skill: string, delegateId: string): CountedSpan[] {
  return remembered(
    remembered(spans, skill, () => new Map<string, CountedSpan[]>()),
    delegateId,
    () => [],
  )
}

function addReports(
  { impact, spans, reports, skill: only }: Analysis,
  entry: EntryOf<'observation' | 'retraction'>,
  from: number,
  count: number,
): void {
  const { skill, delegate_id } = entry
  if (only !== undefined && skill !== only) return
  impact.observations_voided += count
  // This marks the skill and the delegate as touched, even if the reports never counted.
  spansOf(spans, skill, delegate_id)
  if (delegate_id === impact.party) return
  const model = modelKey(entry)
  const known = remembered(reports, `${delegate_id}\n${skill}\n${model}`, () => ({ skill, delegate_id, model, from }))
  known.from = Math.min(known.from, from)
}

function requireUndoing({ index, entry }: Logged): Invalidation {
  if (takesEvidenceAway(entry)) return entry as Invalidation
  return fail(
    'INVALID_REQUEST',
    `entry ${index} (${entry.kind}) takes no evidence away: give a compromise, voiding, revocation or suspension`,
  )
}

/** A party's status at each size of the log up to `to`. */
async function statusesOf({ store }: Registry, id: string, to: number): Promise<Analysis['statusAt']> {
  const changes: { index: number; status: PartyStatus }[] = []
  for await (const found of search(store, [topicKey('other', id)], { from: 0, to })) {
    for (const { index, entry } of found) {
      if (entry.kind === 'status' && entry.id === id) changes.push({ index, status: entry.status })
    }
  }
  return (size) => changes.findLast(({ index }) => index < size)?.status ?? 'active'
}

async function followRetractions(analysis: Analysis): Promise<void> {
  const { registry } = analysis
  for await (const found of search(registry.store, undefined, { from: analysis.end, to: registry.state.size }, 16)) {
    for (const { entry } of found) {
      if (entry.kind !== 'retraction') return
      const from = Math.min(...entry.results.map(({ log_index }) => log_index))
      addReports(analysis, entry, from, entry.results.length)
      analysis.end++
    }
  }
}

async function followReports(analysis: Analysis): Promise<void> {
  const { registry, impact } = analysis
  const { party, log_index } = impact
  // Reports that were voided after the entry still stood when it was logged.
  const before = new Draft(registry.state)
  before.parties.set(party, partyAt(requireParty(before, party), log_index))
  const stands = countingTest(before)
  let searched = 0
  const range = { from: 0, to: log_index, newestFirst: true }
  for await (const found of search(registry.store, [topicKey('observation', party)], range)) {
    for (const report of found.filter(isReport)) {
      const { by, delegate_id } = report.entry
      if (by !== party || delegate_id === party || !stands(report.index, report.entry)) continue
      addReports(analysis, report.entry, firstIndexOf(report), 1)
    }
    searched += found.length
    if (searched < ENTRIES_SEARCHED) continue
    impact.notes.push(`Only the party's latest ${searched} reports are counted and traced, so there may be more.`)
    return
  }
}

async function addSpans({ registry: { store, state }, impact, spans, doubted, reports }: Analysis): Promise<void> {
  const counted = new CountedSpans(impact.party, doubted, reports.values())
  const { delegates } = counted
  const terms =
    delegates.length > DELEGATES_LOOKED_UP
      ? [topicKey('attestation', impact.party), topicKey('other', WHOLE_LOG)]
      : [
          topicKey('other', impact.party),
          ...delegates.flatMap((id) => [topicKey('attestation', id), topicKey('other', id)]),
        ]
  let searched = 0
  for await (const found of search(store, terms, { from: 0, to: impact.log_index })) {
    for (const logged of found) counted.add(logged)
    searched += found.length
    if (searched < ENTRIES_SEARCHED) continue
    const last = (found.at(-1) as Logged).index
    for (const span of counted.spans) span.to ??= last + 1
    impact.notes.push(`Decisions that relied on it are traced only as far as entry ${last}.`)
    break
  }
  for (const span of counted.spans) {
    const { skill, delegate_id } = span
    spansOf(spans, skill, delegate_id).push({ ...span, owner: insiderOf(state, impact.party, delegate_id) })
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
  { entry, asker, impact, spans, doubted, end }: Analysis,
  skill: string,
  at: RankingsAt,
): Promise<void> {
  const ranked = await at(impact.log_index, entry.at)
  const { state } = ranked
  if (!state.skills.get(skill)) return
  const touched = new Set(spans.get(skill)?.keys())
  for (const [attestation, counted] of attestationsDoubted(state, entry, skill)) {
    const { id, delegate_id, quality_score, log_index } = attestation
    doubted.push(attestation)
    touched.add(delegate_id)
    // A change of status voids nothing for good, so it undoes only what was counting.
    if (entry.kind === 'status' && !counted) continue
    if (++impact.attestations_voided > ATTESTATIONS_LISTED) continue
    impact.attestations.push({ id, delegate_id, skill, quality_score, log_index, counted })
  }
  if (entry.kind === 'status' && state.evidence(skill).get(entry.id)) {
    spansOf(spans, skill, entry.id).push({ skill, delegate_id: entry.id, from: 0 })
  }

  const before = await rankInSlices(ranked, skill, entry.at, asker)
  const after = await rankInSlices(await at(end, entry.at), skill, entry.at, asker)
  impact.ranks.push(...ranksMoved(skill, { before, after }, (id) => touched.has(id)))
  if (before.length === RANKS_COMPARED)
    impact.notes.push(`In ${skill}, the first ${RANKS_COMPARED} places are compared.`)
}

async function addDecisions(
  { registry, impact, spans, statusAt }: Analysis,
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
      if (statusAt(entry.log_size) !== 'active') return false
      const held = spans.get(entry.query.skill)?.get(entry.delegate_id) ?? []
      return held.some((span) => reliedOn(registry.state, entry, span))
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
      by: entry.by,
      attestations_voided: 0,
      observations_voided: 0,
      attestations: [],
      ranks: [],
      decisions: [],
      summary: [],
      notes: [],
      next_cursor: null,
    }
    const statusAt = await statusesOf(registry, impact.party, index)
    const analysis: Analysis = {
      statusAt,
      registry,
      entry,
      asker: caller,
      skill,
      impact,
      spans: new Map(),
      doubted: [],
      reports: new Map(),
      end: index + 1,
    }
    const { role } = requireParty(registry.state, impact.party)
    const status = statusAt(index)
    if (entry.kind === 'status' && status !== 'active')
      return { ...impact, summary: impactInWords(entry, { role, status }, impact) }
    if (entry.kind === 'voiding') await followRetractions(analysis)
    if (entry.kind === 'status' && role !== 'issuer') await followReports(analysis)

    const skills = (await skillsTouched(analysis)).filter((touched) => skill === undefined || touched === skill)
    const left = skills.splice(SKILLS_COMPARED)
    if (left.length > 0) impact.notes.push(`These skills are left out; ask for each by name: ${left.join(', ')}.`)
    // Each skill is queued separately, so that `as_of` questions are answered in between.
    for (const one of skills) await replayRankings(call, one, (at) => compareSkill(analysis, one, at))
    if (impact.attestations_voided > ATTESTATIONS_LISTED) {
      impact.notes.push(`The first ${ATTESTATIONS_LISTED} attestations are listed.`)
    }
    if (analysis.doubted.length + analysis.reports.size > 0) await addSpans(analysis)
    await addDecisions(analysis, skills, paging)
    return { ...impact, summary: impactInWords(entry, { role, status }, impact) }
  },
} satisfies Partial<Handlers>
