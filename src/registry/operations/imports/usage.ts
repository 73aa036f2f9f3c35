// Whether anything but an import has used what the import added. Each answer is the reason to keep it.
import { quote } from '../../../protocol/errors.ts'
import { isReportedOn, unrevokedAttestations } from '../../../read-models/skills.ts'
import { heldBy } from '../../../state/parties/holdings.ts'
import { skillsOf } from '../../../state/parties/parties.ts'
import type { Attestation, Delegate, Issuer, Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { search } from '../../archive/entries.ts'
import type { Registry } from '../../registry.ts'
import { inSlices } from '../../scheduling/slices.ts'
import { topicKey, WHOLE_LOG } from '../../search/index-keys.ts'
import type { Findings, Import } from './finding.ts'
import type { Part } from './marks.ts'

const SLICE = 10_000
const CHANGING = 'it was in use while the undo ran'

const CHANGES: Record<string, string> = {
  api_key: 'it has been given an API key',
  card: 'a card has been published for it',
  status: 'an admin has set its status',
}

export class Usage {
  readonly #registry: Registry
  readonly #findings: Findings
  readonly #import: Import
  readonly #own: Set<string>
  /** The delegates that a decision has picked for the import's skill. */
  readonly #picked = new Set<string>()
  /** Of the issuer's other attestations. */
  readonly #attested = { skill: new Set<string>(), tier: new Set<string>() }
  readonly #issuerHeld: number

  private constructor(registry: Registry, findings: Findings, found: Import) {
    this.#registry = registry
    this.#findings = findings
    this.#import = found
    this.#own = new Set(found.attestations)
    this.#issuerHeld = heldBy(registry.state, found.issuer, 'attestations')
  }

  /** Does the slow reading, so that `reasonToKeep` can be asked inside a write. */
  static async read(registry: Registry, findings: Findings, found: Import): Promise<Usage> {
    const usage = new Usage(registry, findings, found)
    await usage.#readDecisions()
    if (found.additions.has(found.issuer)) await inSlices(usage.#readAttestations())
    return usage
  }

  /** `party` is the party as `state` had it before this undo changed it. */
  reasonToKeep(state: State, party: Party, part: Part): string | undefined {
    if (party !== this.#findings.parties[state.parties.placeOf(party.id) as number]) return CHANGING
    const used =
      party.role === 'issuer'
        ? this.#issuerUse(state, party as Issuer, part)
        : this.#delegateUse(state, party as Delegate, part)
    if (used || part !== 'party') return used
    const change = this.#findings.changes.get(party.id)
    if (!change || change.index < (this.#import.additions.get(party.id)?.get(part) as number)) return undefined
    return CHANGES[change.kind] ?? 'an admin has changed it'
  }

  #isOther = ({ id, revoked }: Attestation): boolean => revoked === undefined && !this.#own.has(id)

  #issuerUse(state: State, { id, accreditation }: Issuer, part: Part): string | undefined {
    if (heldBy(state, id, 'attestations') !== this.#issuerHeld) return CHANGING
    const { skill, claim_type } = this.#import
    if (part === 'skill') return this.#attested.skill.has(skill) ? 'it has other attestations in that skill' : undefined
    if (part === 'tier')
      return this.#attested.tier.has(claim_type) ? 'it has other attestations at that tier' : undefined
    if (this.#attested.skill.size > 0) return 'it has other attestations'
    return [accreditation.skills].flat().some((name) => name !== skill)
      ? 'it is accredited for other skills'
      : undefined
  }

  #delegateUse(state: State, delegate: Delegate, part: Part): string | undefined {
    const { skill } = this.#import
    const { id } = delegate
    const used = this.#evidenceIn(state, skill, id) ?? (this.#picked.has(id) ? 'a decision has picked it' : undefined)
    if (!used && delegate.card?.capabilities.some(({ name }) => name === skill)) return 'its card names the skill'
    if (used || part === 'skill' || heldBy(state, id, 'skills') === 1) return used
    if (skillsOf(delegate).some((name) => name !== skill)) return 'it has other skills'
    const other = this.#registry.state.skills.keys.find((name) => this.#evidenceIn(state, name, id))
    return other && `it has evidence in ${quote(other)}`
  }

  #evidenceIn(state: State, skill: string, id: string): string | undefined {
    if (isReportedOn(state, skill, id)) return 'tasks have been reported on it'
    for (const attestation of unrevokedAttestations(state, skill, id)) {
      if (this.#isOther(attestation)) return 'it has other attestations'
    }
    return undefined
  }

  async #readDecisions(): Promise<void> {
    const { store, state } = this.#registry
    const { additions, skill } = this.#import
    const range = { from: 0, to: state.size }
    if ((await store.scan(topicKey('decision', WHOLE_LOG), { ...range, limit: 1, newestFirst: true })).length === 0)
      return
    for (const [id, parts] of additions) {
      // A delegate that has been reported on is kept anyway, and may have a great many decisions.
      if (isReportedOn(state, skill, id)) continue
      for await (const slice of search(store, [topicKey('decision', id)], {
        ...range,
        from: Math.min(...parts.values()),
      })) {
        if (
          !slice.some(
            ({ entry }) => entry.kind === 'decision' && entry.delegate_id === id && entry.query.skill === skill,
          )
        )
          continue
        this.#picked.add(id)
        break
      }
    }
  }

  *#readAttestations(): Generator<void, void> {
    const { state } = this.#registry
    let read = 0
    for (const skill of state.skills.keys) {
      for (const attestation of state.attestations(skill).values) {
        if (++read % SLICE === 0) yield
        if (attestation.issuer !== this.#import.issuer || !this.#isOther(attestation)) continue
        this.#attested.skill.add(skill)
        this.#attested.tier.add(attestation.claim_type)
      }
    }
  }
}
