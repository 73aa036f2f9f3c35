// The fold believes the late scores that a report lists. An audit finds each among the `score` entries, and checks that
// none was left out or given to another call.

import { quote } from '../../protocol/errors.ts'
import type { Entry, EntryOf } from '../../protocol/stored/entries.ts'
import { taskBehind } from '../../protocol/stored/retries.ts'
import { linksOf, linksTo, scoreLinks, taskLink } from '../../state/observations/links.ts'
import { isReport, isScore, type Logged, type LoggedReport } from '../../state/observations/logged.ts'
import { linkedTo, reportsFor, type ScoreSources, unsettledCalls } from '../../state/observations/scored-task.ts'
import { partyAt, requireParty } from '../../state/parties/parties.ts'
import type { State } from '../../state/state.ts'
import { BadEntry, earliest } from '../fault.ts'
import type { Scratch } from '../ports.ts'
import { parseRow } from '../reading/scratch-rows.ts'

const linkedIn = (scratch: Scratch, link: string): Logged[] => scratch.linked(link).map(parseRow<Entry>)

/** Keeps an entry's links, and notes the tasks that have late scores. */
export function keepScoreLinks(
  scratch: Scratch,
  index: number,
  entry: EntryOf<'observation' | 'score'>,
  leaf: string,
): void {
  const { by, aliases } = entry
  if (entry.kind === 'score' && entry.task_id !== undefined) scratch.noteScored(by, entry.task_id)
  if (entry.kind === 'observation' && entry.late_scores) scratch.noteScored(by, taskBehind(entry))
  else if (aliases) {
    const others = linksTo(by, { aliases }).flatMap((link) => linkedIn(scratch, link))
    if (entry.kind === 'score')
      for (const other of others.filter(isReport)) scratch.noteScored(by, taskBehind(other.entry))
    else if (others.some(isScore)) scratch.noteScored(by, taskBehind(entry))
  }
  for (const link of linksOf(entry)) scratch.addLink(link, index, leaf)
}

/** One task's entries, read once, as the registry saw them when the log had any size. */
function sourcesOf(scratch: Scratch, state: State, by: string, task: string): (size: number) => ScoreSources {
  const own = scratch.trail(by, task, state.size).map(parseRow<Entry>)
  const links = new Map<string, Logged[]>()
  return (size) => ({
    reporter: partyAt(requireParty(state, by), size),
    ofTask: () => own.filter(({ index }) => index < size),
    linked(link) {
      if (!links.has(link)) links.set(link, linkedIn(scratch, link))
      return (links.get(link) as Logged[]).filter(({ index }) => index < size)
    },
  })
}

function inventedScore(before: ScoreSources, { index, entry }: LoggedReport): BadEntry | undefined {
  const logged = linkedTo(before, scoreLinks(entry.by, entry)).filter(isScore)
  const invented = entry.late_scores?.find(
    ({ name, score }) => !logged.some((one) => one.entry.name === name && one.entry.score === score),
  )
  return (
    invented && new BadEntry(index, `no score entry before it gives its late score ${quote(invented)}`, 'observation')
  )
}

/** A write's entries share one time, and the task must be settled after the last of them. */
function checkTask(
  sourcesAt: (size: number) => ScoreSources,
  task: string,
  size: number,
  openAt?: number,
): BadEntry | undefined {
  const all = sourcesAt(size)
  const { id, voidings = [] } = all.reporter
  const reports = reportsFor(all, task).filter(({ entry }) => taskBehind(entry) === task)
  const links = new Set([taskLink(id, task), ...reports.flatMap(({ entry }) => scoreLinks(id, entry))])
  const entries = [...reports, ...linkedTo(all, [...links]).filter(isScore)].sort((a, b) => a.index - b.index)
  let isDue = false
  for (const [place, logged] of entries.entries()) {
    const { index, entry } = logged
    const before = sourcesAt(index)
    const fault = isReport(logged) && logged.entry.late_scores && inventedScore(before, logged)
    if (fault) return fault
    // A write settles a task if it brings one of the task's reports and scores together.
    if (entry.kind === 'observation') isDue ||= linkedTo(before, scoreLinks(id, entry)).some(isScore)
    else
      isDue ||=
        !entry.aliases ||
        reports.some((one) => one.index < index && one.entry.aliases?.some((alias) => entry.aliases?.includes(alias)))
    const next = entries[place + 1]
    if (next?.entry.at === entry.at && !voidings.some(({ log_index }) => index < log_index && log_index < next.index))
      continue
    const [call] = isDue && entry.at !== openAt ? unsettledCalls(sourcesAt(index + 1), task) : []
    if (call) {
      const { counting, due = [] } = call
      const has = `entry ${counting.index} has the late scores ${quote(counting.entry.late_scores ?? [])}`
      return new BadEntry(index, `after it, ${has}, but the log gives ${quote(due)}`, entry.kind)
    }
    isDue = false
  }
  return undefined
}

/** `isWhole` is false if the replay stopped early, and so perhaps between a score and its correction. */
export function firstMisscored(scratch: Scratch, state: State, isWhole: boolean): BadEntry | undefined {
  let first: BadEntry | undefined
  for (const [by, task] of scratch.scoredTasks()) {
    first = earliest(
      first,
      checkTask(sourcesOf(scratch, state, by, task), task, state.size, isWhole ? undefined : state.at),
    )
  }
  return first
}
