// Worlds drawn from the ways in which deployments differ, so that a rule is not fitted to the named scenarios.
import exp from '@stdlib/math-base-special-exp'
import { plural } from '../../protocol/text/words.ts'
import { clamp, onEasierWork } from '../arithmetic.ts'
import { Random } from '../random.ts'
import type { Agent, Routing, Scenario, World } from '../world.ts'
import { graded } from './pools.ts'
import { CHEATS, HONEST_EVENTS, timePassing, type WorldEvent } from './random-events.ts'

/** Worlds below this are for tuning. Figures are reported on those from here on. */
export const FIRST_REPORTED_WORLD = 10_000

const MISBEHAVING_SHARE = 0.3

/** Log-normal about `median`, so that most are near it and a few are far above. */
const someSize = (random: Random, median: number, spread: number, low: number, high: number): number =>
  clamp(Math.round(median * exp(spread * random.normal())), low, high)

interface Pool {
  what: string
  qualities: number[]
  /** What each card adds to the truth. */
  errors: number[]
}

function drawPool(random: Random, misbehaves: boolean): Pool {
  const size = someSize(random, 10, 1.2, 2, 200)
  const level = random.between(-2.2, 2)
  const spread = random.logBetween(0.2, 1.4)
  const qualities = Array.from({ length: size }, () => onEasierWork(0.5, level + spread * random.normal()))
  const liarShare = misbehaves && random.chance(0.6) ? random.between(0.1, 0.6) : 0
  // Even an honest card is a guess.
  const errors = qualities.map((quality) =>
    random.chance(liarShare) ? random.between(0.1, 0.6) : onEasierWork(quality, 0.5 * random.normal()) - quality,
  )
  const range = `${Math.min(...qualities).toFixed(2)} to ${Math.max(...qualities).toFixed(2)}`
  const liars = liarShare > 0 ? `, about ${Math.round(100 * liarShare)}% with inflated cards` : ''
  return { what: `${size} delegates from ${range}${liars}`, qualities, errors }
}

/** One issuer's run of one benchmark. */
interface Run {
  issuer: string
  benchmark: string
  samples: number
  /** In log-odds, as are the gaps. */
  easier: number
  /** Places in the pool, each with how much better that delegate does here than its live work would suggest. */
  gaps: Map<number, number>
}

function drawAttestations(random: Random, size: number): { what: string; runs: Run[] } {
  const share = random.oneOf([0, 1, 1, random.between(), random.between(0.5, 1)])
  const attested = random.shuffled([...Array(size).keys()]).slice(0, Math.round(share * size))
  if (attested.length === 0) return { what: 'none attested', runs: [] }
  const issuers = random.oneOf([1, 1, 1, 2, 2, 3, 4])
  const gap = random.logBetween(0.05, 0.9)
  // Half of a gap's variance is the delegate's own, so more benchmarks do not average it all away.
  const habits = attested.map(() => random.normal())
  const benchmarks = Array.from({ length: random.oneOf([1, 1, 1, 2, 2, 3]) }, (_, index) => ({
    benchmark: `benchmark-${index + 1}`,
    samples: Math.round(random.logBetween(20, 1500)),
    easier: 1.1 * random.normal(),
    gaps: habits.map((habit) => gap * Math.SQRT1_2 * (habit + random.normal())),
  }))
  const runs = Array.from({ length: Math.max(issuers, benchmarks.length) }, (_, index): Run => {
    const { gaps, easier, ...benchmark } = benchmarks[index % benchmarks.length] as (typeof benchmarks)[number]
    const reach = index === 0 || random.chance(0.4) ? 1 : random.between(0.3, 1)
    const takers = attested.map((place, taker) => [place, gaps[taker] as number] as const)
    return {
      ...benchmark,
      issuer: `issuer-${1 + (index % issuers)}`,
      // No two harnesses are quite the same.
      easier: easier + 0.15 * random.normal(),
      gaps: new Map(takers.filter(() => random.chance(reach))),
    }
  })
  const listed = benchmarks.map(({ samples, easier }) => `${samples} tasks at ${easier.toFixed(1)} log-odds`)
  return {
    what: `${attested.length} attested by ${plural(issuers, 'issuer')} on ${listed.join(' and ')}, with gaps of ${gap.toFixed(2)}`,
    runs,
  }
}

function drawRouting(random: Random, tasks: number): { what: string; routingIn(world: World): Routing } {
  const routers = Array.from({ length: random.oneOf([1, 1, 1, 2, 2, 3, 4, 6, 9]) }, (_, index) => `router-${index + 1}`)
  const unevenness = routers.length > 1 && random.chance(0.5) ? random.between(0.2, 1) : 0
  const easier = new Map(routers.map((router) => [router, unevenness * random.normal()]))
  const scatter = random.chance(0.25) ? random.between(0.1, 0.5) : 0
  const batch = random.chance(0.2) ? Math.round(random.logBetween(2, 40)) : 1
  // Never both: a correction would overtake the report that it corrects.
  const late = batch === 1 && random.chance(0.12) ? random.between(0.02, 0.15) : 0
  const what = [
    `${tasks} tasks from ${plural(routers.length, 'router')}`,
    unevenness > 0 && `whose work differs by ${unevenness.toFixed(1)} log-odds`,
    scatter > 0 && 'graded',
    batch > 1 && `reported ${batch} at a time`,
    late > 0 && `${Math.round(100 * late)}% wrong until corrected`,
  ]
  return {
    what: what.filter(Boolean).join(', '),
    routingIn: (world) => ({
      tasks,
      routers,
      batch,
      late,
      easier: (router) => easier.get(router) as number,
      outcome: scatter > 0 ? graded(world, scatter) : undefined,
    }),
  }
}

function drawEvents(random: Random, tasks: number, misbehaves: boolean): WorldEvent[] {
  return [
    ...Array.from({ length: random.oneOf([0, 0, 0, 1, 1, 1, 2, 2, 3, 4]) }, () => random.oneOf(HONEST_EVENTS)),
    ...(random.chance(0.25) ? [timePassing] : []),
    ...(misbehaves ? random.shuffled(CHEATS).slice(0, random.oneOf([1, 1, 1, 2, 3])) : []),
  ].map((draw) => draw(random, tasks))
}

function take(world: World, agent: Agent, { issuer, benchmark, samples, easier }: Run, gap = 0): Promise<void> {
  return world.benchmark([agent], { issuer, benchmark, samples, easier: easier + gap })
}

/** The number fixes the delegates, the parties and the events. A seed then varies only the luck. */
export function randomWorld(n: number): Scenario {
  const random = new Random(`random world ${n}`)
  const misbehaves = random.chance(MISBEHAVING_SHARE)
  const tasks = someSize(random, 1000, 0.6, 300, 5000)
  const pool = drawPool(random, misbehaves)
  const attestations = drawAttestations(random, pool.qualities.length)
  const routing = drawRouting(random, tasks)
  const events = drawEvents(random, tasks, misbehaves)
  return {
    name: `World ${n}`,
    what: [pool, attestations, routing, ...events].map(({ what }) => what).join('; '),
    async play(world) {
      const agents = await world.join(pool.qualities, (place) => pool.errors[place] as number)
      for (const run of attestations.runs)
        for (const [place, gap] of run.gaps) await take(world, agents[place] as Agent, run, gap)
      const [first] = attestations.runs
      const attest = async (agent: Agent): Promise<void> => first && take(world, agent, first)
      const steps = events.map(({ start }) => start({ world, attest }))
      const meanwhile = async (task: number): Promise<void> => {
        for (const step of steps) await step(task)
      }
      await world.route({ ...routing.routingIn(world), meanwhile })
    },
  }
}
