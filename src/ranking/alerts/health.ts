// When each delegate fell and recovered. It is part of the fold, so that no change depends on somebody looking in time.
// Scores and decisions never read it.
import type { Condition, RecoveryReason } from '../../protocol/routes/events.ts'
import type { Entry, EntryOf } from '../../protocol/stored/entries.ts'
import type { Policy } from '../../protocol/stored/policy.ts'
import { DAY_MS, dayOf } from '../../protocol/values.ts'
import { marksReports, resultOf } from '../../state/observations/results.ts'
import { currentModel, modelKey } from '../../state/parties/models.ts'
import { ownerOf, sharesOwner } from '../../state/parties/parties.ts'
import type { Delegate, Party } from '../../state/rows.ts'
import { ALERT_TABLES, type State } from '../../state/state.ts'
import type { Table } from '../../state/table.ts'
import { codeOf, UNAVAILABLE } from '../rule2/evidence/packed-results.ts'
import { isOutside, reportsBy } from '../rule2/evidence/projection.ts'
import { FRESH } from './detector.ts'
import { afterSighting, confirmationDue, newWatch, SEES, suspectsFall, type Watch, withFallConfirmed } from './watch.ts'

const CHANGES_KEPT = 200

export interface HealthChange {
  condition: Condition
  log_index: number
  at: number
  /** The entry at which the condition began. */
  began: number
  /** Set if this change ends the condition. */
  reason?: RecoveryReason
}

export interface Health {
  watches: readonly Watch[]
  outageDay: number
  /** The changes that began the conditions that hold now. */
  open: readonly HealthChange[]
  /** Oldest first. */
  changes: readonly HealthChange[]
}

const UNKNOWN: Health = { watches: [], outageDay: 0, open: [], changes: [] }

/** A delegate that a router suspects, and the router's count of reports at which that becomes a fall. */
type Suspect = readonly [delegateId: string, due: number]

/** By router, soonest first. */
const suspectsOf = (state: State, skill: string): Table<readonly Suspect[]> =>
  state.skillTable(ALERT_TABLES.suspects, skill)

/** By delegate id. */
export const healthOf = (state: State, skill: string): Table<Health> => state.skillTable(ALERT_TABLES.health, skill)

/** The change that ends an open outage unless another is reported first. Like the flag, it lasts through the next day. */
export function ageingOut({ open, outageDay }: Health): HealthChange | undefined {
  const outage = open.find(({ condition }) => condition === 'unavailable')
  return outage && { ...outage, at: (outageDay + 2) * DAY_MS, reason: 'aged_out' }
}

/** `state.size` is the entry's index. */
export function trackHealth(state: State, entry: Entry): void {
  if (entry.kind === 'observation') trackReport(state, entry)
  else if (entry.kind === 'retraction') {
    const table = healthOf(state, entry.skill)
    const known = table.get(entry.delegate_id)
    if (!known) return
    const health = aged(known, entry.at, state.size)
    const watches = health.watches.filter(({ reporter }) => reporter !== entry.id)
    table.set(entry.delegate_id, judged(state, { ...health, watches }, entry.delegate_id, entry.at, 'voided'))
  }
}

function trackReport(state: State, entry: EntryOf<'observation'>): void {
  const { by, at, skill, delegate_id, replaces } = entry
  const reporter = state.parties.get(by) as Party
  if (reporter.role === 'delegate') return
  const table = healthOf(state, skill)
  const known = table.get(delegate_id)
  const suspects = suspectsOf(state, skill)
  const listed = suspects.get(by)
  // What follows depends on the time, and whether a row exists must not.
  if (!known) table.set(delegate_id, UNKNOWN)
  if (!listed) suspects.set(by, [])
  const result = resultOf(entry, state.size)
  const { keys } = currentModel(state.parties.get(delegate_id) as Delegate)
  if (result.excused || isOutside(state, skill, state.size) || !keys.includes(modelKey(entry))) return
  const health = aged(known ?? UNKNOWN, at, state.size)
  const code = codeOf(result)
  const day = dayOf(result.at)
  const today = dayOf(at)
  const isNews = marksReports(state) && day >= today - 1
  const odds = (state.settings.policy as Policy).alarm_odds
  const reports = reportsBy(state, skill).get(by) as number
  const place = placeOf(health, by)
  const old = place < 0 ? newWatch(reporter.id, reports - 1) : (health.watches[place] as Watch)
  const watch = afterSighting(old, { code, replaced: replaces && codeOf(replaces), day, today, reports, isNews, odds })
  const next: Health = {
    watches: place < 0 ? [...health.watches, watch] : health.watches.with(place, watch),
    outageDay: code === UNAVAILABLE && isNews ? today : health.outageDay,
    open: health.open,
    changes: health.changes,
  }
  const mayChange = isNews && (next.open.length > 0 || SEES.degraded(watch) || SEES.unavailable(watch))
  table.set(delegate_id, mayChange ? judged(state, next, delegate_id, at, 'results') : next)

  const isSuspect = suspectsFall(watch, odds)
  if (isSuspect !== suspectsFall(old, odds)) {
    const others = (listed ?? []).filter(([id]) => id !== delegate_id)
    if (isSuspect) others.push([delegate_id, confirmationDue(watch)])
    suspects.set(
      by,
      others.sort((a, b) => a[1] - b[1]),
    )
  }
  if (isNews && listed?.length) confirmSuspects(state, entry, reports, odds)
}

function placeOf({ watches }: Health, router: string): number {
  let place = watches.length - 1
  while (place >= 0 && watches[place]?.reporter !== router) place--
  return place
}

function confirmSuspects(state: State, { by, at, skill }: EntryOf<'observation'>, reports: number, odds: number): void {
  const [table, suspects] = [healthOf(state, skill), suspectsOf(state, skill)]
  const listed = suspects.get(by) as readonly Suspect[]
  const [first] = listed
  if (!first || first[1] > reports) return
  suspects.set(by, listed.slice(1))
  const [id] = first
  const health = aged(table.get(id) as Health, at, state.size)
  const place = placeOf(health, by)
  // Its reports may have been voided since.
  if (place < 0) return
  const watches = health.watches.with(place, withFallConfirmed(health.watches[place] as Watch, odds))
  table.set(id, judged(state, { ...health, watches }, id, at, 'results'))
}

function aged(health: Health, at: number, log_index: number): Health {
  const end = health.open.length > 0 && ageingOut(health)
  if (!end || end.at > at) return health
  const watches = health.watches.map((watch) => ({ ...watch, availability: FRESH }))
  return changed({ ...health, watches }, { ...end, log_index })
}

function changed(health: Health, change: HealthChange): Health {
  const others = health.open.filter(({ condition }) => condition !== change.condition)
  const open = change.reason ? others : [...others, change]
  return { ...health, open, changes: [...health.changes.slice(1 - CHANGES_KEPT), change] }
}

/** A condition begins when half of the owners that call the delegate see it, and ends when under a third do. */
function judged(state: State, health: Health, delegateId: string, at: number, reason: RecoveryReason): Health {
  const delegate = state.parties.get(delegateId) as Delegate
  const routerOf = ({ reporter }: Watch): Party => state.parties.get(reporter) as Party
  const current = health.watches.filter((watch) => watch.day >= dayOf(at) - 1 && routerOf(watch).status === 'active')
  // A team that routes to its own delegates is alerted too, but it cannot outvote anyone else.
  const independent = current.filter((watch) => !sharesOwner(state, routerOf(watch), delegate))
  const voters = independent.length > 0 ? independent : current
  const owners = (watches: Watch[]): number => new Set(watches.map((watch) => ownerOf(state, routerOf(watch)))).size
  const all = Math.max(1, owners(voters))
  const log_index = state.size
  for (const condition of ['degraded', 'unavailable'] as const) {
    // A router may still show an outage that has aged out for the delegate as a whole.
    const isStale = condition === 'unavailable' && health.outageDay < dayOf(at) - 1
    const share = isStale ? 0 : owners(voters.filter(SEES[condition])) / all
    const open = health.open.find((change) => change.condition === condition)
    if (open && share < 1 / 3) health = changed(health, { ...open, log_index, at, reason })
    else if (!open && share >= 1 / 2) health = changed(health, { condition, log_index, at, began: log_index })
  }
  return health
}
