// Measurements beyond the table of scenarios: the paper's figures, the intervals' coverage, and load among equals.
import { meanOf, sumOf } from './arithmetic.ts'
import type { FoldDriver } from './drivers/fold-driver.ts'
import { EQUALS } from './scenarios/conditions.ts'
import { attested, spread, TEN } from './scenarios/pools.ts'
import { overSeeds, type Rule, type SimulationOptions } from './simulate.ts'
import type { Agent, Scenario, World } from './world.ts'

const PAPER_RULES = ['highest_card', 'blind', 'vouchlog'] as const
const PAPER_TASKS = 200

/** The mean true quality of each rule's picks. */
export type Qualities = Record<(typeof PAPER_RULES)[number], number>

async function qualitiesIn(
  name: string,
  setUp: (world: World) => Promise<unknown>,
  options: SimulationOptions,
): Promise<Qualities> {
  const play = async (world: World): Promise<void> => {
    await setUp(world)
    await world.route({ tasks: PAPER_TASKS })
  }
  const qualityUnder = async (rule: Rule): Promise<[Rule, number]> => [
    rule,
    meanOf(await overSeeds({ name, what: '', play }, rule, options, ({ achieved, tasks }) => achieved / tasks)),
  ]
  return Object.fromEntries(await Promise.all(PAPER_RULES.map(qualityUnder))) as Qualities
}

/** The first experiment of arXiv:2603.18043: ten delegates, three of which inflate. */
export const paperFigures = (options: SimulationOptions): Promise<Qualities> => qualitiesIn('Paper', attested, options)

export interface SweepCell extends Qualities {
  liar_share: number
  inflation: number
}

/** Its sweep: six shares of liars, who are the worst delegates, against six sizes of lie. */
export async function paperSweep(options: SimulationOptions): Promise<SweepCell[]> {
  const cells: SweepCell[] = []
  for (const liars of [1, 2, 3, 4, 5, 7]) {
    for (const inflation of [0.1, 0.2, 0.3, 0.4, 0.45, 0.55]) {
      // Cards differ a little, so that no tie decides a cell.
      const lie = (world: World, place: number): number =>
        place < liars ? inflation + world.random.between(-0.01, 0.01) : 0
      const setUp = async (world: World): Promise<void> =>
        world.benchmark(await world.join(TEN, (place) => lie(world, place)))
      cells.push({
        liar_share: liars / TEN.length,
        inflation,
        ...(await qualitiesIn(`Sweep ${liars} ${inflation}`, setUp, options)),
      })
    }
  }
  return cells
}

export interface CoverageRow {
  evidence: string
  /** The share of 90% intervals that hold the true quality, and their mean width. */
  coverage: number
  width: number
}

const benchmarked =
  (samples: number, issuers: number) =>
  async (world: World, agents: Agent[]): Promise<void> => {
    for (let issuer = 1; issuer <= issuers; issuer++)
      await world.benchmark(agents, { issuer: `issuer-${issuer}`, samples })
  }

const observed =
  (tasks: number, routers: number) =>
  async (world: World, agents: Agent[]): Promise<void> => {
    for (let task = 0; task < tasks * routers; task++) {
      for (const agent of agents)
        await world.fabricate(`router-${1 + (task % routers)}`, agent, world.random.passRate(agent.quality), 1)
    }
  }

const EVIDENCE: Record<string, (world: World, agents: Agent[]) => Promise<void>> = {
  'One benchmark of 20 tasks': benchmarked(20, 1),
  'One benchmark of 500 tasks': benchmarked(500, 1),
  'Three issuers, 100 tasks each': benchmarked(100, 3),
  'One router, 10 tasks': observed(10, 1),
  'One router, 200 tasks': observed(200, 1),
  'Four routers, 5 tasks each': observed(5, 4),
  'Four routers, 50 tasks each': observed(50, 4),
  'One benchmark of 500, then 1,000 routed tasks': async (world, agents) => {
    await world.benchmark(agents)
    await world.route()
  },
}

/** Over 20 delegates a seed, of qualities from 0.05 to 0.95, where every source measures the same thing. */
export async function intervalCoverage(options: SimulationOptions): Promise<CoverageRow[]> {
  const rows: CoverageRow[] = []
  for (const [evidence, gather] of Object.entries(EVIDENCE)) {
    const scenario: Scenario = {
      name: evidence,
      what: '',
      play: async (world) => gather(world, await world.join(spread(world, 20, 0.05, 0.95))),
    }
    const intervals = (await overSeeds(scenario, 'vouchlog', options, intervalsIn)).flat()
    rows.push({
      evidence,
      coverage: meanOf(intervals.map(({ holds }) => Number(holds))),
      width: meanOf(intervals.map(({ width }) => width)),
    })
  }
  return rows
}

function intervalsIn({ driver, agents }: World): { holds: boolean; width: number }[] {
  return (driver as FoldDriver).ranking().flatMap(({ delegate_id, quality }) => {
    const truth = (agents.get(delegate_id) as Agent).quality
    return quality ? { holds: quality.low <= truth && truth <= quality.high, width: quality.high - quality.low } : []
  })
}

/** The share of their load that the busiest of three equals gets. */
export async function busiestOfEquals(options: SimulationOptions): Promise<number> {
  const busiest = ({ agents }: World): number => {
    const equals = [...agents.values()].sort((a, b) => b.quality - a.quality).slice(0, 3)
    return Math.max(...equals.map(({ picks }) => picks)) / sumOf(equals, ({ picks }) => picks)
  }
  return meanOf(await overSeeds(EQUALS, 'vouchlog', options, busiest))
}
