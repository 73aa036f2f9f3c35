// Mirroring one issuer, against a script that lists its credentials and submits them, and checks no proof.
import { pages } from '../src/client/client.ts'
import { readRelayConfig } from '../src/relay/config.ts'
import { reportAmount, reportRate } from './report.ts'
import { medianTime, startVouchlog, timed, type Vouchlog } from './stage.ts'

const [CREDENTIALS, DELEGATES, BATCH] = [20_000, 200, 1000]
const scope = { id: 'bench', issuer: 'lab', skill: 'code', claim_type: 'issuer_attested' } as const

async function startWithDelegates(public_jwk?: Record<string, unknown>): Promise<Vouchlog> {
  const secret = Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString('hex')
  const server = await startVouchlog(undefined, { VOUCHLOG_SECRET: secret })
  const delegates = Array.from({ length: DELEGATES }, (_, n) => ({ id: `d${n}` }))
  await server.admin.registerImport({ ...scope, public_jwk, delegates })
  return server
}

export async function following(): Promise<void> {
  const source = await startWithDelegates()
  const { id: _import, ...common } = scope
  const claim = (n: number) => ({
    ...common,
    delegate_id: `d${n % DELEGATES}`,
    quality_score: Math.random(),
    sample_size: 500,
  })
  for (let made = 0; made < CREDENTIALS; made += BATCH)
    await source.admin.attestBatch({ claims: Array.from({ length: BATCH }, (_, n) => claim(n)) })
  const [issuer] = (await source.admin.listIssuers()).issuers
  const [home, scripted] = [await startWithDelegates(issuer?.public_jwk), await startWithDelegates(issuer?.public_jwk)]
  const { api_key } = await source.admin.enrol({ id: 'partner', role: 'reader' })
  const item = { url: source.url, log_key: await source.admin.logKey(), api_key_env: 'KEY', issuers: { lab: 'lab' } }
  const [job] = readRelayConfig(JSON.stringify({ follow: [item] }), { KEY: api_key }).jobs
  const { signal } = new AbortController()
  const round = async (): Promise<unknown> =>
    job?.run({ registry: home.admin, progress: undefined, save: async () => {}, signal })

  const script = await timed(async () => {
    for await (const { attestations } of pages(source.admin.listAttestations, { issuer: 'lab', limit: BATCH }))
      await scripted.admin.submit({ credentials: attestations.map(({ jws }) => jws) })
  })
  const baseline = { name: 'listing and submitting', perSecond: CREDENTIALS / script }
  reportRate('Mirror 20,000 credentials', CREDENTIALS / (await timed(round)), baseline)
  if ((await home.admin.health()).log_size < CREDENTIALS) throw new Error('the credentials were not mirrored')
  reportAmount('A round with nothing new', 1000 * (await medianTime(round)), 'ms')
  const one = await medianTime(() => source.admin.attest(claim(0)).then(round))
  reportAmount('Attest there, and mirror it', 1000 * one, 'ms')
  await Promise.all([source, home, scripted].map(({ stop }) => stop()))
}
