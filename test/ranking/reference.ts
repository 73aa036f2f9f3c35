// Rule 2 with no cache, index or increment. The fast path must give exactly these answers.
import { fail, quote } from '../../src/protocol/errors.ts'
import { CLAIM_TYPES, DAY_MS, dayOf } from '../../src/protocol/values.ts'
import { compareText } from '../../src/ranking/collections.ts'
import { domainNotes, nameOfScale, noEvidenceNote, scaleNotes } from '../../src/ranking/explain/notes.ts'
import { placingOf } from '../../src/ranking/explain/placing.ts'
import { believe, ownerPriorOf } from '../../src/ranking/rule2/decisions/belief.ts'
import { choose as chooseAmong, LEADERS } from '../../src/ranking/rule2/decisions/choose.ts'
import { contextOf } from '../../src/ranking/rule2/decisions/context.ts'
import { isReadmitted } from '../../src/ranking/rule2/decisions/min-trust.ts'
import { Owners } from '../../src/ranking/rule2/evidence/owners.ts'
import { progressOf } from '../../src/ranking/rule2/evidence/projection.ts'
import { evidenceOn, isIndependent, sourcesOf, takenIn, tierOf } from '../../src/ranking/rule2/evidence/sources.ts'
import { cellsOf } from '../../src/ranking/rule2/offsets/cells.ts'
import { Coverage } from '../../src/ranking/rule2/offsets/coverage.ts'
import { FitSample } from '../../src/ranking/rule2/offsets/fit-sample.ts'
import { Scales } from '../../src/ranking/rule2/offsets/scales.ts'
import { TaskSets } from '../../src/ranking/rule2/offsets/task-sets.ts'
import { chooseCascade } from '../../src/ranking/rule2/plans/cascade.ts'
import { planContextOf } from '../../src/ranking/rule2/plans/planner.ts'
import { stepEvidenceOf } from '../../src/ranking/rule2/plans/step-evidence.ts'
import { assess } from '../../src/ranking/rule2/scores/assess.ts'
import { isOpenTo } from '../../src/state/parties/domains.ts'
import { hasSkill } from '../../src/state/parties/parties.ts'

const trustOf = (row) => row.quality?.low ?? -1
const costOf = (row) => row.cost_per_call_usd ?? Number.MAX_VALUE
const latencyOf = (row) => row.latency_ms ?? Number.MAX_VALUE
const attestationsOf = (row) => row.sources.current.filter(isIndependent).flatMap((source) => source.attestation ?? [])

/** In the order in which they are blamed for an empty pool. */
const FILTERS = {
  delegates: (row, ids) => ids.includes(row.delegate_id),
  trust_domain: (row, domain) => isOpenTo(row.state, row.subject.delegate, domain),
  member_of: (row, domain) => row.subject.delegate.trust_domain === domain,
  issuer: (row, name) => attestationsOf(row).some(({ issuer }) => issuer === name),
  benchmark: (row, name) => attestationsOf(row).some(({ benchmark }) => benchmark === name),
  min_claim_type: (row, least) => tierOf(row.sources.current) >= CLAIM_TYPES.indexOf(least),
  min_trust: (row, least) => trustOf(row) >= least,
  max_cost_usd: (row, most) => costOf(row) <= most,
  max_latency_ms: (row, most) => latencyOf(row) <= most,
}

/** One skill as one asker sees it at one time. `rows` go by trust, then id. */
export function viewOf(state, skill, time, asker) {
  const { policy } = state.settings
  const owners = new Owners(state)
  const viewer = owners.ownerOf(asker)
  const taskSets = new TaskSets()
  const setting = { state, skill, policy, owners, taskSets, time, insider: viewer }
  for (const id of state.evidence(skill).keys)
    taskSets.add(takenIn(sourcesOf(setting, evidenceOn(state, skill, id)).current), 1)
  taskSets.settle()
  const delegates = state.evidence(skill).keys.map((id) => {
    const { records, ...rows } = evidenceOn(state, skill, id)
    // Copied, since the model remembers its sums over a record by the record's identity.
    const subject = { ...rows, records: records.map((record) => ({ ...record })) }
    const sources = sourcesOf(setting, subject)
    return { id, subject, sources, cells: cellsOf(sources, policy, progressOf(state, skill).step) }
  })

  const coverage = new Coverage(taskSets)
  for (const { cells } of delegates) coverage.add(cells.current, 1)
  const sample = new FitSample(new Map(delegates.map(({ id, cells }) => [id, cells])), coverage)
  const pinned = policy.scales.find((pin) => pin.skill === skill)?.benchmark
  const context = { ...setting, scales: new Scales(coverage, sample, pinned) }

  const rows = delegates
    .filter(({ subject: { delegate } }) => delegate.status === 'active' && hasSkill(delegate, skill))
    .map(({ subject, sources }) => ({ ...assess(subject, sources, context, viewer), sources, state }))
    .sort((a, b) => trustOf(b) - trustOf(a) || compareText(a.delegate_id, b.delegate_id))
  return { asker, viewer, pinned, context, delegates, rows }
}

function withDomain(filters, { role, trust_domain }) {
  return role === 'router' || role === 'delegate' ? { trust_domain, ...filters } : filters
}

/** The rows that pass, and if none does, why. */
function filtered(rows, filters) {
  if (rows.length === 0) return { rows, why: `no active delegate has the skill ${quote(filters.skill)}` }
  for (const [name, passes] of Object.entries(FILTERS)) {
    const kept = rows.filter((row) => filters[name] === undefined || passes(row, filters[name]))
    if (kept.length === 0) return { rows: kept, why: rulesOut(`${name} ${quote(filters[name])}`, rows, filters) }
    rows = kept
  }
  return { rows }
}

const rulesOut = (cause, { length }, { skill }) =>
  `${cause} rules out the last ${length === 1 ? 'delegate' : `${length} delegates`} for ${quote(skill)}`

/** `rows` go by trust, and sorting is stable, so equal prices do too. */
function ordered(rows, { strategy = 'quality', min_trust }, { near_best }) {
  if (strategy === 'quality' || rows.length === 0) return rows
  const bar = min_trust ?? Math.max(0, trustOf(rows[0]) - near_best)
  const good = rows.filter((row) => trustOf(row) >= bar)
  const nearness = (amountOf) => {
    const best = Math.min(...good.map(amountOf))
    return (row) => (amountOf(row) === Number.MAX_VALUE ? 0 : amountOf(row) === best ? 1 : best / amountOf(row))
  }
  const [cheapness, speed] = [nearness(costOf), nearness(latencyOf)]
  const balanced = (row) => -trustOf(row) * (0.5 + (cheapness(row) + speed(row)) / 4)
  const priceOf = { cost: costOf, latency: latencyOf, balanced }[strategy]
  return [...good.toSorted((a, b) => priceOf(a) - priceOf(b)), ...rows.slice(good.length)]
}

function notesOn(rows, { pinned, context: { scales }, delegates }) {
  const cells = delegates.map(({ cells }) => cells)
  if (rows[0].quality) return scaleNotes(scales, pinned, cells)
  const hasOwnWord = rows.some(({ sources }) => !sources.current.every(isIndependent))
  const hasReports = rows.some(({ subject }) => subject.evidence.series.length + subject.records.length > 0)
  return [noEvidenceNote(hasOwnWord, hasReports)]
}

export function rank(view, asked, { offset, limit }) {
  const { context, pinned, asker, delegates } = view
  const { time, policy, scales } = context
  const filters = withDomain(asked, asker)
  const { rows: passing, why } = filtered(view.rows, filters)
  const rows = ordered(passing, filters, policy)
  const countIn = (trust_domain) => filtered(view.rows, { delegates: filters.delegates, trust_domain }).rows.length
  const outsiders = countIn(undefined) - countIn(filters.trust_domain)
  const expiries = delegates.flatMap(({ sources }) => sources.expiries).filter((expiry) => expiry > time)
  return {
    delegates: rows
      .slice(offset, offset + limit)
      .map((row, place) => ({ ...placingOf(row, row.sources.current, context), rank: offset + place + 1 })),
    total: rows.length,
    scale: nameOfScale(scales, pinned),
    notes: [...domainNotes(filters, outsiders), ...(why ? [`No delegate is ranked: ${why}.`] : notesOn(rows, view))],
    valid_until: Math.min(...expiries, (dayOf(time) + 1) * DAY_MS),
  }
}

export function search(view, filters, { offset, limit }, isFound = () => true) {
  const { delegates, total, scale, notes } = rank(view, filters, { offset: 0, limit: view.rows.length })
  const found = delegates.filter(({ delegate_id }) => isFound(delegate_id)).map(({ lineage: _, ...row }) => row)
  return { total, scale, notes, matches: found.length, delegates: found.slice(offset, offset + limit) }
}

function candidateRows(view, decision, excludes = () => undefined) {
  const { query } = decision
  const rows = filtered(view.rows, { ...query, min_trust: undefined }).rows.filter(
    (row) => trustOf(row) >= (query.min_trust ?? -1) || isReadmitted(row, decision),
  )
  if (rows.length === 0) fail('EMPTY_POOL', filtered(view.rows, query).why)
  const wanted = rows.filter(({ delegate_id }) => !query.exclude?.includes(delegate_id))
  if (wanted.length === 0) fail('EMPTY_POOL', rulesOut('exclude', rows, query))
  const allowed = wanted.filter((row) => excludes(row) === undefined)
  if (allowed.length > 0) return allowed
  const bounds = [...new Set(wanted.map(excludes))].sort().slice(0, 5)
  fail('EMPTY_POOL', rulesOut(`the contract (${bounds.join('; ')})`, wanted, query))
}

export function choose(view, asked, choiceContext) {
  const { context, viewer, asker } = view
  const query = withDomain(asked, asker)
  const ownerPrior = ownerPriorOf(context, viewer, view.rows[0]?.quality?.estimate)
  const beliefOf = (row, sourceSet) => believe(row.subject, row.sources, context, ownerPrior, sourceSet)
  const decision = contextOf(context, query, choiceContext, beliefOf)
  const rows = candidateRows(view, decision, choiceContext.excludes)
  const unscored = rows.filter(({ quality }) => !quality)
  const availableFirst = [false, true].map((isDown) => rows.filter((row) => row.isDown === isDown))
  const candidates = {
    count: rows.length,
    scored: rows.length - unscored.length,
    at: (place) => rows[place],
    leaders: availableFirst.flatMap((some) => ordered(some, query, context.policy)).slice(0, LEADERS),
    mostPromising: (count, isKept = () => true) =>
      rows
        .filter((row) => isKept(row))
        .sort((a, b) => b.optimistic - a.optimistic)
        .slice(0, count),
    newest: (count) => rows.toSorted((a, b) => b.declared - a.declared).slice(0, count),
    cheapest: (isKept) =>
      rows
        .filter((row) => row.cost_per_call_usd !== null)
        .sort((a, b) => a.cost_per_call_usd - b.cost_per_call_usd)
        .filter((row) => isKept(row)),
    find(id) {
      const row = view.rows.find(({ delegate_id }) => delegate_id === id)
      return row && { row, isCandidate: rows.includes(row) }
    },
  }
  if (!choiceContext.cascade) return chooseAmong(candidates, decision)
  const evidenceOf = (row) => stepEvidenceOf(row.sources, context, viewer)
  return chooseCascade(candidates, planContextOf(context, decision, choiceContext.cascade, evidenceOf))
}
