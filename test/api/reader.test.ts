// A reader in the same trust domain as everything else, on every route that lets it in.
import { expect, test } from 'vitest'
import { OPERATIONS, ROUTES } from '../../src/protocol/routes/index.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'

test('a reader sees results and their proofs, and no task, report, decision or unpublished result', async () => {
  const registry = await startRegistry()
  const [lab, router] = [
    await registry.issuer('lab', { owner: 'acme' }),
    await registry.enrol('router', 'router', { owner: 'acme' }),
  ]
  const reader = await registry.enrol('partner', 'reader', { owner: 'acme' })
  const code = { skill: 'code' }
  const attested = []
  for (const id of ['a', 'b']) {
    await registry.delegate(id, { endpoint: `https://${id}.example` })
    const task_results = Array.from({ length: 40 }, (_, n) => ({
      task_id: `secret-question-${n}`,
      score: +(id === 'a'),
    }))
    attested.push(await lab.attest(claim(id, undefined, { sample_size: undefined, task_results })))
    await router.observe({
      observations: reports(id, 40, 0.5).map((one, n) => ({ ...one, task_id: `secret-task-${n}` })),
    })
  }
  await router.registerContract({ contract_id: 'secret-contract', objective: 'secret' })
  await router.decide({ ...code, task_id: 'secret-decided' })
  await router.score({ task_id: 'secret-decided', score: 1 })
  const thief = await registry.enrol('thief', 'router')
  await thief.observe({ observations: reports('a', 1, 1, { task_id: 'secret-voided' }) })
  await registry.admin.voidObservations({ id: 'thief', since: '2020-01-01T00:00:00Z' })
  // A cached answer that names tasks must not be the reader's too.
  expect(JSON.stringify(await router.rank(code))).toContain('secret-task')

  const size = await registry.size()
  const entries = Array.from({ length: size }, (_, index) => ({ index }))
  const parties = ['a', 'lab', 'router', 'thief', 'admin'].map((id) => ({ id }))
  const pair = { ...code, old: 'a', new: 'b' }
  const asked = {
    ...Object.fromEntries(
      'whoami listPrincipals listDelegates listSkills listTrustDomains listAttestations getPolicy listIssuers listEvents listAlerts cosignedCheckpoints'
        .split(' ')
        .map((name) => [name, [{}]]),
    ),
    ...Object.fromEntries(
      'getPrincipal getCard getAgentCard ldpIdentity delegateHistory principalHistory issuerFeed'
        .split(' ')
        .map((name) => [name, parties]),
    ),
    rank: [code, { ...code, log_size: size - 1 }],
    leaderboard: [code],
    plans: [code],
    costs: [code],
    filterValues: [code],
    exclusions: [{ ...code, id: 'a' }],
    listVersions: [code],
    consistency: [{ old_size: 1, size: 2 }],
    tile: [{ path: 'entries/000.p/9' }],
    replaceApiKey: [{ id: 'partner' }, { id: 'router' }],
    ldpIdentities: [code],
    trustHistory: [{ ...code, id: 'a' }],
    compare: [pair, { ...pair, reporter: 'router' }],
    getAttestation: [{ id: attested[0].id }],
    getTaskResults: [{ id: attested[0].id }],
    verify: [{ jws: attested[0].jws }],
    composeContracts: [{ contracts: [{ objective: 'Any' }] }],
    getEntry: entries,
    getProof: entries,
  }
  const open = OPERATIONS.filter((name) => ROUTES[name].roles !== 'public' && ROUTES[name].roles.includes('reader'))
  expect(Object.keys(asked).sort()).toEqual(open.sort())

  const unanswered = new Set(open)
  const kinds = new Set()
  for (const [name, inputs] of Object.entries(asked)) {
    for (const input of inputs) {
      const reply = await reader[name](input).catch(({ message }) => ({ refusal: message }))
      if (!reply.refusal) unanswered.delete(name)
      const text = name === 'getProof' ? atob(/^extra (.*)$/m.exec(reply)?.[1] ?? '') : JSON.stringify(reply)
      expect(text, name).not.toMatch(/secret-|"secret"|task_results|recent_tasks":\[\{"task/)
      for (const { kind } of name === 'getEntry' ? [reply] : (reply.entries ?? [])) if (kind) kinds.add(kind)
    }
  }
  expect([...unanswered].sort()).toEqual(['getTaskResults', 'replaceApiKey', 'tile'])
  expect([...kinds].sort()).toEqual(['attestation', 'card', 'enrolment', 'genesis'])
  expect((await reader.rank(code)).delegates[0].lineage.attestations[0].jws).toBe(attested[0].jws)
  expect(await registry.size()).toBe(size)
})
