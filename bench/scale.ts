// 50,000 delegates, 200,000 attestations and 5 million observations, beside a tenth of that.
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createClient } from '../src/client/client.ts'
import type { Baselines } from './baselines.ts'
import { histories, observationBatches, topTen, variedRankings, whileObserving } from './core.ts'
import { httpRequest, runLoad } from './load.ts'
import { type Baseline, reportAmount, trial } from './report.ts'
import { newFolder, startVouchlog, timed, type Vouchlog } from './stage.ts'
import {
  below,
  enrolParties,
  type Keys,
  observations,
  oneOf,
  type Pool,
  populate,
  sendAll,
  variedQuery,
} from './workload.ts'

const NEAR_MIDNIGHT = new URL('./near-midnight.js', import.meta.url)

async function filled(delegates: number, skills: number): Promise<{ server: Vouchlog; keys: Keys; pool: Pool }> {
  const server = await startVouchlog()
  const keys = await enrolParties(server)
  const pools = Array.from({ length: skills }, (_, n) => ({ skill: `skill-${n}`, size: delegates / skills }))
  for (const pool of pools) await populate(server, keys, pool, 4)
  await sendAll(server, delegates, () => observations(oneOf(pools), keys, 100))
  return { server, keys, pool: pools[0] as Pool }
}

async function readRates(
  label: string,
  server: Vouchlog,
  keys: Keys,
  pool: Pool,
  against: Baseline[],
  target?: number,
): Promise<Baseline[]> {
  return [
    await trial(`${label}: top 10`, topTen(server, keys, pool), against[0], target),
    await whileObserving(server, keys, pool, () =>
      trial(`${label}: varied filters`, variedRankings(server, keys, pool), against[1], target),
    ),
    await trial(`${label}: history, 10 entries with proofs`, histories(server, keys, pool, 10), against[2], target),
  ].map(({ perSecond }) => ({ name: 'a tenth', perSecond }))
}

/** Times `work`, and what a router sees meanwhile at 200 rankings and 50 decisions a second. */
async function besideRouting(
  name: string,
  { server, keys, pool }: { server: Vouchlog; keys: Keys; pool: Pool },
  work: () => Promise<number>,
  limit?: number,
): Promise<void> {
  let working = true
  const ask = (n: number): Buffer =>
    n % 5 === 0
      ? httpRequest('POST', '/v1/decisions', oneOf(keys.routers), { skill: pool.skill })
      : httpRequest('GET', variedQuery(pool), oneOf(keys.routers))
  const routing = runLoad({
    urls: server.urls,
    rate: 250,
    seconds: 900,
    request: (n) => (working ? ask(n) : undefined),
  })
  reportAmount(name, await work(), 's', limit)
  working = false
  const { p99, slowest } = await routing
  reportAmount('… routing meanwhile, p99', p99, 'ms')
  reportAmount('… routing meanwhile, slowest', slowest, 'ms')
}

/** One skill is the hardest case: every ranking, and every question about the past, then concerns all of the data. */
export async function scale({ write, read }: Baselines, skills: number): Promise<void> {
  const tenth = await filled(5000, skills)
  const small = await readRates('A tenth', tenth.server, tenth.keys, tenth.pool, [read, read, read])
  await tenth.server.stop()

  const full = await filled(50_000, skills)
  const { keys, pool } = full
  await readRates('Full size', full.server, keys, pool, small, 0.5)
  await trial('Full size: observations', observationBatches(full.server, keys, pool), write, 4)
  reportAmount('The first ranking after them', await timed(() => full.server.admin.rank({ skill: pool.skill })), 's')
  const { log_size } = await full.server.admin.health()

  await besideRouting('No other work, as routing begins from cold', full, () => timed(() => sleep(10_000)))
  await besideRouting('No other work', full, () => timed(() => sleep(10_000)))
  await besideRouting(
    'The slowest of 8 `as_of` rankings',
    full,
    async () => {
      let slowest = 0
      for (let n = 0; n < 8; n++) {
        const size = Math.floor((log_size * (n + 1)) / 8) - below(100_000)
        slowest = Math.max(slowest, await timed(() => full.server.admin.rank({ skill: pool.skill, log_size: size })))
      }
      return slowest
    },
    2,
  )
  await besideRouting('Backup', full, () => full.server.command('backup', join(newFolder(), 'backup')))
  await besideRouting('Export', full, () => full.server.command('export', newFolder()))
  reportAmount('Most resident memory', full.server.peakMemory(), 'MB', 1000)

  await full.server.stop()
  const data = join(full.server.home, 'data')
  reportAmount('On disk', readdirSync(data).reduce((sum, name) => sum + statSync(join(data, name)).size, 0) / 1e9, 'GB')
  const restart = await timed(async () => {
    full.server = await startVouchlog(full.server.home, { NODE_OPTIONS: `--import ${NEAR_MIDNIGHT}` })
    await full.server.admin.rank({ skill: pool.skill })
  })
  reportAmount('From a restart to the first ranking', restart, 's', 5)

  for (const apiKey of keys.routers) await createClient({ url: full.server.url, apiKey }).decide({ skill: pool.skill })
  await besideRouting('A change of policy', full, () =>
    timed(() => full.server.admin.setPolicy({ half_life_days: 60 })),
  )
  full.server.signal('SIGUSR2')
  await besideRouting('The last minute of a day, and the first seconds of the next', full, () =>
    timed(() => sleep(70_000)),
  )
  reportAmount('Most resident memory during these two', full.server.peakMemory(), 'MB')
  await full.server.stop()
}
