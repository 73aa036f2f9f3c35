// A standing's latest results, oldest first, as one short string: a state holds millions of them.
// Each is the log index of its first report in base 36; if it was corrected, a colon and the distance to the report that
// counts; and then its score: `+` for 1, `-` for 0, `?` for a retryable error, or any other in brackets.

export const RECENT_RESULTS = 25
/** The score of a retryable error. */
export const UNANSWERED = -1

export interface Recent {
  first_index: number
  log_index: number
  score: number
}

const [PASS, FAILURE, ERROR, COLON, ZERO, NINE, A] = [43, 45, 63, 58, 48, 57, 97]

const isDigit = (code: number): boolean => code >= A || (code >= ZERO && code <= NINE)

/** Steps through the results. Most readers want only scores, so indexes are decoded when they are asked for. */
export class RecentReader implements Recent {
  score = 0
  /** Where the current result's text ends. */
  end = 0
  private readonly text: string
  private start = 0
  private digits = 0
  private mark = 0

  constructor(text: string) {
    this.text = text
  }

  next(): boolean {
    const { text, end } = this
    if (end === text.length) return false
    this.start = end
    // Indexes rise, so none is shorter than the one before it.
    let mark = end + this.digits
    let code = text.charCodeAt(mark)
    while (isDigit(code)) code = text.charCodeAt(++mark)
    this.digits = mark - end
    while (code === COLON || isDigit(code)) code = text.charCodeAt(++mark)
    this.mark = mark
    this.end = mark + 1
    // Without a branch between a pass and a failure, which is as unpredictable as a branch can be.
    if ((code - PASS) * (code - FAILURE) === 0) this.score = (FAILURE - code) >> 1
    else if (code === ERROR) this.score = UNANSWERED
    else {
      this.end = text.indexOf(')', mark) + 1
      this.score = Number(text.slice(mark + 1, this.end - 1))
    }
    return true
  }

  get first_index(): number {
    return numberIn(this.text, this.start, this.start + this.digits)
  }

  get log_index(): number {
    return this.first_index + numberIn(this.text, this.start + this.digits + 1, this.mark)
  }
}

function numberIn(text: string, start: number, end: number): number {
  let value = 0
  for (let place = start; place < end; place++) {
    const code = text.charCodeAt(place)
    value = value * 36 + (code >= A ? code - A + 10 : code - ZERO)
  }
  return value
}

export function unpack(text: string): Recent[] {
  const results: Recent[] = []
  for (const reader = new RecentReader(text); reader.next(); ) {
    results.push({ first_index: reader.first_index, log_index: reader.log_index, score: reader.score })
  }
  return results
}

function textOf({ first_index, log_index, score }: Recent): string {
  const correction = log_index === first_index ? '' : `:${(log_index - first_index).toString(36)}`
  const mark = score === 1 ? '+' : score === 0 ? '-' : score === UNANSWERED ? '?' : `(${score})`
  return first_index.toString(36) + correction + mark
}

export const pack = (results: Recent[]): string => results.slice(-RECENT_RESULTS).map(textOf).join('')

/** With one more result, if that is later than all of them. */
export function withLatest(text: string, result: Recent): string | undefined {
  const reader = new RecentReader(text)
  let count = Number(reader.next())
  const second = reader.end
  while (reader.next()) count++
  if (count > 0 && reader.first_index >= result.first_index) return undefined
  // Joined, since a concatenation would keep its parts alive.
  return [count < RECENT_RESULTS ? text : text.slice(second), textOf(result)].join('')
}

export const sinceLastPass = (text: string): Recent[] => unpack(text.slice(text.lastIndexOf('+') + 1))

export const holdsErrors = (text: string): boolean => text.includes('?')
