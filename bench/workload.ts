// The requests of the benchmark: distinct credentials, random task ids, and delegates picked at random.
import pMap from 'p-map'
import { createClient, createRouter } from '../src/client/index.ts'
import { signAttestation } from '../src/credentials/attestation.ts'
import { signerFromSeed } from '../src/credentials/keys.ts'
import { sodiumSigner } from '../src/platform/sodium.ts'
import { httpRequest, runLoad } from './load.ts'
import { ADMIN_KEY, type Target } from './stage.ts'

export const ISSUER = signerFromSeed(crypto.getRandomValues(new Uint8Array(32)), sodiumSigner)
const BENCHMARKS = ['swe-bench', 'terminal-bench', 'polyglot', 'live-code']
const ROUTERS = 4

export interface Pool {
  skill: string
  size: number
}

export interface Keys {
  outside: string
  hosted: string
  routers: string[]
}

export const below = (limit: number): number => Math.floor(Math.random() * limit)
export const oneOf = <T>(values: readonly T[]): T => values[below(values.length)] as T
export const delegateId = ({ skill }: Pool, n: number): string => `ldp:delegate:${skill}-${n}`

/** A fixed trait of delegate `n`, spread evenly from 0 to 1. */
const trait = (n: number, which: number): number => ((n + 1) * Math.sqrt(which)) % 1
const quality = (n: number): number => 0.3 + 0.6 * trait(n, 2)
const rounded = (value: number): number => Math.round(value * 1000) / 1000

export function claimOn(pool: Pool, n: number, benchmark = oneOf(BENCHMARKS)) {
  return {
    delegate_id: delegateId(pool, n),
    skill: pool.skill,
    claim_type: 'externally_benchmarked' as const,
    benchmark,
    quality_score: rounded(quality(n) + (Math.random() - 0.5) * 0.06),
    sample_size: 500,
    cost_per_call_usd: rounded(0.01 + trait(n, 3)),
    latency_p50_ms: Math.round(200 + 5000 * trait(n, 5)),
  }
}

export function credentialOn(pool: Pool, n: number, benchmark?: string): string {
  const now = Date.now()
  const subject = { ...claimOn(pool, n, benchmark), model_version: 'v1' }
  return signAttestation(ISSUER, { subject, id: `urn:uuid:${crypto.randomUUID()}`, issuedAt: now, validFrom: now })
}

export function credentialBatch(pool: Pool, keys: Keys): Buffer {
  const credentials = Array.from({ length: 100 }, () => credentialOn(pool, below(pool.size)))
  return httpRequest('POST', '/v1/credentials', keys.outside, { credentials })
}

export function observations(pool: Pool, keys: Keys, count: number): Buffer {
  const batch = Array.from({ length: count }, () => {
    const n = below(pool.size)
    const score = Number(Math.random() < quality(n))
    const latency_ms = Math.round((200 + 5000 * trait(n, 5)) * (0.5 + Math.random()))
    return { task_id: crypto.randomUUID(), delegate_id: delegateId(pool, n), skill: pool.skill, score, latency_ms }
  })
  return httpRequest('POST', '/v1/observations', oneOf(keys.routers), { observations: batch })
}

/** Routes `count` tasks through the client's loop, eight at a time. */
export async function routeTasks(
  { urls }: Target,
  apiKey: string,
  pool: Pool,
  count: number,
  query = {},
): Promise<void> {
  const router = createRouter(createClient({ url: urls[0] as string, apiKey }))
  const route = (): Promise<unknown> =>
    router.route({
      skill: pool.skill,
      strategy: 'cascade',
      input: 'a task',
      call({ delegate_id }) {
        const n = Number(delegate_id.split('-').at(-1))
        return { output: Math.random() < quality(n), usage: { cost_usd: 0.01 + trait(n, 3) } }
      },
      score: (isSolved) => isSolved,
      ...query,
    })
  await pMap(Array.from({ length: count }), route, { concurrency: 8 })
  await router.close()
}

/** A ranking query of the kind that routers send, hardly ever the same twice. */
export function variedQuery({ skill }: Pool): string {
  const filters = [
    `max_cost_usd=${rounded(0.1 + Math.random())}`,
    `max_latency_ms=${500 + below(5000)}`,
    `min_trust=${rounded(0.3 + Math.random() * 0.45)}`,
    `min_claim_type=${oneOf(['runtime_observed', 'issuer_attested', 'externally_benchmarked'])}`,
    `strategy=${oneOf(['quality', 'cost', 'latency', 'balanced'])}`,
  ]
  return `/v1/rankings?${[`skill=${skill}`, ...filters.filter(() => Math.random() < 0.5)].join('&')}`
}

export async function enrolParties({ admin }: Target): Promise<Keys> {
  const accreditation = { claim_types: ['externally_benchmarked' as const], skills: '*' as const }
  const keyOf = async (party: Parameters<typeof admin.enrol>[0]): Promise<string> => (await admin.enrol(party)).api_key
  return {
    outside: await keyOf({ id: 'outside', role: 'issuer', accreditation, public_jwk: ISSUER.jwk }),
    hosted: await keyOf({ id: 'hosted', role: 'issuer', accreditation }),
    routers: await Promise.all(Array.from({ length: ROUTERS }, (_, n) => keyOf({ id: `router-${n}`, role: 'router' }))),
  }
}

/** Sends `count` requests, however long that takes. */
export async function sendAll(
  { urls }: Pick<Target, 'urls'>,
  count: number,
  request: (n: number) => Buffer,
): Promise<void> {
  await runLoad({ urls, seconds: 3600, request: (n) => (n < count ? request(n) : undefined) })
}

/** Registers a pool's delegates, and attests each on `benchmarks` benchmarks. */
export async function populate(target: Target, keys: Keys, pool: Pool, benchmarks: number): Promise<void> {
  await sendAll(target, pool.size, (n) =>
    httpRequest('PUT', `/v1/delegates/${encodeURIComponent(delegateId(pool, n))}`, ADMIN_KEY, {
      model_version: 'v1',
      endpoint: `https://agents.example/${n}`,
      capabilities: [{ name: pool.skill, quality: { quality_score: rounded(0.6 + 0.4 * trait(n, 7)) } }],
    }),
  )
  const total = pool.size * benchmarks
  await sendAll(target, Math.ceil(total / 100), (batch) => {
    const places = Array.from({ length: Math.min(100, total - batch * 100) }, (_, n) => batch * 100 + n)
    const credentials = places.map((place) =>
      credentialOn(pool, place % pool.size, BENCHMARKS[Math.floor(place / pool.size)]),
    )
    return httpRequest('POST', '/v1/credentials', keys.outside, { credentials })
  })
}
