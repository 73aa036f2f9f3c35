// An issuer that publishes status lists made by Digital Bazaar's library and signed by jose, on a server of the test's own.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { createCredential, createList } from '@digitalbazaar/vc-bitstring-status-list'
import { onTestFinished } from 'vitest'
import { outsideIssuer } from '../support/outside-issuer.ts'
import { startRegistry } from '../support/registry.ts'

/** `pages` maps a path to its text, or to a function that answers. */
export async function listServer() {
  const [pages, requests] = [{}, []]
  const server = createServer((request, response) => {
    requests.push(request)
    const page = pages[request.url]
    if (typeof page === 'function') page(response)
    else response.writeHead(page === undefined ? 404 : 200).end(page)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { origin: `http://127.0.0.1:${server.address().port}`, pages, requests }
}

export const entry = (url, index, statusPurpose = 'revocation') => ({
  type: 'BitstringStatusListEntry',
  statusPurpose,
  statusListIndex: String(index),
  statusListCredential: url,
})

export async function unsignedList(id, set, { statusPurpose = 'revocation', length = 131_072 } = {}) {
  const list = await createList({ length })
  for (const index of set) list.setStatus(index, true)
  return createCredential({ id, list, statusPurpose })
}

export async function publisher(options = {}) {
  const now = options.clock ?? Date.now
  const [registry, site] = await Promise.all([startRegistry(options), listServer()])
  await registry.delegate('a')
  const lab = await outsideIssuer(registry, 'lab')
  const url = `${site.origin}/list`
  const list = async (set, { key = lab.key, statusPurpose, length, subject, ...members } = {}) => {
    const made = await unsignedList(members.id ?? url, set, { statusPurpose, length })
    Object.assign(made.credentialSubject, subject)
    return key.sign({ ...made, issuer: lab.did, validFrom: new Date(now()).toISOString(), ...members })
  }
  const signed = (index, at = url, purpose = undefined) =>
    lab.signed({ benchmark: `bench-${index}` }, { credentialStatus: entry(at, index, purpose) })
  const hold = async (jws, more) =>
    registry.admin.holdStatusList({ issuer: 'lab', url, jws: await jws, fetched: true, ...more })
  const revocationOf = async (jws, more) => resultOf(await lab.verify({ jws, ...more }))
  return { registry, site, lab, url, list, signed, hold, revocationOf }
}

export const resultOf = ({ checks }) => checks.find(({ check }) => check === 'revocation').result

/** A hosted issuer in one registry, enrolled by its public key in a second. */
export async function twoRegistries() {
  const [first, second] = await Promise.all([startRegistry(), startRegistry()])
  for (const registry of [first, second]) for (const id of ['a', 'b']) await registry.delegate(id)
  const lab = await first.issuer('lab')
  await second.issuer('their-lab', { public_jwk: (await first.admin.getPrincipal({ id: 'lab' })).keys[0].public_jwk })
  return { first, second, lab }
}

export const envOf = (registry, { apiKey } = registry.admin) => ({
  VOUCHLOG_URL: registry.url(),
  VOUCHLOG_API_KEY: apiKey,
})
