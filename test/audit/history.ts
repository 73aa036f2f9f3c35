// A registry's life, with every kind of entry in it. The tests and the committed fixture share it.

import { outsideIssuer } from '../support/outside-issuer.ts'
import { claim, reports } from '../support/registry.ts'

export const PRIVATE_REASON = 'Ada Quillfeather mislabelled the run'
export const CONTRACT = {
  contract_id: 'repairs',
  objective: 'Repair the build',
  trust_bounds: { max_duration_seconds: 60, max_ete: { value: 150, currency: 'USD', period: 'per_hour' } },
}
const MINUTE = 60_000

export async function liveThrough(registry, clock) {
  const { admin } = registry
  const [lab, leaky] = [await registry.issuer('lab'), await registry.issuer('leaky')]
  const outside = await outsideIssuer(registry, 'outside')
  const [router, rogue] = [await registry.enrol('router', 'router'), await registry.enrol('rogue', 'router')]
  const auditor = await registry.enrol('auditor', 'auditor')
  for (const id of ['a', 'b', 'friend']) await registry.delegate(id, { claims: 0.9 })
  await registry.delegate('writer', { skill: 'prose' })

  const best = await lab.attest(claim('a', 0.9))
  await lab.attest(claim('friend', 0.3))
  await outside.submit({ jws: await outside.signed({ delegate_id: 'b', quality_score: 0.7 }) })
  const first = await router.decide({ skill: 'code', task_id: 'first', explore: false })
  const failure = { code: 'TIMEOUT', category: 'transport', message: 'no answer in 30 s' }
  await router.observe({
    observations: [
      { task_id: 'first', delegate_id: 'a', skill: 'code', error: failure, decision_id: first.id },
      { task_id: 'first', delegate_id: 'b', skill: 'code', score: 0.5, decision_id: first.id },
    ],
  })
  clock.advance(MINUTE)
  await router.observe({ observations: [{ task_id: 'first', delegate_id: 'b', skill: 'code', score: 0.75 }] })
  await router.observe({ observations: reports('a', 20, 0.9, { latency_ms: 120.5, cost_usd: 0.01 }) })
  const computed = await lab.attest({
    delegate_id: 'a',
    skill: 'code',
    claim_type: 'issuer_attested',
    from_observations: {},
  })

  clock.advance(MINUTE)
  const since = clock.iso()
  const forged = await leaky.attest(claim('writer', 0.99, { skill: 'prose' }))
  await rogue.observe({ observations: reports('friend', 10, 1) })
  const misled = await router.decide({ skill: 'prose', task_id: 'misled' })
  await Promise.all([1, 2, 3, 4].map(() => router.decide({ skill: 'code' })))
  clock.advance(MINUTE)
  const compromise = await admin.declareCompromise({ id: 'leaky', since, reason: 'the key was in a public bucket' })
  const voiding = await admin.voidObservations({ id: 'rogue', since })

  const mistaken = await lab.attest(claim('friend', 0.95))
  const revocation = await lab.revoke({ id: mistaken.id, reason: PRIVATE_REASON })
  await admin.amend({ id: 'b', owner: 'acme' })
  await admin.replaceApiKey({ id: 'rogue' })
  const suspension = await admin.setStatus({
    id: 'rogue',
    status: 'suspended',
    reason: 'reported tasks that never ran',
  })
  await admin.erase({ index: suspension.log_index })
  await admin.setPolicy({ half_life_days: 60 })
  const { id: contract_id } = await router.registerContract(CONTRACT)
  const bounded = await router.decide({ skill: 'code', task_id: 'bounded', contract_id, damage: 100 })
  const slow = { task_id: 'bounded', delegate_id: bounded.delegate_id, skill: 'code', score: 1, latency_ms: 90_000 }
  await router.observe({ observations: [{ ...slow, decision_id: bounded.id }] })
  await router.decide({ skill: 'code', task_id: 'last', exclude: ['a'] })
  const parties = { lab, leaky, outside, router, auditor }
  return { ...parties, best, computed, forged, mistaken, first, misled, compromise, voiding, revocation, suspension }
}
