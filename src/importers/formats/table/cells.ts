// The typed values in a table's rows. A column's scale and date order are known only once all of it is read.
import { quote, within } from '../../../protocol/errors.ts'
import { refuse } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import type { Settings } from '../../options/settings.ts'
import { type DateCandidates, type DateOrder, dateCandidates, refuseAmbiguousDate } from '../../values/dates.ts'
import { toFraction } from '../../values/metrics.ts'
import { unitOf } from '../reader.ts'
import type { Columns } from './columns.ts'
import { plain } from './names.ts'
import { type DecimalMark, decimalMarkOf, isBlank, readNumber, verdictOf } from './numbers.ts'
import { type Table, textAt } from './table.ts'

/** As in "58.2 ± 4.6". */
const MARGIN = /\s*\(?(?:±|\+\/-)\s*[\d.,]+\s?%?\)?$/

const UNITS = { cost: /^(?:US)?\$ ?|\s?(?:\$|USD)$/i, ms: /\s?ms$/i, s: /\s?s$/i }

export class Cells {
  readonly #columns: Columns
  readonly #settings: Settings
  readonly #mark: DecimalMark
  readonly #unit: string
  /** The largest score written as a bare number. */
  #peak: number | undefined
  #orders: DateOrder[] = ['dmy', 'mdy', 'ymd']
  #lastDate: { text: string; readings: DateCandidates } | undefined
  #ambiguousDate: { text: string; line: number } | undefined

  constructor({ preview, decimal, format }: Table, columns: Columns, settings: Settings) {
    this.#columns = columns
    this.#settings = settings
    const numeric = [columns.score, columns.count, columns.cost, columns.latency]
    const shown = decimalMarkOf(preview.flatMap((cells) => numeric.map((at) => textAt(cells, at))))
    this.#mark = settings.decimal ?? shown ?? decimal
    this.#unit = unitOf(format)
  }

  #describe(cells: string[], at: number): string {
    return `${quote(textAt(cells, at))} in column ${quote(this.#columns.names[at])}`
  }

  /** The highest score that the row could have had. */
  #top(cells: string[], scale: NonNullable<Settings['scale']>, count: number | undefined): number {
    if (scale === 'count')
      return count ?? refuse(`${flag('scale')} count needs ${flag('countColumn')} or ${flag('sampleSize')}`)
    const { maximum: at, perTask } = this.#columns
    const maximum = at === undefined ? Number.NaN : readNumber(textAt(cells, at), 'small')
    if (scale === 'max')
      return maximum > 0 ? maximum : refuse(`${flag('scale')} max needs a number above 0 in a column named max_score`)
    if (perTask && maximum > scale && this.#settings.scale === undefined) {
      refuse(
        `${this.#describe(cells, at as number)} may be the top score: pass ${flag('scale')} max if each score is ` +
          `out of that, or ${flag('scale')} ${scale} if not`,
      )
    }
    return scale
  }

  /** From 0 to 1, or undefined where the row has none. */
  score(cells: string[], count: number | undefined): number | undefined {
    const { score: at, percent, names, perTask } = this.#columns
    if (at === undefined) return undefined
    const { scale = percent ? 100 : 1 } = this.#settings
    const written = textAt(cells, at)
    const text = written.length > 2 ? written.replace(MARGIN, '') : written
    const bare = text.length > 1 ? text.replace(/^[%％]|\s?[%％]$/, '') : text
    const value = readNumber(bare, scale === 'count' ? this.#mark : 'small')
    if (Number.isNaN(value)) {
      if (isBlank(text)) return undefined
      return (
        verdictOf(text) ??
        refuse(
          `${this.#describe(cells, at)} is not a score: write a number, pass or fail, or choose another ${flag('scoreColumn')}`,
        )
      )
    }
    const top = bare !== text ? 100 : this.#top(cells, scale, count)
    if (bare === text) this.#peak = Math.max(this.#peak ?? 0, value)
    if (top === 1 && !perTask && Number.isInteger(value) && value > 1) {
      refuse(
        `${this.#describe(cells, at)} is outside 0 to 1: pass ${flag('scale')} 100 if it is a percentage, ` +
          `or ${flag('scale')} count if it is the number of tasks passed`,
      )
    }
    return toFraction(value, top, value >= 0 && value <= top ? '' : quote(names[at]))
  }

  #amount(cells: string[], at: number | undefined, unit: RegExp, what: string): number | undefined {
    if (at === undefined) return undefined
    const text = textAt(cells, at)
    if (isBlank(text)) return undefined
    const value = readNumber(text.replace(unit, ''), this.#mark)
    return value >= 0 && Number.isFinite(value) ? value : refuse(`${this.#describe(cells, at)} is not ${what}`)
  }

  count(cells: string[]): number | undefined {
    const at = this.#columns.count
    const what = `a number of tasks: correct it, or see ${flag('countColumn')} and ${flag('decimal')}`
    const count = this.#amount(cells, at, /\s(?:tasks|samples)$/i, what)
    if (count === undefined || (Number.isInteger(count) && count > 0)) return count
    return refuse(`${this.#describe(cells, at as number)} is not ${what}`)
  }

  costUsd(cells: string[]): number | undefined {
    return this.#amount(cells, this.#columns.cost, UNITS.cost, 'a cost in US dollars')
  }

  tokens(cells: string[], at: number | undefined): number | undefined {
    return this.#amount(cells, at, /\stokens$/i, 'a number of tokens')
  }

  latencyMs(cells: string[]): number | undefined {
    const { latency, msPerLatencyUnit } = this.#columns
    const unit = msPerLatencyUnit === 1 ? 'ms' : 's'
    const value = this.#amount(cells, latency, UNITS[unit], `a time in ${unit}`)
    return value && value * msPerLatencyUnit
  }

  date(cells: string[], line: number): DateCandidates | undefined {
    if (this.#columns.date === undefined) return undefined
    const text = textAt(cells, this.#columns.date)
    if (isBlank(text)) return undefined
    if (text === this.#lastDate?.text) return this.#lastDate.readings
    const readings = dateCandidates(text, this.#settings.dateOrder)
    this.#orders = this.#orders.filter((order) => order in readings)
    if (this.#orders.length === 0) {
      refuse(
        `${quote(text)} has its day and month in another order than earlier dates: correct it, or pass ${flag('date')}`,
      )
    }
    if (new Set(Object.values(readings)).size > 1) this.#ambiguousDate ??= { text, line }
    this.#lastDate = { text, readings }
    return readings
  }

  /** The checks that need the whole column, made after the last row. */
  finish(): { order: DateOrder; scaled?: boolean } {
    const ambiguous = this.#ambiguousDate
    if (ambiguous && this.#orders.length > 1) {
      within(`${this.#unit} ${ambiguous.line}`, () => refuseAmbiguousDate(ambiguous.text, this.#orders))
    }
    const { percent, names, score } = this.#columns
    const name = names[score ?? -1] ?? ''
    if (
      (percent || /^(?:sacre)?bleu$|^chrf$/.test(plain(name))) &&
      this.#settings.scale === undefined &&
      this.#peak &&
      this.#peak <= 1
    ) {
      refuse(
        `column ${quote(name)} is ${percent ? 'named as' : 'often'} a percentage, but its top score is ${this.#peak}: ` +
          `pass ${flag('scale')} 1 if it holds fractions, or ${flag('scale')} 100`,
      )
    }
    return { order: this.#orders[0] as DateOrder, scaled: this.#peak === undefined ? undefined : this.#peak > 1 }
  }
}
