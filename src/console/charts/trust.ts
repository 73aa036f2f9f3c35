// Trust over time, with the events that moved it.
import { areaY, dot, lineY, pointerX, ruleX } from '@observablehq/plot'
import type { TrustEvent, TrustPoint } from '../../protocol/routes/console.ts'
import type { Reply } from '../../protocol/routes/index.ts'
import { type TimelineRow, timelineOf } from '../../read-models/trust-timeline.ts'
import { dateTime, label, score } from '../format.ts'
import { EVENT_TONES } from './events.ts'
import { frame, type Tip } from './frame.ts'
import { names } from './names.ts'

const x = ({ at }: { at: string }): Date => new Date(at)
const low = ({ quality }: TrustPoint): number | undefined => quality?.low
const high = ({ quality }: TrustPoint): number | undefined => quality?.high

const colour = ({ kind }: TrustEvent): string => `var(--${EVENT_TONES[kind][1]})`

/** Adds a point where a score is lost or unknown, because the line would otherwise end at the point before. */
const heldUntilLost = (points: TrustPoint[]): TrustPoint[] =>
  points.flatMap((point, place) => {
    const before = points[place - 1]?.quality
    return before && !point.quality ? [{ ...point, quality: before }, point] : point
  })

function tipOf(row: TimelineRow): ReturnType<Tip<TimelineRow>> {
  const { at, quality, isSampled, events } = row
  const lacking = isSampled ? 'No trust score' : 'Not sampled'
  const standing = quality ? `Trust ${score(quality.low)}, quality ${score(quality.estimate)}` : lacking
  return { x: x(row), lines: [dateTime(at), standing, ...events.map(({ summary }) => summary)] }
}

export function trustChart(history: Reply<'trustHistory'>, width: number): Element {
  const { points, events } = history
  const rows = timelineOf(history)
  const marked = events.filter(({ kind }) => kind !== 'attestation')
  const nameOf = ({ kind, detail }: TrustEvent): string => (['version', 'source'].includes(kind) ? detail : label(kind))
  const held = heldUntilLost(rows)
  const step = { x, curve: 'step-after' } as const
  const marks = [
    areaY(held, { ...step, y1: low, y2: high, fill: 'var(--accent)', fillOpacity: 0.18 }),
    lineY(held, { ...step, y: low, stroke: 'var(--accent)', strokeWidth: 2.5 }),
    dot(points.slice(-1), { x, y: low, fill: 'var(--accent)', r: 4.5 }),
    ruleX(marked, { x, stroke: colour, strokeDasharray: '4 3', strokeWidth: 1.5 }),
    dot(events, { x, y: 0, fill: colour, symbol: 'triangle', r: 4, dy: -4 }),
    names(marked.toReversed(), nameOf, width, { x, y: () => 1, fill: colour }),
    dot(rows, pointerX({ x, y: (point) => low(point) ?? 0, r: 5, stroke: 'var(--text)' })),
  ]
  const y = { domain: [0, 1], label: 'Quality', grid: true, ticks: 5 }
  return frame(width, { x: { type: 'utc', label: null, ticks: width / 130, inset: 8 }, y, marks }, tipOf)
}
