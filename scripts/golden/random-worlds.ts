// Small worlds, a skill for each, in which anything that a registry takes may happen in any order.
import { DAY, eased, HOUR, MINUTE, type Release, times } from './release.ts'

const WORLDS = 36
const ROUNDS = 110
const STRATEGIES = ['quality', 'quality', 'quality', 'cost', 'latency', 'balanced']
const REFUSALS = ['EMPTY_POOL', 'NO_EVIDENCE', 'PARTY_INACTIVE', 'CONFLICT', 'KEY_COMPROMISED']

export async function randomWorlds(release: Release): Promise<void> {
  for (let world = 0; world < WORLDS; world++) await live(release, world)
}

async function live(release: Release, world: number): Promise<void> {
  const { between, chance, oneOf, call, enrol, report, time, wait } = release
  const skill = `w${world}`
  const whole = (low: number, high: number): number => Math.floor(between(low, high + 1))
  await call('admin', 'setPolicy', {
    alarm_odds: oneOf([300, 300, 30, 2000]),
    exploration_budget: oneOf([0.007, 0.007, 0.03, 0.1]),
    optimism: oneOf([10, 10, 3, 40]),
    near_best: oneOf([0.1, 0.3]),
    half_life_days: oneOf([90, 20]),
  })
  const spread = oneOf([0.05, 0.3, 0.7])
  const top = between(0.72, 0.99)
  const isGraded = chance(0.3)
  const newDelegate = async (n: number) => ({
    id: await enrol(`${skill}d${n}`, 'delegate', {
      skills: [skill],
      trust_domain: chance(0.05) ? 'abroad' : undefined,
    }),
    quality: top - between(0, spread),
    uptime: 1,
    usage: chance(0.15) ? {} : { cost_usd: oneOf([0.01, 0.01015, 0.02, 0.05]), latency_ms: oneOf([100, 101.5, 400]) },
  })
  const delegates = []
  for (let n = whole(3, 8); n > 0; n--) delegates.push(await newDelegate(delegates.length))
  const source = async (id: string, role: string) => ({
    id: await enrol(id, role, { owner: chance(0.2) ? oneOf(['acme', delegates[0].id]) : undefined }),
    ease: chance(0.5) ? 0 : between(-2, 2),
    /** A delegate that it misjudges. */
    grudge: chance(0.3) ? oneOf(delegates) : undefined,
  })
  const [routers, issuers] = [[], []]
  for (let n = whole(1, 5); n > 0; n--) routers.push(await source(`${skill}r${n}`, 'router'))
  for (let n = world % 5; n > 0; n--) issuers.push(await source(`${skill}i${n}`, 'issuer'))
  const benchmarks = times(whole(1, 3), (n) => ({ benchmark: `b${n}`, ease: n && between(-2, 1) }))
  const [attestations, reported] = [[], []]

  const qualityTo = (by, delegate): number =>
    eased(by.grudge === delegate ? 1.05 - delegate.quality : delegate.quality, by.ease ?? 0)
  const run = async (by, delegate, count: number, more = {}): Promise<void> => {
    const quality = qualityTo(by, delegate)
    const score = (): number => (isGraded && chance(0.5) ? Math.round(quality * between(7, 10)) / 10 : +chance(quality))
    const results = times(count, () => (chance(delegate.uptime) ? score() : null))
    for (const observation of await report(by.id, skill, delegate.id, results, { ...delegate.usage, ...more }))
      reported.push([by.id, observation])
  }
  const attest = async (delegate = oneOf(delegates), issuer = oneOf(issuers)): Promise<void> => {
    if (!issuer) return
    const { benchmark, ease } = oneOf(benchmarks)
    const score = eased(qualityTo({ ...issuer, ease: issuer.ease / 2 }, delegate), ease + between(-0.2, 0.2))
    const claim = {
      ...(chance(0.2) ? { claim_type: 'issuer_attested', benchmark: undefined } : { benchmark }),
      sample_size: oneOf([3, 8, 15, 40, 500, 500]),
      cost_per_call_usd: delegate.usage.cost_usd,
      valid_from: chance(0.1) ? time(-between(1, 400) * DAY) : undefined,
      valid_until: chance(0.15) ? time(oneOf([20 * MINUTE, HOUR, 3 * DAY])) : undefined,
    }
    attestations.push(await release.attest(issuer.id, skill, delegate.id, score, claim))
  }
  const filters = () => ({
    skill,
    strategy: oneOf(STRATEGIES),
    ...(chance(0.25) &&
      oneOf([
        { min_trust: oneOf([0, 0.4, 0.7]) },
        { max_cost_usd: 0.02, max_latency_ms: 200 },
        { min_claim_type: oneOf(['runtime_observed', 'externally_benchmarked']) },
        { benchmark: 'b1', issuer: oneOf(issuers)?.id },
        { trust_domain: 'abroad' },
        { delegates: times(3, () => oneOf(delegates).id) },
      ])),
  })
  const route = async (): Promise<void> => {
    const router = oneOf(routers)
    const decision = await call(router.id, 'decide', filters())
    await run(
      router,
      delegates.find(({ id }) => id === decision.delegate_id),
      1,
      { decision_id: decision.id },
    )
  }
  const summarise = () => {
    const from_observations = { include_self_reported: chance(0.6) }
    const claim = { skill, delegate_id: oneOf(delegates).id, claim_type: 'issuer_attested', from_observations }
    return issuers.length > 0 && call(oneOf(issuers).id, 'attest', claim)
  }
  const correct = () => {
    const [by, observation] = oneOf(reported.slice(-60)) ?? []
    return (
      by && call(by, 'observe', { observations: [{ ...observation, error: undefined, score: oneOf([0, 0.5, 1]) }] })
    )
  }
  const breakDown = async (change: object): Promise<void> => {
    const delegate = Object.assign(oneOf(delegates), change)
    for (const router of routers) if (chance(0.7)) await run(router, delegate, whole(2, 9))
  }
  const anyone = (): string => oneOf([...routers, ...issuers, ...delegates]).id
  const events: [weight: number, happen: () => unknown][] = [
    [30, route],
    [14, () => run(oneOf(routers), oneOf(delegates), oneOf([1, 2, 4, 8, 14, 30]))],
    [3, () => run(oneOf(delegates), oneOf(delegates), whole(1, 8))],
    [1, () => run(oneOf(routers), oneOf(delegates), 3, { observed_at: time(-oneOf([0.7, 3]) * DAY) })],
    [1, () => run(oneOf(routers), oneOf(delegates), 1, { violations: [oneOf(['input_invalid', 'output_invalid'])] })],
    [2, () => attest()],
    [1, summarise],
    [3, correct],
    [1, () => attestations.length > 0 && call('admin', 'revoke', { id: oneOf(attestations).id, reason: 'wrong' })],
    [2, () => breakDown({ quality: oneOf([0.06, 0.06, 0.3]) })],
    [2, () => breakDown({ uptime: oneOf([0, 0.3, 0.8]) })],
    [3, () => breakDown({ uptime: 1, quality: top - between(0, spread) })],
    [2, () => release.card(oneOf(delegates).id, skill, `v${whole(1, 4)}`, oneOf([0.8, 0.9, 0.99]))],
    [1, async () => delegates.push(await newDelegate(delegates.length))],
    [0.5, () => call('admin', 'voidObservations', { id: oneOf(routers).id, since: time(-20 * MINUTE) })],
    [0.5, () => call('admin', 'setStatus', { id: anyone(), status: 'suspended' })],
    [0.5, () => call('admin', 'amend', { id: anyone(), owner: oneOf(['acme', anyone()]) })],
    [
      0.1,
      () => issuers.length > 0 && call('admin', 'declareCompromise', { id: oneOf(issuers).id, since: time(-HOUR) }),
    ],
    [2, () => wait(oneOf([0.3, 0.7, 1, 2, 20, 45]) * DAY)],
  ]
  const lots = events.flatMap(([weight, happen]) => times(weight * 10, () => happen))

  for (const issuer of issuers) for (const delegate of delegates) if (chance(0.55)) await attest(delegate, issuer)
  for (let round = 0; round < ROUNDS; round++) {
    if (round % 2 === 0) release.ask(chance(0.85) ? oneOf(routers).id : oneOf(['admin', anyone()]), filters())
    wait(between(1, 4) * MINUTE)
    try {
      await oneOf(lots)()
    } catch (error) {
      if (!REFUSALS.includes(error.code)) throw error
    }
  }
}
