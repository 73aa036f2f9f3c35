// Two registries, and rounds of the relay that are run by hand so that no test waits.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished, vi } from 'vitest'
import { pages } from '../../src/client/index.ts'
import { didKey } from '../../src/credentials/keys.ts'
import { verifierKey } from '../../src/log/note.ts'
import { readRelayConfig } from '../../src/relay/config.ts'
import { outsideKey } from '../support/outside-issuer.ts'
import { BOTH_TIERS, startRegistry } from '../support/registry.ts'

export const keyOf = async (registry, id) => (await registry.admin.getPrincipal({ id })).keys.at(-1).public_jwk

/** `round()` runs the job once, as a new relay would, and returns its warnings. */
export async function follower(source, home, { reader, ...more } = {}) {
  const log_key = (await source.admin.logKey()).trim()
  const item = { log_key, issuers: { lab: 'their-lab' }, ...(reader && { api_key_env: 'LAB_KEY' }), ...more }
  const file = (changes) => ({ follow: [{ url: source.url(), ...item, ...changes }] })
  const env = { LAB_KEY: reader?.apiKey }
  return {
    item,
    file,
    env,
    round(changes, registry = home.admin) {
      const [job] = readRelayConfig(JSON.stringify(file(changes)), env).jobs
      return job.run({ registry, signal: new AbortController().signal })
    },
    status: async () => (await home.admin.listSources()).sources[0],
  }
}

/** The source has the hosted issuer "lab", which is enrolled at home as "their-lab". Both have the delegate "a". */
export async function twoRegistries({ clock, source: options, ...more } = {}) {
  const [source, home] = await Promise.all([startRegistry({ clock, ...options }), startRegistry({ clock })])
  const lab = await source.issuer('lab')
  const reader = options?.public ? undefined : await source.enrol('partner', 'reader')
  await Promise.all([source.delegate('a'), home.delegate('a')])
  await home.issuer('their-lab', { public_jwk: await keyOf(source, 'lab'), accreditation: BOTH_TIERS })
  return { source, home, lab, reader, ...(await follower(source, home, { reader, ...more })) }
}

export async function statuses({ admin }) {
  const attestations = []
  for await (const page of pages(admin.listAttestations, { limit: 1000 })) attestations.push(...page.attestations)
  return Object.fromEntries(attestations.map(({ id, status }) => [id, status]))
}

/** An issuer that is followed at a registry that does not exist, and the requests that its relay would make. */
export async function followedIssuer(admin) {
  const [earlier, current] = [await outsideKey(), await outsideKey()]
  const log_key = verifierKey('trust.lab.example', Buffer.from(earlier.jwk.x, 'base64url'))
  const source = { url: 'https://trust.lab.example', log_key, issuers: [{ name: 'lab', id: 'followed' }], aliases: [] }
  await admin.enrol({ id: 'followed', role: 'issuer', accreditation: BOTH_TIERS, public_jwk: current.jwk })
  const [{ position }] = (await admin.followSource(source)).feeds
  const keys = [earlier, current].map(({ jwk }, place) => ({ did: didKey(jwk), log_index: 2 + place, at: 0 }))
  const nothing = { credentials: [], revocations: [], withheld_revocations: [], view: '', more: false }
  return {
    source,
    note: { log_key, checkpoint: { size: 4, root: '', note: '' }, compared_with: 0 },
    page: { log_key, issuer: 'lab', status: 'active', asked: position, next: position, keys, ...nothing },
  }
}

/** Stands before the source, and lets `change` rewrite its answers. */
export async function proxyFor(source) {
  const proxy = { change: (_path, text) => text }
  const server = createServer(async ({ url, headers: { authorization } }, response) => {
    const answer = await fetch(source.url() + url, { headers: authorization ? { authorization } : {} })
    const text = proxy.change(url, await answer.text(), response)
    response.writeHead(response.hasHeader('location') ? 302 : answer.status, {
      'content-type': answer.headers.get('content-type'),
    })
    response.end(text)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}` })
}

/** Makes a wait for cosignatures end at its first look. */
export function skipWaits() {
  let now = performance.now()
  vi.spyOn(performance, 'now').mockImplementation(() => {
    now += 30_000
    return now
  })
}
