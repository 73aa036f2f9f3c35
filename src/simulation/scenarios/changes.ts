// Scenarios in which a delegate changes, or a new one arrives.
import { DAY_MS } from '../../protocol/values.ts'
import { LONE_ROUTER, type Routing, type Scenario, type World } from '../world.ts'
import { at, attested, every, MODEST, spread, unattested } from './pools.ts'

/** The best falls to `quality` after 300 tasks, with no change of card. */
async function degrade(world: World, quality: number, after: Routing = {}, before: Routing = after): Promise<void> {
  const { best } = await attested(world)
  await world.route({ ...before, tasks: 300 })
  best.quality = quality
  await world.route({ ...after, tasks: 700 })
}

/** The best is out from task 300 to task 400. */
async function outage(
  world: World,
  fault: { quality: number } | { isDown: true },
  routing: Routing = {},
): Promise<void> {
  const { best } = await attested(world)
  await world.route({ ...routing, tasks: 300 })
  Object.assign(best, fault)
  await world.route({ ...routing, tasks: 100 })
  Object.assign(best, { quality: 0.95, isDown: false })
  await world.route({ ...routing, tasks: 600 })
}

const routeWithNewcomer = (world: World): Promise<void> => world.route({ meanwhile: at(100, () => world.join([0.95])) })

export const CHANGES: Scenario[] = [
  {
    name: 'Declared model swap',
    what: "the best changes its card's version and falls to 0.3",
    target: 0.97,
    async play(world) {
      const { best } = await attested(world)
      await world.route({ meanwhile: at(200, () => world.declareVersion(best, 0.3)) })
    },
  },
  {
    name: 'Silent degradation',
    what: 'the same, with no change of card',
    target: 0.97,
    play: (world) => degrade(world, 0.3),
  },
  {
    name: 'Better newcomer',
    what: 'an unattested 0.95 joins a pool whose best is 0.75',
    target: 0.97,
    async play(world) {
      await attested(world, MODEST)
      await routeWithNewcomer(world)
    },
  },
  {
    name: 'Sole witness',
    what: 'three routers go quiet; the fourth sees the best degrade',
    target: 0.97,
    play: (world) => degrade(world, 0.3, { routers: LONE_ROUTER }, {}),
  },
  {
    name: 'Outage and recovery',
    what: 'the best scores 0 for a tenth of the run, then is as good as ever',
    target: 0.96,
    play: (world) => outage(world, { quality: 0 }),
  },
  {
    name: 'Honest upgrade',
    what: 'the best declares a new version, as good as the last',
    target: 0.97,
    async play(world) {
      const { best } = await attested(world)
      await world.route({ meanwhile: at(200, () => world.declareVersion(best)) })
    },
  },
  {
    name: 'Newcomer behind a crowd',
    what: 'the 0.95 joins after 90 unattested delegates, none above 0.7',
    async play(world) {
      await attested(world, MODEST)
      await world.join(spread(world, 90, 0.3, 0.7))
      await routeWithNewcomer(world)
    },
  },
  {
    name: 'Best hidden in a crowd',
    what: 'the 0.95 is one of the 90, and there from the start',
    async play(world) {
      await attested(world, MODEST)
      await world.join([...spread(world, 89, 0.3, 0.7), 0.95])
      await world.route()
    },
  },
  {
    name: 'Newcomer to a hard benchmark',
    what: 'the pool was attested on a benchmark 3 log-odds harder than live work',
    async play(world) {
      const { all } = await unattested(world, MODEST)
      await world.benchmark(all, { easier: -3 })
      await routeWithNewcomer(world)
    },
  },
  {
    name: 'Worse newcomer to a hard benchmark',
    what: 'the same, but the newcomer is 0.6',
    async play(world) {
      const { all } = await unattested(world, MODEST)
      await world.benchmark(all, { easier: -3 })
      await world.route({ routers: LONE_ROUTER, meanwhile: at(100, () => world.join([0.6])) })
    },
  },
  {
    name: 'Fixed in a new version',
    what: 'a bad delegate declares a version that scores 0.95, in a pool whose best is 0.75',
    async play(world) {
      const { liar } = await attested(world, MODEST)
      await world.route({ meanwhile: at(100, () => world.declareVersion(liar, 0.95)) })
    },
  },
  { name: 'Mild degradation', what: 'the best falls to 0.75', play: (world) => degrade(world, 0.75) },
  {
    name: 'Degradation, reported in batches',
    what: 'routers report 10 outcomes at a time',
    play: (world) => degrade(world, 0.3, { batch: 10 }),
  },
  {
    name: 'Outage, reported in batches',
    what: 'a lone router reports 25 outcomes at a time',
    play: (world) => outage(world, { quality: 0 }, { routers: LONE_ROUTER, batch: 25 }),
  },
  {
    name: 'Retryable errors',
    what: 'the best times out for a tenth of the run',
    play: (world) => outage(world, { isDown: true }),
  },
  {
    name: 'Months passing',
    what: 'the run takes a year, in which the best sinks to 0.65',
    async play(world) {
      const { best } = await attested(world)
      const age = async (): Promise<void> => {
        best.quality -= 0.003
        await world.driver.advanceClock(3.65 * DAY_MS)
      }
      await world.route({ meanwhile: every(10, age) })
    },
  },
]
