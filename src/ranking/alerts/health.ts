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
import type { State } from '../../state/state.ts'
import type { Table } from '../../state/table.ts'
import { codeOf, UNAVAILABLE } from '../rule2/evidence/packed-results.ts'
import { isOutside } from '../rule2/evidence/projection.ts'
import { type Aspect, AVAILABILITY, COMPLETION, GRADE, HEALTHY } from '../rule2/scores/change-detection.ts'
import { type Detector, FRESH, learn, test } from './detector.ts'

/** An alert interrupts someone, so it needs this many times the odds of a flag. */
const STRICTNESS = 100
const CHANGES_KEPT = 200

/** One router's results. `day` is that of its latest call. */
type Watch = readonly [reporter: string, day: number, grades: Detector, completion: Detector, availability: Detector]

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

const SEES: Record<Condition, (watch: Watch) => boolean> = {
  degraded: ([, , grades, completion]) => grades[0] || completion[0],
  unavailable: ([, , , , availability]) => availability[0],
}

/** By delegate id. */
export const healthOf = (state: State, skill: string): Table<Health> => state.skillTable('health', skill)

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
    const watches = health.watches.filter(([reporter]) => reporter !== entry.id)
    table.set(entry.delegate_id, judged(state, { ...health, watches }, entry, 'voided'))
  }
}

function trackReport(state: State, entry: EntryOf<'observation'>): void {
  const { by, at, skill, delegate_id, replaces } = entry
  const [delegate, reporter] = [state.parties.get(delegate_id) as Delegate, state.parties.get(by) as Party]
  if (reporter.role === 'delegate') return
  const table = healthOf(state, skill)
  const known = table.get(delegate_id)
  const result = resultOf(entry, state.size)
  if (result.excused || isOutside(state, skill, state.size) || !currentModel(delegate).keys.includes(modelKey(entry))) {
    // `isOutside` depends on the time, and whether a row exists must not.
    if (!known) table.set(delegate_id, UNKNOWN)
    return
  }
  const health = aged(known ?? UNKNOWN, at, state.size)
  const code = codeOf(result)
  // History, whether it is backfilled or from before an upgrade, only teaches what is usual.
  const isNews = marksReports(state) && dayOf(result.at) >= dayOf(at) - 1
  const odds = (state.settings.policy as Policy).alarm_odds * STRICTNESS
  const step = (detector: Detector, aspect: Aspect, expected?: number): Detector => {
    const value = aspect(code)
    // A late score is a call's first grade. Any other correction would count the call twice.
    if (value === undefined || (replaces && aspect(codeOf(replaces)) !== undefined)) return detector
    return isNews ? test(detector, value, odds, expected) : learn(detector, value)
  }
  const place = health.watches.findIndex((watch) => watch[0] === by)
  const [, day, grades, completion, availability] = health.watches[place] ?? [by, 0, FRESH, FRESH, FRESH]
  const watch: Watch = [
    reporter.id,
    Math.max(day, dayOf(result.at)),
    step(grades, GRADE),
    step(completion, COMPLETION),
    step(day < dayOf(at) - 1 ? FRESH : availability, AVAILABILITY, HEALTHY),
  ]
  const next: Health = {
    watches: place < 0 ? [...health.watches, watch] : health.watches.with(place, watch),
    outageDay: code === UNAVAILABLE && isNews ? dayOf(at) : health.outageDay,
    open: health.open,
    changes: health.changes,
  }
  const mayChange = isNews && (next.open.length > 0 || SEES.degraded(watch) || SEES.unavailable(watch))
  table.set(delegate_id, mayChange ? judged(state, next, entry, 'results') : next)
}

function aged(health: Health, at: number, log_index: number): Health {
  const end = health.open.length > 0 && ageingOut(health)
  if (!end || end.at > at) return health
  const watches = health.watches.map(([by, day, grades, completion]): Watch => [by, day, grades, completion, FRESH])
  return changed({ ...health, watches }, { ...end, log_index })
}

function changed(health: Health, change: HealthChange): Health {
  const others = health.open.filter(({ condition }) => condition !== change.condition)
  const open = change.reason ? others : [...others, change]
  return { ...health, open, changes: [...health.changes.slice(1 - CHANGES_KEPT), change] }
}

/** A condition begins when half of the owners that call the delegate see it, and ends when under a third do. */
function judged(
  state: State,
  health: Health,
  { at, delegate_id }: EntryOf<'observation' | 'retraction'>,
  reason: RecoveryReason,
): Health {
  const delegate = state.parties.get(delegate_id) as Delegate
  const routerOf = ([id]: Watch): Party => state.parties.get(id) as Party
  const current = health.watches.filter((watch) => watch[1] >= dayOf(at) - 1 && routerOf(watch).status === 'active')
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
