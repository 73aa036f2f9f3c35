// A comparison for people: in a terminal, or as Markdown for a pull request.
import type { Comparison } from '../../../protocol/routes/comparisons.ts'
import { changesInWords, differenceInWords, notesOn, RELATIONS, signed } from '../../../protocol/text/comparisons.ts'
import { asCost, asScore, type Cell, type Lines, plural, table } from '../../output.ts'
import { runsInWords } from '../routing/ranking-table.ts'

export interface Style {
  /** Text that a user chose. */
  name(text: string): string
  /** A sentence from the registry, which may quote such text. */
  note(text: string): string
  heading(text: string): string
  table(header: string[], rows: Cell[][]): Lines
}

const same = (text: string): string => text

export const TEXT: Style = {
  name: same,
  note: same,
  heading: same,
  table: (header, rows) =>
    table(
      header.map((title) => title.toUpperCase()),
      rows,
    ),
}

/** In a code span nothing is markup, and nothing becomes a link or a mention. */
function codeSpan(text: string): string {
  const fence = '`'.repeat(1 + Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)))
  return fence.length > 1 ? `${fence} ${text} ${fence}` : fence + text + fence
}

/** A bar ends a cell even inside a code span, unless an odd number of backslashes comes before it. */
const markdownRow = (cells: Cell[]): string =>
  `| ${cells.map((cell) => String(cell ?? '-').replace(/(\\*)\|/g, '$1$1\\|')).join(' | ')} |`

export const MARKDOWN: Style = {
  name: codeSpan,
  note: (text) => `- ${text.replace(/"(?:[^"\\]|\\.)*"/g, codeSpan)}`,
  heading: (text) => `### ${text}`,
  table: (header, rows) => [header, header.map(() => '---'), ...rows].map(markdownRow),
}

function usageRow(title: string, amounts: (number | null)[], shown: (amount: number) => Cell): Cell[][] {
  const [before = null, after = null] = amounts
  if (before === null && after === null) return []
  const change = before && after !== null ? `${signed(100 * (after / before - 1), 1)}%` : undefined
  return [[title, ...amounts.map((amount) => (amount === null ? undefined : shown(amount))), change]]
}

function figureRows({ old, new: newer, difference }: Comparison): Cell[][] {
  return [
    ['Score', asScore(old.score), asScore(newer.score), signed(difference)],
    ...usageRow('Mean cost', [old.cost_usd, newer.cost_usd], asCost),
    ...usageRow('Median latency (ms)', [old.latency_ms, newer.latency_ms], (ms) => ms.toFixed(ms < 10 ? 1 : 0)),
  ]
}

function sourceLines({ basis, sources }: Comparison, style: Style): Lines {
  const authors = ({ old, new: newer }: Comparison['sources'][number]): string =>
    [...new Set([old.source, newer.source])].map(style.name).join(', ')
  if (basis === 'observations') return sources.map((source) => `From the results of ${authors(source)}.`)
  const rows = sources.map((source) => [
    source.benchmark && style.name(source.benchmark),
    authors(source),
    source.tasks,
    ...[source.old, source.new].map(({ score }) => asScore(score)),
    ...[source.old, source.new].map(({ runs }) => runs && runsInWords(runs)),
  ])
  return style.table(['Benchmark', 'Issuer', 'Tasks', 'Old', 'New', 'Old runs', 'New runs'], rows)
}

function taskLines(
  title: string,
  changes: Comparison['missing'] | Comparison['lost'],
  hasSeveralBenchmarks: boolean,
  style: Style,
): Lines {
  if (!changes?.tasks?.length) return []
  const rows = changes.tasks.map((task) => [
    style.name(hasSeveralBenchmarks && task.benchmark ? `${task.benchmark}: ${task.task_id}` : task.task_id),
    asScore(task.old),
    'new' in task ? asScore(task.new) : undefined,
  ])
  const unlisted = changes.count - rows.length
  return [
    '',
    style.table([title, 'Old', 'New'], rows),
    unlisted > 0 && ['', `Not listed: ${plural(unlisted, 'more task')}.`],
  ]
}

export function reportOn(comparison: Comparison, style: Style, sharedOnly = false): Lines {
  const { verdict, skill, lost, gained, missing, sources } = comparison
  const [old, newer] = [comparison.old, comparison.new].map((side) =>
    style.name(`${side.delegate_id}@${side.model_version}`),
  )
  const mayBeHeldUp = verdict === 'cannot_tell' && missing.count > 0 && !sharedOnly
  const advice = 'Run the missing tasks or, if they were left out on purpose, pass --shared-only.'
  const notes = [...notesOn(comparison), ...(mayBeHeldUp ? [advice] : [])]
  return [
    style.heading(`${verdict}: ${newer} ${RELATIONS[verdict]} ${old} in ${style.name(skill)}`),
    '',
    differenceInWords(comparison, '--margin'),
    changesInWords(comparison),
    '',
    style.table(['', 'Old', 'New', 'Change'], figureRows(comparison)),
    '',
    sourceLines(comparison, style),
    taskLines('Lost', lost, sources.length > 1, style),
    taskLines('Gained', gained, sources.length > 1, style),
    taskLines('Missing', missing, sources.length > 1, style),
    notes.length > 0 && ['', notes.map(style.note)],
  ]
}
