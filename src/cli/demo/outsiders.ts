// What stands outside the demo's registry: a lab's registry to follow, two witnesses, and the relay. All are on loopback.
import { join } from 'node:path'
import type { Client } from '../../client/client.ts'
import { sleep } from '../../client/waiting.ts'
import { didKeyToJwk } from '../../credentials/keys.ts'
import { startServer } from '../../hosts/node/server.ts'
import { stderrLogger } from '../../hosts/node/stderr-logger.ts'
import { startWitness } from '../../hosts/witness/server.ts'
import { readRelayConfig } from '../../relay/config.ts'
import { startRelay } from '../../relay/relay.ts'
import { clientFor } from '../connect.ts'
import { BENCHMARKS, runBenchmark } from './benchmarks.ts'
import { DemoRegistry } from './registry.ts'

/** Takes what is to be closed when the demo stops. */
export type Keep = <T extends { close(): Promise<void> }>(running: T) => T

export const LOOPBACK = { host: '127.0.0.1', port: 0 }

const WITNESSES = ['auditor.example', 'customer.example']
const ISSUER = 'lingua-lab'
/** One has another id in the demo's registry, and one is unknown there. */
const SCORES = { polyglot: 0.89, 'litware/phrasebook': 0.83, 'babel-9': 0.71 }
const ALIASES = { 'litware/phrasebook': 'phrasebook' }
const FIRST_ROUNDS_MS = 10_000
const POLL_MS = 25

/** Starts the lab's registry and enrols its issuer in ours. Returns what the relay needs to follow it. */
async function startLab(ours: Client, folder: string, keep: Keep): Promise<{ followed: object; apiKey: string }> {
  const { url, registry } = keep(
    await startServer({ ...LOOPBACK, data: join(folder, 'data'), keys: join(folder, 'keys') }),
  )
  const lab = new DemoRegistry(await clientFor(url, registry.adminKey))
  const issuer = await lab.issuer(ISSUER)
  const skill = 'translate'
  for (const [delegate_id, score] of Object.entries(SCORES)) {
    await lab.admin.putCard({ delegate_id, model_version: '1.0', capabilities: [{ name: skill }] })
    await issuer.attest({
      delegate_id,
      skill,
      claim_type: 'externally_benchmarked',
      benchmark: BENCHMARKS[skill]?.[0],
      task_results: runBenchmark(skill, delegate_id, score),
      publish_results: true,
    })
  }
  const { did, accreditation } = await issuer.whoami()
  await ours.enrol({ id: ISSUER, role: 'issuer', accreditation, public_jwk: didKeyToJwk(did as string) })
  const { api_key: apiKey } = await lab.admin.enrol({ id: 'follower', role: 'reader' })
  const log_key = await lab.admin.logKey()
  return { followed: { url, log_key, api_key_env: 'LAB_KEY', issuers: { [ISSUER]: ISSUER }, aliases: ALIASES }, apiKey }
}

/** So that the first page that is opened has something to show. */
async function awaitFirstRounds(admin: Client, jobs: number): Promise<void> {
  for (const deadline = performance.now() + FIRST_ROUNDS_MS; performance.now() < deadline; await sleep(POLL_MS)) {
    const ended = (await admin.listRelayJobs()).jobs.filter(({ succeeded_at, error }) => succeeded_at ?? error)
    if (ended.length === jobs) return
  }
}

/** Returns the witnesses' keys. */
export async function startOutsiders(admin: Client, folder: string, keep: Keep): Promise<string[]> {
  const logger = stderrLogger('error')
  const logKeys = [await admin.logKey()]
  const { followed, apiKey } = await startLab(admin, join(folder, 'lab'), keep)
  const witnesses = []
  for (const name of WITNESSES) {
    const { url, key } = keep(await startWitness({ ...LOOPBACK, name, data: join(folder, name), logKeys, logger }))
    witnesses.push({ url, key })
  }
  // The first round for status lists comes before any credential names one, so the next must come soon.
  const file = { follow: [followed], witnesses, status_lists: { refresh_seconds: 2 } }
  const config = readRelayConfig(JSON.stringify(file), { LAB_KEY: apiKey })
  keep(await startRelay(config, admin, logger))
  await awaitFirstRounds(admin, config.jobs.length)
  return witnesses.map(({ key }) => key)
}
