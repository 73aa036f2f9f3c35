// What outside status lists cost: a submission, a round of the relay, and many revocations at once.
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { signAttestation } from '../src/credentials/attestation.ts'
import { signerFromSeed } from '../src/credentials/keys.ts'
import { signStatusList } from '../src/credentials/status-list.ts'
import { statusListJobs } from '../src/relay/status-lists/jobs.ts'
import { reportAmount, reportRate } from './report.ts'
import { medianTime, newFolder, startVouchlog, timed } from './stage.ts'

const PER_FILE = 10_000

async function measureAt(count: number, lists: number): Promise<void> {
  const signer = signerFromSeed(crypto.getRandomValues(new Uint8Array(32)))
  let revoked: number[] = []
  const site = createServer(({ url }, response) =>
    response.end(signStatusList(signer, { url: origin + url, revoked, at: Date.now() })),
  )
  await once(site.listen(0, '127.0.0.1'), 'listening')
  const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`
  const server = await startVouchlog()
  const { admin } = server
  const accreditation = { claim_types: '*', skills: '*' } as const
  await admin.enrol({ id: 'lab', role: 'issuer', accreditation, public_jwk: signer.jwk })
  await admin.putCard({ delegate_id: 'a', model_version: 'v1', capabilities: [{ name: 'code' }] })

  const subject = { delegate_id: 'a', model_version: 'v1', skill: 'code', quality_score: 0.8, sample_size: 500 }
  const submit = (from: number, length: number, hasList: boolean): Promise<number> => {
    const file = join(newFolder(), 'credentials')
    const signed = Array.from({ length }, (_, at) =>
      signAttestation(signer, {
        subject: { ...subject, claim_type: 'issuer_attested' },
        id: `urn:uuid:${crypto.randomUUID()}`,
        issuedAt: Date.now(),
        validFrom: Date.now(),
        status: hasList ? { list: `${origin}/${at % lists}`, index: from + at } : undefined,
      }),
    )
    writeFileSync(file, signed.join('\n'))
    return server.command('submit', file, '--allow-origin', origin)
  }
  const length = Math.min(count, PER_FILE)
  let seconds = 0
  for (let from = 0; from < count; from += length) seconds = await submit(from, length, true)
  const plain = { name: 'with no list', perSecond: length / (await submit(0, length, false)) }
  const size = `${count.toLocaleString('en')} credentials in ${lists} lists`
  reportRate(`\`submit\`, ${size}`, length / seconds, plain)

  const jobs = statusListJobs(undefined, [origin])
  const round = (registry = admin): Promise<unknown> =>
    Promise.all(
      jobs.map((job) =>
        job.run({ registry, progress: undefined, save: async () => {}, signal: AbortSignal.timeout(60_000) }),
      ),
    )
  await round()
  reportAmount(`A round, ${size}`, (await medianTime(round)) * 1000, 'ms')
  await server.stop()
  const again = await startVouchlog(server.home)
  reportAmount('The first round after a restart', (await timed(() => round(again.admin))) * 1000, 'ms')
  revoked = Array.from({ length: count / 10 }, (_, at) => at * 10)
  reportAmount('A round that revokes a tenth', (await timed(() => round(again.admin))) * 1000, 'ms')
  await again.stop()
  site.close().closeAllConnections()
}

export async function statusLists(): Promise<void> {
  await measureAt(100, 1)
  await measureAt(100_000, 10)
}
