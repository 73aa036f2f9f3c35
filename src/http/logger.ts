// The server's own output: one JSON object on each line.
import { fail, quote } from '../protocol/errors.ts'

const LEVELS = ['off', 'error', 'warn', 'info', 'debug'] as const
export type Level = (typeof LEVELS)[number]

/** Each level is limited to this, so that an outage or a bad client cannot flood the output. `debug` lifts the limit. */
const LINES_PER_SECOND = 20

export function readLevel(text: string | undefined): Level {
  const level = LEVELS.find((name) => name === (text?.trim().toLowerCase() || 'info'))
  return level ?? fail('INVALID_REQUEST', `VOUCHLOG_LOG_LEVEL must be one of ${LEVELS.join(', ')}, not ${quote(text)}`)
}

/** Only messages and codes are logged, since an error's other members may hold a password or users' text. */
export function describeError(error: unknown): { error: string; stack?: string } {
  const messages: string[] = []
  let innermost = error
  for (let link = error; link instanceof Error && messages.length < 5; link = link.cause) {
    messages.push((link.message || String((link as { code?: string }).code)).slice(0, 500))
    innermost = link
  }
  const isOurFault = (error as { code?: string } | undefined)?.code === 'INTERNAL' || messages.length === 1
  const frames = isOurFault ? (innermost as Error).stack?.match(/^ +at .*/gm) : undefined
  return { error: messages.join(' < ') || String(error), stack: frames?.join('\n') }
}

export class Logger {
  readonly #rank: number
  readonly #write: (line: string) => boolean
  readonly #written = new Map<Level, number>()
  #second = 0
  #dropped = 0

  /** `write` answers false for a line that it had no room for. */
  constructor(level: Level, write: (line: string) => boolean) {
    this.#rank = LEVELS.indexOf(level)
    this.#write = write
  }

  /** `fields` is called only for a line that will be written. The next line written counts those that were not. */
  log(level: Exclude<Level, 'off'>, message: string, fields?: () => object): void {
    if (LEVELS.indexOf(level) > this.#rank) return
    const now = Date.now()
    if (LEVELS[this.#rank] !== 'debug' && !this.#hasRoom(level, now)) {
      this.#dropped++
      return
    }
    const time = new Date(now).toISOString()
    const line = JSON.stringify({ time, level, message, dropped: this.#dropped || undefined, ...fields?.() })
    this.#dropped = this.#write(line) ? 0 : this.#dropped + 1
  }

  #hasRoom(level: Level, now: number): boolean {
    const second = Math.floor(now / 1000)
    if (second !== this.#second) this.#written.clear()
    this.#second = second
    const count = (this.#written.get(level) ?? 0) + 1
    this.#written.set(level, count)
    return count <= LINES_PER_SECOND
  }
}
