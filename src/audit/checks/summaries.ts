// An attestation that the registry computed from observations is computed again.

import { LdpError } from '../../protocol/errors.ts'
import type { ObservationSummary } from '../../protocol/stored/claims.ts'
import type { Entry, EntryOf } from '../../protocol/stored/entries.ts'
import { FIRST_ADMIN } from '../../protocol/stored/entries.ts'
import { optionalInstant } from '../../protocol/values.ts'
import type { RuleInForce } from '../../ranking/rule-in-force.ts'
import { ObservationSums, type SummaryScope } from '../../read-models/observation-sums.ts'
import { Draft } from '../../state/draft.ts'
import { clockCorrections } from '../../state/log-time.ts'
import { requireDelegate } from '../../state/parties/parties.ts'
import type { State } from '../../state/state.ts'
import { inconsistent, requireMembers } from '../fault.ts'
import type { Scratch } from '../ports.ts'
import { reportsSince } from '../reading/scratch-rows.ts'

/** Far more than can be logged while one request is being answered. */
const CHANGES_KEPT = 65_536

export class SummaryCheck {
  readonly #scratch: Scratch
  readonly #rule: RuleInForce
  /** The latest changes to parties and policy, each as the way to undo it on a draft of the state. */
  readonly #changes: { index: number; cardOf?: string; undo(draft: State): void }[] = []

  constructor(scratch: Scratch, rule: RuleInForce) {
    this.#rule = rule
    this.#scratch = scratch
  }

  /** Called for every entry, with the state before it. */
  see(state: State, entry: Entry): void {
    const { kind } = entry
    if (
      kind !== 'succession' &&
      kind !== 'policy' &&
      kind !== 'card' &&
      kind !== 'amendment' &&
      kind !== 'status' &&
      kind !== 'voiding'
    )
      return
    const { settings, size: index } = state
    // A succession may reinstate the first admin.
    const id = kind === 'card' ? entry.delegate_id : 'id' in entry ? entry.id : FIRST_ADMIN
    const party = kind === 'policy' ? undefined : state.parties.get(id)
    if (this.#changes.length === 2 * CHANGES_KEPT) this.#changes.splice(0, CHANGES_KEPT)
    this.#changes.push({
      index,
      cardOf: kind === 'card' ? entry.delegate_id : undefined,
      undo(draft) {
        draft.settings = settings
        if (party) draft.parties.set(party.id, party)
      },
    })
  }

  /** Other writes go on while a summary is made, so it passes if any state from its `log_size` up to its entry gives it. */
  check(state: State, entry: EntryOf<'attestation'>, observed: ObservationSummary): void {
    if (observed.log_size > state.size) inconsistent('its observation summary is of entries that come after it')
    requireMembers(entry.claim, { claim_type: 'issuer_attested' }, 'observations yield only')
    const first = this.#changes.findLastIndex(({ index }) => index < observed.log_size) + 1
    const drafts = [state]
    for (const { undo, cardOf = entry.delegate_id } of this.#changes.slice(first).reverse()) {
      if (cardOf !== entry.delegate_id) continue
      const draft = new Draft(drafts[0] as State)
      undo(draft)
      drafts.unshift(draft)
    }
    // The models are those that the delegate had when the summary was begun.
    const scope: SummaryScope = {
      delegate: requireDelegate(drafts[0] as State, entry.delegate_id),
      skill: entry.skill,
      model_version: entry.model_version,
      since: optionalInstant(observed.since),
      corrections: clockCorrections(state, observed.log_size),
    }
    let refusal: unknown
    for (const draft of drafts) {
      try {
        this.#recompute(draft, entry, observed, scope)
        return
      } catch (error) {
        if (!(error instanceof LdpError)) throw error
        refusal ??= error
      }
    }
    throw refusal
  }

  #recompute(state: State, attested: EntryOf<'attestation'>, observed: ObservationSummary, scope: SummaryScope): void {
    const delegate = requireDelegate(state, attested.delegate_id)
    const range = { before: observed.log_size, since: scope.since ?? -Infinity, corrections: scope.corrections }
    const sums = new ObservationSums(state, scope)
    for (const report of reportsSince(this.#scratch, ['delegate_id', delegate.id], range)) sums.add(report)
    const summary = this.#rule.summarise(state, {
      delegate,
      sources: sums.sources,
      includeSelfReported: observed.self_reported_share > 0,
    })
    requireMembers({ ...attested.claim, ...observed }, summary, 'the observations that it sums up give')
  }
}
