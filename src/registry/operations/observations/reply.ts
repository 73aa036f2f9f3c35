// The answer to a batch of observations: what became of them, and what their reporter should know.

import type { Reply } from '../../../protocol/routes/index.ts'
import type { ObservationBody, Report } from '../../../state/observations/logged.ts'
export class ReplyBuilder {
  readonly #counts = { accepted: 0, duplicates: 0, replaced: 0, self_claimed: 0, log_index: 0 }
  readonly #noted = { ungraded: 0, fallbacks: 0, undeclared: 0 }
  readonly #broken: ObservationBody[] = []

  addDuplicate({ index }: Report): void {
    this.#counts.duplicates++
    this.#counts.log_index = index
  }

  addAccepted(report: ObservationBody, index: number, isSelfClaimed: boolean, isUndeclared: boolean): void {
    this.#counts.accepted++
    this.#counts.log_index = index
    if (report.replaces) this.#counts.replaced++
    if (isSelfClaimed) this.#counts.self_claimed++
    if (report.outcome === 'ungraded') this.#noted.ungraded++
    if (report.fallback) this.#noted.fallbacks++
    if (isUndeclared) this.#noted.undeclared++
    if (report.violations) this.#broken.push(report)
  }

  build(): Reply<'observe'> {
    const { ungraded, fallbacks, undeclared } = this.#noted
    const notes = violationNotes(this.#broken)
    const note = (count: number, text: string): unknown => count > 0 && notes.push(`${count} ${text}`)
    note(
      this.#counts.self_claimed,
      'came from the delegate or its owner, and so are self_claimed and weigh nothing for other owners.',
    )
    note(ungraded, 'gave no score, success or error, and will tell of quality only once scored.')
    note(fallbacks, 'came from a fallback, and will stay out of the trust score.')
    note(undeclared, 'name a model version that the delegate has not declared, and count only once its card does.')
    return { ...this.#counts, notes }
  }
}

function violationNotes(broken: ObservationBody[]): string[] {
  if (broken.length === 0) return []
  const codes = new Set(broken.flatMap(({ violations = [] }) => violations))
  const notes = [`${broken.length} broke a contract: ${[...codes].join(', ')}.`]
  const late = broken.filter(({ violations }) => violations?.includes('deadline_exceeded'))
  if (late.some(({ observed_at }) => observed_at === undefined)) {
    notes.push(
      'Without observed_at, a result arrived when it was first reported. If it came sooner, report it again with that time.',
    )
  }
  return notes
}
