// How much easier each owner's work is than the scale on which scores are given.
import exp from '@stdlib/math-base-special-exp'
import { remembered } from '../../collections.ts'
import { medians } from '../arithmetic.ts'
import { GRID_STEP, THIN } from '../constants.ts'
import { LIVE, type Scale } from '../evidence/owners.ts'
import type { Coverage } from './coverage.ts'
import { type Fitted, familyOf, fitOffsets, type Offset } from './fit.ts'
import type { FitSample, Row } from './fit-sample.ts'
import { UnlinkedSets } from './unlinked-sets.ts'

/** Offsets are rounded to this, so that most reports leave other delegates' scores as they were. */
const RESOLUTION = GRID_STEP / 4

export class Scales {
  readonly coverage: Coverage
  readonly sample: FitSample
  /** The family on whose scale scores are given. */
  readonly anchor: string | undefined
  /** Where there are several benchmarks, those that only thin evidence links to any other work, by name. */
  readonly looseBenchmarks: readonly string[]
  readonly unlinkedSets: UnlinkedSets
  readonly #offsets: Map<Offset, Fitted>
  /** The fitted offset that counts as zero, and the families that are measured against it. */
  readonly #origin: number
  readonly #tied: Set<Offset>
  readonly #oddsRatios = new Map<Scale, number>()

  constructor(coverage: Coverage, sample: FitSample, pinned?: string) {
    this.coverage = coverage
    this.sample = sample
    this.anchor = coverage.anchor(pinned)
    const { rows } = sample
    const anchor = this.anchor ?? LIVE
    this.#offsets = fitOffsets(rows, anchor)
    const origin = this.#medianOwner(rows, anchor)
    this.#origin = origin ? this.#fitted(origin) : 0
    this.#tied = this.#tiedTo(origin ? familyOf({ scale: origin }) : anchor, rows)
    this.unlinkedSets = new UnlinkedSets(coverage, (family) => this.#tiedTo(family, rows))
    const benchmarks = [...coverage.families.keys()].filter((family) => family !== LIVE)
    const isLoose = (benchmark: string): boolean => (this.#offsets.get(benchmark)?.strength ?? 0) <= THIN
    this.looseBenchmarks = benchmarks.length > 1 ? benchmarks.filter(isLoose).sort() : []
  }

  /** In log-odds. Work that is not tied to the anchor is taken, on average, at face value. */
  offsetOf(scale: Scale): number {
    const offset = this.#fitted(scale) - (this.isTied(scale) ? this.#origin : 0)
    return Math.round(offset / RESOLUTION) * RESOLUTION
  }

  oddsRatioOf(scale: Scale): number {
    return this.#oddsRatios.get(scale) ?? remembered(this.#oddsRatios, scale, () => exp(this.offsetOf(scale)))
  }

  /** Whether it is the anchor's work, or a chain of fitted offsets leads from it to the anchor's. */
  isTied(scale: Scale): boolean {
    return this.#tied.has(familyOf({ scale }))
  }

  #fitted(scale: Scale): number {
    return (this.#offsets.get(scale.family)?.logOdds ?? 0) + (this.#offsets.get(scale)?.logOdds ?? 0)
  }

  /** Of the anchor's linked owners, so that none sets everyone's level. Between two, it is the one enrolled first. */
  #medianOwner(rows: Row[], anchor: string): Scale | undefined {
    const cells = rows
      .flatMap((row) => row.cells)
      .filter(({ scale }) => scale.family === anchor && this.#offsets.has(scale))
    const scales = [...new Set(cells.sort((a, b) => a.enrolled - b.enrolled).map(({ scale }) => scale))]
    const middle: number[] = scales.length > 0 ? medians(scales.map((scale) => [this.#fitted(scale), 1])) : []
    return scales.find((scale) => middle.includes(this.#fitted(scale)))
  }

  /** The connected component of `start`, where a model joins all the linked families that it took. */
  #tiedTo(start: Offset, rows: Row[]): Set<Offset> {
    const joined = rows.map(({ cells }) => cells.map(familyOf).filter((family) => this.#offsets.has(family)))
    const tied = new Set([start])
    for (let size = 0; size < tied.size; ) {
      size = tied.size
      for (const families of joined) {
        if (families.some((family) => tied.has(family))) for (const family of families) tied.add(family)
      }
    }
    return tied
  }
}
