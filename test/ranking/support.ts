import { DEFAULT_POLICY } from '../../src/protocol/stored/policy.ts'
import { codecOf } from '../../src/registry/snapshots/codecs.ts'
import { SKILL } from '../../src/simulation/drivers/driver.ts'
import { FoldDriver } from '../../src/simulation/drivers/fold-driver.ts'
import { Random } from '../../src/simulation/random.ts'
import { isReadForSkill, State } from '../../src/state/state.ts'

export { SKILL }

/** The fold and the ranker, with issuers i1 to i3, routers r1 to r4 and the given delegates. */
export class Bench extends FoldDriver {
  #tasks = 0
  #seeds = new Random('seeds')

  constructor(delegates = ['a', 'b', 'c'], policy = DEFAULT_POLICY) {
    super(policy, new Random('bench'))
    for (const id of ['i1', 'i2', 'i3']) this.enrol(id, 'issuer')
    for (const id of ['r1', 'r2', 'r3', 'r4']) this.enrol(id, 'router')
    for (const id of delegates) this.join(id)
  }

  join(id, claimed = 0.5) {
    this.enrol(id, 'delegate')
    this.card(id, 'v1', claimed)
  }

  /** Returns the attestation's id. */
  score(delegate_id, quality_score, { issuer = 'i1', ...claim } = {}) {
    const id = `attestation:${this.state.size}`
    this.attest(issuer, { delegate_id, quality_score, benchmark: 'main', sample_size: 500, ...claim })
    return id
  }

  revoke(delegate_id, attestation_id) {
    this.append({ kind: 'revocation', attestation_id, issuer: 'i1', delegate_id, skill: SKILL })
  }

  /** A score of undefined is an outage. */
  report(reporter, delegate_id, scores, usage = {}) {
    const reports = scores.map((score) => ({ task_id: `t${this.#tasks++}`, delegate_id, score, ...usage }))
    this.observe(reporter, reports)
    return reports
  }

  setPolicy(changes) {
    this.append({ kind: 'policy', policy: { ...DEFAULT_POLICY, ...changes } })
  }

  own(id, owner) {
    this.append({ kind: 'amendment', id, owner })
  }

  context(asker = 'admin') {
    return { time: this.time, asker: this.state.parties.get(asker), offset: 0, limit: 1000 }
  }

  rank(filters = {}, asker = 'admin') {
    return this.ranker.rank({ skill: SKILL, ...filters }, this.context(asker))
  }

  order(filters, asker) {
    return this.rank(filters, asker).delegates.map(({ delegate_id }) => delegate_id)
  }

  placing(id, asker) {
    return this.ranking(asker).find(({ delegate_id }) => delegate_id === id)
  }

  choose(query = {}, asker = 'r1', excludes = undefined) {
    return this.ranker.choose(
      { skill: SKILL, ...query },
      { ...this.context(asker), seed: this.#seeds.bytes(), latest: this.state, excludes },
    )
  }

  /** Each delegate's share of 1,000 decisions. */
  shares(query, asker) {
    const shares = Object.fromEntries(this.state.evidence(SKILL).keys.map((id) => [id, 0]))
    for (let decision = 0; decision < 1000; decision++) shares[this.choose(query, asker).delegate_id] += 0.001
    return shares
  }
}

export const idsOf = (count) => Array.from({ length: count }, (_, place) => `d${place}`)

export const times = (count, score) => Array(count).fill(score)

/** `count` passes and failures, evenly mixed. */
export const mixed = (count, rate) =>
  Array.from({ length: count }, (_, task) => Math.floor((task + 1) * rate + 1e-9) - Math.floor(task * rate + 1e-9))

/** `count` passes and failures, each drawn at this rate. */
export const drawn = (count, rate, random) => Array.from({ length: count }, () => Number(random.chance(rate)))

/** One delegate for each strategy and filter to favour. */
export function market() {
  const bench = new Bench(['best', 'cheap', 'fast', 'poor', 'unpriced', 'unknown'])
  bench.score('best', 0.9, { cost_per_call_usd: 1, latency_p50_ms: 900 })
  bench.score('cheap', 0.86, { cost_per_call_usd: 0.1, latency_p50_ms: 500, issuer: 'i2' })
  bench.score('fast', 0.85, {
    cost_per_call_usd: 0.15,
    latency_p50_ms: 100,
    claim_type: 'issuer_attested',
    benchmark: undefined,
  })
  bench.report('r1', 'poor', mixed(100, 0.3), { cost_usd: 0.01, latency_ms: 10 })
  bench.score('unpriced', 0.88)
  bench.report('unpriced', 'unpriced', times(100, 1), { cost_usd: 0, latency_ms: 0 })
  return bench
}

/** Only the tables that a ranking may read, as a snapshot writes them, with their delegates in the opposite order. */
export function restored(state) {
  const copy = Object.assign(new State(), { size: state.size, at: state.at })
  for (const [name, table] of state.tables) {
    if (!isReadForSkill(name, SKILL)) continue
    const { pack, unpack } = codecOf(name)
    const rows = [...table].map(([key, value]) => [key, unpack(JSON.parse(JSON.stringify(pack(value))))])
    if (!name.startsWith('attestations')) rows.reverse()
    for (const [key, value] of rows) copy.table(name).set(key, value)
  }
  return copy
}
