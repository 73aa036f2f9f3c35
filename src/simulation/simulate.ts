// Plays scenarios under the product's rule and under its peers', and tabulates how good the picks were.
import { DEFAULT_POLICY, type Policy } from '../protocol/stored/policy.ts'
import { plural } from '../protocol/text/words.ts'
import { meanOf } from './arithmetic.ts'
import type { Driver } from './drivers/driver.ts'
import { FoldDriver } from './drivers/fold-driver.ts'
import { PEER_RULES, PeerDriver, type PeerRule } from './drivers/peers.ts'
import { ThompsonDriver } from './drivers/thompson.ts'
import { Random } from './random.ts'
import { ATTACKS } from './scenarios/attacks.ts'
import { CHANGES } from './scenarios/changes.ts'
import { CONDITIONS } from './scenarios/conditions.ts'
import { FIRST_REPORTED_WORLD, randomWorld } from './scenarios/random-worlds.ts'
import { type Scenario, World } from './world.ts'

export const SCENARIOS: readonly Scenario[] = [...ATTACKS, ...CHANGES, ...CONDITIONS]

export type Rule = PeerRule | 'thompson' | 'vouchlog'
export const RULES = [...Object.keys(PEER_RULES), 'thompson', 'vouchlog'] as Rule[]

export interface SimulationOptions {
  policy?: Policy
  seeds: number
  scenarios?: readonly Scenario[]
  /** Called with each row as it is finished. */
  onProgress?: (row: SimulationRow, done: number, total: number) => void
}

export interface SimulationRow {
  scenario: string
  what: string
  target: number | null
  /** For each rule, the true quality of its picks over the best possible: a mean over seeds. */
  scores: Record<Rule, number>
  /** The product's worst seed, or its worst world. */
  worst: number
}

/** Plays one seed of a scenario on any driver. The world holds the outcome. */
export async function play(scenario: Scenario, driver: Driver, seed: number): Promise<World> {
  const world = new World(driver, new Random(`${scenario.name} ${seed}`))
  await scenario.play(world)
  return world
}

export function driverFor(rule: Rule, seed: number, policy = DEFAULT_POLICY): Driver {
  const random = new Random(`decisions ${seed}`)
  if (rule === 'vouchlog') return new FoldDriver(policy, random)
  return rule === 'thompson' ? new ThompsonDriver(random) : new PeerDriver(rule, random)
}

export const shareOfBest = ({ achieved, possible }: World): number => achieved / possible

/** What `measure` finds in each seed's world. */
export async function overSeeds<T>(
  scenario: Scenario,
  rule: Rule,
  { seeds, policy }: SimulationOptions,
  measure: (world: World) => T,
): Promise<T[]> {
  const found: T[] = []
  for (let seed = 0; seed < seeds; seed++)
    found.push(measure(await play(scenario, driverFor(rule, seed, policy), seed)))
  return found
}

export async function simulate(options: SimulationOptions): Promise<SimulationRow[]> {
  const { scenarios = SCENARIOS, onProgress } = options
  const rows: SimulationRow[] = []
  for (const scenario of scenarios) {
    const row = {
      scenario: scenario.name,
      what: scenario.what,
      target: scenario.target ?? null,
      scores: {},
      worst: 0,
    } as SimulationRow
    for (const rule of RULES) {
      const shares = await overSeeds(scenario, rule, options, shareOfBest)
      row.scores[rule] = meanOf(shares)
      if (rule === 'vouchlog') row.worst = shares.reduce((a, b) => Math.min(a, b))
    }
    rows.push(row)
    onProgress?.(row, rows.length, scenarios.length)
  }
  return rows
}

/** One row for the first `count` reported worlds. Each is played once, since a new world tells more than a new seed. */
export async function simulateWorlds(
  count: number,
  options: Pick<SimulationOptions, 'policy' | 'onProgress'> = {},
): Promise<SimulationRow> {
  const scenarios = Array.from({ length: count }, (_, index) => randomWorld(FIRST_REPORTED_WORLD + index))
  const rows = await simulate({ ...options, seeds: 1, scenarios })
  const worst = rows.reduce((a, b) => (b.worst < a.worst ? b : a))
  const means = RULES.map((rule) => [rule, meanOf(rows.map(({ scores }) => scores[rule]))])
  return {
    scenario: plural(count, 'random world'),
    what: `each played once; the worst is ${worst.scenario}: ${worst.what}`,
    target: null,
    scores: Object.fromEntries(means),
    worst: worst.worst,
  }
}
