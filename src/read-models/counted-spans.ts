// When some of an issuer's attestations counted. It replays only the entries that bear on them, and asks the rule that
// rankings use after each, so it follows back-dated runs, sets of tasks, changes of model and earlier suspensions.

import { remembered } from '../ranking/collections.ts'
import { countingAttestations } from '../state/attestations/attestations.ts'
import { applyEntry } from '../state/fold.ts'
import type { Logged } from '../state/observations/logged.ts'
import { currentModel } from '../state/parties/models.ts'
import type { Attestation, Delegate } from '../state/rows.ts'
import { State } from '../state/state.ts'
import type { CountedSpan } from './impact.ts'

const ABOUT_A_PARTY = ['enrolment', 'amendment', 'status', 'rotation', 'compromise']

export class CountedSpans {
  readonly spans: CountedSpan[] = []
  readonly #state = new State()
  readonly #issuer: string
  readonly #wanted: Set<string>
  /** By delegate, skill and attestation id: the spans that have not ended. */
  readonly #open = new Map<string, Map<string, Map<string, CountedSpan>>>()

  constructor(issuer: string, attestations: Attestation[]) {
    this.#issuer = issuer
    this.#wanted = new Set(attestations.map(({ id }) => id))
    for (const { delegate_id, skill } of attestations)
      remembered(this.#open, delegate_id, () => new Map()).set(skill, new Map())
  }

  get delegates(): string[] {
    return [...this.#open.keys()]
  }

  /** Takes entries oldest first. They must include all about the issuer and the delegates, but for reports and decisions. */
  add(logged: Logged): void {
    const affected = logged.index < this.#state.size ? undefined : this.#affectedBy(logged)
    if (!affected) return
    this.#state.size = logged.index
    applyEntry(this.#state, logged.entry)
    for (const id of affected) {
      for (const [skill, open] of this.#open.get(id) ?? []) this.#update(id, skill, open, logged.index)
    }
  }

  #affectedBy({ entry }: Logged): string[] | undefined {
    if (entry.kind === 'attestation' || entry.kind === 'revocation') {
      const isWanted = entry.issuer === this.#issuer && this.#open.get(entry.delegate_id)?.has(entry.skill)
      return isWanted ? [entry.delegate_id] : undefined
    }
    const id =
      entry.kind === 'card' ? entry.delegate_id : ABOUT_A_PARTY.includes(entry.kind) && 'id' in entry && entry.id
    if (id === this.#issuer) return this.delegates
    return id && this.#open.has(id) ? [id] : undefined
  }

  #update(delegate_id: string, skill: string, open: Map<string, CountedSpan>, index: number): void {
    const evidence = this.#state.evidence(skill).get(delegate_id)
    if (!evidence) return
    const model = currentModel(this.#state.parties.get(delegate_id) as Delegate)
    // An expiry is no entry, so each span carries its own.
    const counting = countingAttestations(this.#state, skill, evidence, model, Number.NEGATIVE_INFINITY)
    for (const [id, span] of open) {
      if (counting.some((attestation) => attestation.id === id)) continue
      span.to = index
      open.delete(id)
    }
    for (const { id, valid_until: until } of counting) {
      if (!this.#wanted.has(id) || open.has(id)) continue
      const span = { skill, delegate_id, from: index, until }
      this.spans.push(span)
      open.set(id, span)
    }
  }
}
