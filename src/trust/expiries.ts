// The expiries within one day, at which an assessment changes with no new entry.
import type { Dossier } from './dossier.ts'

type Span = Pick<Dossier, 'since' | 'until'>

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

  put({ delegate: { id }, since, until }: Dossier): void {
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
