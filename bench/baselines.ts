import { createPublicKey, verify } from 'node:crypto'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { httpRequest } from './load.ts'
import { type Baseline, inTurn, reportRate, trial } from './report.ts'
import { newFolder, type Process, startProcess } from './stage.ts'
import { below, credentialOn, ISSUER, sendAll } from './workload.ts'

export interface Baselines {
  write: Baseline
  read: Baseline
  verify: Baseline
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
  return { write, read, verify: await ed25519OnEveryCore() }
}

/** node:crypto's own rate on its thread pool. */
async function ed25519OnEveryCore(): Promise<Baseline> {
  const message = Buffer.alloc(1000)
  const signature = ISSUER.sign(message)
  const key = createPublicKey({ key: ISSUER.jwk, format: 'jwk' })
  const check = (): Promise<boolean> => promisify(verify)(null, message, key, signature)
  const perSecond = 256 * (await inTurn(() => Promise.all(Array.from({ length: 256 }, check))))
  reportRate('Ed25519 verifications on every core', perSecond)
  return { name: 'Ed25519', perSecond }
}
