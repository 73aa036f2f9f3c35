// How much easier each owner's work is than the scale on which scores are given.
import exp from '@stdlib/math-base-special-exp'
import { remembered } from '../collections.ts'
import { medians } from './arithmetic.ts'
import type { Census } from './census.ts'
import { GRID_STEP } from './constants.ts'
import { fitOffsets } from './fit.ts'
import { LIVE, type Scale } from './owners.ts'
import type { Panel } from './panel.ts'

/** Offsets are rounded to this, so that most reports leave other delegates' scores as they were. */
const RESOLUTION = GRID_STEP / 4

export class Scales {
  readonly census: Census
  readonly panel: Panel
  /** The family on whose scale scores are given. */
  readonly anchor: string | undefined
  /** Where there are several benchmarks, those that nothing links to other evidence, by name. */
  readonly unlinkedBenchmarks: readonly string[]
  readonly #offsets: Map<string | Scale, number>
  readonly #origin: number
  readonly #oddsRatios = new Map<Scale, number>()

  constructor(census: Census, panel: Panel, pinned?: string) {
    this.census = census
    this.panel = panel
    this.anchor = census.anchor(pinned)
    this.#offsets = fitOffsets([...panel.members.values()], this.anchor ?? LIVE)
    this.#origin = this.anchor === undefined ? 0 : this.#originOf(this.anchor)
    const benchmarks = [...census.families.keys()].filter((family) => family !== LIVE)
    this.unlinkedBenchmarks = benchmarks.length > 1 ? benchmarks.filter((name) => !this.isLinked(name)).sort() : []
  }

  /** In log-odds. Work that no two delegates link to any other is taken at face value. */
  offsetOf(scale: Scale): number {
    if (!this.isLinked(scale) && !this.isLinked(scale.family) && (scale.family !== this.anchor || scale.family === LIVE)) return 0
    return Math.round((this.#fitted(scale) - this.#origin) / RESOLUTION) * RESOLUTION
  }

  oddsRatioOf(scale: Scale): number {
    return this.#oddsRatios.get(scale) ?? remembered(this.#oddsRatios, scale, () => exp(this.offsetOf(scale)))
  }

  isLinked(key: string | Scale): boolean {
    return this.#offsets.has(key)
  }

  #fitted(scale: Scale): number {
    return (this.#offsets.get(scale.family) ?? 0) + (this.#offsets.get(scale) ?? 0)
  }

  /** The median of the anchor's owners, so that none sets everyone's level. Between two, it is the one enrolled first. */
  #originOf(anchor: string): number {
    const cells = [...this.panel.members.values()].flat().filter(({ scale }) => scale.family === anchor && this.isLinked(scale))
    const scales = [...new Set(cells.sort((a, b) => a.enrolled - b.enrolled).map(({ scale }) => scale))]
    const levels = scales.map((scale) => this.#fitted(scale))
    const middle: number[] = levels.length > 0 ? medians(levels.map((level) => [level, 1])) : []
    return levels.find((level) => middle.includes(level)) ?? 0
  }
}
