// What each delegate costs on the asker's work: its own latest calls, beside what others measured.
import ln from '@stdlib/math-base-special-ln'
import { capped, median, type Weighted } from '../arithmetic.ts'
import { COST_PRIOR } from '../constants.ts'
import type { Measured } from './abilities.ts'

/** The asker's calls in cascades, or else its owner's other calls. */
function callsOf({ evidence: { ownCost, count }, record }: Measured): { priced: number; usd: number } {
  if (record?.priced) return record
  const priced = ownCost === null ? 0 : Math.max(1, count)
  return { priced, usd: priced * (ownCost ?? 0) }
}

/** How many times dearer the asker's work is than others'. One delegate alone cannot move it, since its price may have changed. */
function dearnessOf(delegates: readonly Measured[]): number {
  const ratios: Weighted[] = [[1, COST_PRIOR]]
  for (const delegate of delegates) {
    const [{ cost }, { usd, priced }] = [delegate.evidence, callsOf(delegate)]
    if (cost && priced) ratios.push([usd / priced / cost, capped(priced, COST_PRIOR)])
  }
  return median(ratios)
}

/** Null where no trusted source has measured a cost. */
export function estimateCosts(delegates: readonly Measured[]): (number | null)[] {
  const dearness = dearnessOf(delegates)
  return delegates.map((delegate) => {
    const [{ cost, ownCost }, { usd, priced }] = [delegate.evidence, callsOf(delegate)]
    const prior = cost === null ? ownCost : cost * dearness
    if (prior === null || !priced) return prior
    // A price that the asker's own calls contradict loses its weight, as it would under a prior with heavy tails.
    const gap = usd === 0 && prior === 0 ? 0 : ln(usd / priced / prior)
    const weight = COST_PRIOR / (1 + priced * gap * gap)
    return (usd + weight * prior) / (priced + weight)
  })
}
