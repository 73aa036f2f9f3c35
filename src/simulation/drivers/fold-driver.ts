// Drives the product's own fold and ranker, with no server, signatures or storage.
import { toBase64url } from '#platform'
import { asPickQuery, type DecisionQuery, type Filters, type Placing } from '../../protocol/rankings.ts'
import {
  ENTRY_VERSION,
  type Entry,
  type EntryBody,
  type EntryOf,
  FIRST_ADMIN,
  type Result,
} from '../../protocol/stored/entries.ts'
import type { Policy } from '../../protocol/stored/policy.ts'
import { ATTESTED_CLAIM_TYPES, DEFAULT_TRUST_DOMAIN, type Role } from '../../protocol/values.ts'
import { planLimitsOf } from '../../ranking/decision.ts'
import { fold } from '../../ranking/fold.ts'
import { IncrementalRanker } from '../../ranking/incremental/ranker.ts'
import type { Choice } from '../../ranking/rule.ts'
import { resultOf } from '../../state/observations/results.ts'
import { currentModel } from '../../state/parties/models.ts'
import { requireDelegate, requireParty } from '../../state/parties/parties.ts'
import { State } from '../../state/state.ts'
import type { Random } from '../random.ts'
import { type Benchmarked, type Driver, type SimulatedReport, SKILL } from './driver.ts'

const START = Date.UTC(2027, 0, 1, 9)
const TIMEOUT = { code: 'TIMEOUT', category: 'transport', retryable: true } as const

export class FoldDriver implements Driver {
  readonly state = new State()
  readonly ranker = new IncrementalRanker(this.state)
  time = START
  readonly #random: Random
  readonly #tasks = new Map<string, { model_version: string; result: Result }>()

  constructor(policy: Policy, random: Random) {
    this.#random = random
    this.append({ kind: 'genesis', origin: 'simulation', log_key: '', policy })
    this.enrol(FIRST_ADMIN, 'admin')
  }

  append(body: EntryBody, by = FIRST_ADMIN): Entry {
    const entry = { v: ENTRY_VERSION, at: this.time, by, salt: '', ...body } as Entry
    fold(this.state, entry)
    return entry
  }

  enrol(id: string, role: Role): void {
    const issuing = role === 'issuer' && {
      accreditation: { claim_types: [...ATTESTED_CLAIM_TYPES], skills: [SKILL] },
      signing_key: { did: `did:example:${id}`, jwk: { kty: 'OKP', crv: 'Ed25519', x: '' } as const },
    }
    this.append({ kind: 'enrolment', id, role, owner: id, trust_domain: DEFAULT_TRUST_DOMAIN, ...issuing })
  }

  card(delegate_id: string, model_version: string, quality_score: number): void {
    this.append({ kind: 'card', delegate_id, card: { model_version, capabilities: [{ name: SKILL, quality_score }] } })
  }

  attest(issuer: string, { delegate_id, ...figures }: Benchmarked & Partial<EntryOf<'attestation'>['claim']>): void {
    const claim = {
      id: `attestation:${this.state.size}`,
      claim_type: 'externally_benchmarked',
      valid_from: this.time,
      ...figures,
    } as const
    const model_version = this.#versionOf(delegate_id)
    this.append(
      {
        kind: 'attestation',
        delegate_id,
        skill: SKILL,
        model_version,
        issuer,
        did: `did:example:${issuer}`,
        claim,
        jws: '',
      },
      issuer,
    )
  }

  observe(reporter: string, reports: (SimulatedReport & Pick<Result, 'cost_usd' | 'fallback' | 'step'>)[]): void {
    for (const report of reports) {
      const key = `${reporter}\n${report.delegate_id}\n${report.task_id}`
      const earlier = this.#tasks.get(key)
      const model_version = earlier?.model_version ?? this.#versionOf(report.delegate_id)
      const error = report.score === undefined ? TIMEOUT : undefined
      const outcome = error && 'unavailable'
      const corrects = earlier && { first_index: earlier.result.first_index, at: earlier.result.at }
      const entry = this.append(
        {
          kind: 'observation',
          skill: SKILL,
          model_version,
          error,
          outcome,
          corrects,
          replaces: earlier?.result,
          ...report,
        },
        reporter,
      )
      this.#tasks.set(key, { model_version, result: resultOf(entry as EntryOf<'observation'>, this.state.size - 1) })
    }
  }

  decide(router: string, seed = this.#random.bytes(), filters: Partial<Filters> = {}): string {
    return this.logDecision(router, filters, seed).delegate_id
  }

  /** The decision takes its place in the log, since later ones count the trials that await a score. */
  logDecision(router: string, asked: Partial<DecisionQuery>, seed = this.#random.bytes()): Choice {
    const { state, time } = this
    const query = { skill: SKILL, ...asked }
    const cascade = query.strategy === 'cascade' ? planLimitsOf() : undefined
    const context = { time, asker: requireParty(state, router), seed, latest: state, cascade }
    const choice = this.ranker.choose(asPickQuery(query), context)
    const { delegate_id, fallbacks, basis, expected } = choice
    const occasion = { log_size: state.size, policy_index: state.settings.policy_index, seed: toBase64url(seed) }
    this.append({ kind: 'decision', query, ...occasion, delegate_id, fallbacks, basis, expected }, router)
    return choice
  }

  advanceClock(ms: number): void {
    this.time += ms
  }

  /** Every delegate, in order. */
  ranking(askerId = FIRST_ADMIN): Placing[] {
    const asker = requireParty(this.state, askerId)
    return this.ranker.rank({ skill: SKILL }, { time: this.time, asker, offset: 0, limit: this.state.size }).delegates
  }

  #versionOf(delegateId: string): string {
    return currentModel(requireDelegate(this.state, delegateId)).version
  }
}
