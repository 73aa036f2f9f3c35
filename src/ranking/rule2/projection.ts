// Rule 2's own reading of the log: reporters' records, the steps of the fit, and trials that await a score.
import type { Entry, EntryOf, Result } from '../../protocol/entries.ts'
import { dayOf } from '../../protocol/values.ts'
import { modelKey } from '../../state/models.ts'
import { resultOf } from '../../state/results.ts'
import type { State } from '../../state/state.ts'
import type { Table } from '../../state/table.ts'
import { STEP_DIVISOR } from './constants.ts'
import { amendRecord, emptyRecord, type ReporterRecord } from './records.ts'
import { tallyOf } from './tally.ts'

/** Offsets couple all of a skill's delegates, so they are fitted to routers' reports in steps, which the log fixes. */
export interface Progress {
  reports: number
  records: number
  /** The number of reports at which the present step began, which also names it. */
  step: number
}

const START: Progress = { reports: 0, records: 0, step: 0 }
export const TRIALS = ['explore', 'check', 'retry']
export const RECORDS = 'records'

/** By delegate id. */
export const recordsOf = (state: State, skill: string): Table<readonly ReporterRecord[]> => state.skillTable(RECORDS, skill)

export const progressOf = (state: State, skill: string): Progress =>
  state.skillTable<Progress>('progress', skill).get('') ?? START

const trialsOf = (state: State, skill: string): Table<number> => state.skillTable('unscored trials', skill)

/** A router's trials since it last reported an outcome: of one delegate, or of any. */
export const unscoredTrials = (state: State, skill: string, router: string, delegateId?: string): number =>
  trialsOf(state, skill).get(delegateId === undefined ? router : `${router}\n${delegateId}`) ?? 0

/** `state.size` is the entry's index. */
export function project(state: State, entry: Entry): void {
  if (entry.kind === 'observation') {
    const result = resultOf(entry, state.size)
    change(state, entry, entry.by, entry.replaces, result)
    if (result.outcome !== 'ungraded') countTrials(state, entry.skill, entry.by, entry.delegate_id, () => 0)
  } else if (entry.kind === 'retraction') {
    for (const result of entry.results) change(state, entry, entry.id, result, result.restores)
  } else if (entry.kind === 'decision' && TRIALS.includes(entry.basis)) {
    countTrials(state, entry.query.skill, entry.by, entry.delegate_id, (count) => count + 1)
  }
}

function countTrials(state: State, skill: string, router: string, id: string, next: (count: number) => number): void {
  const trials = trialsOf(state, skill)
  for (const key of trials.size > 0 || next(0) > 0 ? [router, `${router}\n${id}`] : []) {
    const count = trials.get(key) ?? 0
    if (next(count) !== count) trials.set(key, next(count))
  }
}

function change(
  state: State,
  entry: EntryOf<'observation' | 'retraction'>,
  reporter: string,
  removed?: Result,
  added?: Result,
): void {
  if (removed?.excused) removed = undefined
  if (added?.excused) added = undefined
  if (!removed && !added) return
  const { skill, delegate_id } = entry
  const model = modelKey(entry)
  const table = recordsOf(state, skill)
  const records = table.get(delegate_id) ?? []
  const place = records.findIndex((record) => record.reporter === reporter && record.model === model)
  const old = records[place] ?? emptyRecord(reporter, model)

  let progress = progressOf(state, skill)
  const { step } = progress
  const isRouter = state.parties.get(reporter)?.role !== 'delegate'
  if (isRouter) progress = advance(state, entry, progress, place < 0)
  let settled = isRouter && progress.step === step ? old.settled : null
  if (isRouter && progress.step === step && settled?.[0] !== step) {
    const { weight, plainMean } = tallyOf(old.results, state.settings.policy, dayOf(entry.at))
    settled = [step, weight, plainMean]
  }
  const record = amendRecord(old, settled, removed, added)
  table.set(delegate_id, place < 0 ? records.concat(record) : records.with(place, record))
}

/** A step holds no more reports than all those before it, and a retraction ends it. */
function advance(state: State, { kind, skill }: EntryOf<'observation' | 'retraction'>, old: Progress, isNew: boolean): Progress {
  const [reports, records] = [old.reports + 1, old.records + Number(isNew)]
  const size = state.evidence(skill).size + records
  const ends = kind === 'retraction' || reports - old.step >= Math.min(old.step, Math.floor((size * size) / STEP_DIVISOR))
  const progress = { reports, records, step: ends ? reports : old.step }
  state.skillTable('progress', skill).set('', progress)
  return progress
}
