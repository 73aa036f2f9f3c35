// Counts of requests. Labels are operation names and statuses, so no caller can make more of them.
// Not prom-client: loading it adds 40 to 60 ms, over a tenth, to each start, and counting takes it 20 times as long.
import { metricFamily } from '../registry/operations/service/health.ts'

const BUCKETS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 1000, 5000, Number.POSITIVE_INFINITY]

interface Series {
  statuses: Map<number, number>
  buckets: Float64Array
  ms: number
}

function histogram(operation: string, { buckets, ms }: Series): string[] {
  let count = 0
  const cumulative = BUCKETS_MS.map((bound, place) => {
    count += buckets[place] as number
    return `_bucket{operation="${operation}",le="${Number.isFinite(bound) ? bound / 1000 : '+Inf'}"} ${count}`
  })
  return [...cumulative, `_sum{operation="${operation}"} ${ms / 1000}`, `_count{operation="${operation}"} ${count}`]
}

export class RequestMetrics {
  readonly #series = new Map<string, Series>()

  count(operation: string, status: number, ms: number): void {
    let series = this.#series.get(operation)
    if (!series) {
      series = { statuses: new Map(), buckets: new Float64Array(BUCKETS_MS.length), ms: 0 }
      this.#series.set(operation, series)
    }
    series.statuses.set(status, (series.statuses.get(status) ?? 0) + 1)
    const place = BUCKETS_MS.findIndex((bound) => ms <= bound)
    series.buckets[place] = (series.buckets[place] as number) + 1
    series.ms += ms
  }

  render(): string {
    const all = [...this.#series]
    const counts = all.flatMap(([operation, { statuses }]) =>
      [...statuses].map(([status, count]) => `{operation="${operation}",status="${status}"} ${count}`),
    )
    const durations = all.flatMap(([operation, series]) => histogram(operation, series))
    return (
      metricFamily('vouchlog_requests_total', 'counter', 'Requests answered.', counts) +
      metricFamily('vouchlog_request_duration_seconds', 'histogram', 'Time to answer a request.', durations)
    )
  }
}
