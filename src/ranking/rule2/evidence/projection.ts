// Rule 2's own reading of the log: reporters' records, the steps of the fit, and trials that await a score.

import type { Entry, EntryOf, Result } from '../../../protocol/stored/entries.ts'
import { dayOf } from '../../../protocol/values.ts'
import { resultOf } from '../../../state/observations/results.ts'
import { answersTo } from '../../../state/parties/domains.ts'
import { addHolding } from '../../../state/parties/holdings.ts'
import { modelKey } from '../../../state/parties/models.ts'
import type { Delegate, Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import type { Table } from '../../../state/table.ts'
import { STEP_DIVISOR } from '../constants.ts'
import { amendRecord, emptyRecord, type ReporterRecord } from './reporter-record.ts'
import { statsOf } from './source-stats.ts'
import { amendStepHistory } from './step-history.ts'

/** Offsets couple all of a skill's delegates, so they are fitted to routers' reports in steps, which the log fixes. */
export interface Progress {
  reports: number
  records: number
  /** The number of reports at which the present step began, which also names it. */
  step: number
}

type Report = EntryOf<'observation' | 'retraction'>

const START: Progress = { reports: 0, records: 0, step: 0 }
const TRIALS = ['explore', 'check', 'retry']
export const RECORDS = 'records'

/** By delegate id. */
export const recordsOf = (state: State, skill: string): Table<readonly ReporterRecord[]> =>
  state.skillTable(RECORDS, skill)

export const progressOf = (state: State, skill: string): Progress =>
  state.skillTable<Progress>('progress', skill).get('') ?? START

/** By router. */
export const reportsBy = (state: State, skill: string): Table<number> => state.skillTable('reports by router', skill)

const trialsOf = (state: State, skill: string): Table<number> => state.skillTable('unscored trials', skill)

/** A router's trials since it last reported an outcome: of one delegate, or of any. */
export function unscoredTrials(state: State, skill: string, router: string): (delegateId?: string) => number {
  const trials = trialsOf(state, skill)
  const total = trials.get(router)
  // A router that has made no trial has no row at all.
  if (total === undefined) return () => 0
  return (delegateId) => (delegateId === undefined ? total : (trials.get(`${router}\n${delegateId}`) ?? 0))
}

/** Reports from outside a delegate's trust domains, by log index. Only logs from release 0.1.0 have any. */
const outsideReports = (state: State, skill: string): Table<true> => state.skillTable('outside reports', skill)

/** Whether the report at this index came from a trust domain whose work its delegate did not accept. */
export function isOutside(state: State, skill: string, index: number): boolean {
  const reports = outsideReports(state, skill)
  return reports.size > 0 && !!reports.get(String(index))
}

/** `state.size` is the entry's index. */
export function project(state: State, entry: Entry): void {
  if (entry.kind === 'observation') {
    const result = resultOf(entry, state.size)
    // Judged once, as things then stood, so that a delegate cannot shed a bad record by closing its card.
    const [delegate, reporter] = [state.parties.get(entry.delegate_id), state.parties.get(entry.by)]
    if (!answersTo(delegate as Delegate, reporter as Party, entry.at))
      outsideReports(state, entry.skill).set(String(state.size), true)
    change(state, entry, entry.by, entry.replaces, result)
    if (result.outcome !== 'ungraded') clearTrials(trialsOf(state, entry.skill), entry.by, entry.delegate_id)
  } else if (entry.kind === 'retraction') {
    for (const result of entry.results) change(state, entry, entry.id, result, result.restores)
  } else if (entry.kind === 'decision' && TRIALS.includes(entry.basis)) {
    addTrial(trialsOf(state, entry.query.skill), entry.by, entry.delegate_id)
  }
}

const trialKeys = (router: string, delegateId: string): string[] => [router, `${router}\n${delegateId}`]

function addTrial(trials: Table<number>, router: string, delegateId: string): void {
  for (const key of trialKeys(router, delegateId)) trials.set(key, (trials.get(key) ?? 0) + 1)
}

function clearTrials(trials: Table<number>, router: string, delegateId: string): void {
  if (trials.size === 0) return
  for (const key of trialKeys(router, delegateId)) if (trials.get(key)) trials.set(key, 0)
}

function change(state: State, entry: Report, reporter: string, removed?: Result, added?: Result): void {
  const { skill, delegate_id } = entry
  if (removed && (removed.excused || isOutside(state, skill, removed.log_index))) removed = undefined
  if (added && (added.excused || isOutside(state, skill, added.log_index))) added = undefined
  if (!removed && !added) return
  const model = modelKey(entry)
  const table = recordsOf(state, skill)
  const records = table.get(delegate_id) ?? []
  const place = records.findIndex((record) => record.reporter === reporter && record.model === model)
  const old = records[place] ?? emptyRecord(reporter, model)
  if (place < 0) addHolding(state, reporter, 'records')

  const isRouter = state.parties.get(reporter)?.role !== 'delegate'
  const step = isRouter ? countReport(state, entry, reporter, place < 0) : undefined
  const record = amendRecord(old, step === undefined ? null : settledIn(step, old, state, entry), removed, added)
  table.set(delegate_id, place < 0 ? records.concat(record) : records.with(place, record))
  if (!removed?.step && !added?.step) return
  const clock = reportsBy(state, skill).get(reporter) ?? 0
  amendStepHistory(state, { skill, router: reporter, delegate_id, model, clock, removed, added })
}

/** The record as it stood before its first change in this step. */
function settledIn(step: number, old: ReporterRecord, state: State, { at }: Entry): ReporterRecord['settled'] {
  if (old.settled?.[0] === step) return old.settled
  const { weight, plainMean } = statsOf(old.results, state.settings.policy, dayOf(at))
  return [step, weight, plainMean]
}

/** Whether it is 16, 64, 256 and so on. Each costs a new fit, and fewer reports than 16 weigh little. */
function isMilestone(count: number): boolean {
  let milestone = 16
  while (milestone < count) milestone *= 4
  return milestone === count
}

/**
 * Returns the present step, unless the report ends it. A step holds no more reports than all those before it. A
 * retraction ends it, and so does a router's milestone, or one that came late would go unfitted for a long time.
 */
function countReport(state: State, { kind, skill }: Report, router: string, isNewRecord: boolean): number | undefined {
  const counts = reportsBy(state, skill)
  const own = (counts.get(router) ?? 0) + 1
  counts.set(router, own)
  const old = progressOf(state, skill)
  const reports = old.reports + 1
  const records = old.records + Number(isNewRecord)
  const size = state.evidence(skill).size + records
  const isFull = reports - old.step >= Math.min(old.step, Math.floor((size * size) / STEP_DIVISOR))
  const ends = isFull || kind === 'retraction' || isMilestone(own)
  state.skillTable('progress', skill).set('', { reports, records, step: ends ? reports : old.step })
  return ends ? undefined : old.step
}
