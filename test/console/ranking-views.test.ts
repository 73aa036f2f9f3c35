import { expect, test } from 'vitest'
import { Random } from '../../src/simulation/random.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'

test('a delegate is beaten exactly when another is as good on both counts and better on one', async () => {
  const { admin, issuer, delegate } = await startRegistry()
  const [lab, random] = [await issuer('lab'), new Random('costs')]
  await Promise.all(
    Array.from({ length: 60 }, (_, n) => [
      `d${n}`,
      random.oneOf([0.4, 0.6, 0.75, 0.8]),
      random.oneOf([0, 1, 2, undefined]),
    ]).map(async ([id, score, price]) => {
      await delegate(id)
      await lab.attest(claim(id, score, { cost_per_call_usd: price && price * score }))
    }),
  )
  const beats = (a, b) =>
    a.trust_score >= b.trust_score &&
    a.cost_per_call_usd <= b.cost_per_call_usd &&
    (a.trust_score > b.trust_score || a.cost_per_call_usd < b.cost_per_call_usd)
  for (const filters of [{}, { min_trust: 0.5 }, { max_cost_usd: 1 }]) {
    const ranked = (await admin.rank({ skill: 'code', strategy: 'cost', limit: 100, ...filters })).delegates
    const priced = ranked.filter(({ cost_per_call_usd }) => cost_per_call_usd !== null)
    const { pick, delegates, ...counts } = await admin.costs({ skill: 'code', search: 'D1', ...filters })
    expect(pick.delegate_id).toBe(ranked[0].delegate_id)
    expect(counts).toMatchObject({ total: ranked.length, priced: priced.length, matches: delegates.length })
    expect(delegates.length).toBeGreaterThan(0)
    for (const row of delegates) {
      const betters = priced.filter((other) => beats(other, row)).map(({ delegate_id }) => delegate_id)
      expect(betters.length > 0 ? betters : [null]).toContain(row.beaten_by)
    }
  }
})

test('the versions to compare are those with results, and a delegate sees only its own', async () => {
  const { admin, issuer, enrol, delegate } = await startRegistry()
  const lab = await issuer('lab')
  const other = await enrol('other', 'delegate', { skills: ['code'] })
  await lab.attest(claim('other', 0.5))
  for (const model_version of ['v1', 'v2']) {
    await delegate('a', { model_version })
    await lab.attest(claim('a', 0.5))
  }
  await lab.attest(claim('a', 0.5, { model_version: 'v3' }))
  await delegate('unmeasured')
  const names = async (client, search) =>
    (await client.listVersions({ skill: 'code', search })).versions.map((one) => Object.values(one).join(' '))
  expect(await names(admin)).toEqual(['a v1 earlier', 'a v2 live', 'a v3 candidate', 'other unspecified live'])
  expect(await names(admin, 'A@V3')).toEqual(['a v3 candidate'])
  expect(await names(other)).toEqual(['other unspecified live'])
})

test('neither events nor exclusions name a router to another trust domain', async () => {
  const { admin, enrol, delegate } = await startRegistry()
  await delegate('a', { trust_domain: { name: 'default', allow_cross_domain: true, trusted_peers: ['bank'] } })
  await admin.setTrustedPeers({ name: 'bank', trusted_peers: ['default'] })
  const [secret, reader] = [await enrol('secret', 'router', { trust_domain: 'bank' }), await enrol('reader', 'router')]
  await secret.observe({ observations: reports('a', 10, 1) })
  await admin.setStatus({ id: 'secret', status: 'suspended' })
  const subject = { id: 'a', skill: 'code' }
  const [{ events }, { excluded }] = [await reader.trustHistory(subject), await reader.exclusions(subject)]
  expect(events).toMatchObject([{ summary: '(undisclosed) was suspended', is_readable: false }])
  expect(excluded).toMatchObject([{ reason: 'reporter_inactive', details: null }])
  expect(JSON.stringify(events)).not.toContain('secret')
  expect((await admin.exclusions(subject)).excluded).toMatchObject([{ details: { source: 'secret' } }])
})
