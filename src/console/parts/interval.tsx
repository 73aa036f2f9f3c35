// A delegate's interval on a scale of 0 to 1, with its own claim beside it.
import type { VNode } from 'preact'
import type { Quality } from '../../protocol/rankings.ts'
import { score } from '../format.ts'
import { Legend } from './legend.tsx'

const percent = (value: number): string => `${value * 100}%`

export function Interval({ quality, claimed = null }: { quality: Quality | null; claimed?: number | null }): VNode {
  const measured = quality
    ? `Quality ${score(quality.estimate)}, between ${score(quality.low)} and ${score(quality.high)}`
    : 'No trust score'
  const text = claimed === null ? measured : `${measured}; it claims ${score(claimed)}`
  const excess = quality && claimed !== null ? claimed - quality.high : 0
  return (
    <div class="interval" role="img" aria-label={text} title={text}>
      {quality && (
        <>
          <i class="floor" style={{ width: percent(quality.low) }} />
          {excess > 0 && <i class="excess" style={{ left: percent(quality.high), width: percent(excess) }} />}
          <i class="range" style={{ left: percent(quality.low), width: percent(quality.high - quality.low) }} />
          <i class="estimate" style={{ left: percent(quality.estimate) }} />
        </>
      )}
      {claimed !== null && <i class="claim" style={{ left: percent(claimed) }} />}
    </div>
  )
}

export const IntervalLegend = (): VNode => (
  <Legend of={{ '90% interval; trust is its low end': 'range', 'Its own claim': 'claim' }} />
)
