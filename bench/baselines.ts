import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { httpRequest } from './load.ts'
import { type Baseline, trial } from './report.ts'
import { newFolder, type Process, startProcess } from './stage.ts'
import { below, credentialOn, ISSUER, sendAll } from './workload.ts'

export interface Baselines {
  write: Baseline
  read: Baseline
}

const submission = (skill: string): Buffer =>
  httpRequest('POST', '/v1/credentials', 'none', { jws: credentialOn({ skill, size: 1000 }, below(1000)) })

export function startPlain(database = join(newFolder(), 'plain.db')): Promise<Process> {
  const server = fileURLToPath(new URL('plain-server.ts', import.meta.url))
  return startProcess(['--import', 'tsx', server, database, JSON.stringify(ISSUER.jwk)])
}

export const plainWrite = ({ url }: Process, name = 'Plain write'): Promise<Baseline> =>
  trial(name, { urls: [url], make: () => submission('written') })

export async function measureBaselines(): Promise<Baselines> {
  const plain = await startPlain()
  const urls = [plain.url]
  await sendAll({ urls }, 100, () => submission('read'))
  const write = await plainWrite(plain)
  const read = await trial('Plain read', {
    urls,
    reads: 1,
    make: () => httpRequest('GET', '/v1/rankings?skill=read', 'none'),
  })
  await plain.stop()
  return { write, read }
}
