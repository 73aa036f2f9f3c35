// One registry's life, in which every operation succeeds at least once. A new route needs a line here.
import { trustDocument, usd } from '../contracts/documents.ts'
import { followedIssuer } from '../relay/following.ts'
import { credential, kidOf, outsideKey } from '../support/outside-issuer.ts'
import { BOTH_TIERS, claim, reports } from '../support/registry.ts'
import { outsideWitness } from '../witness/outside-witness.ts'

export async function useEveryOperation(as, clock) {
  const admin = as()
  const enrol = async (id, role, more) => {
    const { api_key, did } = await admin.enrol({ id, role, ...more })
    return Object.assign(as(api_key), { did })
  }
  const since = new Date(Date.now() - 60_000).toISOString()
  const key = await outsideKey('ES256')
  const lab = await enrol('lab', 'issuer', { accreditation: BOTH_TIERS })
  const outside = await enrol('outside', 'issuer', { accreditation: BOTH_TIERS, public_jwk: key.jwk })
  const router = await enrol('router', 'router')
  const own = await enrol('a', 'delegate', { skills: ['code'] })
  const card = { model_version: 'v1', weights_fingerprint: 'sha256:1', endpoint: 'https://a.example' }
  for (const delegate_id of ['a', 'b/1', 'unknown']) {
    await admin.putCard({ ...card, delegate_id, capabilities: [{ name: 'code', quality: { quality_score: 0.99 } }] })
  }
  await admin.amend({ id: 'b/1', owner: 'acme' })
  await admin.setTrustedPeers({ name: 'default', trusted_peers: ['lab'] })
  await admin.listTrustDomains()
  await admin.replaceApiKey({ id: 'unknown' })

  await lab.attest(claim('a', 0.7))
  const attested = await lab.attest(
    claim('a', 0.8, { cost_per_call_usd: 0.1, latency_p50_ms: 900, valid_until: '2099-01-01T00:00:00Z' }),
  )
  const revoked = await lab.attest(claim('b/1', 0.6))
  const signed = () => key.sign(credential(outside.did), { kid: kidOf(outside.did) })
  await outside.submit({ jws: await signed() })
  await outside.submit({ credentials: [await signed(), 'not a credential'] })

  const imported = { id: 'run-1', issuer: 'lab', skill: 'maths', claim_type: 'issuer_attested' }
  await admin.registerImport({ ...imported, delegates: [{ id: 'c' }] })
  await lab.attestBatch({ claims: [claim('c', 0.5, { skill: 'maths', evidence: { import_id: imported.id } })] })
  await admin.listImports()
  const followed = await followedIssuer(admin)
  await admin.noteSource(followed.note)
  await admin.mirror(followed.page)
  await admin.listSources()
  await admin.listIssuers()
  await admin.issuerFeed({ id: 'lab' })
  await admin.undoImport({ id: imported.id })

  const decision = await router.decide({ skill: 'code', task_id: 't', damage: 10 })
  await router.decideBatch({ decisions: [{ skill: 'code' }, { skill: 'none' }] })
  const task = { task_id: 't', delegate_id: decision.delegate_id, skill: 'code', decision_id: decision.id }
  const provenance = { verification_status: 'tool_verified', lineage: [{ delegate_id: 'b/1', step: 'draft' }] }
  await router.observe({
    observations: [{ ...task, success: true, latency_ms: 5, cost_usd: 0.1, provenance }, ...reports('b/1', 30, 0.6)],
  })
  await router.observe({
    observations: [{ task_id: 'u', delegate_id: 'a', skill: 'code', error: { category: 'transport' } }],
  })
  await router.score({ task_id: 't', name: 'review', score: 0.5 })
  await lab.attest({ delegate_id: 'b/1', skill: 'code', claim_type: 'issuer_attested', from_observations: {} })
  const revocation = await lab.revoke({ id: revoked.id, reason: 'wrong run' })
  await lab.rotateKey({ id: 'lab' })
  await admin.setPolicy({ half_life_days: 30 })

  for (const jws of [attested.jws, revoked.jws, decision.receipt, await signed(), 'nonsense'])
    await router.verify({ jws })
  for (const reader of [admin, own]) await reader.rank({ skill: 'code' })
  await admin.leaseRelayJob({ name: 'follow', holder: crypto.randomUUID(), lease_ms: 1000, progress: { at: 1 } })
  await admin.listRelayJobs()
  const url = JSON.parse(Buffer.from(attested.jws.split('.')[1], 'base64url')).credentialStatus.statusListCredential
  await lab.holdStatusList({ issuer: 'lab', url, jws: await admin.statusList({ list: 0, issuer: lab.did }) })
  await admin.listOutsideStatusLists()
  await admin.fileReply({ id: attested.id, text: 'it had no network' })
  await admin.listEvents({})
  await admin.listAlerts({})
  await admin.plans({ skill: 'code' })
  await admin.rank({ skill: 'code', log_size: decision.log_size, limit: 1 })
  await admin.leaderboard({ skill: 'code' })
  await admin.costs({ skill: 'code' })
  await admin.filterValues({ skill: 'code' })
  await admin.exclusions({ id: 'b/1', skill: 'code' })
  await admin.listVersions({ skill: 'code' })
  await admin.trustHistory({ id: 'b/1', skill: 'code' })
  await admin.getDecision({ id: decision.id })
  await admin.explainDecision({ id: decision.id })
  for (const id of ['t', 'u']) await admin.explainTask({ id })
  await admin.trackRecord({ id: 'lab' })
  await admin.getAttestation({ id: attested.id })
  for (const model_version of ['old', 'new']) {
    const task_results = [{ task_id: 't', score: Number(model_version === 'old'), cost_usd: 0.1 }]
    const run = { delegate_id: 'a', skill: 'code', claim_type: 'issuer_attested', model_version, task_results }
    await lab.getTaskResults({ id: (await lab.attest(run)).id })
  }
  await lab.compare({ old: 'a@old', new: 'a@new', skill: 'code' })
  await admin.getPrincipal({ id: 'outside' })
  await own.getAgentCard({ id: 'a' })
  await own.getCard({ id: 'a' })

  const bounds = { max_ete: usd(500), max_duration_seconds: 1 }
  const terms = (delegator, delegatee) =>
    trustDocument({
      parties: { delegator, delegatee },
      trust_bounds: bounds,
      meta: { created: since, expires: '2099-01-01T00:00:00Z' },
    })
  await router.composeContracts({ contracts: [terms('router', 'a'), terms('a', 'b/1')] })
  const budget = { objective: 'Fix it', deadline: '2099-01-01T00:00:00Z', policy: { budget: { max_tokens: 10 } } }
  for (const document of [terms('router', 'a'), budget]) {
    const { id } = await router.registerContract(document)
    const bound = await router.decide({ skill: 'code', task_id: id, contract_id: id, damage: 10 })
    const usage = { tokens_used: 20, latency_ms: 5000, provenance }
    await router.observe({
      observations: [
        {
          task_id: id,
          delegate_id: bound.delegate_id,
          skill: 'code',
          decision_id: bound.id,
          contract_id: id,
          score: 1,
          ...usage,
        },
      ],
    })
    await router.getContract({ id })
    await router.contractReport({ id })
    await router.lineage({ id })
  }
  await router.listContracts()
  await router.ldpIdentity({ id: 'a' })
  await router.ldpIdentities({ skill: 'code' })

  await admin.preview({ operation: 'amend', input: { id: 'a', owner: 'lab', skills: ['prose'] } })
  const compromise = await admin.declareCompromise({ id: 'lab', did: lab.did, since })
  const voiding = await admin.voidObservations({ id: 'router', since })
  const suspension = await admin.setStatus({ id: 'a', status: 'suspended', reason: 'under review' })
  for (const { log_index } of [revocation, compromise, voiding, suspension]) await admin.impact({ index: log_index })
  const index = revocation.log_index
  await admin.annexes({ from: 0, to: index + 1 })
  await admin.erase({ index })
  await admin.getEntry({ index })
  await admin.getProof({ index })
  await admin.delegateHistory({ id: 'a' })
  await admin.principalHistory({ id: 'lab' })
  await admin.consistency({ old_size: 1, size: index })
  await admin.addCosignature(outsideWitness().cosigned(await admin.checkpoint()))
  await admin.cosignedCheckpoints()
  await admin.statusList({ list: 0 })
  await admin.tile({ path: `0/000.p/${index}` })
  clock.lead = 3_600_000
  await admin.setPolicy({ half_life_days: 40 })
  clock.lead = 0
  await admin.correctClock({ now: new Date().toISOString() })
  const lists = ['listPrincipals', 'listDelegates', 'listSkills', 'listAttestations', 'history', 'searchLog']
  for (const read of [
    ...lists,
    'whoami',
    'getPolicy',
    'health',
    'live',
    'metrics',
    'checkpoint',
    'logKey',
    'successions',
    'jwks',
    'openapi',
  ])
    await admin[read]()
}
