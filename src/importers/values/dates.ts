// Dates as tools and spreadsheets spell them. One without a zone is UTC, so every machine reads it alike.
import { quote } from '../../protocol/errors.ts'
import { DAY_MS } from '../../protocol/values.ts'
import { refuse } from '../errors.ts'
import { flag } from '../options/flags.ts'
import type { Settings } from '../options/settings.ts'

export type DateOrder = NonNullable<Settings['dateOrder']>
/** The instant that a date gives under each order of day, month and year in which it is valid. */
export type DateCandidates = Partial<Record<DateOrder, number>>

const SPREADSHEET_EPOCH = Date.UTC(1899, 11, 30)
const CLOCK =
  /(?:t|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)? ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$/
const LANGUAGES = ['en', 'de', 'fr', 'es', 'pt', 'it', 'nl', 'sv', 'da', 'pl', 'tr', 'ru']

let monthNames: string[][] | undefined

/** The month whose name, in any of those languages, starts with `word`. */
function monthOf(word: string): number | undefined {
  monthNames ??= LANGUAGES.map((language) => {
    const format = new Intl.DateTimeFormat(language, { day: 'numeric', month: 'long', timeZone: 'UTC' })
    const nameOf = (month: number): string =>
      format.formatToParts(Date.UTC(2000, month)).find(({ type }) => type === 'month')?.value ?? ''
    return Array.from({ length: 12 }, (_, month) => nameOf(month).toLowerCase())
  })
  const months = new Set(monthNames.flatMap((names) => names.flatMap((name, at) => (name.startsWith(word) ? at : []))))
  return months.size === 1 ? ([...months][0] as number) + 1 : undefined
}

function midnight(year: number, month: number, day: number): number {
  const date = new Date(Date.UTC(year < 100 ? 2000 + year : year, month - 1, day))
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : Number.NaN
}

function sinceMidnight([, hour, minute, second, fraction, half, sign, zoneHour, zoneMinute]: string[]): number {
  if (Number(hour) > 24 || Number(minute) > 59 || Number(second) > 60) return Number.NaN
  const hours = half ? (Number(hour) % 12) + (half === 'pm' ? 12 : 0) : Number(hour)
  const zone = sign ? Number(`${sign}1`) * (Number(zoneHour) * 60 + Number(zoneMinute ?? 0)) : 0
  const milliseconds = Number((fraction ?? '').padEnd(3, '0').slice(0, 3))
  return ((hours * 60 + Number(minute) - zone) * 60 + Number(second ?? 0)) * 1000 + milliseconds
}

const certain = (instant: number): DateCandidates => ({ dmy: instant, mdy: instant, ymd: instant })

/** 20260131, a spreadsheet's count of days, or seconds or milliseconds since 1970. */
function readNumericDate(text: string): DateCandidates {
  const value = Number(text.replace(',', '.'))
  if (/^\d{8}$/.test(text))
    return certain(midnight(Math.floor(value / 1e4), Math.floor(value / 100) % 100, value % 100))
  if (value > 36_000 && value < 80_000) return certain(SPREADSHEET_EPOCH + Math.round(value * 86_400) * 1000)
  return value > 1e9 ? certain(Math.round(value < 1e11 ? value * 1000 : value)) : {}
}

function readDay(text: string, given: DateOrder | undefined): DateCandidates {
  const numbers = text.match(/\d+/g) ?? []
  const [a = 0, b = 0, c = 0] = numbers.map(Number)
  const yearFirst = numbers[0]?.length === 4
  if (numbers.length === 2) {
    // The last such word, because a weekday comes first and "mar." is one in French.
    const month = (text.match(/\p{L}{3,}/gu) ?? []).map(monthOf).findLast(Boolean) ?? Number.NaN
    return certain(yearFirst ? midnight(a, month, b) : midnight(b, month, a))
  }
  if (numbers.length !== 3 || /[a-z:]/.test(text)) return {}
  if (yearFirst) return certain(midnight(a, b, c))
  const readings = { dmy: midnight(c, b, a), mdy: midnight(c, a, b), ymd: midnight(a, b, c) }
  if (given) return readings
  // No locale puts the month first between dots, and a short year leads only between dashes.
  if (text.includes('.')) return { dmy: readings.dmy }
  return text.includes('-') ? readings : { dmy: readings.dmy, mdy: readings.mdy }
}

/** Refuses text that is no date under any order, or under the one given. */
export function dateCandidates(written: string, given: DateOrder | undefined): DateCandidates {
  const text = written.slice(0, 64).normalize('NFKC').trim().toLowerCase()
  const clock = CLOCK.exec(text)
  const days = /^\d+([.,]\d+)?$/.test(text) ? readNumericDate(text) : readDay(text.slice(0, clock?.index), given)
  const time = clock ? sinceMidnight(clock) : 0
  const fitting = Object.entries(days)
    .map(([order, day]) => [order, day + time] as const)
    .filter(([order, instant]) => instant > 0 && (!given || order === given))
  if (fitting.length === 0) {
    refuse(
      `${quote(written)} is not a date${given ? ` in ${given} order` : ''}: write 2026-01-31, or pass ${flag('date')}`,
    )
  }
  const past = fitting.filter(([, instant]) => instant < Date.now() + DAY_MS)
  if (past.length === 0) refuse(`${quote(written)} is in the future: pass the date of the run as ${flag('date')}`)
  return Object.fromEntries(past)
}

export function refuseAmbiguousDate(text: string, orders: string[]): never {
  return refuse(`the date ${quote(text)} can be read in several ways: pass ${flag('dateOrder')} ${orders.join(' or ')}`)
}

export function readDate(text: string, given: DateOrder | undefined): number {
  const readings = dateCandidates(text, given)
  const [instant, other] = new Set(Object.values(readings))
  return other === undefined ? (instant as number) : refuseAmbiguousDate(text, Object.keys(readings))
}

/** The date that a tool recorded. --date replaces it unread, so that a bad one can be overridden. */
export function runDate(recorded: string | number | undefined, { date, dateOrder }: Settings): number | undefined {
  return date || !recorded ? undefined : readDate(String(recorded), dateOrder)
}
