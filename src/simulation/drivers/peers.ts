// The rules that other registries and routers use.

import type { Random } from '../random.ts'
import type { Benchmarked, Driver, SimulatedReport } from './driver.ts'

interface Known {
  claimed: number
  attested: number | undefined
  /** Attestations and other parties' reports, each as one item. */
  feedback: Map<string, number>
  sum: number
}

/** What each rule picks the highest of. Delegates for which it has nothing come last, by their cards. */
export const PEER_RULES = {
  blind: (_known: Known, random: Random): number => random.between(),
  highest_card: ({ claimed }: Known): number => claimed,
  highest_attested: ({ attested, claimed }: Known): number => attested ?? claimed - 2,
  mean_feedback: ({ feedback, sum, claimed }: Known): number => (feedback.size > 0 ? sum / feedback.size : claimed - 2),
}
export type PeerRule = keyof typeof PEER_RULES

export class PeerDriver implements Driver {
  readonly #rule: PeerRule
  readonly #random: Random
  readonly #delegates = new Map<string, Known>()

  constructor(rule: PeerRule, random: Random) {
    this.#rule = rule
    this.#random = random
  }

  enrol(id: string, role: string): void {
    if (role === 'delegate') this.#delegates.set(id, { claimed: 0, attested: undefined, feedback: new Map(), sum: 0 })
  }

  card(delegateId: string, _modelVersion: string, claimedQuality: number): void {
    this.#known(delegateId).claimed = claimedQuality
  }

  attest(_issuer: string, { delegate_id, quality_score }: Benchmarked): void {
    const known = this.#known(delegate_id)
    known.attested = quality_score
    addFeedback(known, String(known.feedback.size), quality_score)
  }

  observe(reporter: string, reports: SimulatedReport[]): void {
    for (const { delegate_id, task_id, score } of reports) {
      // ERC-8004 refuses feedback from an agent's own owner.
      if (reporter !== delegate_id) addFeedback(this.#known(delegate_id), `${reporter}\n${task_id}`, score ?? 0)
    }
  }

  decide(): string {
    let best = { id: '', merit: Number.NEGATIVE_INFINITY }
    for (const [id, known] of this.#delegates) {
      const merit = PEER_RULES[this.#rule](known, this.#random)
      if (merit > best.merit) best = { id, merit }
    }
    return best.id
  }

  advanceClock(): void {}

  #known(id: string): Known {
    return this.#delegates.get(id) as Known
  }
}

function addFeedback(known: Known, item: string, score: number): void {
  known.sum += score - (known.feedback.get(item) ?? 0)
  known.feedback.set(item, score)
}
