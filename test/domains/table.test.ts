// Every caller on every route, each aimed at what the trust domain "bank" holds. A new route needs a row.

import { expect, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { createApp } from '../../src/http/app.ts'
import { TOOLS } from '../../src/mcp/tools.ts'
import { OPERATIONS, ROUTES } from '../../src/protocol/routes/index.ts'
import { trustDocument } from '../contracts/documents.ts'
import { followedIssuer } from '../relay/following.ts'
import { BOTH_TIERS, claim, manualClock, reports, startRegistry } from '../support/registry.ts'
import { outsideWitness } from '../witness/outside-witness.ts'

const ROLES = ['admin', 'auditor', 'issuer', 'router', 'delegate']
const ADMINS = ['admin in', 'admin out']
const OVERSEERS = [...ADMINS, 'auditor in', 'auditor out']
const INSIDE = [...OVERSEERS, 'issuer in', 'router in', 'delegate in']
const KEYED = [...INSIDE, 'issuer out', 'router out', 'delegate out', 'reader out']
const PUBLIC = [...KEYED, 'visitor']
const ANYONE = [...PUBLIC, 'no key']
const OWN_PAGE = { 'sec-fetch-site': 'same-origin' }

/** All that belongs to the bank has "secret" in its name, but for its issuer: issuers are on show. */
const VAULT = 'secret-vault'
const vault = { id: VAULT }
const spare = { id: 'secret-spare' }
const code = { skill: 'code' }
const card = {
  delegate_id: VAULT,
  model_version: 'secret-v1',
  endpoint: 'https://secret.example',
  capabilities: [{ name: 'code' }, { name: 'secret-skill' }],
}

async function bank(options) {
  const clock = manualClock()
  const registry = await startRegistry({ clock, ...options })
  const keys = {}
  const enrol = (id, role, trust_domain) =>
    registry.enrol(id, role, { trust_domain, ...(role === 'issuer' && { accreditation: BOTH_TIERS }) })
  for (const role of ROLES) {
    const id = { delegate: VAULT, issuer: 'examiner' }[role] ?? `secret-${role}`
    keys[`${role} in`] = await enrol(id, role, 'bank')
    keys[`${role} out`] = await enrol(`other-${role}`, role, 'default')
  }
  keys['reader out'] = await enrol('other-reader', 'reader', 'default')
  const followed = await followedIssuer(registry.admin)
  const [router, issuer] = [keys['router in'], keys['issuer in']]
  await enrol(spare.id, 'delegate', 'bank')
  const { did } = await enrol('spare-issuer', 'issuer', 'bank')
  await registry.admin.putCard(card)
  // Both domains use this one, and must not learn of each other through it.
  await registry.delegate('shared', {
    endpoint: 'https://shared.example',
    trust_domain: { name: 'default', allow_cross_domain: true, trusted_peers: ['bank'] },
  })
  await registry.admin.setTrustedPeers({ name: 'bank', trusted_peers: ['default', 'secret-partner'] })
  const results = { sample_size: 1, task_results: [{ task_id: 'secret-question', score: 0.9 }], publish_results: true }
  const attested = await issuer.attest(claim(VAULT, 0.9, results))
  await issuer.attest(claim(VAULT, 0.9, { ...results, model_version: 'secret-v2' }))
  await issuer.attest(claim('shared', 0.5))
  const contract = await router.registerContract({ contract_id: 'secret-contract', objective: 'secret' })
  const decision = await router.decide({ ...code, task_id: 'secret-task', delegates: [VAULT] })
  const task = { ...code, task_id: 'secret-task', score: 1, cost_usd: 0.25 }
  await router.observe({ observations: [{ ...task, delegate_id: 'shared' }] })
  await router.observe({ observations: [{ ...task, task_id: 'secret-scored', delegate_id: 'shared' }] })
  const { log_index } = await router.observe({ observations: [{ ...task, delegate_id: VAULT }] })
  await issuer.attest({ ...code, delegate_id: 'shared', claim_type: 'issuer_attested', from_observations: {} })
  const revoked = await issuer.attest(
    claim(VAULT, 0.1, { benchmark: 'withdrawn', evidence: { import_id: 'secret-import' } }),
  )
  const revocation = await issuer.revoke({ id: revoked.id, reason: 'secret' })
  return {
    followed,
    registry,
    clock,
    keys,
    did,
    attested,
    revoked,
    revocation,
    contract,
    decision,
    report: { index: log_index },
  }
}

let count = 0

/** By operation: who gets an answer, and the inputs to try. */
const rowsOf = ({ followed, registry, clock, did, attested, revoked, revocation, contract, decision, report }) => ({
  whoami: [KEYED, {}],
  listPrincipals: [KEYED, {}],
  getPrincipal: [INSIDE, vault],
  enrol: [ADMINS, () => ({ id: `secret-${count++}`, role: 'router', trust_domain: 'bank' })],
  amend: [ADMINS, { ...spare, owner: 'secret-owner' }],
  replaceApiKey: [ADMINS, spare],
  setStatus: [ADMINS, { ...spare, status: 'withdrawn' }],
  rotateKey: [ADMINS, { id: 'spare-issuer' }],
  declareCompromise: [ADMINS, () => ({ id: 'spare-issuer', did, since: clock.iso(-++count) })],
  voidObservations: [ADMINS, { ...spare, since: clock.iso() }],
  trackRecord: [[...OVERSEERS, 'router in'], { id: 'secret-router' }],
  putCard: [[...ADMINS, 'delegate in'], card],
  getCard: [INSIDE, vault],
  listDelegates: [PUBLIC, {}, code],
  listSkills: [PUBLIC, {}],
  setTrustedPeers: [ADMINS, { name: 'bank', trusted_peers: ['default', 'secret-partner'] }],
  listTrustDomains: [KEYED, {}],

  observe: [[...ADMINS, 'router in', 'delegate in'], () => ({ observations: reports(VAULT, 1, 1) })],
  // A task is its reporter's own, even to an admin.
  score: [['router in'], { task_id: 'secret-scored', score: 1 }],
  attest: [[...ADMINS, 'issuer in'], ({ role }) => claim(VAULT, 0.9, role === 'admin' && { issuer: 'examiner' })],
  submit: [[...ADMINS, 'issuer in'], { jws: attested.jws }],
  revoke: [[...ADMINS, 'issuer in'], { id: revoked.id, reason: 'again' }],
  holdStatusList: [
    [...ADMINS, 'issuer in'],
    async () => {
      const issuer = (await registry.admin.getPrincipal({ id: 'examiner' })).keys[0].did
      const jws = await registry.admin.statusList({ list: 0, issuer })
      return { issuer: 'examiner', url: `${registry.url()}/v1/status-lists/0`, jws }
    },
  ],
  preview: [[...ADMINS, 'issuer in'], { operation: 'revoke', input: { id: attested.id, reason: 'trial' } }],
  attestBatch: [
    [...ADMINS, 'issuer in'],
    ({ role }) => ({ claims: [claim(VAULT, 0.9, role === 'admin' && { issuer: 'examiner' })] }),
  ],
  registerImport: [
    ADMINS,
    { ...code, id: 'secret-import', issuer: 'examiner', claim_type: 'issuer_attested', delegates: [spare] },
  ],
  listIssuers: [PUBLIC.filter((name) => !name.startsWith('delegate')), {}],
  issuerFeed: [PUBLIC.filter((name) => !name.startsWith('delegate')), { id: 'examiner' }],
  listSources: [OVERSEERS, {}],
  followSource: [ADMINS, followed.source],
  noteSource: [ADMINS, followed.note],
  mirror: [ADMINS, followed.page],
  listImports: [[...OVERSEERS, 'issuer in', 'issuer out'], {}],
  undoImport: [[...ADMINS, 'issuer in'], { id: 'secret-import', dry_run: true }],
  getAttestation: [INSIDE, { id: attested.id }],
  getTaskResults: [INSIDE, { id: attested.id }],
  compare: [INSIDE, { ...code, old: VAULT, new: `${VAULT}@secret-v2` }],
  listAttestations: [KEYED, {}, { issuer: 'examiner' }],
  verify: [PUBLIC, { jws: 'whoever holds a credential may have it checked' }],

  rank: [PUBLIC, code, { ...code, log_size: revocation.log_index }],
  plans: [KEYED, code],
  leaderboard: [PUBLIC, code, { ...code, search: 'vault' }],
  trustHistory: [INSIDE, { ...vault, ...code }],
  costs: [PUBLIC, code, { ...code, search: 'vault' }],
  filterValues: [PUBLIC, code],
  exclusions: [INSIDE, { ...vault, ...code }],
  listVersions: [KEYED, code],
  ldpIdentity: [INSIDE, vault],
  ldpIdentities: [KEYED, code],
  getAgentCard: [INSIDE, vault],
  decide: [[...ADMINS, 'router in'], { ...code, trust_domain: 'bank' }],
  decideBatch: [[...ADMINS, 'router in'], { decisions: [{ ...code, trust_domain: 'bank' }] }],
  getDecision: [[...OVERSEERS, 'router in'], { id: decision.id }],
  explainDecision: [[...OVERSEERS, 'router in'], { id: decision.id }],
  explainTask: [[...OVERSEERS, 'router in'], { id: 'secret-task', router: 'secret-router' }],
  lineage: [[...OVERSEERS, 'router in', 'delegate in'], { id: 'secret-task' }],
  getPolicy: [PUBLIC, {}],
  setPolicy: [ADMINS, { near_best: 0.1 }],
  correctClock: [ADMINS, ({ role }) => correction(registry, clock, role)],

  registerContract: [[...ADMINS, 'router in'], () => contractFrom(VAULT)],
  composeContracts: [KEYED, { contracts: [{ objective: 'Any' }] }],
  listContracts: [KEYED.filter((name) => !/^(issuer|reader)/.test(name)), {}],
  getContract: [[...OVERSEERS, 'router in'], { id: contract.id }],
  contractReport: [[...OVERSEERS, 'router in'], { id: contract.id }],

  delegateHistory: [INSIDE, vault],
  principalHistory: [INSIDE, vault],
  getEntry: [INSIDE, report],
  getProof: [INSIDE, report],
  history: [OVERSEERS, {}],
  searchLog: [OVERSEERS, {}],
  impact: [OVERSEERS, { index: revocation.log_index }],
  erase: [ADMINS, { index: revocation.log_index }],
  tile: [OVERSEERS, { path: 'entries/000.p/20' }],
  annexes: [OVERSEERS, { from: 0, to: 20 }],
  metrics: [OVERSEERS, {}],
  listEvents: [KEYED, {}],
  listAlerts: [KEYED, {}],
  fileReply: [[...ADMINS, 'delegate in'], { id: revoked.id, text: 'secret-reply' }],
  listRelayJobs: [OVERSEERS, {}],
  leaseRelayJob: [ADMINS, { name: 'follow', holder: crypto.randomUUID(), lease_ms: 0 }],
  listOutsideStatusLists: [OVERSEERS, {}],
  consistency: [ANYONE, { old_size: 1, size: 2 }],
  cosignedCheckpoints: [ANYONE, {}],
  addCosignature: [ADMINS, async () => outsideWitness().cosigned(await registry.admin.checkpoint())],
  // No API key is enough: it takes proof of the new secret.
  rotateSecret: [[], { overlap_seconds: 0, proof: 'a guess' }],
  statusList: [ANYONE, { list: 0 }],
  ...Object.fromEntries(
    ['health', 'live', 'checkpoint', 'logKey', 'successions', 'jwks', 'openapi'].map((name) => [name, [ANYONE, {}]]),
  ),
})

/** Other ways to ask the same routes: for the bank by name, or about what it shares. */
const MORE = [
  ['rank', KEYED, { ...code, delegates: [VAULT, 'shared'] }],
  ['rank', INSIDE, { ...code, trust_domain: 'bank' }],
  ['plans', INSIDE, { ...code, trust_domain: 'bank' }],
  ['leaderboard', INSIDE, { ...code, trust_domain: 'bank' }, { ...code, delegate_id: VAULT }],
  ['ldpIdentities', INSIDE, { ...code, trust_domain: 'bank' }],
  ['listAttestations', INSIDE, { delegate_id: VAULT }],
  ['getCard', PUBLIC, { id: 'shared' }],
  ['trackRecord', KEYED.filter((name) => !/^(delegate|reader)/.test(name)), { id: 'examiner' }],
  ['principalHistory', KEYED.filter((name) => !name.startsWith('delegate')), { id: 'examiner' }],
  ['delegateHistory', KEYED.filter((name) => !name.startsWith('delegate')), { id: 'shared' }],
  ['getAgentCard', KEYED.filter((name) => !name.startsWith('delegate')), { id: 'shared' }],
  ['tile', ANYONE, { path: '0/000.p/20' }],
  // Its salt keys the search index.
  ['getEntry', OVERSEERS, { index: 1 }],
  ['getProof', OVERSEERS, { index: 1 }],
]

/** An admin is given an entry to correct. */
async function correction(registry, clock, role) {
  if (role === 'admin') {
    clock.advance(3_600_000)
    await registry.enrol(`early-${count++}`, 'router')
    clock.advance(-3_600_000)
  }
  return { now: clock.iso() }
}

const contractFrom = (delegator) => trustDocument({ parties: { delegator, delegatee: 'shared' } })

/** With what its credentials say. */
function inClear(reply) {
  const text = JSON.stringify(reply)
  return [text, ...(text.match(/eyJ[\w-]+/g) ?? []).map((part) => Buffer.from(part, 'base64url'))].join('\n')
}

/** `ask` makes one request, as a client does. */
async function expectRow(callers, what, [allowed, ...inputs], ask) {
  for (const input of inputs) {
    const answered = []
    for (const [name, client] of Object.entries(callers)) {
      const given = typeof input === 'function' ? await input({ role: name.split(' ')[0] }) : input
      const where = `${name} on ${what} ${JSON.stringify(given).slice(0, 80)}`
      const { reply, error } = await ask(client, given).then(
        (reply) => ({ reply }),
        (error) => ({ error }),
      )
      if (error) expect([401, 403, 404], `${where}: ${error.message}`).toContain(error.status)
      else answered.push(name)
      if (INSIDE.includes(name)) continue
      const [told, sent] = [inClear(reply ?? error.message), inClear(given)]
      const learnt = told.match(/secret[-.]\w+/g)?.filter((word) => !sent.includes(word)) ?? []
      expect(learnt, where).toEqual([])
    }
    expect(answered.sort(), `${what} ${JSON.stringify(input)}`).toEqual(
      allowed.filter((name) => name in callers).sort(),
    )
  }
}

/** A batch of decisions refuses each query apart. */
function unlessRefused(reply) {
  const { status, error } = reply?.results?.[0] ?? {}
  return error ? Promise.reject({ status, message: JSON.stringify(error) }) : reply
}

async function expectTable(world, callers) {
  const rows = rowsOf(world)
  expect(Object.keys(rows).sort()).toEqual(OPERATIONS.toSorted())
  for (const [operation, ...row] of [...Object.entries(rows).map(([name, row]) => [name, ...row]), ...MORE]) {
    await expectRow(callers, operation, row, (client, input) => client[operation](input).then(unlessRefused))
  }
}

async function signedIn(url, { apiKey }) {
  const body = JSON.stringify({ api_key: apiKey })
  const { headers } = await fetch(`${url}/console/sign-in`, { method: 'POST', body, headers: OWN_PAGE })
  return { ...OWN_PAGE, cookie: headers.get('set-cookie').split(';')[0] }
}

test('the API, by key', async () => {
  const world = await bank()
  await expectTable(world, { ...world.keys, 'no key': world.registry.as(undefined) })
})

test("the API of a public registry, by the console's cookie", async () => {
  const world = await bank({ public: true })
  const url = world.registry.url()
  const callers = { visitor: world.registry.as(undefined) }
  for (const [name, client] of Object.entries(world.keys)) {
    const session = await signedIn(url, client)
    const send = (target, init) => fetch(target, { ...init, headers: { ...init.headers, ...session } })
    callers[name] = createClient({ url, retries: 0, fetch: send })
  }
  await expectTable(world, callers)
})

test("MCP's tools", async () => {
  const world = await bank()
  const rows = rowsOf(world)
  for (const [name, tool] of Object.entries(TOOLS)) {
    const row = rows[OPERATIONS.find((operation) => ROUTES[operation] === tool.route)]
    await expectRow(world.keys, name, row, (client, input) => tool.run(client, input))
  }
})

test.each([false, true])("the console's own routes, with public: %s", async (isPublic) => {
  const { registry, keys } = await bank({ public: isPublic })
  const url = registry.url()
  const everyone = [...KEYED, 'no key']
  const badge = (delegate) => `/console/badge.svg?skill=code&delegate=${delegate}`
  const rows = [
    ['GET /', everyone, '/'],
    ['GET /console/*', everyone, `/console/delegates/${VAULT}`],
    ['GET /console/assets/:name', [], '/console/assets/none.js'],
    ['GET /console/session', everyone, '/console/session'],
    ['GET /console/badge.svg', [], badge(VAULT)],
    ['GET /console/badge.svg', isPublic ? everyone : [], badge('shared')],
    ['POST /console/sign-in', KEYED, '/console/sign-in'],
    ['POST /console/sign-out', everyone, '/console/sign-out'],
  ]
  const mounted = createApp(registry.server().registry).routes.map(({ method, path }) => `${method} ${path}`)
  const ofApi = Object.values(ROUTES).map(({ method, path }) => `${method} ${path.replace(/\{\w+\}/g, '')}`)
  const others = mounted.filter((route) => !ofApi.includes(route.replace(/:\w+(\{.*\})?/g, '')))
  // test/scores/otlp.test.ts holds these to the same trust domains.
  const otlp = ['POST /otlp/v1/traces', 'POST /otlp/v1/logs']
  expect(new Set(others)).toEqual(new Set([...otlp, ...rows.map(([route]) => route)]))

  const callers = { 'no key': { headers: OWN_PAGE, api_key: 'none' } }
  for (const [name, client] of Object.entries(keys)) {
    callers[name] = { headers: await signedIn(url, client), api_key: client.apiKey }
  }
  for (const [route, ...row] of rows) {
    const [method] = route.split(' ')
    await expectRow(callers, route, row, async ({ headers, api_key }, path) => {
      const body = method === 'POST' ? JSON.stringify({ api_key }) : undefined
      const response = await fetch(url + path, { method, headers, body })
      const message = await response.text()
      return response.ok ? message : Promise.reject({ status: response.status, message })
    })
  }
})
