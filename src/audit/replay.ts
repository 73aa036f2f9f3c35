// Checks each entry against the state before it: by the registry's own rules, and then for what those rules assume.

import { equalBytes } from '@noble/curves/utils.js'
import type { SignatureCheck } from '../credentials/jws.ts'
import type { Frontier } from '../log/frontier.ts'
import { parseVerifierKey } from '../log/note.ts'
import { openSuccession } from '../log/succession.ts'
import type { Entry, EntryKind, EntryOf } from '../protocol/stored/entries.ts'
import { type DecisionRequest, makeDecision } from '../ranking/decision.ts'
import type { Ranker } from '../ranking/rule.ts'
import { RuleInForce } from '../ranking/rule-in-force.ts'
import { admit } from '../state/admit.ts'
import { statementsOf } from '../state/secrets.ts'
import { State } from '../state/state.ts'
import { AnnexWatch, checkTaskResults } from './checks/annexes.ts'
import { firstBadCorrection } from './checks/corrections.ts'
import { firstMisscored, keepScoreLinks } from './checks/late-scores.ts'
import { checkAndKeepReport, firstMismarked } from './checks/reported-decisions.ts'
import { RetractionCheck } from './checks/retractions.ts'
import { CredentialChecks, checkSigningKey, isHosted } from './checks/signatures.ts'
import { SummaryCheck } from './checks/summaries.ts'
import type { AuditedClockCorrection } from './clock-correction.ts'
import { type BadEntry, blame, earliest, inconsistent, requireMembers } from './fault.ts'
import type { Scratch } from './ports.ts'
import { readStrictly } from './reading/strict-entry.ts'

export class Replay {
  readonly state = new State()
  readonly counts: Partial<Record<EntryKind, number>> = {}
  readonly clockCorrections: AuditedClockCorrection[] = []
  readonly credentials: CredentialChecks
  readonly #logKey: string
  readonly #scratch: Scratch
  readonly #rule = new RuleInForce(this.state)
  readonly #annexes = new AnnexWatch()
  readonly #retractions: RetractionCheck
  readonly #summaries: SummaryCheck
  /** If the last entry was a decision, the log that it was made on. The decisions of one batch share it. */
  #decidedOn: Pick<DecisionRequest, 'log_size' | 'root' | 'at'> | undefined

  constructor(logKey: string, scratch: Scratch, checkSignature: SignatureCheck) {
    this.#logKey = logKey
    this.#scratch = scratch
    this.state.contracts = scratch.contracts
    this.credentials = new CredentialChecks(checkSignature)
    this.#retractions = new RetractionCheck(scratch)
    this.#summaries = new SummaryCheck(scratch, this.#rule)
  }

  get ranker(): Ranker {
    return this.#rule.ranker
  }

  /** Before the first step: loads the rule that the log began with. */
  async begin(firstLeaf: string): Promise<void> {
    const entry = readStrictly(firstLeaf)
    if (entry.kind === 'genesis') await this.#rule.load(entry.policy)
  }

  /** Checks the next entry and folds it. `tree` holds the entries before it. */
  step(leaf: string, annex: string | undefined, tree: Frontier): Entry {
    const { state } = this
    const index = state.size
    const entry = readStrictly(leaf)
    try {
      this.#annexes.see(index, entry, annex)
      if (entry.kind === 'attestation' && annex !== undefined) checkTaskResults(entry, annex)
      this.#retractions.see(state, entry)
      admit(state, entry)
      this.#summaries.see(state, entry)
      if (entry.kind !== 'decision') this.#decidedOn = undefined
      this.#check(entry, leaf, tree)
      this.#rule.fold(entry)
    } catch (error) {
      throw blame(index, error, entry.kind)
    }
    this.counts[entry.kind] = (this.counts[entry.kind] ?? 0) + 1
    return entry
  }

  /** A fault that later entries could still put right. */
  get unsettled(): BadEntry | undefined {
    return this.#retractions.unsettled ?? this.#annexes.unsettled
  }

  /** Finishes the checks that were put off, and returns the first bad entry of all. */
  async firstBad(known?: BadEntry, isWhole = false): Promise<BadEntry | undefined> {
    const { state } = this
    const badCredential = await this.credentials.firstFailure()
    return earliest(
      badCredential,
      known,
      firstBadCorrection(this.#scratch, state),
      firstMismarked(this.#scratch, state),
      firstMisscored(this.#scratch, state, isWhole),
    )
  }

  #check(entry: Entry, leaf: string, tree: Frontier): void {
    const { state } = this
    if (entry.kind === 'observation' || entry.kind === 'score') keepScoreLinks(this.#scratch, state.size, entry, leaf)
    if (entry.kind === 'observation') {
      checkAndKeepReport(this.#scratch, state, entry, leaf)
    } else if (entry.kind === 'decision') {
      this.#decideAgain(entry, tree)
      this.#scratch.addDecision(state.size, entry)
    } else if (entry.kind === 'attestation') {
      this.credentials.start(state, entry)
      // An outside issuer's summary, like its score, is its own claim, so it is not computed again.
      if (entry.claim.observed && isHosted(state, entry)) this.#summaries.check(state, entry, entry.claim.observed)
    } else if (entry.kind === 'genesis') {
      const log_key = this.#logKey
      requireMembers(entry, { origin: parseVerifierKey(log_key).name, log_key }, 'the pinned log key gives')
    } else if (entry.kind === 'succession') {
      const { root } = openSuccession(entry.statement, statementsOf(state).at(-1))
      if (!equalBytes(root, tree.root())) inconsistent('its statement is not of the entries before it')
    } else if ('signing_key' in entry && entry.signing_key) checkSigningKey(entry.signing_key)
  }

  #decideAgain(entry: EntryOf<'decision'>, tree: Frontier): void {
    const { query, by, at, log_size } = entry
    if (log_size === tree.size) this.#decidedOn = { log_size, root: tree.root(), at }
    const decidedOn = this.#decidedOn
    if (decidedOn?.log_size !== log_size || decidedOn.at !== at) {
      inconsistent(`its log_size is ${log_size}, but only decisions made with it may lie between that and itself`)
    }
    const decision = makeDecision(this.state, this.ranker, { query, by, ...decidedOn })
    if (entry.seed !== decision.seed) {
      inconsistent('its seed is not that of the entries before it: it is made up, or one of them was changed or moved')
    }
    requireMembers(entry, decision, 'the rule, run again, gives')
  }
}
