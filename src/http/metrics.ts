// Prometheus's text format, written by hand. prom-client would add 40 to 60 ms, over a tenth, to each start, and takes
// 20 times as long to count a request.
import type { Registry } from '../registry/registry.ts'
import { isListed } from '../state/parties/parties.ts'

const BUCKETS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 1000, 5000, Number.POSITIVE_INFINITY]

interface Series {
  statuses: Map<number, number>
  buckets: Float64Array
  ms: number
}

/** A sample is what follows the family's name on a line. */
export function family(name: string, type: string, help: string, samples: string[]): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${samples.map((sample) => `${name}${sample}\n`).join('')}`
}

export const gauge = (name: string, help: string, value: number): string => family(name, 'gauge', help, [` ${value}`])

function histogram(operation: string, { buckets, ms }: Series, boundsMs: number[]): string[] {
  let count = 0
  const cumulative = boundsMs.map((bound, bucket) => {
    count += buckets[bucket] as number
    return `_bucket{operation="${operation}",le="${Number.isFinite(bound) ? bound / 1000 : '+Inf'}"} ${count}`
  })
  return [...cumulative, `_sum{operation="${operation}"} ${ms / 1000}`, `_count{operation="${operation}"} ${count}`]
}

/** The labels are operation names and statuses, so no caller can add a series. */
export class Metrics {
  readonly #series = new Map<string, Series>()
  /** By kind of item and its fate, with a space between. */
  readonly #telemetry = new Map<string, number>()
  readonly #boundsMs: number[]

  constructor(boundsMs = BUCKETS_MS) {
    this.#boundsMs = boundsMs
  }

  count(operation: string, status: number, ms: number): void {
    let series = this.#series.get(operation)
    if (!series) {
      series = { statuses: new Map(), buckets: new Float64Array(this.#boundsMs.length), ms: 0 }
      this.#series.set(operation, series)
    }
    series.statuses.set(status, (series.statuses.get(status) ?? 0) + 1)
    const bucket = this.#boundsMs.findIndex((bound) => ms <= bound)
    series.buckets[bucket] = (series.buckets[bucket] as number) + 1
    series.ms += ms
  }

  countTelemetry(counts: ReadonlyMap<string, number>): void {
    for (const [labels, count] of counts) this.#telemetry.set(labels, (this.#telemetry.get(labels) ?? 0) + count)
  }

  renderRequests(prefix: string): string {
    const all = [...this.#series]
    const counts = all.flatMap(([operation, { statuses }]) =>
      [...statuses].map(([status, count]) => `{operation="${operation}",status="${status}"} ${count}`),
    )
    const durations = all.flatMap(([operation, series]) => histogram(operation, series, this.#boundsMs))
    return [
      family(`${prefix}_requests_total`, 'counter', 'Requests answered.', counts),
      family(`${prefix}_request_duration_seconds`, 'histogram', 'Time to answer a request.', durations),
    ].join('')
  }

  render({ state, ledger, checkpoints }: Registry): string {
    const telemetry = [...this.#telemetry].map(
      ([labels, count]) => `{item="${labels.replace(' ', '",outcome="')}"} ${count}`,
    )
    return [
      gauge('vouchlog_log_entries', 'Entries in the log.', state.size),
      gauge('vouchlog_checkpoint_entries', 'Entries under the last checkpoint signed here.', checkpoints.size),
      gauge('vouchlog_last_entry_timestamp_seconds', 'When the last entry was logged.', state.at / 1000),
      gauge('vouchlog_waiting_items', 'Items accepted and not yet in a commit.', ledger.waiting),
      gauge(
        'vouchlog_parties',
        'Enrolled parties and registered delegates.',
        state.parties.values.filter(isListed).length,
      ),
      this.renderRequests('vouchlog'),
      family('vouchlog_otlp_items_total', 'counter', 'Spans, evaluations and log records received.', telemetry),
    ].join('')
  }
}
