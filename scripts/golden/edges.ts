// Evidence placed on the very edge of a constant that the other logs would let change unnoticed.
import { eased, type Release, times } from './release.ts'
import { cast, mixed, type Scene } from './scenes.ts'

/** A leader that the asker has tried, and a delegate whose votes may leave hope that it is better. */
function doubt(leader: number, attested: number[], reported: (router: number) => number[], routers: number): Scene {
  return async (release, skill) => {
    const [first, doubted] = await cast(release, skill, 'delegate', 2)
    const issuers = await cast(release, skill, 'issuer', attested.length)
    const [asker, ...others] = await cast(release, skill, 'router', routers + 1)
    await release.attest(issuers[0], skill, first, leader, { sample_size: 5000 })
    await release.report(asker, skill, first, mixed(30, leader))
    for (const [n, score] of attested.entries())
      await release.attest(issuers[n], skill, doubted, score, { sample_size: 1000 })
    for (const [n, router] of others.entries()) await release.report(router, skill, doubted, reported(n))
    release.ask(asker, { skill })
  }
}

/** Nine results, in an order of this router's own. */
const nine = (passes: number, router: number): number[] => times(9, (n) => +((n * 2 + router) % 9 < passes))

const EDGES: Record<string, Scene> = {
  bestOfTwoIssuers: doubt(0.85, [0.8, 0.87], () => mixed(40, 0.3), 1),
  trialsAboveTheBest: doubt(0.655, [0.505], (n) => nine(6, n), 45),
  trialsBelowTheBest: doubt(0.66, [0.7], (n) => (n === 0 ? mixed(30, 0.2) : nine(5, n)), 45),

  /** A record that promises nothing falls only after thousands of zeros. */
  async leastPromise(release, skill) {
    await release.call('admin', 'setPolicy', { alarm_odds: 10 })
    const [id] = await cast(release, skill, 'delegate', 1)
    for (let n = 0; n < 100; n++)
      await release.report(await release.enrol(`${skill}${n}`, 'router', { owner: 'one' }), skill, id, mixed(25, 0))
    release.ask('admin', { skill })
    await release.call('admin', 'setPolicy', { alarm_odds: 300 })
  },

  /** An outage that is longer than the recent results, seen by a sole router; and a score with six places. */
  async longOutage(release, skill) {
    const [[id, graded], [router]] = [
      await cast(release, skill, 'delegate', 2),
      await cast(release, skill, 'router', 1),
    ]
    await release.report(router, skill, id, [...mixed(60, 1), ...mixed(40, 0)])
    await release.report(router, skill, graded, [0.123457])
    release.ask('admin', { skill })
    await release.report(router, skill, id, mixed(30, 1))
    release.ask('admin', { skill })
    release.ask('admin', { skill, max_cost_usd: 1e15 })
  },

  /** A router whose vote is nearly the whole record, against a light one. */
  async heavyDissent(release, skill) {
    const [[id], [router]] = [await cast(release, skill, 'delegate', 1), await cast(release, skill, 'router', 1)]
    await release.attest((await cast(release, skill, 'issuer', 1))[0], skill, id, 0.05, { sample_size: 5 })
    await release.report(router, skill, id, mixed(500, 0.8))
    release.ask(router, { skill })
  },

  /** The first version's record, many versions back. */
  async distantPast(release, skill) {
    const [[id], [issuer]] = [await cast(release, skill, 'delegate', 1), await cast(release, skill, 'issuer', 1)]
    for (let version = 0; version < 40; version++) {
      await release.card(id, skill, `v${version}`)
      await release.attest(issuer, skill, id, version ? 0.9 : 0.1, {
        benchmark: version ? 'main' : 'old',
        sample_size: 5,
      })
    }
    release.ask('admin', { skill })
  },

  /** A benchmark that is easier than the farthest offset. */
  async easiest(release, skill) {
    await release.call('admin', 'setPolicy', { attested_cap: 100_000, benchmarked_cap: 100_000 })
    const [delegates, [issuer]] = [await cast(release, skill, 'delegate', 4), await cast(release, skill, 'issuer', 1)]
    for (const [n, id] of delegates.entries()) {
      await release.attest(issuer, skill, id, 0.05 + n / 100, { sample_size: 2000 })
      await release.attest(issuer, skill, id, eased(0.05 + n / 100, 6.05), { benchmark: 'easy', sample_size: 1000 })
    }
    release.ask('admin', { skill })
    await release.call('admin', 'setPolicy', { attested_cap: 200, benchmarked_cap: 300 })
  },

  /** Issuers that split evenly, on a benchmark that has to be placed; and a split that is even but for 7 in 10^10. */
  async splitVotes(release, skill) {
    const [[close, ...delegates], issuers] = [
      await cast(release, skill, 'delegate', 4),
      await cast(release, skill, 'issuer', 4),
    ]
    const judge = await release.enrol(`${skill}-judge`, 'issuer')
    for (const [n, issuer] of issuers.entries()) {
      await release.attest(issuer, skill, close, [0.2, 0.3, 0.8, 0.9][n], { sample_size: n ? 1e12 : 3.2e9 })
      for (const id of delegates) await release.attest(issuer, skill, id, n < 2 ? 0.1 : 0.9, { benchmark: 'split' })
    }
    const [alone, ...others] = await cast(release, `${skill}-more`, 'delegate', 12)
    for (const id of [alone, ...others]) await release.card(id, skill, 'v1')
    for (const id of [...delegates, ...others]) await release.attest(judge, skill, id, 0.8)
    // Its score shows where the benchmark was placed.
    await release.attest(judge, skill, alone, 0.5, { benchmark: 'split' })
    release.ask('admin', { skill }, { limit: 20 })
  },

  /** Two routers whose few shared delegates are lighter than a panel's worth of their others. */
  async lightLinks(release, skill) {
    const [delegates, routers] = [await cast(release, skill, 'delegate', 74), await cast(release, skill, 'router', 2)]
    for (const id of delegates.slice(68))
      for (const [n, router] of routers.entries()) await release.report(router, skill, id, mixed(10, n ? 0.2 : 0.9))
    for (const [n, id] of delegates.slice(0, 68).entries())
      await release.report(routers[n % 2], skill, id, mixed(12, 0.5))
    release.ask('admin', { skill })
  },
}

export async function edges(release: Release): Promise<void> {
  for (const [skill, scene] of Object.entries(EDGES)) await scene(release, skill)
}
