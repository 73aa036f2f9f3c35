// Tasks differ in a hidden difficulty, so delegates fail on the same ones. A plan's figures are sums over difficulties.
import exp from '@stdlib/math-base-special-exp'
import ln from '@stdlib/math-base-special-ln'
import { sumOf } from '../../collections.ts'
import { clamp } from '../arithmetic.ts'
import { DIFFICULTY } from '../constants.ts'

/** A figure for each difficulty, from the hardest tasks to the easiest. */
export type Curve = readonly number[]

const DEVIATIONS = Array.from({ length: DIFFICULTY.levels }, (_, level) => (level - (DIFFICULTY.levels - 1) / 2) / 2)
const DENSITIES = DEVIATIONS.map((deviation) => exp((-deviation * deviation) / 2))
const ODDS_RATIOS = DEVIATIONS.map((deviation) => exp(deviation * DIFFICULTY.spread))

export const totalOf = (curve: Curve): number => sumOf(curve, (value) => value)

/** The share of all tasks that has each difficulty. */
export const ALL_TASKS: Curve = DENSITIES.map((density) => density / totalOf(DENSITIES))

/** The chance of solving a task, for an ability in log-odds. A fall or an outage leaves only `share` of it. */
export function chancesOf(ability: number, share = 1): Curve {
  const odds = exp(ability)
  return ODDS_RATIOS.map((ratio) => (share * odds * ratio) / (1 + odds * ratio))
}

/** How many of `tasks` a delegate with these chances solves. */
export function solvedOf(tasks: Curve, chances: Curve): number {
  let solved = 0
  for (let level = 0; level < tasks.length; level++) solved += (tasks[level] as number) * (chances[level] as number)
  return solved
}

/** How quickly `solvedOf` grows with ability. */
export function slopeOf(tasks: Curve, chances: Curve): number {
  let slope = 0
  for (let level = 0; level < tasks.length; level++) {
    const chance = chances[level] as number
    slope += (tasks[level] as number) * chance * (1 - chance)
  }
  return slope
}

/** The tasks that the delegate gets wrong, of which the check sends only `caught` on to the next step. */
export const passedOn = (tasks: Curve, chances: Curve, caught = 1): Curve =>
  tasks.map((share, level) => share * (1 - (chances[level] as number)) * caught)

/** The ability that solves `rate` of all tasks. Newton's method starts nearer to 0, from where it cannot overshoot. */
export function abilityAt(rate: number): number {
  const wanted = clamp(rate, 0.001, 0.999)
  let ability = ln(wanted / (1 - wanted))
  for (let round = 0; round < 8; round++) {
    const chances = chancesOf(ability)
    ability += (wanted - solvedOf(ALL_TASKS, chances)) / slopeOf(ALL_TASKS, chances)
  }
  return ability
}
