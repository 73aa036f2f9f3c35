// A delegate's sampled trust scores and its events, in one order.
import type { TrustEvent, TrustPoint } from '../protocol/routes/console.ts'
import type { Reply } from '../protocol/routes/index.ts'

export type Moment = Pick<TrustPoint, 'at' | 'log_size'>

export interface TimelineRow extends TrustPoint {
  /** If not, it is there for its events alone, and its quality is unknown. */
  isSampled: boolean
  events: TrustEvent[]
}

export const inLogOrder = (a: Moment, b: Moment): number =>
  a.log_size - b.log_size || Date.parse(a.at) - Date.parse(b.at)

export function timelineOf({ points, events }: Reply<'trustHistory'>): TimelineRow[] {
  const rows = points.map((point): TimelineRow => ({ ...point, isSampled: true, events: [] }))
  for (const event of events) {
    const row = rows.find((one) => inLogOrder(one, event) === 0)
    if (row) row.events.push(event)
    else rows.push({ at: event.at, log_size: event.log_size, quality: null, isSampled: false, events: [event] })
  }
  return rows.sort(inLogOrder)
}
