// A registry to which random things happen, of every kind that a ranking reads.
import { DEFAULT_POLICY } from '../../src/protocol/stored/policy.ts'
import { CLAIM_TYPES, DAY_MS } from '../../src/protocol/values.ts'
import { fold } from '../../src/ranking/fold.ts'
import { IncrementalRanker } from '../../src/ranking/incremental/ranker.ts'
import { onEasierWork } from '../../src/simulation/arithmetic.ts'
import { Random } from '../../src/simulation/random.ts'
import { resultOf } from '../../src/state/observations/results.ts'
import { Bench, idsOf, restored, SKILL } from './support.ts'

const ISSUERS = ['i1', 'i2', 'i3']
const ROUTERS = ['r1', 'r2', 'r3', 'r4']
const BENCHMARKS = ['main', 'main', 'main', 'easy', 'hard', undefined]
const RARE_BENCHMARKS = ['rare', 'rarer', 'rarest']
const TASK_SETS = [undefined, undefined, 'usual', 'usual', 'other', 'rare']
/** In log-odds. */
const EASIER = { easy: 1.2, hard: -1.5, i2: 0.5, r2: -1, r3: 0.8 }

/** How often each of the methods of `History` is the next step. */
const STEPS = Object.entries({
  attests: 14,
  reports: 20,
  fails: 3,
  revokes: 4,
  corrects: 3,
  retracts: 2,
  declares: 3,
  joins: 1,
  changesStatus: 2,
  changesOwner: 3,
  changesDomain: 1,
  changesIssuer: 1,
  changesPolicy: 0.5,
  waits: 4,
  prepares: 2,
  restores: 0.5,
}).flatMap(([name, often]) => Array(2 * often).fill(name))

export class History extends Bench {
  /** A state that was restored from a snapshot and has had every entry since, with a ranker of its own. */
  copy
  #abilities = new Map()
  #reports = []
  #preparations = []

  constructor(seed, size) {
    super(idsOf(size))
    this.random = new Random(`history ${seed}`)
    this.ids = idsOf(size)
  }

  append(body, by) {
    const entry = super.append(body, by)
    if (this.copy) fold(this.copy.state, entry)
    return entry
  }

  /** Returns the step's name. */
  step() {
    const name = this.random.oneOf(STEPS)
    this[name]()
    return name
  }

  anyAsker() {
    return this.random.oneOf(['admin', 'admin', 'r1', 'r1', 'r2', 'r4', 'i1', 'd0'])
  }

  anyFilters() {
    const { random } = this
    const values = {
      strategy: random.oneOf(['quality', 'cost', 'latency', 'balanced']),
      min_claim_type: random.oneOf(CLAIM_TYPES),
      min_trust: random.oneOf([0, 0.3, 0.6, 0.9]),
      max_cost_usd: random.oneOf([0, 0.5, 1, 2]),
      max_latency_ms: random.oneOf([100, 500, 900]),
      trust_domain: random.oneOf(['default', 'lab']),
      member_of: random.oneOf(['default', 'lab']),
      issuer: random.oneOf(ISSUERS),
      benchmark: random.oneOf(['main', 'hard', 'rare']),
      delegates: [...this.ids.filter(() => random.chance(0.5)), 'r1', 'nobody'],
    }
    const used = Object.entries(values).filter(([name]) => random.chance(name === 'strategy' ? 0.6 : 0.1))
    return { skill: SKILL, ...Object.fromEntries(used) }
  }

  attests(id = this.#anyDelegate()) {
    const { random } = this
    const issuer = random.oneOf(ISSUERS)
    const benchmark = random.oneOf(random.chance(1 / this.ids.length) ? RARE_BENCHMARKS : BENCHMARKS)
    const sources = [{ source: random.oneOf(ROUTERS), count: 20, mean: 0.5, self_reported: random.chance(0.3) }]
    this.score(id, Math.round(20 * this.#rateOf(id, issuer, benchmark)) / 20, {
      issuer,
      benchmark,
      task_set: benchmark === 'easy' ? undefined : random.oneOf(TASK_SETS),
      claim_type: random.oneOf(['issuer_attested', 'externally_benchmarked']),
      sample_size: random.oneOf([1, 30, 500, 500, 1e9, Math.ceil(random.between(0, 900))]),
      cost_per_call_usd: random.oneOf([undefined, 0, 0.5, random.between(0, 3)]),
      latency_p50_ms: random.oneOf([undefined, 100, random.between(0, 1000)]),
      valid_from: this.time - random.oneOf([0, 0, 0, 100 * DAY_MS]),
      valid_until: this.#sometimes(0.2, this.time + random.oneOf([1000, 2500, DAY_MS])),
      observed: this.#sometimes(0.05, { log_size: 1, self_reported_share: 0, sources }),
    })
  }

  reports(id = this.#anyDelegate()) {
    const { random } = this
    const by = random.chance(0.85) ? random.oneOf(ROUTERS) : random.oneOf(['d0', 'd1', id])
    const common = {
      cost_usd: this.#sometimes(0.5, random.between(0, 3)),
      latency_ms: this.#sometimes(0.5, random.between(0, 1000)),
      observed_at: this.#sometimes(0.1, this.time - random.oneOf([5000, 30 * DAY_MS])),
      fallback: this.#sometimes(0.1, true),
    }
    const rate = this.#rateOf(id, by)
    for (let left = random.chance(0.01) ? 720 : random.oneOf([1, 1, 1, 2, 5, 20, 90]); left > 0; left--) {
      const outcome = this.#sometimes(0.1, random.oneOf(['failed', 'ungraded', 'unavailable']))
      this.#report(by, id, { ...common, ...(outcome ? { outcome } : { score: Number(random.chance(rate)) }) })
    }
  }

  fails() {
    const id = this.#anyDelegate()
    const result = this.random.oneOf([{ score: 0 }, { outcome: 'unavailable' }, { outcome: 'failed' }])
    for (const by of ROUTERS.filter(() => this.random.chance(0.5))) {
      for (let task = 0; task < 12; task++) this.#report(by, id, result)
    }
  }

  revokes() {
    const attestation = this.random.oneOf(this.state.attestations(SKILL).values)
    if (attestation) this.revoke(attestation.delegate_id, attestation.id)
  }

  corrects() {
    const earlier = this.#takeReport()
    if (!earlier) return
    const { by, target, result: replaces } = earlier
    const corrects = { first_index: replaces.first_index, at: replaces.at }
    this.#report(by, target.delegate_id, { ...target, score: this.random.between(), corrects, replaces })
  }

  retracts() {
    const earlier = this.#takeReport()
    if (!earlier) return
    this.append({ kind: 'retraction', ...earlier.target, id: earlier.by, voiding: 0, results: [earlier.result] })
  }

  declares() {
    const { random } = this
    const card = {
      model_version: random.oneOf(['v1', 'v1', 'v2', 'v3']),
      weights_fingerprint: this.#sometimes(0.2, 'sha256:1'),
      trusted_peers: this.#sometimes(0.3, ['default']),
      capabilities: [{ name: random.chance(0.9) ? SKILL : 'another', quality_score: random.between() }],
    }
    this.append({ kind: 'card', delegate_id: this.#anyDelegate(), card })
  }

  joins() {
    this.ids.push(`d${this.ids.length}`)
    this.join(this.ids.at(-1))
  }

  changesStatus() {
    const suspended = this.state.parties.values.filter(({ status }) => status !== 'active')
    if (this.random.chance(suspended.length / 3))
      this.append({ kind: 'status', id: this.random.oneOf(suspended).id, status: 'active' })
    else this.append({ kind: 'status', id: this.#anyParty(), status: 'suspended' })
  }

  changesOwner() {
    if (this.random.chance(0.05) && !this.state.parties.get('firm')) this.enrol('firm', 'auditor')
    const id = this.state.parties.get('firm') && this.random.chance(0.2) ? 'firm' : this.#anyParty()
    this.own(id, this.random.oneOf([id, id, 'firm', 'r1', this.#anyParty()]))
  }

  changesDomain() {
    const trust_domain = this.random.oneOf(['default', 'default', 'lab'])
    const trusted_peers = this.random.oneOf([[], ['lab'], ['lab']])
    if (this.random.chance(0.3)) this.append({ kind: 'peering', trust_domain: 'default', trusted_peers })
    else this.append({ kind: 'amendment', id: this.#anyParty(), trust_domain })
  }

  changesIssuer() {
    const id = this.random.oneOf(ISSUERS)
    const accreditation = { claim_types: CLAIM_TYPES.slice(this.random.oneOf([2, 2, 3])), skills: [SKILL] }
    const since = this.time + this.random.oneOf([0, 1000 * DAY_MS])
    if (this.random.chance(0.5)) this.append({ kind: 'amendment', id, accreditation })
    else this.append({ kind: 'compromise', id, did: `did:example:${id}`, since })
  }

  changesPolicy() {
    const { random } = this
    const policy = {
      ...DEFAULT_POLICY,
      router_cap: random.oneOf([150, 20]),
      half_life_days: random.oneOf([90, 5]),
      alarm_odds: random.oneOf([3000, 20]),
      exploration_budget: random.oneOf([0.007, 0.1, 0]),
      near_best: random.oneOf([0.1, 0.4]),
      scales: random.chance(0.6) ? [{ skill: SKILL, benchmark: random.oneOf(['hard', 'easy', 'rare']) }] : [],
    }
    if (random.chance(0.5)) Array.from(this.ranker.prepareAhead(this.time, policy))
    this.append({ kind: 'policy', policy })
  }

  waits() {
    const untilMidnight = DAY_MS - (this.time % DAY_MS)
    const long = [untilMidnight - 1, untilMidnight, 40 * DAY_MS]
    this.advanceClock(this.random.oneOf(this.random.chance(0.8) ? [1, 500, 1000] : long))
  }

  /** Begins a preparation, and takes one slice further each that was begun before. */
  prepares() {
    const begun = this.ranker.prepare(SKILL, this.time, this.state.parties.get(this.anyAsker()))
    const ahead = this.random.chance(0.3) ? this.ranker.prepareAhead(this.time + DAY_MS - (this.time % DAY_MS)) : []
    this.#preparations = this.#preparations.filter((slices) => !slices.next().done).concat(begun ?? [], ahead)
  }

  restores() {
    const state = restored(this.state)
    this.copy = { state, ranker: new IncrementalRanker(state) }
  }

  #report(by, delegate_id, fields) {
    const { version, fingerprint } = this.state.parties.get(delegate_id).models.at(-1)
    const report = { skill: SKILL, delegate_id, model_version: version, weights_fingerprint: fingerprint, ...fields }
    const entry = this.append({ kind: 'observation', task_id: `t${this.state.size}`, ...report }, by)
    const { model_version, weights_fingerprint } = report
    const target = { skill: SKILL, delegate_id, model_version, weights_fingerprint }
    this.#reports.push({ by, target, result: resultOf(entry, this.state.size - 1) })
  }

  #takeReport() {
    const back = this.random.chance(0.5) ? 1 : Math.ceil(this.random.between(0, this.#reports.length))
    return this.#reports.splice(-back, 1)[0]
  }

  #rateOf(id, ...work) {
    if (!this.#abilities.has(id)) this.#abilities.set(id, this.random.between(0.2, 0.9))
    const easier = work.reduce((sum, name) => sum + (EASIER[name] ?? 0), 0)
    return this.random.chance(0.1) ? this.random.between() : onEasierWork(this.#abilities.get(id), easier)
  }

  /** Often one of a few, so that changes meet even in a large pool. */
  #anyDelegate() {
    return this.random.oneOf(this.random.chance(0.3) ? this.ids.slice(0, 4) : this.ids)
  }

  #anyParty() {
    return this.random.chance(0.5) ? this.#anyDelegate() : this.random.oneOf([...ISSUERS, ...ROUTERS])
  }

  #sometimes(chance, value) {
    return this.random.chance(chance) ? value : undefined
  }
}
