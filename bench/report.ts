import { type Load, type Measured, runLoad } from './load.ts'

export const SECONDS = Number(process.env.BENCH_SECONDS ?? 4)

const WARM_UP_SECONDS = 3

const figure = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 })

export function heading(title: string): void {
  console.log(`\n### ${title}\n\n| Work | Measured | Against | Target | Generator |\n|---|---:|---:|---:|---:|`)
}

export interface Baseline {
  name: string
  perSecond: number
}

export function reportRate(
  work: string,
  perSecond: number,
  baseline?: Baseline,
  target?: number,
  generator?: number,
): void {
  const ratio = baseline && perSecond / baseline.perSecond
  const against = ratio ? `${figure(ratio)}× ${baseline.name}` : ''
  const verdict = target && ratio ? `${target}×${ratio < target ? ', missed' : ''}` : ''
  const share = generator === undefined ? '' : `${Math.round(generator * 100)}%`
  console.log(`| ${work} | ${figure(perSecond)}/s | ${against} | ${verdict} | ${share} |`)
}

export function reportAmount(work: string, amount: number, unit: string, limit?: number): void {
  const verdict = limit === undefined ? '' : `under ${figure(limit)} ${unit}${amount < limit ? '' : ', missed'}`
  console.log(`| ${work} | ${figure(amount)} ${unit} | | ${verdict} | |`)
}

export interface Trial extends Omit<Load, 'seconds' | 'request'> {
  /** Makes one request. */
  make(): Uint8Array
  /** Requests are made beforehand, and reads may then be sent again and again; a write is sent once. */
  reads?: number
  /** How many items each request carries. */
  items?: number
}

/** Warms the server up, then measures. Requests are prepared first, so that the generator only sends. */
export async function measure({ make, reads, items = 1, ...load }: Trial): Promise<Measured> {
  const prepare = (count: number): Uint8Array[] => Array.from({ length: Math.ceil(count) }, make)
  const pool = reads ? prepare(reads) : undefined
  const run = (seconds: number, count: number): Promise<Measured> => {
    const requests = pool ?? prepare(count)
    return runLoad({ ...load, seconds, request: (n) => requests[pool ? n % pool.length : n] })
  }
  const first = await run(1, 128 + 8000 / items)
  const warm = await run(WARM_UP_SECONDS - 1, first.perSecond * WARM_UP_SECONDS)
  const measured = await run(SECONDS, warm.perSecond * SECONDS * 1.5)
  return { ...measured, perSecond: measured.perSecond * items }
}

export async function trial(work: string, load: Trial, baseline?: Baseline, target?: number): Promise<Baseline> {
  const { perSecond, generator } = await measure(load)
  reportRate(work, perSecond, baseline, target, generator)
  return { name: work.toLowerCase(), perSecond }
}

/** How many times a second `work` runs, one after another, after a warm-up. */
export async function inTurn(work: () => unknown): Promise<number> {
  let perSecond = 0
  for (const seconds of [1, SECONDS / 2]) {
    const start = performance.now()
    let count = 0
    for (; performance.now() - start < seconds * 1000; count++) await work()
    perSecond = (count * 1000) / (performance.now() - start)
  }
  return perSecond
}
