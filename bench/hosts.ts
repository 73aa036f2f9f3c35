// The same work on PostgreSQL, with one replica and with two, and on workerd.
import { postgresFolder, startPostgres } from '../test/support/postgres.ts'
import { buildWorker, startWorker } from '../test/support/workerd.ts'
import { type Baselines, plainWrite, startPlain } from './baselines.ts'
import { observationBatches, submissions, topTen } from './core.ts'
import { trial } from './report.ts'
import { ADMIN_KEY, newFolder, SECRET, startVouchlog, type Target, targetAt } from './stage.ts'
import { enrolParties, populate } from './workload.ts'

async function everydayWork(host: string, target: Target, { write, read }: Omit<Baselines, 'verify'>): Promise<void> {
  const pool = { skill: 'code', size: 1000 }
  const keys = await enrolParties(target)
  await populate(target, keys, pool, 1)
  await trial(`${host}: submit, one a request`, submissions(target, keys, pool), write)
  await trial(`${host}: observations, batches of 100`, observationBatches(target, keys, pool), write)
  await trial(`${host}: top 10 of 1,000`, topTen(target, keys, pool), read)
}

async function onPostgres({ read }: Baselines): Promise<void> {
  const postgres = await startPostgres()
  try {
    const plain = await startPlain(await postgres.createDatabase())
    const write = { ...(await plainWrite(plain, 'Plain write on PostgreSQL')), name: 'plain write there' }
    await plain.stop()
    for (const [host, count] of [
      ['PostgreSQL', 1],
      ['PostgreSQL, two replicas', 2],
    ] as const) {
      const env = { VOUCHLOG_DATABASE_URL: await postgres.createDatabase() }
      const replicas = await Promise.all(Array.from({ length: count }, () => startVouchlog(newFolder(), env)))
      await everydayWork(host, targetAt(...replicas.map(({ url }) => url)), { write, read })
      await Promise.all(replicas.map((replica) => replica.stop()))
    }
  } finally {
    await postgres.close()
  }
}

export async function hosts(baselines: Baselines): Promise<void> {
  if (postgresFolder) await onPostgres(baselines)
  else console.log('| PostgreSQL is not installed | | | | |')
  const build = await buildWorker(newFolder())
  const worker = await startWorker(build, {
    data: newFolder(),
    secrets: { VOUCHLOG_SECRET: SECRET, VOUCHLOG_ADMIN_KEY: ADMIN_KEY },
  })
  try {
    await everydayWork('workerd', targetAt(worker.url), baselines)
  } finally {
    await worker.close()
  }
}
