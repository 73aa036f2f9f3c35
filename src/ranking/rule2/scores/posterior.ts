// The posterior of a delegate's ability, summed on a grid of log-odds.
import exp from '@stdlib/math-base-special-exp'
import { sumOf } from '../../collections.ts'
import { clamp, highestRate, rateOf } from '../arithmetic.ts'
import { GRID_STEP } from '../constants.ts'

/** A binomial likelihood: `weight` tasks with this mean score, on work with `oddsRatio` times the scale's odds. */
export interface Term {
  weight: number
  mean: number
  oddsRatio: number
  /** It says only that the rate is no higher than `mean`. */
  isUpperBound: boolean
}

/** One owner's terms, whose log-likelihood may be no steeper than `pull`. */
export interface Vote<T extends Term = Term> {
  terms: T[]
  pull: number
}

/** A Beta prior with this mean and weight. `betaPrior(0.5, 2)` is uniform. */
export const betaPrior = (mean: number, weight: number, oddsRatio = 1): Vote => ({
  terms: [{ weight, mean, oddsRatio, isUpperBound: false }],
  pull: Number.POSITIVE_INFINITY,
})

export const UNIFORM = betaPrior(0.5, 2)

/**
 * The votes at hand, in one array: for each its end and pull, then four numbers for each term. A posterior reads them
 * about fifty times, and from objects takes twice as long.
 */
let flat = new Float64Array(256)
let flatEnd = 0

function load(votes: readonly Vote[]): void {
  const length = sumOf(votes, ({ terms }) => 2 + 4 * terms.length)
  if (flat.length < length) flat = new Float64Array(2 * length)
  flatEnd = 0
  for (let place = 0; place < votes.length; place++) {
    const { terms, pull } = votes[place] as Vote
    flat[flatEnd] = flatEnd + 2 + 4 * terms.length
    flat[flatEnd + 1] = pull
    flatEnd += 2
    for (let term = 0; term < terms.length; term++) {
      const { weight, mean, oddsRatio, isUpperBound } = terms[term] as Term
      flat[flatEnd++] = weight
      flat[flatEnd++] = mean - 1
      flat[flatEnd++] = oddsRatio
      flat[flatEnd++] = isUpperBound ? 0 : 1
    }
  }
}

/** The slope of the loaded votes' log-likelihood in log-odds. It never rises with `odds`. */
function slopeAt(odds: number): number {
  const numbers = flat
  let slope = 0
  for (let at = 0; at < flatEnd; ) {
    const end = (numbers[at] as number) | 0
    const pull = numbers[at + 1] as number
    let own = 0
    for (at += 2; at < end; at += 4) {
      const gap = (numbers[at + 1] as number) + 1 / (1 + odds * (numbers[at + 2] as number))
      if (numbers[at + 3] === 1 || gap < 0) own += (numbers[at] as number) * gap
    }
    slope += clamp(own, -pull, pull)
  }
  return slope
}

/** One vote's slope, before its bound. */
export function freeSlope({ terms }: Vote, odds: number): number {
  load([{ terms, pull: Number.POSITIVE_INFINITY }])
  return slopeAt(odds)
}

/** The most likely rate; the lowest, where votes cancel out over a range. */
export function likeliestRate(votes: readonly Vote[]): number {
  load(votes)
  return highestRate(0, 1, (rate) => slopeAt(rate / (1 - rate)) > 0)
}

/** Cells from -9 to 9 log-odds, or rates from 0.0001 to 0.9999. Cell `i` lies between edges `i` and `i + 1`. */
const CELLS = 18 / GRID_STEP
const EDGES = Float64Array.from({ length: CELLS + 1 }, (_, edge) => exp((edge - CELLS / 2) * GRID_STEP))
/** Cells with less than this share of the peak's mass are left out. */
const NEGLIGIBLE = 1e-4
const masses = new Float64Array(CELLS)

/** Close to e^-x for small x, falling as x rises, and several times quicker. */
function decay(x: number): number {
  const root = 1 / (x / 4 + Math.sqrt(1 + (x * x) / 16))
  return root * root * (root * root)
}

/** Fills `masses` from the cell `first` to `last`. `votes` includes the prior. */
function weigh(votes: readonly Vote[]): { first: number; last: number; total: number } {
  load(votes)
  // The density is log-concave, so its peak is where its slope turns, and it only falls from there.
  let peak = 0
  for (let end = CELLS - 1; peak < end; ) {
    const edge = (peak + end + 1) >> 1
    if (slopeAt(EDGES[edge] as number) > 0) peak = edge
    else end = edge - 1
  }
  let total = 1
  let first = peak
  let last = peak
  masses[peak] = 1
  for (let mass = 1; mass > NEGLIGIBLE && first > 0; total += mass) {
    mass *= decay(GRID_STEP * slopeAt(EDGES[first] as number))
    masses[--first] = mass
  }
  for (let mass = 1; mass > NEGLIGIBLE && last < CELLS - 1; total += mass) {
    mass *= decay(-GRID_STEP * slopeAt(EDGES[++last] as number))
    masses[last] = mass
  }
  return { first, last, total }
}

/** The rate at each of `levels`, which rise. */
export function quantiles(votes: readonly Vote[], levels: readonly number[]): number[] {
  const { first, last, total } = weigh(votes)
  let cell = first
  let below = 0
  return levels.map((level) => {
    while (cell < last && below + (masses[cell] as number) < level * total) below += masses[cell++] as number
    const part = clamp((level * total - below) / (masses[cell] as number), 0, 1)
    return rateOf((EDGES[cell] as number) * (1 - part) + (EDGES[cell + 1] as number) * part)
  })
}

/**
 * For each stake, the mean rate on work of `oddsRatio` when all that lies above it counts so many times over.
 * `stakesFor` is given the number of tasks that the posterior's width is worth, and its stakes must rise.
 */
export function expectiles(
  votes: readonly Vote[],
  oddsRatio: number,
  stakesFor: (tasks: number) => number[],
): number[] {
  const { first, last, total } = weigh(votes)
  const middle = oddsRatio * Math.sqrt((EDGES[1] as number) / (EDGES[0] as number))
  const rateAt = (cell: number): number => rateOf((EDGES[cell] as number) * middle)
  let [sum, squares] = [0, 0]
  for (let cell = first; cell <= last; cell++) {
    const part = (masses[cell] as number) * rateAt(cell)
    sum += part
    squares += part * rateAt(cell)
  }
  // The weight of the Beta distribution with this mean and variance.
  const tasks = (sum - squares) / Math.max(1e-12, squares - (sum * sum) / total)
  let [cell, massBelow, sumBelow] = [first, 0, 0]
  return stakesFor(tasks).map((stake) => {
    for (; ; cell++) {
      const value = (sumBelow + stake * (sum - sumBelow)) / (massBelow + stake * (total - massBelow))
      const rate = rateAt(cell)
      if (value <= rate || cell === last) return value
      massBelow += masses[cell] as number
      sumBelow += (masses[cell] as number) * rate
    }
  })
}
