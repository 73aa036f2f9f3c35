// Quality against cost.
import { dot, line, pointer, ruleX, text, tip } from '@observablehq/plot'
import type { Quality } from '../../protocol/rankings.ts'
import { cost, score } from '../format.ts'
import { frame, TIP } from './frame.ts'

export interface CostPoint extends Quality {
  id: string
  usd: number
  /** No other is both cheaper and better. */
  isEfficient: boolean
}

/** With more points, or less room, names would cover each other. */
const PIXELS_PER_NAME = 100

export function costChart(points: CostPoint[], width: number, open: (id: string) => void): Element {
  const efficient = points.filter(({ isEfficient }) => isEfficient)
  const colour = ({ isEfficient }: CostPoint): string => (isEfficient ? 'var(--accent)' : 'var(--faint)')
  const at = { x: 'usd', y: 'estimate' }
  const title = ({ id, estimate, usd }: CostPoint): string => `${id}\nQuality ${score(estimate)} at ${cost(usd)} a call`
  const named = points.length * PIXELS_PER_NAME <= width ? points : []
  // A logarithmic scale has no place for what is free.
  const type = points.every(({ usd }) => usd > 0) ? 'log' : 'sqrt'
  const chart: Element & { value?: CostPoint } = frame(width, {
    x: {
      type,
      label: 'Cost per call',
      ticks: width / 160,
      tickFormat: type === 'log' ? '$~f' : cost,
      grid: true,
      inset: named.length > 0 ? 60 : 20,
    },
    y: { label: 'Quality', grid: true, nice: true, ticks: 5 },
    marks: [
      ruleX(points, { x: 'usd', y1: 'low', y2: 'high', stroke: colour, strokeOpacity: 0.45, strokeWidth: 2 }),
      line(efficient, { ...at, stroke: 'var(--accent)', strokeDasharray: '4 4' }),
      dot(points, { ...at, fill: colour, r: 5, stroke: 'var(--surface)' }),
      text(named, { x: 'usd', y: 'high', text: 'id', dy: -10, lineWidth: 12, textOverflow: 'ellipsis-middle' }),
      tip(points, pointer({ ...at, ...TIP, title })),
    ],
  })
  chart.addEventListener('click', (event) => {
    // A finger has no hover, so its tap shows the name instead.
    if (chart.value && (event as PointerEvent).pointerType === 'mouse') open(chart.value.id)
  })
  return chart
}
