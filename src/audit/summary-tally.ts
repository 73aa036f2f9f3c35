// The sums behind an attestation that is computed from observations. The registry and its auditors both add up here.

import { latestOf, modelKey } from '../state/models.ts'
import type { Delegate } from '../state/parties.ts'
import { resultOf } from '../state/results.ts'
import type { SummaryRequest } from '../trust/index.ts'
import type { Report } from './logged.ts'

export interface SummaryScope {
  delegate: Delegate
  skill: string
  model_version: string
  /** Results that arrived before this are left out. */
  since?: number
}

export class SummaryTally {
  readonly #scope: SummaryScope
  readonly #modelKeys: readonly string[]
  readonly #byReporter = new Map<string, SummaryRequest['sources'][number]>()

  constructor(scope: SummaryScope) {
    const { delegate, model_version } = scope
    this.#scope = scope
    this.#modelKeys = latestOf(delegate.models, model_version)?.keys ?? [model_version]
  }

  get sources(): SummaryRequest['sources'] {
    return [...this.#byReporter.values()]
  }

  /** Takes the reports that count, newest first: in another order a sum could round differently. */
  add({ index, entry }: Report): void {
    const { delegate, skill, since = -Infinity } = this.#scope
    if (entry.delegate_id !== delegate.id || entry.skill !== skill || !this.#modelKeys.includes(modelKey(entry))) return
    const { score, at } = resultOf(entry, index)
    if (score === undefined || at < since) return
    const source = this.#byReporter.get(entry.by) ?? { reporter: entry.by, count: 0, sum: 0 }
    source.count++
    source.sum += score
    this.#byReporter.set(entry.by, source)
  }
}
