import { expect, test } from 'vitest'
import { ROUTES } from '../../src/protocol/routes/index.ts'
import { BOTH_TIERS, startRegistry } from '../support/registry.ts'

// Written out here, apart from the route table, so that widening a route takes two changes.
const ANYONE = ['no key', 'admin', 'issuer', 'router', 'delegate', 'auditor', 'reader']
const KEYED = ANYONE.slice(1)
const ALLOWED = [
  [ANYONE, 'health checkpoint logKey successions rotateSecret statusList jwks live openapi'],
  [ANYONE, 'tile consistency cosignedCheckpoints'],
  [['admin'], 'addCosignature'],
  [KEYED, 'whoami listPrincipals getPrincipal getCard listDelegates listSkills getAttestation listAttestations verify'],
  [KEYED, 'rank getPolicy delegateHistory principalHistory getEntry getProof listTrustDomains'],
  [KEYED, 'getAgentCard leaderboard trustHistory composeContracts ldpIdentity ldpIdentities'],
  [KEYED, 'compare getTaskResults plans listEvents listAlerts'],
  [KEYED, 'costs filterValues exclusions listVersions'],
  [['admin'], 'enrol amend voidObservations setPolicy erase correctClock setTrustedPeers'],
  [['admin'], 'registerImport leaseRelayJob'],
  [['admin', 'issuer'], 'attestBatch undoImport holdStatusList'],
  [['admin', 'auditor'], 'listOutsideStatusLists'],
  [['admin'], 'followSource noteSource mirror'],
  [['admin', 'auditor'], 'listSources'],
  [['admin', 'issuer', 'router', 'auditor', 'reader'], 'listIssuers issuerFeed'],
  [['admin', 'issuer', 'auditor'], 'listImports'],
  [['admin', 'auditor'], 'history annexes metrics impact searchLog listRelayJobs'],
  [['admin', 'issuer'], 'attest submit revoke rotateKey declareCompromise'],
  [['admin', 'router'], 'decide decideBatch registerContract'],
  [['admin', 'router', 'delegate', 'auditor'], 'listContracts getContract contractReport lineage'],
  [['admin', 'delegate'], 'putCard'],
  [['admin', 'router', 'delegate'], 'observe score'],
  [['admin', 'router', 'auditor'], 'getDecision explainDecision explainTask'],
  [['admin', 'issuer', 'router', 'auditor'], 'trackRecord'],
  [['admin', 'issuer', 'router', 'delegate'], 'setStatus preview fileReply'],
  [KEYED, 'replaceApiKey'],
]

async function whoGetsIn(options) {
  const registry = await startRegistry(options)
  const keys = { 'no key': undefined, admin: registry.admin.apiKey }
  for (const role of KEYED.slice(1)) {
    keys[role] = (await registry.enrol(role, role, role === 'issuer' ? { accreditation: BOTH_TIERS } : {})).apiKey
  }
  const size = await registry.size()
  const admitted = {}
  for (const [operation, { method, path }] of Object.entries(ROUTES)) {
    admitted[operation] = []
    for (const [caller, key] of Object.entries(keys)) {
      // A role that is let in meets the next check, which refuses the unknown parameter before anything happens.
      const { status } = await fetch(`${registry.url()}${path.replace(/\{\w+\}/g, '1')}?unknown=1`, {
        method,
        headers: key ? { authorization: `Bearer ${key}` } : {},
      })
      expect([400, key ? 403 : 401], `${caller} on ${operation}`).toContain(status)
      if (status === 400) admitted[operation].push(caller)
    }
  }
  expect(await registry.size()).toBe(size)
  return admitted
}

test('every role, and no key, on every route', async () => {
  const expected = ALLOWED.flatMap(([callers, names]) => names.split(' ').map((name) => [name, callers]))
  expect(await whoGetsIn()).toEqual(Object.fromEntries(expected))
})

test('a public registry opens only rankings, cards, verifications and issuers’ feeds', async () => {
  const [closed, open] = [await whoGetsIn(), await whoGetsIn({ public: true })]
  const opened = Object.keys(open).filter((name) => open[name].length > closed[name].length)
  expect(opened.sort()).toEqual([
    'costs',
    'exclusions',
    'filterValues',
    'getCard',
    'getPolicy',
    'issuerFeed',
    'leaderboard',
    'listDelegates',
    'listIssuers',
    'listSkills',
    'rank',
    'verify',
  ])
})
