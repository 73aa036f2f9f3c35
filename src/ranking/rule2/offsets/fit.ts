// Fits each family's difficulty, and each owner's within it, to the delegates that they share.
import exp from '@stdlib/math-base-special-exp'
import { groupsOf, remembered, sumOf } from '../../collections.ts'
import { capped, clamp } from '../arithmetic.ts'
import { FIT_PULL, OFFSET_SD } from '../constants.ts'
import { LIVE, type Scale } from '../evidence/owners.ts'
import type { Cell } from './cells.ts'
import type { Row } from './fit-sample.ts'

/** The search ends when no parameter moves further than this, in log-odds, or after so many rounds. */
const [SETTLED, MOST_ROUNDS] = [1 / 512, 100]
/** Over-relaxation moves coupled parameters several times sooner, but would delay the many fits that settle at once. */
const [OVERSHOOT, PLAIN_ROUNDS] = [1.5, 6]

/** A cell, whose log-odds are the sum of three parameters. */
interface Link {
  mean: number
  weight: number
  pull: number
  ability: Parameter
  family: Parameter
  owner: Parameter
}

class Parameter {
  logOdds = 0
  odds = 1
  readonly links: Link[] = []

  /** Takes a Newton step on the bounded likelihood of its links and a normal prior, and returns the step's size. */
  improve(centre: number, precision: number, overshoot: number): number {
    let slope = precision * (centre - this.logOdds)
    let curvature = precision
    for (const { mean, weight, pull, ability, family, owner } of this.links) {
      const rate = 1 - 1 / (1 + ability.odds * family.odds * owner.odds)
      const counted = Math.min(weight, pull / Math.abs(mean - rate))
      slope += counted * (mean - rate)
      // The floor keeps steps short where a rate is near 0 or 1, and the quadratic is a poor guide.
      curvature += counted * Math.max(0.02, rate * (1 - rate))
    }
    const step = clamp((overshoot * slope) / curvature, -1, 1)
    this.logOdds += step
    this.odds = exp(this.logOdds)
    return Math.abs(step)
  }
}

/** What an offset is of: a benchmark, by its name, or one owner's scale. */
export type Offset = string | Scale

/** One delegate's cells under an offset. It takes weight on both sides to compare them with its other cells. */
interface Tie {
  delegate: string
  cells: Cell[]
  strength: number
}

/** By offset, a tie for each delegate. `rows` has each delegate's together. */
function tiesIn(rows: Row[], offsetOf: (cell: Cell) => Offset): Map<Offset, Tie[]> {
  const ties = new Map<Offset, Tie[]>()
  for (const { delegate, cells: row } of rows) {
    const groups = groupsOf(row, offsetOf)
    const total = sumOf(row, ({ weight }) => weight)
    for (const cells of groups.length > 1 ? groups : []) {
      const own = remembered(ties, offsetOf(cells[0] as Cell), (): Tie[] => [])
      if (own.at(-1)?.delegate !== delegate) own.push({ delegate, cells: [], strength: 0 })
      const tie = own.at(-1) as Tie
      const weight = sumOf(cells, (cell) => cell.weight)
      tie.cells.push(...cells)
      tie.strength += capped(weight, total - weight)
    }
  }
  return ties
}

/** Each router's work is a family of its own, so that what one reports of a delegate never rescales what another does. */
export const familyOf = ({ scale }: Pick<Cell, 'scale'>): Offset => (scale.family === LIVE ? scale : scale.family)

/** One delegate cannot tell hard work from a bad result, so it takes two to move an offset. */
const linking = (rows: Row[], offsetOf: (cell: Cell) => Offset): Map<Offset, Tie[]> =>
  new Map([...tiesIn(rows, offsetOf)].filter(([, ties]) => ties.length > 1))

/** A model's cells in a family that is not linked say nothing of its others, so they become a row of their own. */
function splitAtUnlinked(rows: Row[]): { rows: Row[]; families: Map<Offset, Tie[]> } {
  const families = linking(rows, familyOf)
  const partOf = (cell: Cell): unknown => families.has(familyOf(cell)) || familyOf(cell)
  const split = rows.flatMap(({ delegate, cells }) => groupsOf(cells, partOf).map((cells) => ({ delegate, cells })))
  return split.length === rows.length ? { rows, families } : splitAtUnlinked(split)
}

const secondStrongest = (ties: Tie[]): number => ties.map(({ strength }) => strength).sort((a, b) => b - a)[1] as number

/** For the same reason, no delegate counts for more than the second strongest: the share of its weight that a cell keeps. */
function sharesOf(linked: Iterable<Tie[]>): Map<Cell, number> {
  const shares = new Map<Cell, number>()
  for (const ties of linked) {
    const second = secondStrongest(ties)
    for (const { cells, strength } of ties.filter((tie) => tie.strength > second))
      for (const cell of cells) shares.set(cell, Math.min(shares.get(cell) ?? 1, second / strength))
  }
  return shares
}

/** A model's ability, with a link to each of its cells' offsets. One owner's cells share its pull. */
function abilityOf(
  row: readonly Cell[],
  shares: Map<Cell, number>,
  parameterOf: (offset: Offset) => Parameter,
): Parameter {
  const ability = new Parameter()
  for (const own of groupsOf(row, ({ scale }) => scale.owner)) {
    for (const cell of own) {
      const family = parameterOf(familyOf(cell))
      // A router's work has one owner, whose offset stays at zero.
      const owner = cell.scale.family === LIVE ? new Parameter() : parameterOf(cell.scale)
      const weight = cell.weight * (shares.get(cell) ?? 1)
      const link = { mean: cell.mean, weight, pull: FIT_PULL / own.length, ability, family, owner }
      for (const parameter of [ability, family, owner]) parameter.links.push(link)
    }
  }
  return ability
}

/**
 * Coordinate ascent. Abilities have a flat prior, families a normal one around the anchor's, and owners a normal one
 * around zero. Without an `anchor` that is linked, families are centred on zero.
 */
function maximise(
  abilities: Parameter[],
  anchor: Parameter | undefined,
  families: Parameter[],
  owners: Parameter[],
): void {
  const precision = 1 / (OFFSET_SD * OFFSET_SD)
  for (let round = 0, moved = 1; round < MOST_ROUNDS && moved > SETTLED; round++) {
    const overshoot = round < PLAIN_ROUNDS ? 1 : OVERSHOOT
    for (const ability of abilities) ability.improve(0, 0, overshoot)
    const centre = sumOf(families, ({ logOdds }) => logOdds) / families.length
    moved = anchor?.improve(centre, families.length * precision, overshoot) ?? 0
    for (const family of families) moved = Math.max(moved, family.improve(anchor?.logOdds ?? 0, precision, overshoot))
    for (const owner of owners) moved = Math.max(moved, owner.improve(0, precision, overshoot))
  }
}

export interface Fitted {
  /** Against the anchor. */
  logOdds: number
  /** In tasks, of the second strongest delegate that links it. */
  strength: number
}

/** An offset that fewer than two delegates link to the rest is absent. */
export function fitOffsets(sample: Row[], anchor: Offset): Map<Offset, Fitted> {
  const { rows, families } = splitAtUnlinked(sample)
  const linked = new Map([...linking(rows, ({ scale }) => scale), ...families])
  const shares = sharesOf(linked.values())
  const parameters = new Map<Offset, Parameter>()
  const parameterOf = (offset: Offset): Parameter => remembered(parameters, offset, () => new Parameter())
  const abilities = rows
    .filter(({ cells }) => cells.length > 1)
    .map(({ cells }) => abilityOf(cells, shares, parameterOf))
  const base = families.has(anchor) ? parameterOf(anchor) : undefined
  const others = [...families.keys()].filter((family) => family !== anchor)
  const owners = [...linked.keys()].filter((offset) => !families.has(offset))
  maximise(abilities, base, others.map(parameterOf), owners.map(parameterOf))
  const fitted = (offset: Offset): number =>
    parameterOf(offset).logOdds - (base && families.has(offset) ? base.logOdds : 0)
  return new Map(
    [...linked].map(([offset, ties]) => [offset, { logOdds: fitted(offset), strength: secondStrongest(ties) }]),
  )
}
