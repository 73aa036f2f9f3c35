// Numbers and names as people read them. Unknown is a dash, never zero.
type Maybe = number | null | undefined

export const UNKNOWN = '–'

const known =
  (format: (value: number) => string) =>
  (value: Maybe): string =>
    value === null || value === undefined ? UNKNOWN : format(value)

const dollars = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' })
const cents = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD', maximumSignificantDigits: 2 })
const signedScores = new Intl.NumberFormat('en', { minimumFractionDigits: 3, signDisplay: 'exceptZero' })
const dateTimes = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short', timeZone: 'UTC' })

export const score = known((value) => value.toFixed(3))
export const signed = known((value) => signedScores.format(value).replace('-', '−'))
export const share = known((value) => {
  if (value > 0 && value < 0.01) return '<1%'
  return value > 0.99 && value < 1 ? '>99%' : `${Math.round(value * 100)}%`
})
export const solved = known((value) => `${(value * 100).toFixed(1)}%`)
export const count = known((value) => Math.round(value).toLocaleString('en'))
export const cost = known((usd) => (usd > 0 && usd < 0.1 ? cents : dollars).format(usd))
export const latency = known((ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`))

export const dateTime = (time: string): string => `${dateTimes.format(new Date(time))} UTC`

/** When a ranking was made. The entry's number is written as the log's search takes it. */
export const moment = ({ as_of, log_size }: { as_of: string; log_size: number }): string =>
  `${dateTime(as_of)} and entry ${log_size - 1}`

/** One of the protocol's own names: `self_claimed` reads "Self claimed". */
export const label = (name: string): string =>
  name.replace(/^api(?=_)|^./, (start) => start.toUpperCase()).replaceAll('_', ' ')
