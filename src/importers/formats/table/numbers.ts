// Numbers and verdicts as spreadsheets write them in any locale.
import { quote } from '../../../protocol/errors.ts'
import { refuse } from '../../errors.ts'
import { flag } from '../../options/flags.ts'
import type { Settings } from '../../options/settings.ts'

export type DecimalMark = Settings['decimal']

const PASSED =
  'true pass passed yes y correct c success succeeded resolved solved ok ✓ ✔ ✅ wahr vrai verdadero verdadeiro vero waar sant sand tosi prawda pravda igaz doğru истина'
const FAILED =
  'false fail failed no n incorrect i wrong failure unresolved unsolved ✗ ✘ ❌ falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanliş yanlış ложь'
const VERDICTS = new Map([FAILED, PASSED].flatMap((words, score) => words.split(' ').map((word) => [word, score])))

export const verdictOf = (text: string): number | undefined => VERDICTS.get(text.toLowerCase())

/** A cell that says there is no figure, as opposed to one that cannot be read. */
export const isBlank = (text: string): boolean => /^(?:|[-–—]|#?n\/?a|nan|null|none|error|errored|skipped)$/i.test(text)

/** A task that the agent began and did not finish. */
export const isError = (text: string): boolean =>
  /^(?:err(?:or|ored)?|\w+(?:Error|Exception)|exception|crash(?:ed)?|time[ _-]?out|timed[ _-]?out)(?::.*)?$/is.test(
    text,
  )

/** The text of a column of errors, unless it says that there was none. */
export const errorIn = (text: string): string | undefined =>
  /^(?:|[-–—0]|false|no|n\/?a|nan|null|none|\[\])$/i.test(text) ? undefined : text

/** A number or a verdict, as opposed to a name. */
export const isFigure = (text: string): boolean =>
  /^[+-]?[\d.,]+(?:e[+-]?\d+)?\s?[%％]?$/i.test(text) || verdictOf(text) !== undefined || isError(text)

const PLAIN = /^[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?$/i
const GROUPED = /^[1-9]\d{0,2}([., '’])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,](\d+))?$/
/** 1,234 and 1.234 are a thousand in one locale and about one in another. */
const EITHER = /^[1-9]\d{0,2}[.,]\d{3}$/

/** The mark that these cells show to be decimal, if they agree. */
export function decimalMarkOf(cells: string[]): DecimalMark {
  const bare = cells.map((cell) => cell.replace(/[%$\s]/g, ''))
  const marks = new Set(
    bare.flatMap((cell) => (PLAIN.test(cell) && !EITHER.test(cell) && /[.,]/.exec(cell)?.[0]) || []),
  )
  if (marks.size !== 1) return undefined
  return marks.has(',') ? 'comma' : 'point'
}

/** NaN when it is no number. A small figure, such as a score, has no thousands, so its only mark is decimal. */
export function readNumber(written: string, mark: DecimalMark | 'small'): number {
  if (written === '0' || written === '1' || /^0\.\d+$/.test(written)) return Number(written)
  const text = written.normalize('NFKC')
  if (mark !== 'small' && EITHER.test(text)) {
    if (!mark) refuse(`${quote(written)} may have decimals or thousands: pass ${flag('decimal')} point or comma`)
    return Number(text.includes(',') === (mark === 'comma') ? text.replace(',', '.') : text.replace(/[.,]/, ''))
  }
  if (PLAIN.test(text)) return Number(text.replace(',', '.'))
  const grouped = GROUPED.exec(text)
  return grouped ? Number(text.replace(/\D/g, '')) / 10 ** (grouped[2]?.length ?? 0) : Number.NaN
}
