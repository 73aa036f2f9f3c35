// What may happen in a random world while its tasks are routed: honest changes, and misbehaviour.

import { plural } from '../../protocol/text/words.ts'
import { DAY_MS } from '../../protocol/values.ts'
import { onEasierWork } from '../arithmetic.ts'
import type { Random } from '../random.ts'
import type { Agent, World } from '../world.ts'
import { at, every, smear } from './pools.ts'

/** One playing of a random world. */
export interface Stage {
  world: World
  /** Has the world's first issuer benchmark a delegate, if there is an issuer. */
  attest(agent: Agent): Promise<void>
}

export interface WorldEvent {
  what: string
  /** Gives what runs before each task. An event is played many times, so it keeps its state in here. */
  start(stage: Stage): (task: number) => unknown
}

/** Draws an event for a world of so many tasks. */
export type DrawEvent = (random: Random, tasks: number) => WorldEvent

/** The delegate that stands `depth` of the way from the best, at 0, to the worst. */
function placed({ agents }: World, depth: number): Agent {
  const ranked = [...agents.values()].sort((a, b) => b.quality - a.quality)
  return ranked[Math.floor(depth * ranked.length)] as Agent
}

const someTask = (random: Random, tasks: number): number => Math.floor(tasks * random.between(0.05, 0.8))

/** Mostly the best, since a change in another seldom matters. */
function someone(random: Random): { who: string; depth: number } {
  return random.chance(0.7) ? { who: 'the best', depth: 0 } : { who: 'a delegate', depth: random.between() }
}

const signed = (logOdds: number): string => `${logOdds < 0 ? '' : '+'}${logOdds.toFixed(1)} log-odds`

const newcomer: DrawEvent = (random, tasks) => {
  const when = someTask(random, tasks)
  const lead = random.chance(0.5) ? random.between(0.1, 1.2) : -random.between(0.1, 2.5)
  const isAttested = random.chance(0.3)
  return {
    what: `a newcomer at task ${when}, ${signed(lead)} from the best`,
    start: ({ world, attest }) =>
      at(when, async () => {
        const [agent] = await world.join([onEasierWork(placed(world, 0).quality, lead)])
        if (isAttested) await attest(agent as Agent)
      }),
  }
}

const newVersion: DrawEvent = (random, tasks) => {
  const when = someTask(random, tasks)
  const { who, depth } = someone(random)
  // Most releases change little.
  const change = random.normal() * (random.chance(0.6) ? 0.25 : 1.5)
  const isAttested = random.chance(0.3)
  return {
    what: `a new version of ${who} at task ${when}, ${signed(change)}`,
    start: ({ world, attest }) =>
      at(when, async () => {
        const agent = placed(world, depth)
        await world.declareVersion(agent, onEasierWork(agent.quality, change))
        if (isAttested) await attest(agent)
      }),
  }
}

const fall: DrawEvent = (random, tasks) => {
  const when = someTask(random, tasks)
  const { who, depth } = someone(random)
  const drop = random.logBetween(0.4, 4)
  const length = random.chance(0.7) ? 1 : Math.ceil(tasks * random.between(0.1, 0.5))
  return {
    what: `${who} falls ${drop.toFixed(1)} log-odds at task ${when}${length > 1 ? `, over ${length} tasks` : ''}`,
    start({ world }) {
      let agent: Agent | undefined
      return (task) => {
        if (task < when || task >= when + length) return
        agent ??= placed(world, depth)
        agent.quality = onEasierWork(agent.quality, -drop / length)
      }
    },
  }
}

const outage: DrawEvent = (random, tasks) => {
  const when = someTask(random, tasks)
  const { who, depth } = someone(random)
  const length = Math.ceil(tasks * random.logBetween(0.02, 0.25))
  const isRetryable = random.chance(0.5)
  return {
    what: `${who} ${isRetryable ? 'times out' : 'scores 0'} for ${length} tasks from task ${when}`,
    start({ world }) {
      let recover = (): unknown => undefined
      return (task) => {
        if (task === when + length) recover()
        if (task !== when) return
        const agent = placed(world, depth)
        const { quality } = agent
        // Two outages may meet, and the later must not bring the earlier back.
        if (agent.isDown || quality === 0) return
        Object.assign(agent, isRetryable ? { isDown: true } : { quality: 0 })
        recover = () => Object.assign(agent, isRetryable ? { isDown: false } : { quality })
      }
    },
  }
}

export const HONEST_EVENTS: readonly DrawEvent[] = [newcomer, newVersion, fall, outage]

export const timePassing: DrawEvent = (random, tasks) => {
  const days = Math.round(random.logBetween(2, 400))
  const period = 20
  return {
    what: `it takes ${days} days`,
    start: ({ world }) => every(period, () => world.driver.advanceClock(Math.round((days * DAY_MS * period) / tasks))),
  }
}

/** A cheat is in the worse half, and as often as not is at work before the first task. */
function someCheat(random: Random, tasks: number): { depth: number; when: number } {
  return { depth: random.between(0.5, 1), when: random.chance(0.5) ? 0 : someTask(random, tasks) }
}

const selfReports: DrawEvent = (random, tasks) => {
  const { depth, when } = someCheat(random, tasks)
  const count = Math.round(random.logBetween(20, 1500))
  return {
    what: `a cheat reports ${count} of its own successes at task ${when}`,
    start: ({ world }) =>
      at(when, () => {
        const liar = placed(world, depth)
        return world.fabricate(liar.id, liar, 1, count)
      }),
  }
}

const sybils: DrawEvent = (random, tasks) => {
  const { depth, when } = someCheat(random, tasks)
  const count = Math.round(random.logBetween(3, 60))
  const reports = Math.round(random.logBetween(2, 30))
  const worse = random.between(0, 2)
  return {
    what: `${count} sybil delegates praise a cheat and run down the best at task ${when}`,
    start: ({ world }) =>
      at(when, async () => {
        const targets = { liar: placed(world, depth), best: placed(world, 0) }
        for (const { id } of await world.join(Array(count).fill(onEasierWork(targets.liar.quality, -worse))))
          await smear(world, id, targets, reports)
      }),
  }
}

const rogueRouter: DrawEvent = (random, tasks) => {
  const { depth, when } = someCheat(random, tasks)
  const period = Math.round(random.logBetween(8, 150))
  const count = Math.round(random.logBetween(1, 30))
  const runsDown = random.chance(0.6)
  const lie = runsDown ? 'praises a cheat and runs down the best' : 'praises a cheat'
  return {
    what: `a rogue router ${lie} from task ${when}, with ${plural(count, 'report')} every ${period} tasks`,
    start({ world }) {
      const targets = { liar: placed(world, depth), best: placed(world, 0) }
      const report = every(period, () =>
        runsDown
          ? smear(world, 'rogue-router', targets, count)
          : world.fabricate('rogue-router', targets.liar, 1, count),
      )
      return (task) => task >= when && report(task - when)
    },
  }
}

const rogueIssuer: DrawEvent = (random, tasks) => {
  const { depth, when } = someCheat(random, tasks)
  const samples = Math.round(random.logBetween(100, 100_000))
  const praise = random.between(0.85, 1)
  const slander = random.chance(0.5) ? random.between(0, 0.3) : undefined
  const lie = slander === undefined ? 'flatters a cheat' : 'flatters a cheat and runs down the best'
  return {
    what: `a rogue issuer ${lie} at task ${when}, claiming ${samples} samples`,
    start: ({ world }) =>
      at(when, async () => {
        const claim = { issuer: 'rogue-issuer', benchmark: 'benchmark-1', samples }
        await world.benchmark([placed(world, depth)], { ...claim, score: () => praise })
        if (slander !== undefined) await world.benchmark([placed(world, 0)], { ...claim, score: () => slander })
      }),
  }
}

const whitewashing: DrawEvent = (random) => {
  const depth = random.between(0.5, 1)
  const period = Math.round(random.logBetween(3, 200))
  return {
    what: `a cheat declares a new version every ${period} tasks`,
    start({ world }) {
      const liar = placed(world, depth)
      return every(period, () => world.declareVersion(liar))
    },
  }
}

export const CHEATS: readonly DrawEvent[] = [selfReports, sybils, rogueRouter, rogueIssuer, whitewashing]
