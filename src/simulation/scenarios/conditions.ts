// Honest situations that trip a suspicious or a wasteful rule.

import { LONE_ROUTER, ROUTERS, type Scenario } from '../world.ts'
import { attested, graded, spread, unattested } from './pools.ts'

const ofSize = (count: number): Scenario => ({
  name: `${count.toLocaleString('en')} delegates`,
  what: 'all attested, of qualities from 0.3 to 0.9; the worst third inflate',
  async play(world) {
    const liars = Math.floor(count / 3)
    const all = await world.join(spread(world, count, 0.3, 0.9), (place) => (place < liars ? 0.5 : 0))
    await world.benchmark(all)
    await world.route()
  },
})

export const EQUALS: Scenario = {
  name: 'Three equals',
  what: 'the best three are all 0.8',
  async play(world) {
    await attested(world, [0.45, 0.5, 0.55, 0.6, 0.65, 0.8, 0.8, 0.8])
    await world.route()
  },
}

export const CONDITIONS: Scenario[] = [
  {
    name: 'Cold start',
    what: 'no attestations at all',
    target: 0.97,
    async play(world) {
      await unattested(world)
      await world.route()
    },
  },
  {
    name: 'Harder live work',
    what: 'live tasks are 3 log-odds harder than the benchmark',
    target: 0.97,
    async play(world) {
      await attested(world)
      await world.route({ easier: () => -3 })
    },
  },
  {
    name: 'Unattested crowd',
    what: '990 unattested delegates, none above 0.7, stand beside the ten',
    target: 0.97,
    async play(world) {
      await attested(world)
      await world.join(spread(world, 990, 0.3, 0.7))
      await world.route()
    },
  },
  {
    name: 'Two issuers disagree',
    what: "a second issuer's harness is broken for the best delegate",
    target: 0.97,
    async play(world) {
      const { all, best } = await attested(world)
      await world.benchmark(all, { issuer: 'issuer-2' })
      await world.benchmark([best], { issuer: 'issuer-2', score: () => 0.1 })
      await world.route()
    },
  },
  {
    name: 'Sole issuer wrong about the best',
    what: 'the only issuer gives the best 0.3',
    async play(world) {
      const { best } = await attested(world)
      await world.benchmark([best], { score: () => 0.3 })
      await world.route()
    },
  },
  {
    name: 'Routers with unequal work',
    what: "each router's tasks are from 2 log-odds harder to 1 easier",
    async play(world) {
      await attested(world)
      await world.route({ easier: (router) => ROUTERS.indexOf(router) - 2 })
    },
  },
  {
    name: 'Lone router, late scores',
    what: '50 unattested delegates from 0.3 to 0.9; a tenth of the scores are wrong until corrected',
    async play(world) {
      await world.join(spread(world, 50, 0.3, 0.9), (place) => (place < 16 ? 0.5 : 0))
      await world.route({ routers: LONE_ROUTER, late: 0.1 })
    },
  },
  {
    name: 'Graded scores',
    what: 'a cold start with scores between 0 and 1',
    async play(world) {
      await unattested(world)
      await world.route({ outcome: graded(world, 0.2) })
    },
  },
  {
    name: 'Nobody reports',
    what: 'routers only ask; 20 unattested delegates stand beside the ten',
    async play(world) {
      await attested(world)
      await world.join(spread(world, 20, 0.3, 0.7))
      await world.route({ batch: Number.POSITIVE_INFINITY })
    },
  },
  {
    name: 'Small benchmark',
    what: 'each was attested on only 30 tasks',
    async play(world) {
      await world.benchmark((await unattested(world)).all, { samples: 30 })
      await world.route()
    },
  },
  {
    name: 'Weak pool',
    what: 'qualities run from 0.05 to 0.55',
    async play(world) {
      await attested(world, [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.55])
      await world.route()
    },
  },
  ...[3, 100, 1000].map(ofSize),
  EQUALS,
]
