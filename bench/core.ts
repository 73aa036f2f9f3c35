// The work that a router or an issuer does all day, over HTTP on SQLite.
import type { Baselines } from './baselines.ts'
import { httpRequest, type Measured, runLoad } from './load.ts'
import { type Baseline, inTurn, measure, reportAmount, reportRate, SECONDS, type Trial, trial } from './report.ts'
import { startVouchlog, type Target, type Vouchlog } from './stage.ts'
import { callsAndScores, spanExport } from './telemetry.ts'
import {
  below,
  claimOn,
  credentialBatch,
  credentialOn,
  delegateId,
  enrolParties,
  type Keys,
  observations,
  oneOf,
  type Pool,
  populate,
  routeTasks,
  sendAll,
  variedQuery,
} from './workload.ts'

const THOUSAND: Pool = { skill: 'code', size: 1000 }

/** A new registry with a pool of attested delegates, for the length of `work`. */
export async function withRegistry(
  pool: Pool,
  work: (server: Vouchlog, keys: Keys) => Promise<unknown>,
): Promise<void> {
  const server = await startVouchlog()
  const keys = await enrolParties(server)
  await populate(server, keys, pool, 1)
  await work(server, keys)
  await server.stop()
}

export const submissions = ({ urls }: Target, keys: Keys, pool: Pool): Trial => ({
  urls,
  make: () => httpRequest('POST', '/v1/credentials', keys.outside, { jws: credentialOn(pool, below(pool.size)) }),
})

export const observationBatches = ({ urls }: Target, keys: Keys, pool: Pool): Trial => ({
  urls,
  items: 100,
  make: () => observations(pool, keys, 100),
})

export const topTen = ({ urls }: Target, keys: Keys, { skill }: Pool): Trial => ({
  urls,
  reads: 64,
  make: () => httpRequest('GET', `/v1/rankings?skill=${skill}`, oneOf(keys.routers)),
})

export const variedRankings = ({ urls }: Target, keys: Keys, pool: Pool): Trial => ({
  urls,
  reads: 50_000,
  make: () => httpRequest('GET', variedQuery(pool), oneOf(keys.routers)),
})

export const histories = ({ urls }: Target, keys: Keys, pool: Pool, limit: number): Trial => ({
  urls,
  reads: 50_000,
  make: () =>
    httpRequest(
      'GET',
      `/v1/delegates/${encodeURIComponent(delegateId(pool, below(pool.size)))}/history?limit=${limit}`,
      oneOf(keys.routers),
    ),
})

/** Runs `work` while 1,000 observations a second arrive, in batches of 10. */
export async function whileObserving<T>({ urls }: Target, keys: Keys, pool: Pool, work: () => Promise<T>): Promise<T> {
  let working = true
  const request = (): Buffer | undefined => (working ? observations(pool, keys, 10) : undefined)
  const arriving = runLoad({ urls, connections: 8, rate: 100, seconds: SECONDS + 600, request })
  const result = await work().finally(() => {
    working = false
  })
  await arriving
  return result
}

const decisions = ({ urls }: Target, keys: Keys, { skill }: Pool, query: object = {}): Trial => ({
  urls,
  make: () =>
    httpRequest('POST', '/v1/decisions', oneOf(keys.routers), { skill, task_id: crypto.randomUUID(), ...query }),
})

const WRITES: [name: string, target: number | undefined, load: (server: Target, keys: Keys, pool: Pool) => Trial][] = [
  ['Submit credentials, one a request', 2, submissions],
  [
    'Submit credentials, batches of 100',
    3.5,
    ({ urls }, keys, pool) => ({ urls, items: 100, make: () => credentialBatch(pool, keys) }),
  ],
  [
    'Issue attestations, one a request',
    2,
    ({ urls }, keys, pool) => ({
      urls,
      make: () => httpRequest('POST', '/v1/attestations', keys.hosted, claimOn(pool, below(pool.size))),
    }),
  ],
  ['Observations, batches of 100', 12, observationBatches],
  [
    'OTLP spans in Protobuf, exports of 100',
    undefined,
    ({ urls }, keys, pool) => ({ urls, items: 100, make: () => spanExport(pool, keys, 100, 'application/x-protobuf') }),
  ],
  [
    'OTLP spans in JSON, exports of 100',
    undefined,
    ({ urls }, keys, pool) => ({ urls, items: 100, make: () => spanExport(pool, keys, 100, 'application/json') }),
  ],
  ['Logged decisions among 1,000 delegates', 3, decisions],
  [
    'Logged decisions, batches of 100',
    8,
    ({ urls }, keys, { skill }) => ({
      urls,
      items: 100,
      make: () => {
        const decisions = Array.from({ length: 100 }, () => ({ skill, task_id: crypto.randomUUID() }))
        return httpRequest('POST', '/v1/decision-batches', oneOf(keys.routers), { decisions })
      },
    }),
  ],
]

export async function writes({ write }: Baselines): Promise<void> {
  for (const [name, target, load] of WRITES.filter(([name]) => name.includes(process.env.BENCH_ONLY ?? ''))) {
    await withRegistry(THOUSAND, (server, keys) => trial(name, load(server, keys, THOUSAND), write, target))
  }
  if (LATE_SCORES.includes(process.env.BENCH_ONLY ?? '')) await lateScores(write)
}

const LATE_SCORES = 'Late scores, batches of 100'

/** Each score needs a call of its own, so a fixed number are timed. The first third warm the server up. */
function lateScores(baseline: Baselines['write']): Promise<void> {
  return withRegistry(THOUSAND, async (server, keys) => {
    const batches = Array.from({ length: 900 }, () => callsAndScores(THOUSAND, keys, 100))
    await sendAll(server, 900, (n) => batches[n]?.[0] as Buffer)
    await sendAll(server, 300, (n) => batches[n]?.[1] as Buffer)
    const { perSecond, generator } = await runLoad({ ...server, seconds: 600, request: (n) => batches[300 + n]?.[1] })
    reportRate(LATE_SCORES, perSecond * 100, baseline, undefined, generator)
  })
}

/** Each router has first run cascades and reported on them, since a plan then has more to fit. */
export function cascades(): Promise<void> {
  return withRegistry(THOUSAND, async (server, keys) => {
    await Promise.all(keys.routers.map((key) => routeTasks(server, key, THOUSAND, 200)))
    const ordinary = await trial('Ordinary decisions', decisions(server, keys, THOUSAND))
    await trial('Cascade decisions', decisions(server, keys, THOUSAND, { strategy: 'cascade' }), ordinary, 0.5)
    const budgeted = decisions(server, keys, THOUSAND, { strategy: 'cascade', budget_usd: 0.5 })
    await trial('Cascade decisions with a budget', budgeted, ordinary, 0.5)
    const routed = (work: string, query: object, against?: Baseline) =>
      inTurn(() => routeTasks(server, oneOf(keys.routers), THOUSAND, 100, query)).then((perSecond) => {
        reportRate(work, perSecond * 100, against, against && 0.5)
        return { name: work.toLowerCase(), perSecond: perSecond * 100 }
      })
    await routed('Cascades, routed and reported', {}, await routed('Ordinary tasks', { strategy: 'quality' }))
    const frontier = () => httpRequest('GET', `/v1/plans?skill=${THOUSAND.skill}`, oneOf(keys.routers))
    await trial('The frontier of plans', { urls: server.urls, reads: 64, make: frontier })
  })
}

export function reads({ read }: Baselines): Promise<void> {
  const pool = { skill: 'code', size: 10_000 }
  return withRegistry(pool, async (server, keys) => {
    await sendAll(server, 1000, () => observations(pool, keys, 100))
    await trial('Top 10 of 10,000, with lineage', topTen(server, keys, pool), read, 100)
    const varied = (rate?: number): Promise<Measured> =>
      whileObserving(server, keys, pool, () => measure({ ...variedRankings(server, keys, pool), rate }))
    const full = await varied()
    reportRate(
      'The same with varied filters, as 1,000 observations a second arrive',
      full.perSecond,
      read,
      25,
      full.generator,
    )
    reportAmount('Its p99 at half the target load', (await varied(read.perSecond * 12.5)).p99, 'ms', 10)
    reportAmount('Its p99 at half the measured load', (await varied(full.perSecond / 2)).p99, 'ms')
  })
}
