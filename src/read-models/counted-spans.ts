// When some of a party's attestations and reports counted. It replays only the entries that bear on them, and asks
// the rule that rankings use after each, so it follows back-dated runs, sets of tasks, changes of model and an issuer's
// earlier suspensions.

import { remembered } from '../ranking/collections.ts'
import { countingAttestations } from '../state/attestations/attestations.ts'
import { applyEntry } from '../state/fold.ts'
import type { Logged } from '../state/observations/logged.ts'
import { currentModel } from '../state/parties/models.ts'
import type { Attestation, Delegate } from '../state/rows.ts'
import { State } from '../state/state.ts'
import type { CountedSpan } from './impact.ts'

const ABOUT_A_PARTY = ['enrolment', 'amendment', 'status', 'rotation', 'compromise']

/** A party's reports on one model. They count from the earliest, whenever the delegate has that model. */
export interface Reports {
  skill: string
  delegate_id: string
  model: string
  from: number
}

/** The evidence on one delegate in one skill. */
interface Followed {
  reports: Reports[]
  /** The spans that have not ended, by attestation id or by the reports. */
  open: Map<string | Reports, CountedSpan>
}

export class CountedSpans {
  readonly spans: CountedSpan[] = []
  readonly #state = new State()
  readonly #party: string
  readonly #wanted: Set<string>
  /** By delegate and skill. */
  readonly #followed = new Map<string, Map<string, Followed>>()

  constructor(party: string, attestations: Attestation[], reports: Iterable<Reports>) {
    this.#party = party
    this.#wanted = new Set(attestations.map(({ id }) => id))
    for (const attestation of attestations) this.#follow(attestation)
    for (const some of reports) this.#follow(some).reports.push(some)
  }

  get delegates(): string[] {
    return [...this.#followed.keys()]
  }

  /** Takes entries oldest first. They must include all about the party and the delegates, but for reports and decisions. */
  add(logged: Logged): void {
    const affected = logged.index < this.#state.size ? undefined : this.#affectedBy(logged)
    if (!affected) return
    this.#state.size = logged.index
    applyEntry(this.#state, logged.entry)
    for (const id of affected) {
      for (const [skill, followed] of this.#followed.get(id) ?? []) this.#update(id, skill, followed, logged.index)
    }
  }

  #follow({ delegate_id, skill }: Attestation | Reports): Followed {
    const bySkill = remembered(this.#followed, delegate_id, () => new Map<string, Followed>())
    return remembered(bySkill, skill, () => ({ reports: [], open: new Map() }))
  }

  #affectedBy({ entry }: Logged): string[] | undefined {
    if (entry.kind === 'attestation' || entry.kind === 'revocation') {
      const isWanted = entry.issuer === this.#party && this.#followed.get(entry.delegate_id)?.has(entry.skill)
      return isWanted ? [entry.delegate_id] : undefined
    }
    const id =
      entry.kind === 'card' ? entry.delegate_id : ABOUT_A_PARTY.includes(entry.kind) && 'id' in entry && entry.id
    if (id === this.#party) return this.delegates
    return id && this.#followed.has(id) ? [id] : undefined
  }

  #update(delegate_id: string, skill: string, { reports, open }: Followed, index: number): void {
    const evidence = this.#state.evidence(skill).get(delegate_id)
    if (!evidence) return
    const model = currentModel(this.#state.parties.get(delegate_id) as Delegate)
    // An expiry is no entry, so each span carries its own.
    const attestations = countingAttestations(this.#state, skill, evidence, model, Number.NEGATIVE_INFINITY)
    const counting: Followed['open'] = new Map()
    for (const { id, valid_until: until } of attestations) {
      if (this.#wanted.has(id)) counting.set(id, { skill, delegate_id, from: index, until })
    }
    for (const some of reports) {
      if (model.keys.includes(some.model)) counting.set(some, { skill, delegate_id, from: Math.max(index, some.from) })
    }
    for (const [key, span] of open) {
      if (counting.has(key)) continue
      span.to = index
      open.delete(key)
    }
    for (const [key, span] of counting) {
      if (open.has(key)) continue
      this.spans.push(span)
      open.set(key, span)
    }
  }
}
