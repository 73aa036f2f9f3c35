// The expiries within one day, at which an assessment changes with no new entry.
import { dayOf } from '../../protocol/values.ts'

interface Span {
  since: number
  until: number
}

const ALWAYS: Span = { since: Number.NEGATIVE_INFINITY, until: Number.POSITIVE_INFINITY }

const holds = ({ since, until }: Span, time: number): boolean => since <= time && time < until

export class Expiries {
  readonly #spans = new Map<string, Span>()
  #common: Span | undefined

  /** From when, and until when, every assessment holds. */
  get common(): Span {
    if (!this.#common) {
      this.#common = { ...ALWAYS }
      for (const span of this.#spans.values()) narrow(this.#common, span)
    }
    return this.#common
  }

  /** `expiries` are those of a delegate's attestations, and `time` is when it was assessed. */
  put(id: string, expiries: number[], time: number): void {
    let { since, until } = ALWAYS
    for (const expiry of expiries) {
      if (dayOf(expiry) !== dayOf(time)) continue
      if (expiry <= time) since = Math.max(since, expiry)
      else until = Math.min(until, expiry)
    }
    const old = this.#spans.get(id) ?? ALWAYS
    if (old.since === since && old.until === until) return
    const span = { since, until }
    this.#spans.set(id, span)
    if (old !== ALWAYS) this.#common = undefined
    else if (this.#common) narrow(this.#common, span)
  }

  /** The delegates whose assessments do not hold at `time`. */
  passedAt(time: number): string[] {
    const passed: string[] = []
    if (!holds(this.common, time)) for (const [id, span] of this.#spans) if (!holds(span, time)) passed.push(id)
    return passed
  }
}

function narrow(span: Span, { since, until }: Span): void {
  span.since = Math.max(span.since, since)
  span.until = Math.min(span.until, until)
}
