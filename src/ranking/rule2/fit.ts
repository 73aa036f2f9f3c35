// Fits each family's difficulty, and each owner's within it, to the delegates that they share.
import exp from '@stdlib/math-base-special-exp'
import { groupsOf, remembered, sumOf } from '../collections.ts'
import { capped, clamp } from './arithmetic.ts'
import type { Cell } from './census.ts'
import { FIT_PULL, FIT_ROUNDS, OFFSET_SD } from './constants.ts'
import type { Scale } from './owners.ts'

/** An ability or an offset. A cell's log-odds are the sum of three: its delegate's, its family's and its owner's. */
class Parameter {
  logOdds = 0
  odds = 1
  readonly links: Link[] = []

  /** One Newton step on the bounded likelihood of its cells, and a normal prior of this precision. */
  improve(centre: number, precision: number): void {
    let slope = precision * (centre - this.logOdds)
    let curvature = precision
    for (const { mean, weight, ability, family, owner } of this.links) {
      const rate = 1 - 1 / (1 + ability.odds * family.odds * owner.odds)
      const free = weight * (mean - rate)
      const share = Math.abs(free) > FIT_PULL ? FIT_PULL / Math.abs(free) : 1
      slope += share * free
      // The floor keeps steps short where a rate is near 0 or 1, and the quadratic is a poor guide.
      curvature += share * weight * Math.max(0.02, rate * (1 - rate))
    }
    this.logOdds += clamp(slope / curvature, -1, 1)
    this.odds = exp(this.logOdds)
  }
}

interface Link {
  mean: number
  weight: number
  ability: Parameter
  family: Parameter
  owner: Parameter
}

/** Offsets are keyed by a family's name or by an owner's scale. Any that is absent is 0. */
export type Offsets = Map<string | Scale, number>

/** `rows` holds each delegate's cells. A family that is expected to differ from none is as hard as `anchor`. */
export function fitOffsets(rows: Iterable<readonly Cell[]>, anchor: string): Offsets {
  const abilities: Parameter[] = []
  const families = new Map<string, Parameter>([[anchor, new Parameter()]])
  const owners = new Map<Scale, Parameter>()
  const ties = new Map<Parameter, Tie[]>()
  for (const cells of rows) {
    const ability = new Parameter()
    abilities.push(ability)
    for (const { scale, mean, weight } of cells) {
      const family = remembered(families, scale.family, () => new Parameter())
      ability.links.push({ mean, weight, ability, family, owner: remembered(owners, scale, () => new Parameter()) })
    }
    for (const level of ['family', 'owner'] as const) {
      for (const tie of tiesOf(ability.links, level)) remembered(ties, tie.offset, (): Tie[] => []).push(tie)
    }
  }
  for (const [offset, own] of ties) link(offset, own)

  const base = families.get(anchor) as Parameter
  const precision = 1 / (OFFSET_SD * OFFSET_SD)
  for (let round = 0; round < FIT_ROUNDS; round++) {
    for (const ability of abilities) ability.improve(0, 0)
    for (const family of families.values()) family.improve(family === base ? 0 : base.logOdds, precision)
    for (const owner of owners.values()) owner.improve(0, precision)
  }
  const offsets: Offsets = new Map()
  for (const [name, { logOdds, links }] of families) if (links.length > 0) offsets.set(name, logOdds - base.logOdds)
  for (const [scale, { logOdds, links }] of owners) if (links.length > 0) offsets.set(scale, logOdds)
  return offsets
}

/** One delegate's cells under an offset, and how firmly they tie it to that delegate's other cells. */
interface Tie {
  offset: Parameter
  links: Link[]
  strength: number
}

function tiesOf(links: Link[], level: 'family' | 'owner'): Tie[] {
  const groups = groupsOf(links, (link) => link[level])
  const total = sumOf(links, ({ weight }) => weight)
  return (groups.length > 1 ? groups : []).map((own) => {
    const weight = sumOf(own, (link) => link.weight)
    return { offset: (own[0] as Link)[level], links: own, strength: capped(weight, total - weight) }
  })
}

/** One delegate cannot tell hard work from a bad result, so none counts for more than the second strongest. */
function link(offset: Parameter, ties: Tie[]): void {
  const second = ties.map(({ strength }) => strength).sort((a, b) => b - a)[1]
  if (!second) return
  for (const { links, strength } of ties) {
    for (const { mean, weight, ability, family, owner } of links)
      offset.links.push({ mean, weight: weight * Math.min(1, second / strength), ability, family, owner })
  }
}
