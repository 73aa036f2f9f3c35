// Quality against cost.
import { dot, line, pointer, ruleX, tip } from '@observablehq/plot'
import type { Quality } from '../../protocol/rankings.ts'
import { cost, score } from '../format.ts'
import { frame, TIP } from './frame.ts'

export interface Offer extends Quality {
  id: string
  usd: number
  /** No other is both cheaper and better. */
  isEfficient: boolean
}

export function costChart(offers: Offer[], width: number, open: (id: string) => void): Element {
  const efficient = offers.filter(({ isEfficient }) => isEfficient)
  const colour = ({ isEfficient }: Offer): string => (isEfficient ? 'var(--accent)' : 'var(--faint)')
  const at = { x: 'usd', y: 'estimate' }
  const title = ({ id, estimate, usd }: Offer): string => `${id}\nQuality ${score(estimate)} at ${cost(usd)} a call`
  // A logarithmic scale has no place for what is free.
  const type = offers.every(({ usd }) => usd > 0) ? 'log' : 'sqrt'
  const chart: Element & { value?: Offer } = frame(width, {
    x: {
      type,
      label: 'Cost per call',
      ticks: width / 160,
      tickFormat: type === 'log' ? '$~f' : cost,
      grid: true,
      inset: 20,
    },
    y: { label: 'Quality', grid: true, nice: true, ticks: 5 },
    marks: [
      ruleX(offers, { x: 'usd', y1: 'low', y2: 'high', stroke: colour, strokeOpacity: 0.45, strokeWidth: 2 }),
      line(efficient, { ...at, stroke: 'var(--accent)', strokeDasharray: '4 4' }),
      dot(offers, { ...at, fill: colour, r: 5, stroke: 'var(--surface)' }),
      tip(offers, pointer({ ...at, ...TIP, title })),
    ],
  })
  chart.addEventListener('click', (event) => {
    // A finger has no hover, so its tap shows the name instead.
    if (chart.value && (event as PointerEvent).pointerType === 'mouse') open(chart.value.id)
  })
  return chart
}
