// A reporter's latest results, oldest first, as one string: a state holds millions of them.
// Each is 13 digits of base 91: five for its second, five for its report's log index, and three for its code.
import type { Result } from '../../../protocol/stored/entries.ts'
import { countWhile } from '../../collections.ts'
import { clamp } from '../arithmetic.ts'
import { WINDOW } from '../constants.ts'

/** A code up to this is a grade, in so many parts. */
export const FULL_MARKS = 100_000
export const FAILED = FULL_MARKS + 1
export const UNGRADED = FULL_MARKS + 2
export const UNAVAILABLE = FULL_MARKS + 3
/** Added to the code of a fallback attempt that reached the delegate. */
export const FALLBACK = 2 * FULL_MARKS

const [BASE, ZERO, WIDTH] = [91, 35, 13]
const LAST_SECOND = BASE * BASE * BASE * BASE * BASE - 1
/** Results leave in blocks of this many, so that most reports copy the string and read none of it. */
const BLOCK = 100

export function codeOf({ score, outcome, fallback }: Result): number {
  if (score === undefined && outcome !== 'ungraded') return UNAVAILABLE
  const code = score === undefined ? UNGRADED : outcome === 'failed' ? FAILED : Math.round(score * FULL_MARKS)
  return fallback ? code + FALLBACK : code
}

export const secondOf = ({ at }: Result): number => clamp(Math.floor(at / 1000), 0, LAST_SECOND)

function read(text: string, start: number, digits: number): number {
  let value = 0
  for (let place = start; place < start + digits; place++) value = value * BASE + text.charCodeAt(place) - ZERO
  return value
}

export const countOf = (results: string): number => results.length / WIDTH
export const secondAt = (results: string, place: number): number => read(results, place * WIDTH, 5)
export const dayAt = (results: string, place: number): number => Math.floor(secondAt(results, place) / 86_400)
export const indexAt = (results: string, place: number): number => read(results, place * WIDTH + 5, 5)
export const codeAt = (results: string, place: number): number => read(results, place * WIDTH + 10, 3)

/** The place of the first result of `day` or later, among those before `end`; or else `end`. */
export const firstOfDay = (results: string, day: number, end = countOf(results)): number =>
  end === 0 || dayAt(results, 0) >= day ? 0 : countWhile(end, (place) => dayAt(results, place) < day)

const digits = new Array<number>(WIDTH).fill(0)

function write(value: number, start: number, end: number): void {
  for (let place = end - 1; place >= start; place--, value = Math.floor(value / BASE))
    digits[place] = ZERO + (value % BASE)
}

function pack(result: Result): string {
  write(secondOf(result), 0, 5)
  write(result.log_index, 5, 10)
  write(codeOf(result), 10, WIDTH)
  return String.fromCharCode(...digits)
}

/** Joined, since a concatenation would keep its parts alive. */
const splice = (results: string, from: number, to: number, text: string): string =>
  [results.slice(0, from * WIDTH), text, results.slice(to * WIDTH)].join('')

/** Or -1. Every late score comes here, so an index is read only where its last digit matches. */
export function placeOf(results: string, index: number): number {
  const lastDigit = ZERO + (index % BASE)
  let place = countOf(results) - 1
  while (place >= 0 && (results.charCodeAt(place * WIDTH + 9) !== lastDigit || indexAt(results, place) !== index))
    place--
  return place
}

/** A correction keeps its result's place. Any other goes after those that are no later than it. */
export function amendResults(results: string, removed?: Result, added?: Result): string {
  if (removed) {
    const place = placeOf(results, removed.log_index)
    const staysPut = place >= 0 && added && secondOf(added) === secondOf(removed)
    if (place >= 0) results = splice(results, place, place + 1, staysPut ? pack(added) : '')
    if (staysPut) return results
  }
  if (!added) return results
  let place = countOf(results)
  while (place > 0 && secondAt(results, place - 1) > secondOf(added)) place--
  const longer = splice(results, place, place, pack(added))
  return countOf(longer) > WINDOW && countOf(longer) % BLOCK === 0 ? trim(longer) : longer
}

export const resultsFrom = (results: string, place: number): string => results.slice(place * WIDTH)

/** Several records' results as one. */
export function mergeResults(parts: string[]): string {
  if (parts.length === 1) return parts[0] as string
  const all: string[] = []
  for (const results of parts)
    for (let start = 0; start < results.length; start += WIDTH) all.push(results.slice(start, start + WIDTH))
  // Their digits sort by second, and then by log index.
  return all.sort().join('')
}

/** Each kind has a window of its own, so that outages, fallbacks and ungraded calls push out no grade or failure. */
function trim(results: string): string {
  const kept: string[] = []
  let [grades, calls, outages, fallbacks] = [0, 0, 0, 0]
  for (let place = countOf(results) - 1; place >= 0; place--) {
    const code = codeAt(results, place)
    let newer = code >= FALLBACK ? fallbacks++ : code === UNAVAILABLE ? outages++ : calls++
    if (code <= FULL_MARKS) newer = grades++
    if (newer < WINDOW) kept.push(results.slice(place * WIDTH, (place + 1) * WIDTH))
  }
  return kept.reverse().join('')
}
