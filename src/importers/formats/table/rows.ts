// Which rows below the header are results, and whether they have every cell.
import { quote } from '../../../protocol/errors.ts'
import { plural } from '../../../protocol/text/words.ts'
import { refuse } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import { shortHash } from '../../values/task-set.ts'
import type { Columns } from './columns.ts'
import { errorIn, isBlank, isError, isFigure, verdictOf } from './numbers.ts'
import { textAt } from './table.ts'

const TOTALS =
  'totals?|sub-?total|overall|gesamt(?:ergebnis)?|summe|totale|totaal|total g[eé]n[eé]ral|total geral|итого|合計|合计|总计'
const TOTAL = new RegExp(`^(?:grand )?(?:${TOTALS}):?$`, 'i')
const SUMMARY = new RegExp(
  `(?:^| )(?:${TOTALS}|sum|average|avg|mean|median|mittelwert|moyenne|m[eé]dia|promedio):?$`,
  'i',
)

function repeatsHeader({ names, score, agent, task }: Columns, cells: string[]): boolean {
  const holdsName = (at: number | undefined): boolean => at === undefined || textAt(cells, at) === names[at]
  if (score === undefined) return [agent, ...task].every(holdsName)
  if (!holdsName(score)) return false
  // Under a column named "pass", that word is also a result.
  return verdictOf(textAt(cells, score)) === undefined || [agent, ...task].every(holdsName)
}

/** A task that is really called "mean" is passed or failed, and a row of means holds other figures. */
const isMeanOfTasks = (task: string, score: string): boolean =>
  /^(?:(?:macro|micro|weighted)[ _-])?(?:average|avg|mean)[.:]?$/i.test(task) &&
  /\d/.test(score) &&
  !/^[01](?:[.,]0+)?$/.test(score) &&
  isFigure(score)

/** A row with one filled cell is a remark, such as "Source: our lab", unless that cell is a task's id. */
export const isTaskId = (text: string): boolean => /^\S*[^\s:]$/.test(text)

function filledCells(cells: string[]): number {
  let filled = 0
  for (const cell of cells) if (cell.trim()) filled++
  return filled
}

/** What kind of row this is, if not a result. A task may really be called "sum", and an agent "my average". */
export function nonResultKind(columns: Columns, cells: string[], agent: string, task: string): string | undefined {
  const { score, perTask, agent: agentAt } = columns
  if (repeatsHeader(columns, cells)) return 'repeating the header'
  const unnamed = (agentAt !== undefined && !agent) || (perTask && !task)
  if (unnamed && cells.some((cell) => SUMMARY.test(cell.trim()))) return 'of totals'
  if (TOTAL.test(task) || (!perTask && SUMMARY.exec(agent)?.index === 0) || TOTAL.test(agent)) return 'of totals'
  if (perTask && /^[amw]/i.test(task) && isMeanOfTasks(task, textAt(cells, score))) return 'of totals'
  const remark = unnamed && !agent && !task && !/\d/.test(textAt(cells, score))
  if (remark) return 'with no result'
  if (filledCells(cells) > 1) return undefined
  return perTask && !unnamed && cells.length > (score ?? 0) && isTaskId(task) ? undefined : 'with no result'
}

/** A task's input must not reach the registry, so its hash stands for it. */
export const taskIdOf = ({ taskIsInput }: Columns, task: string): string =>
  taskIsInput && /\s/.test(task) ? shortHash(task) : task

/** Spellings of an agent that differ only in letter case, character width or a final full stop have one key. */
export const agentKey = (agent: string): string => agent.normalize('NFKC').toLowerCase().replace(/\.$/, '')

export function checkShape(columns: Columns, cells: string[], agent: string, task: string): void {
  const { names, score, perTask, agent: agentAt } = columns
  const overflows = cells.length > names.length && cells.some((cell, at) => at >= names.length && cell.trim())
  if (overflows || cells.length <= (score ?? 0)) {
    const advice = overflows ? 'put quotes around a value that holds the separator' : 'it may be cut short'
    refuse(`it has ${cells.length} cells under a header of ${names.length}: ${advice}`)
  }
  if (agentAt !== undefined && !agent)
    refuse(`column ${quote(names[agentAt])} is empty: fill it, or choose another ${flag('agentColumn')}`)
  if (perTask && !task) refuse(`it names no task: fill that in, or choose another ${flag('taskColumn')}`)
}

export function endedInError({ score, errors, statuses }: Columns, cells: string[]): boolean {
  const text = textAt(cells, score)
  if (text.length > 2 && isError(text)) return true
  if (!isBlank(text)) return false
  const failed = (status: string): boolean => isError(status) || /^fail(?:ed|ure)?$/i.test(status)
  return errors.some((at) => errorIn(textAt(cells, at))) || statuses.some((at) => failed(textAt(cells, at)))
}

/** The rows that were not read, by reason. */
export class LeftOut {
  readonly #reasons = new Map<string, { rows: number; line: number }>()

  add(reason: string, line: number): void {
    const seen = this.#reasons.get(reason) ?? { rows: 0, line }
    seen.rows++
    this.#reasons.set(reason, seen)
  }

  has(reason: string): boolean {
    return this.#reasons.has(reason)
  }

  report(note: (text: string) => void, unit: string): void {
    for (const [reason, { rows, line }] of this.#reasons) {
      note(`left out ${plural(rows, 'row')} ${reason} (${rows > 1 ? 'the first is ' : ''}${unit} ${line})`)
    }
  }
}
