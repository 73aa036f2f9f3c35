// A real server on a real database, in this process, closed when the test ends.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { startServer } from '../../src/hosts/node/server.ts'

export const BOTH_TIERS = { claim_types: ['issuer_attested', 'externally_benchmarked'], skills: '*' }

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'vouchlog-test-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** A clock that moves only when told to. */
export function manualClock(start = '2027-03-01T10:00:00Z') {
  let now = Date.parse(start)
  return Object.assign(() => now, {
    advance: (ms) => {
      now += ms
    },
    iso: (offset = 0) => new Date(now + offset).toISOString(),
  })
}

/** Clients and short cuts for a registry at any address. `url` is a function, since a restart moves the port. */
export function users(url, adminKey) {
  const base = url()
  const as = (apiKey) =>
    Object.assign(
      createClient({
        url: base,
        apiKey,
        retries: 0,
        fetch: (target, init) => fetch(url() + target.slice(base.length), init),
      }),
      { apiKey },
    )
  const admin = as(adminKey)
  const enrol = async (id, role, more = {}) => {
    const enrolled = await admin.enrol({ id, role, ...more })
    return Object.assign(as(enrolled.api_key), { id, did: enrolled.did })
  }
  return {
    as,
    admin,
    enrol,
    issuer: (id, more = {}) => enrol(id, 'issuer', { accreditation: BOTH_TIERS, ...more }),
    /** Registers a delegate by its card, with no key. */
    delegate: (delegate_id, { skill = 'code', claims, ...card } = {}) =>
      admin.putCard({
        delegate_id,
        model_version: 'v1',
        capabilities: [{ name: skill, quality: { quality_score: claims } }],
        ...card,
      }),
    size: async () => (await admin.health()).log_size,
    /** A request as it is written, for what the client would never send. */
    async raw(method, path, body, headers = {}) {
      const text = typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body)
      const response = await fetch(url() + path, {
        method,
        body: text,
        headers: { authorization: `Bearer ${adminKey}`, ...headers },
      })
      const isJson = response.headers.get('content-type')?.includes('json')
      return {
        status: response.status,
        headers: response.headers,
        body: await (isJson ? response.json() : response.text()),
      }
    },
  }
}

export async function startRegistry(options = {}) {
  const folder = scratchFolder()
  const settings = { host: '127.0.0.1', port: 0, data: join(folder, 'data'), keys: join(folder, 'keys'), ...options }
  let server = await startServer(settings)
  let running = true
  const stop = async () => {
    if (running) await server.close()
    running = false
  }
  onTestFinished(stop)
  return {
    ...users(() => server.url, server.registry.adminKey),
    settings,
    url: () => server.url,
    server: () => server,
    stop,
    async restart(changes = {}) {
      await stop()
      server = await startServer({ ...settings, ...changes })
      running = true
    },
  }
}

/** The body of an attestation request. */
export const claim = (delegate_id, quality_score, more = {}) => ({
  delegate_id,
  skill: 'code',
  claim_type: 'externally_benchmarked',
  benchmark: 'bench',
  quality_score,
  sample_size: 500,
  ...more,
})

/** `count` observations, of which the share `rate` are successes, evenly spread. */
export function reports(delegate_id, count, rate, more = {}) {
  const run = crypto.randomUUID().slice(0, 8)
  return Array.from({ length: count }, (_, n) => ({
    task_id: `${run}-${n}`,
    delegate_id,
    skill: 'code',
    score: Math.floor((n + 1) * rate) - Math.floor(n * rate),
    ...more,
  }))
}

export const order = (ranking) => ranking.delegates.map(({ delegate_id }) => delegate_id)
