// Puts benchmarks and routers' work on one scale: first each family as a whole, then each owner within its family.

import { compareText, groupBy } from './collections.ts'
import { consensus } from './consensus.ts'
import { bestOffset, easeOf, FIRM, LEAP, type Link } from './offset.ts'
import type { Cell, Members } from './panel.ts'
import { LIVE, type Scale } from './sources.ts'
import { sayOf, sumOf, type Weighted, weightedMedian } from './statistics.ts'

/** What it costs an owner to keep to the common scale while the rest of its family moves. */
const STAY = 1.5
/** What a move costs where one delegate is enough. */
const STEP = 2

type Group = [key: string, cells: Cell[]]

const isFirm = ({ weight }: Cell): boolean => weight >= FIRM

export class Difficulties {
  readonly #families = new Map<string, number>()
  /** By each scale's key. */
  readonly #scales = new Map<string, number>()
  readonly #islands = new Map<string, number>()
  readonly #members: Members
  /** Families that no chain of shared delegates ties to the first, and routers that share none with anyone. */
  readonly unlinked: { families: string[]; routers: string[] }

  constructor(members: Members) {
    this.#members = members
    const cells = [...members.values()].flat()
    const families = heaviestFirst(groupBy(cells, ({ scale }) => scale.family))
    // Attested families come first, so that scores mean the same as live work comes and goes.
    this.#placeFamilies(families.sort(([a], [b]) => Number(a === LIVE) - Number(b === LIVE)))
    const strays: Scale[] = []
    for (const [family, own] of families) {
      const scales = heaviestFirst(groupBy(own, ({ scale }) => scale.owner))
      // The lightest goes first: where only two differ, it is the one that moves.
      for (const [, cells] of scales.length > 1 ? scales.toReversed() : []) {
        this.#placeOwner(cells)
        if (family === LIVE && cells.every(this.#isAlone)) strays.push((cells[0] as Cell).scale)
      }
    }
    this.unlinked = {
      families: families
        .filter(([family, own]) => this.islandOf(family) > 0 && own.some(this.#isOnOneIsland))
        .map(([family]) => family),
      routers: strays.map(({ owner }) => owner).sort(),
    }
  }

  /** Families with the same number are tied by shared delegates. The first is 0. */
  islandOf(family: string): number {
    return this.#islands.get(family) ?? 0
  }

  readonly #isAlone = ({ delegate }: Cell): boolean => this.#members.get(delegate)?.length === 1

  readonly #isOnOneIsland = ({ delegate, scale }: Cell): boolean =>
    (this.#members.get(delegate) as Cell[]).every(
      (cell) => this.islandOf(cell.scale.family) === this.islandOf(scale.family),
    )

  /** The odds of success on `scale`, over those on the common scale. */
  easeOf(scale: Scale): number {
    return easeOf(this.#offsetOf(scale))
  }

  #offsetOf(scale: Scale): number {
    return this.#scales.get(scale.key) ?? this.#families.get(scale.family) ?? 0
  }

  /** Spreads from the heaviest family, through shared delegates, placing each against those already placed. */
  #placeFamilies(families: Group[]): void {
    const cellsOf = new Map(families)
    const islands = this.#islands
    for (const [root] of families) {
      if (islands.has(root)) continue
      const island = islands.size
      islands.set(root, island)
      const linked = [root]
      for (const family of linked) {
        const cells = cellsOf.get(family) as Cell[]
        this.#placeFamily(family, cells)
        for (const cell of cells.filter(isFirm).flatMap(({ delegate }) => this.#members.get(delegate) as Cell[])) {
          if (islands.has(cell.scale.family) || !isFirm(cell)) continue
          islands.set(cell.scale.family, island)
          linked.push(cell.scale.family)
        }
      }
      // Those that were reached early have more to be compared with now.
      for (const family of linked.length > 2 ? linked.slice(1) : [])
        this.#placeFamily(family, cellsOf.get(family) as Cell[])
      this.#centre(linked, cellsOf)
    }
  }

  #placeFamily(family: string, cells: Cell[]): void {
    const delegates = groupBy(cells, ({ delegate }) => delegate)
    const links = this.#links(delegates, (all) =>
      all.filter(({ scale }) => scale.family !== family && this.#families.has(scale.family)),
    )
    // One shared delegate cannot tell a hard scale from a wrong result. It is believed only where a benchmark has
    // delegates that took no other, since they must be compared with the rest somehow.
    const tookNoOther = ({ delegate }: Cell): boolean =>
      (this.#members.get(delegate) as Cell[]).every(({ scale }) => scale.family === family || scale.family === LIVE)
    const leap = family !== LIVE && delegates.size > 1 && cells.some(tookNoOther) ? STEP : LEAP
    this.#families.set(family, links.length > 0 ? bestOffset(links, (offset) => (offset === 0 ? 0 : leap)) : 0)
  }

  /** Makes the common scale the median issuer's, so that no one issuer sets the level of everyone's scores. */
  #centre(linked: string[], cellsOf: Map<string, Cell[]>): void {
    const attested = linked.filter((family) => family !== LIVE).flatMap((family) => cellsOf.get(family) as Cell[])
    const offsets = [...groupBy(attested, ({ scale }) => scale.owner).values()].map((cells): Weighted => {
      return [weightedMedian(cells.map((cell) => [this.#offsetOf(cell.scale), sayOf(cell)])), 1]
    })
    const centre = offsets.length > 2 ? Math.trunc(weightedMedian(offsets)) : 0
    for (const family of linked) this.#families.set(family, (this.#families.get(family) as number) - centre)
  }

  /** An owner's own offset. A router is compared with attestations where there are any, and an issuer only with them. */
  #placeOwner(cells: Cell[]): void {
    const { scale } = cells[0] as Cell
    const isLive = scale.family === LIVE
    const links = this.#links(
      groupBy(cells.filter(isFirm), ({ delegate }) => delegate),
      (all) => {
        const others = all.filter((cell) => cell.scale.key !== scale.key)
        const attested = others.filter((cell) => cell.scale.family !== LIVE)
        return isLive && attested.length === 0 ? others : attested
      },
    )
    const usual = this.#offsetOf(scale)
    if (links.length < (isLive && usual !== 0 ? 1 : 2)) return
    const costOf = (offset: number): number => (offset === usual ? 0 : offset === 0 && isLive ? STAY : LEAP)
    const offset = bestOffset(links, costOf)
    if (offset !== usual) this.#scales.set(scale.key, offset)
  }

  #links(delegates: Map<string, Cell[]>, referenceIn: (all: readonly Cell[]) => Cell[]): Link[] {
    const links: Link[] = []
    for (const [delegate, cells] of delegates) {
      const others = referenceIn(this.#members.get(delegate) as Cell[])
      if (others.length === 0) continue
      links.push({
        seen: consensus(cells.map(({ mean, weight }) => ({ mean, weight, ease: 1 }))),
        expected: consensus(
          others.map(({ mean, weight, scale }) => ({ mean, weight, ease: easeOf(this.#offsetOf(scale)) })),
        ),
      })
    }
    return links
  }
}

function heaviestFirst(groups: Map<string, Cell[]>): Group[] {
  const weighed = [...groups].map((group) => ({ group, say: sumOf(group[1], sayOf) }))
  return weighed.sort((a, b) => b.say - a.say || compareText(a.group[0], b.group[0])).map(({ group }) => group)
}
