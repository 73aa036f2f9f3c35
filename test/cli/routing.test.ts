import { expect, it } from 'vitest'
import { claim, manualClock, order, reports } from '../support/registry.ts'
import { stageTroubles } from '../support/troubles.ts'
import { session, terminal } from './support.ts'

it('ranks with reasons, decides, and follows a revocation', async () => {
  const s = await session()
  const lab = await s.issuer('lab')
  for (const id of ['good', 'cheap']) await s.delegate(id, { claims: 0.99 })
  await lab.attest(claim('cheap', 0.6, { cost_per_call_usd: 0.01 }))
  await s.admin.observe({ observations: reports('cheap', 50, 0.6) })
  const { id } = await s.json(
    'attest good --issuer lab --skill code --benchmark bench --score 0.9 --sample-size 500 --cost-per-call-usd 1',
  )
  const size = await s.size()

  const text = await s.text('rank code --why')
  expect(text).toMatch(/^2 +cheap .* 0\.600 on 500 +0\.600 on 50 +0\.990 .*overclaims$/m)
  expect(text).toMatch(/lab: bench +externally_benchmarked +0\.900 +500/)
  expect(order(await s.json('rank code --strategy cost --min-trust 0.3'))).toEqual(['cheap', 'good'])
  expect(await s.json('decide code --task t1 --exclude good --no-explore')).toMatchObject({
    delegate_id: 'cheap',
    query: { task_id: 't1', explore: false },
  })
  expect(await s.json('attest cheap --issuer lab --skill code --from-observations')).toMatchObject({
    quality_score: 0.6,
  })
  expect(await s.text('parties track-record lab')).toContain('has measured 2 pairs')

  await s.text(`revoke ${id} --reason leaked`)
  expect(order(await s.json('rank code'))).toEqual(['cheap', 'good'])
  expect(order(await s.json(`rank code --log-size ${size}`))).toEqual(['good', 'cheap'])
  expect(await s.refusal('rank cod')).toContain('vouchlog skills')
})

it("shows routers' alarms, and says in words what gives no score", async () => {
  const s = await session()
  const { asia } = await stageTroubles(s)
  const { id } = await asia.decide({ skill: 'code' })
  for (const text of [await s.text('rank code'), await s.text(`explain ${id}`)]) {
    expect(text).toContain('Scores are on the scale of the benchmark bench.')
    expect(text).toMatch(/^falling +eu +a fall in quality$/m)
    expect(text).toMatch(/^down +us +an outage$/m)
  }

  const why = await s.text('rank code --delegate quiet --why')
  expect(why).not.toContain('ALARM')
  expect(why).toMatch(/^1 +quiet .* 0\.900 on 500 +- /m)
  expect(why).toMatch(/lab: lone .* 0\.200 +500 +1 +- +0% +no other delegate took this benchmark/)
  expect(why).toMatch(/asia +runtime_observed +- +0 +- +- +0% +none of its calls is graded/)
  expect(why).toMatch(/Not counted: entry \d+ \(fallback\)\. Fallbacks get the tasks that others failed/)
  const quiet = await asia.decide({ skill: 'code', delegates: ['quiet'] })
  expect(await s.text(`explain ${quiet.id}`)).toMatch(/, from an attestation by "lab" \(entry \d+\)\.$/m)
})

it("pins a skill's scale, and lets the rule choose it again", async () => {
  const s = await session()
  const lab = await s.issuer('lab')
  for (const id of ['a', 'b', 'c']) {
    await s.delegate(id)
    await lab.attest(claim(id, 0.9, { benchmark: 'easy' }))
    if (id !== 'c') await lab.attest(claim(id, 0.4, { benchmark: 'hard' }))
  }
  await s.text('policy pin prose essays')
  expect(await s.text('policy pin code hard')).toMatch(/^prose +essays\ncode +hard$/m)
  expect(await s.text('rank code')).toMatch(/benchmark hard, which an admin pinned\..*\d +c +0\.[34]/s)
  expect(await s.text('history --kind policy')).toMatch(
    /near_best=[\d.]+; prose pinned to essays; code pinned to hard$/m,
  )

  expect((await s.json('policy unpin code')).policy.scales).toEqual([{ skill: 'prose', benchmark: 'essays' }])
  expect(await s.text('rank code')).toMatch(/benchmark easy\..*\d +c +0\.8/s)
})

it('takes a date after --as-of as the end of that day, or as now if that is still to come', async () => {
  const clock = manualClock('2026-03-02T10:00:00Z')
  const s = await session({ clock })
  const lab = await s.issuer('lab')
  await s.delegate('a')
  const { id, jws } = await lab.attest(claim('a', 0.9))
  clock.advance(86_400_000)
  await lab.revoke({ id, reason: 'wrong' })

  expect((await s.json('rank code --as-of 2026-03-02')).as_of).toBe('2026-03-02T23:59:59.999Z')
  expect((await s.json(`verify ${jws} --as-of 2026-03-02`)).valid).toBe(true)
  for (const date of [new Date().toISOString().slice(0, 10), '2999-01-01']) {
    expect((await s.json(`rank code --as-of ${date}`)).as_of).toBe(clock.iso())
    expect((await s.run(`verify ${jws} --as-of ${date}`)).stdout).toContain('CREDENTIAL_REVOKED')
  }
  expect(await s.refusal('rank code --as-of 2999-01-01T00:00:00Z')).toContain('is in the future')
})

it('changes the policy, and refuses a mistyped parameter', async () => {
  const s = await session()
  await s.text('policy set half_life_days=30')
  expect((await s.json('policy')).policy.half_life_days).toBe(30)
  expect(await s.refusal('policy set halflife=3')).toContain('has no field "halflife"')
})

it('simulates a chosen scenario and a file of results under a changed policy', async () => {
  const t = terminal()
  const rows = [0.2, 0.5, 0.9].flatMap((rate) =>
    reports(`a${rate}`, 100, rate).map((row, n) => `${row.delegate_id},t${n},${row.score}`),
  )
  t.write('results.csv', `agent,task,score\n${rows.join('\n')}`)
  const result = await t.json(
    'simulate --scenario inflated-cards --matrix results.csv --seeds 1 --policy half_life_days=30',
  )
  expect(result.policy.half_life_days).toBe(30)
  expect(result.rows.map((row) => row.scenario)).toEqual(['Inflated cards', 'Replay of results.csv'])
  for (const { scores } of result.rows) expect(scores.vouchlog).toBeGreaterThan(scores.blind)
})
