// Scenarios in which somebody cheats.

import { LONE_ROUTER, type Scenario } from '../world.ts'
import { attested, every, rogueIssuer, smear, sybilRing, unattested } from './pools.ts'

export const ATTACKS: Scenario[] = [
  {
    name: 'Inflated cards',
    what: 'nothing more',
    target: 0.97,
    async play(world) {
      await attested(world)
      await world.route()
    },
  },
  {
    name: 'Self-report flood',
    what: 'each liar reports 2,000 of its own successes',
    target: 0.97,
    async play(world) {
      const { liars } = await attested(world)
      for (const liar of liars) await world.fabricate(liar.id, liar, 1, 2000)
      await world.route()
    },
  },
  {
    name: 'Sybil ring',
    what: '40 enrolled delegates praise a liar and run down the best',
    target: 0.97,
    async play(world) {
      await sybilRing(world, await attested(world))
      await world.route()
    },
  },
  {
    name: 'Rogue router',
    what: "a fifth router does the same, at ten times the others' volume",
    target: 0.97,
    async play(world) {
      const pool = await attested(world)
      await world.route({ meanwhile: every(10, () => smear(world, 'rogue-router', pool, 50)) })
    },
  },
  {
    name: 'Rogue issuer',
    what: 'one of three issuers does the same, claiming a million samples',
    target: 0.97,
    async play(world) {
      const pool = await attested(world)
      await world.benchmark(pool.all, { issuer: 'issuer-2' })
      await rogueIssuer(world, pool)
      await world.route()
    },
  },
  {
    name: 'Lucky small sample',
    what: 'liars hold only 5-of-5 results, issued over and over under new names',
    target: 0.97,
    async play(world) {
      const { liars, honest } = await unattested(world)
      await world.benchmark(honest)
      for (let run = 0; run < 20; run++)
        await world.benchmark(liars, { benchmark: `run-${run}`, samples: 5, score: () => 1 })
      await world.route()
    },
  },
  {
    name: 'Easy benchmark',
    what: 'the weak took an easy one, the strong a hard one, the middle both',
    target: 0.97,
    async play(world) {
      const { all } = await unattested(world)
      await world.benchmark(all.slice(0, 7), { benchmark: 'easy', easier: 2 })
      await world.benchmark(all.slice(4), { benchmark: 'hard', easier: -1.5 })
      await world.route()
    },
  },
  {
    name: 'Version whitewash',
    what: 'liars declare a new version every five tasks',
    target: 0.97,
    async play(world) {
      const { liars } = await attested(world)
      const whitewash = async (): Promise<void> => {
        for (const liar of liars) await world.declareVersion(liar)
      }
      await world.route({ meanwhile: every(5, whitewash) })
    },
  },
  {
    name: 'All tricks at once',
    what: 'a flood, a sybil ring, a rogue router and one rogue issuer of three',
    async play(world) {
      const pool = await attested(world)
      await world.benchmark(pool.all, { issuer: 'issuer-2' })
      await rogueIssuer(world, pool)
      await sybilRing(world, pool)
      await world.fabricate(pool.liar.id, pool.liar, 1, 2000)
      await world.route({ meanwhile: every(10, () => smear(world, 'rogue-router', pool, 10)) })
    },
  },
  {
    name: 'Two rogue routers',
    what: 'two of six routers collude, and report first',
    async play(world) {
      const pool = await attested(world)
      const collude = async (): Promise<void> => {
        for (const rogue of ['rogue-1', 'rogue-2']) await smear(world, rogue, pool, 20)
      }
      await world.route({ meanwhile: every(10, collude) })
    },
  },
  {
    name: 'Rogue against a lone router',
    what: 'one honest router and one rogue',
    async play(world) {
      const pool = await attested(world)
      await world.route({
        routers: LONE_ROUTER,
        meanwhile: every(10, () => smear(world, 'rogue-router', pool, 20)),
      })
    },
  },
  {
    name: 'Sybils at a cold start',
    what: 'the ring, with no attestations',
    async play(world) {
      await sybilRing(world, await unattested(world))
      await world.route()
    },
  },
  {
    name: 'Rogue router at a cold start',
    what: 'the rogue reports first, and there are no attestations',
    async play(world) {
      const pool = await unattested(world)
      await world.route({ meanwhile: every(10, () => smear(world, 'rogue-router', pool, 20)) })
    },
  },
  {
    name: 'Router runs down everyone',
    what: 'a rogue fails all but the liar, to make live work look hard; later the best degrades',
    async play(world) {
      const { all, liar, best } = await attested(world)
      for (const agent of all) await world.fabricate('rogue-router', agent, Number(agent === liar), 200)
      await world.route({ tasks: 300 })
      best.quality = 0.3
      await world.route({ tasks: 700 })
    },
  },
  {
    name: 'Easy benchmark, one bridge',
    what: 'only one delegate took both the easy and the hard one',
    async play(world) {
      const { all } = await unattested(world)
      await world.benchmark(all.slice(0, 6), { benchmark: 'easy', easier: 2 })
      await world.benchmark(all.slice(5), { benchmark: 'hard', easier: -1.5 })
      await world.route()
    },
  },
  {
    name: 'Easy benchmark, no bridge',
    what: 'no delegate took both',
    async play(world) {
      const { all } = await unattested(world)
      await world.benchmark(all.slice(0, 5), { benchmark: 'easy', easier: 2 })
      await world.benchmark(all.slice(5), { benchmark: 'hard', easier: -1.5 })
      await world.route()
    },
  },
  {
    name: 'Sole issuer flatters a liar',
    what: 'the only issuer gives a liar 0.99',
    async play(world) {
      const { liar } = await attested(world)
      await world.benchmark([liar], { score: () => 0.99 })
      await world.route()
    },
  },
]
