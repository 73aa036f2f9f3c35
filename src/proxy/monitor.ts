// The proxy's metrics and log lines. They hold ids and the proxy's own codes, and never a message, which might quote a
// prompt, an answer or a key.
import type { Attempt, Work } from '../client/routing/task.ts'
import type { Logger } from '../http/logger.ts'
import { family, gauge, Metrics } from '../http/metrics.ts'

const BUCKETS_MS = [5, 25, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000, Number.POSITIVE_INFINITY]

const COUNTERS = {
  attempts: 'Calls to delegates, by how they ended.',
  undecided_attempts: 'Calls to delegates that were made without a decision, because the registry was down.',
  tokens: 'Tokens that delegates counted.',
  cost_usd: 'What those tokens cost at the configured prices.',
  judgements: 'Answers that were drawn for a judge.',
  lost_reports: 'Reports and scores that the registry refused, or that could not wait any longer.',
}
type Counter = keyof typeof COUNTERS

/** Ids hold no control characters, so JSON escapes them as Prometheus does. */
const labelsOf = (skill: string, delegate: string): string =>
  `skill=${JSON.stringify(skill)},delegate=${JSON.stringify(delegate)}`

export class Monitor {
  openCalls = 0
  lostReports = 0
  readonly #logger: Logger | undefined
  readonly #requests = new Metrics(BUCKETS_MS)
  readonly #counts = new Map<Counter, Map<string, number>>()

  constructor(logger?: Logger) {
    this.#logger = logger
  }

  answered(operation: string, status: number, ms: number, code?: string): void {
    this.#requests.count(operation, status, ms)
    const level = status >= 500 ? 'error' : status >= 400 ? 'warn' : 'debug'
    this.#logger?.log(level, 'request', () => ({ operation, status, ms: Math.round(ms * 10) / 10, code }))
  }

  attempted(skill: string, { task_id, delegate_id, decision, error }: Attempt): void {
    const labels = labelsOf(skill, delegate_id)
    this.#add('attempts', `${labels},result="${error?.code ?? 'ANSWERED'}"`, 1)
    if (!decision) this.#add('undecided_attempts', labels, 1)
    if (!error || error.code === 'ABORTED') return
    const { code, status } = error
    this.#logger?.log('warn', 'a delegate failed', () => ({ task_id, skill, delegate_id, code, status }))
  }

  used(skill: string, delegate: string, { tokens_used = 0, cost_usd = 0 }: NonNullable<Work['usage']>): void {
    const labels = labelsOf(skill, delegate)
    this.#add('tokens', labels, tokens_used)
    this.#add('cost_usd', labels, cost_usd)
  }

  judged(skill: string, result: 'scored' | 'abstained' | 'failed' | 'skipped', code?: string): void {
    this.#add('judgements', `skill=${JSON.stringify(skill)},result="${result}"`, 1)
    if (code) this.#logger?.log('warn', 'a judge failed', () => ({ skill, code }))
  }

  lost(router: string, count: number, error: unknown): void {
    this.lostReports += count
    this.#add('lost_reports', `router=${JSON.stringify(router)}`, count)
    this.#logger?.log('error', 'reports were lost', () => ({ router, count, code: (error as { code?: string }).code }))
  }

  fault(error: unknown): void {
    const { name, message = '', stack = '' } = error as Error
    this.#logger?.log('error', 'the proxy failed', () => ({
      name,
      stack: stack.replace(message, '').match(/^ +at .*/gm),
    }))
  }

  render(): string {
    const counters = Object.entries(COUNTERS).map(([name, help]) => {
      const samples = [...(this.#counts.get(name as Counter) ?? [])].map(([labels, count]) => `{${labels}} ${count}`)
      return family(`vouchlog_proxy_${name}_total`, 'counter', help, samples)
    })
    const open = gauge('vouchlog_proxy_open_calls', 'Calls in progress.', this.openCalls)
    return [open, ...counters, this.#requests.renderRequests('vouchlog_proxy')].join('')
  }

  #add(counter: Counter, labels: string, amount: number): void {
    const series = this.#counts.get(counter) ?? new Map<string, number>()
    this.#counts.set(counter, series.set(labels, (series.get(labels) ?? 0) + amount))
  }
}
