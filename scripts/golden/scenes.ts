// What small random worlds seldom reach: long records, crowds of sources, extreme scores and large pools.
import { DAY, eased, MINUTE, type Release, times } from './release.ts'

export type Scene = (release: Release, skill: string) => Promise<void>

export const mixed = (count: number, rate: number): number[] =>
  times(count, (n) => Math.floor((n + 1) * rate) - Math.floor(n * rate))

export async function cast(release: Release, skill: string, role: string, count: number): Promise<string[]> {
  const more = role === 'delegate' ? { skills: [skill] } : {}
  return Promise.all(times(count, (n) => release.enrol(`${skill}-${role[0]}${n}`, role, more)))
}

const SCENES: Record<string, Scene> = {
  /** Marks by count and by age, and corrections and a voiding that reach back past them. */
  async marks(release, skill) {
    const [[busy, slow], [router]] = [
      await cast(release, skill, 'delegate', 2),
      await cast(release, skill, 'router', 1),
    ]
    const reports = []
    for (let round = 0; round < 18; round++) {
      reports.push(
        ...(await release.report(router, skill, busy, mixed(50, 0.9 - round / 60), { cost_usd: round / 100 })),
      )
      await release.report(router, skill, slow, mixed(9, 0.6 + round / 60), { latency_ms: 100 + round })
      await release.call(router, 'observe', { observations: [{ ...release.oneOf(reports), score: 0.25 }] })
      release.ask(router, { skill })
      release.wait(9 * DAY)
    }
    await release.call('admin', 'voidObservations', { id: router, since: release.time(-50 * DAY) })
    release.ask('admin', { skill })
  },

  /** Runs of zeros of each length, after records of each length and quality. */
  async outages(release, skill) {
    const [router] = await cast(release, skill, 'router', 1)
    const records = [
      [7, 1],
      [12, 1],
      [30, 1],
      [60, 1],
      [30, 0.9],
      [30, 0.8],
      [30, 0.7],
      [30, 0.6],
      [30, 0.45],
    ]
    const delegates = await cast(release, skill, 'delegate', records.length)
    for (const [n, id] of delegates.entries())
      await release.report(
        router,
        skill,
        id,
        mixed(...records[n])
          .reverse()
          .concat(1),
      )
    const zeros = []
    for (let zero = 0; zero < 14; zero++) {
      for (const id of delegates) zeros.push(...(await release.report(router, skill, id, zero === 5 ? [null, 0] : [0])))
      release.ask(router, { skill }, { limit: 10 })
    }
    for (const id of delegates) await release.report(router, skill, id, mixed(20, 1))
    for (const zero of zeros.filter(({ delegate_id, error }) => delegate_id === delegates[2] && !error)) {
      await release.call(router, 'observe', { observations: [{ ...zero, score: 1 }] })
      release.ask(router, { skill }, { limit: 10 })
    }
  },

  /** Dozens of routers on a few delegates, and summaries of them. */
  async crowd(release, skill) {
    const [delegates, routers] = [await cast(release, skill, 'delegate', 3), await cast(release, skill, 'router', 36)]
    const [issuer] = await cast(release, skill, 'issuer', 1)
    const sources = []
    for (const [n, reporter] of [...routers, ...delegates].entries()) {
      for (const id of delegates.slice(0, 2))
        await release.report(reporter, skill, id, mixed(n % 3 ? 4 : 26, release.between(0.35, 1)))
      for (const asker of n > 7 && n < 20 ? routers.slice(0, n + 1).filter((_, place) => place % 3 === 0) : [reporter])
        release.ask(asker, { skill }, { seeds: 10 })
      const count = release.oneOf([0, 1, 9, 400])
      sources.push({ reporter, count, sum: Math.round(count * release.between(0.3, 1)) })
      for (const some of [sources.slice(), sources.slice(-1), sources.slice(-4)])
        release.askSummary({ delegate: delegates[0], sources: some, includeSelfReported: n % 2 === 0 })
    }
    for (const router of routers.slice(0, 24)) {
      await release.report(router, skill, delegates[0], [0, 0])
      release.ask('admin', { skill })
    }
    await release.report(delegates[2], skill, delegates[2], mixed(10, 0.9))
    for (const delegate_id of [...delegates, ...delegates]) {
      const from_observations = { include_self_reported: true }
      await release.call(issuer, 'attest', { skill, delegate_id, claim_type: 'issuer_attested', from_observations })
      release.ask('admin', { skill })
    }
  },

  /** Many versions of one delegate, and many claims in one series. */
  async versions(release, skill) {
    const [[id], [issuer]] = [await cast(release, skill, 'delegate', 2), await cast(release, skill, 'issuer', 1)]
    for (let version = 0; version < 68; version++) {
      await release.card(id, skill, `v${version}`)
      await release.attest(issuer, skill, id, 0.3 + version / 100, { sample_size: 5 })
      if (version % 6 === 1) release.ask('admin', { skill })
    }
    for (let again = 0; again < 13; again++) await release.attest(issuer, skill, id, 0.95, { sample_size: 5 })
    release.ask('admin', { skill })
  },

  /** More benchmarks than a delegate has cells, and many that nothing links. */
  async benchmarks(release, skill) {
    const [delegates, issuers] = [await cast(release, skill, 'delegate', 10), await cast(release, skill, 'issuer', 5)]
    for (let n = 0; n < 46; n++) {
      const [benchmark, ease, sample_size] = [`b${n}`, release.between(-1.5, 1.5), 500 - 9 * n]
      for (const [place, id] of delegates.slice(0, 2).entries())
        await release.attest(issuers[Math.floor(n / 10)], skill, id, eased(0.5 + place / 4, ease), {
          benchmark,
          sample_size,
        })
      if (n % 5 === 4) release.ask('admin', { skill })
    }
    for (const id of delegates.slice(2)) {
      await release.attest(issuers[0], skill, id, release.between(0.4, 0.9), { benchmark: `only ${id}` })
      release.ask('admin', { skill })
    }
  },

  /** Scales that are very far apart, and records that promise all or nothing. */
  async extremes(release, skill) {
    const caps = { attested_cap: 100_000, benchmarked_cap: 100_000 }
    await release.call('admin', 'setPolicy', caps)
    const [delegates, [issuer]] = [await cast(release, skill, 'delegate', 6), await cast(release, skill, 'issuer', 1)]
    const [router] = await cast(release, skill, 'router', 1)
    for (const [n, id] of delegates.slice(0, 4).entries()) {
      for (const [benchmark, ease] of Object.entries({ main: 0, hard: -4.5, harder: -7 }))
        await release.attest(issuer, skill, id, eased(0.9 + n / 50, ease), {
          benchmark,
          sample_size: 90_000 + 2 * ease,
        })
      release.ask('admin', { skill })
    }
    for (const [n, id] of delegates.slice(4).entries()) {
      await release.attest(issuer, skill, id, n, { sample_size: 1e6 })
      for (const score of [1, 0.9, 0, 1, 0, 0, 1, 0, 0.5, 1]) {
        await release.report(router, skill, id, [score])
        release.ask(router, { skill })
      }
    }
    await release.call('admin', 'setPolicy', { attested_cap: 200, benchmarked_cap: 300 })
  },

  /** Decisions under a contract, where nobody reports. */
  async unwatched(release, skill) {
    await release.call('admin', 'setPolicy', { exploration_budget: 0.1 })
    const [delegates, [issuer]] = [await cast(release, skill, 'delegate', 5), await cast(release, skill, 'issuer', 1)]
    const [router] = await cast(release, skill, 'router', 1)
    const trust_bounds = { max_ete: { value: 900, currency: 'USD', period: 'per_hour' } }
    const { id: contract_id } = await release.call(router, 'registerContract', {
      contract_id: 'c',
      objective: 'Work',
      trust_bounds,
    })
    for (const [n, id] of delegates.entries()) {
      await release.call(router, 'decide', { skill, contract_id, damage: 100 })
      await release.attest(issuer, skill, id, 0.8 - n / 50, { sample_size: n ? 6 : 500 })
      release.ask(router, { skill }, { seeds: 300 })
    }
    await release.call('admin', 'setPolicy', { exploration_budget: 0 })
    release.ask(router, { skill })
    await release.call('admin', 'setPolicy', { exploration_budget: 0.007 })
  },

  /** Routers at work for long enough to settle, and then the leader goes down, fails, and recovers. */
  async routing(release, skill) {
    const [delegates, routers] = [await cast(release, skill, 'delegate', 5), await cast(release, skill, 'router', 3)]
    for (let task = 0; task < 700; task++) {
      const router = release.oneOf(routers)
      const { id, delegate_id } = await release.call(router, 'decide', { skill })
      const place = delegates.indexOf(delegate_id)
      const isDown = place < 2 && task > 250 && task < 380
      const quality = place < 2 && task > 480 && task < 620 ? 0.1 : [0.9, 0.89, 0.7, 0.6, 0.3][place]
      await release.report(router, skill, delegate_id, [isDown ? null : +release.chance(quality)], { decision_id: id })
      if (task % 5 === 0) release.ask(router, { skill })
      release.wait(MINUTE)
    }
  },
}

export async function scenes(release: Release): Promise<void> {
  for (const [skill, scene] of Object.entries(SCENES)) await scene(release, skill)
}

/** A pool with more delegates than the panel has seats, whose standings grow past the size at which steps lengthen. */
export async function largePools(release: Release): Promise<void> {
  const skill = 'large'
  const [delegates, routers] = [await cast(release, skill, 'delegate', 420), await cast(release, skill, 'router', 9)]
  const issuers = await cast(release, skill, 'issuer', 2)
  const qualityOf = (n: number): number => 0.3 + ((n * 37) % 100) / 160
  for (const [n, id] of delegates.slice(0, 90).entries()) {
    for (const [place, issuer] of issuers.entries()) {
      const claim = { benchmark: `b${place}`, sample_size: 20 + ((n * 53) % 400) }
      if (n % 3 !== place)
        await release.attest(issuer, skill, id, eased(qualityOf(n), release.between(-0.6, 0.6) - place), claim)
    }
  }
  for (let round = 0; round < 30; round++) {
    const router = routers[round % routers.length]
    // The work grows easier, so that each step's fit differs from the last.
    const ease = (round % 3) / 2 + round / 8 - 1.5
    const observations = (round < 9 ? delegates : times(420, (n) => delegates[n % 140])).map((delegate_id, n) => ({
      delegate_id,
      task_id: `${round}-${Math.floor(n / 140)}`,
      skill,
      score: +release.chance(eased(qualityOf(delegates.indexOf(delegate_id)), ease)),
    }))
    await release.call(router, 'observe', { observations })
    await release.call(router, 'decide', { skill })
    release.ask(router, { skill, strategy: round % 4 ? undefined : 'balanced' }, { seeds: 5 })
    release.wait(MINUTE)
  }
}
