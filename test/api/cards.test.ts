import { describe, expect, test } from 'vitest'
import { expectRefusal } from '../support/refusal.ts'
import { claim, order, reports, startRegistry } from '../support/registry.ts'
import { describeShared, sharedJson } from '../support/shared.ts'

const first = async (registry) => (await registry.admin.rank({ skill: 'code' })).delegates[0]
const counted = async (registry) =>
  (await first(registry)).lineage.attestations.filter(({ weight }) => weight > 0).length

describeShared("the LDP SDK's cards", () => {
  test.each([
    ['identity-card.json', 'summarize'],
    ['identity-card-hints.json', 'reasoning'],
  ])('%s is accepted as it is sent', async (file, skill) => {
    const registry = await startRegistry()
    const card = sharedJson(`ldp-wire/${file}`)
    const reply = await registry.raw('PUT', `/v1/delegates/${encodeURIComponent(card.delegate_id)}`, card)
    expect(reply).toMatchObject({ status: 200, body: { name: card.name, context_window: card.context_window } })
    expect((await registry.admin.rank({ skill })).delegates).toMatchObject([
      { delegate_id: card.delegate_id, endpoint: card.endpoint, claimed_quality: 0.85, trust_score: null },
    ])
  })
})

describe('cards', () => {
  test('a delegate that writes externally_benchmarked on its own card stays self_claimed', async () => {
    const registry = await startRegistry()
    const delegate = await registry.enrol('a', 'delegate')
    const quality = { quality_score: 0.99, claim_type: 'externally_benchmarked' }
    await delegate.putCard({ delegate_id: 'a', model_version: 'v1', capabilities: [{ name: 'code', quality }] })
    expect(await first(registry)).toMatchObject({
      claim_type: 'self_claimed',
      trust_score: null,
      claimed_quality: 0.99,
    })
    expect((await delegate.getCard({ id: 'a' })).capabilities[0].quality.claim_type).toBe('self_claimed')
    expect(order(await delegate.rank({ skill: 'code', min_claim_type: 'runtime_observed' }))).toEqual([])
  })

  test('a delegate publishes only its own card, in its own trust domain', async () => {
    const registry = await startRegistry()
    const delegate = await registry.enrol('a', 'delegate')
    const card = { delegate_id: 'a', model_version: 'v1', capabilities: [{ name: 'code' }] }
    await expectRefusal(registry, () => delegate.putCard({ ...card, delegate_id: 'b' }), 'FORBIDDEN', /only for itself/)
    await expectRefusal(
      registry,
      () => delegate.putCard({ ...card, trust_domain: { name: 'bank' } }),
      'FORBIDDEN',
      /trust_domain/,
    )
    expect((await registry.raw('PUT', '/v1/delegates/b', card)).body.message).toMatch(
      /body says "a" and the path says "b"/,
    )
    await expectRefusal(
      registry,
      () => registry.delegate('a', { claims: 85 }),
      'INVALID_REQUEST',
      /quality_score.*0 to 1/,
    )
    await expectRefusal(registry, () => registry.delegate('admin'), 'UNKNOWN_DELEGATE', /admin/)
  })

  test('assigned skills outlast a change of card', async () => {
    const registry = await startRegistry()
    await registry.enrol('a', 'delegate', { skills: ['review'] })
    await registry.delegate('a', { skill: 'code' })
    await registry.delegate('a', { skill: 'search' })
    expect((await registry.admin.getPrincipal({ id: 'a' })).skills).toEqual(['search', 'review'])
    expect(order(await registry.admin.rank({ skill: 'code' }))).toEqual([])
  })

  test('dropping a skill from the card does not keep bad reports out', async () => {
    const registry = await startRegistry()
    await registry.delegate('a')
    await registry.delegate('a', { skill: 'search' })
    await registry.admin.observe({ observations: reports('a', 20, 0) })
    await registry.delegate('a')
    expect((await first(registry)).lineage.observations).toMatchObject([{ count: 20, mean: 0 }])
  })
})

describe('model versions', () => {
  test('evidence from before the first version passes to it, and to no later one', async () => {
    const registry = await startRegistry()
    await registry.enrol('a', 'delegate', { skills: ['code'] })
    const { id } = await (await registry.issuer('i')).attest(claim('a', 0.9))
    await registry.delegate('a', { model_version: 'v1' })
    expect(await counted(registry)).toBe(1)
    await registry.delegate('a', { model_version: 'v2' })
    expect(await counted(registry)).toBe(0)
    expect((await registry.admin.getAttestation({ id })).status).toBe('other_model')
    await registry.delegate('a', { model_version: 'v1' })
    expect(await counted(registry)).toBe(1)
  })

  test('a changed fingerprint under the same model name stops old evidence counting', async () => {
    const registry = await startRegistry()
    await registry.delegate('a', { weights_fingerprint: 'sha256:aa' })
    await (await registry.issuer('i')).attest(claim('a', 0.9))
    await registry.delegate('a')
    expect(await counted(registry)).toBe(1)
    await registry.delegate('a', { weights_fingerprint: 'sha256:bb' })
    expect(await counted(registry)).toBe(0)
  })

  test('an attestation made ahead of a release counts once the card names that version', async () => {
    const registry = await startRegistry()
    await registry.delegate('a')
    const { notes } = await (await registry.issuer('i')).attest(claim('a', 0.9, { model_version: 'v2' }))
    expect(notes).toEqual([expect.stringMatching(/when the card names it/)])
    expect(await counted(registry)).toBe(0)
    await registry.delegate('a', { model_version: 'v2', weights_fingerprint: 'sha256:cc' })
    expect(await counted(registry)).toBe(1)
  })
})
