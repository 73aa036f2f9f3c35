import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { verifyOffline } from '../../src/audit/offline.ts'
import { auditFolder, exported } from '../audit/support.ts'
import { credential, outsideIssuer } from '../support/outside-issuer.ts'
import { claim, manualClock, order, reports, startRegistry } from '../support/registry.ts'
import { follower, keyOf, statuses, twoRegistries } from './following.ts'
import { runRelay } from './support.ts'

const audited = async (registry) => (await auditFolder(await exported(registry))).counts
const results = (task_id) => ({ sample_size: 1, task_results: [{ task_id, score: 0.9 }] })

test('two relays mirror a credential once, under an alias, and then its revocation', async () => {
  const { source, home, lab, file, env, status } = await twoRegistries({ aliases: { 'gpt-5': 'openai/gpt-5' } })
  await source.delegate('gpt-5')
  await home.delegate('openai/gpt-5')
  const { id, jws, log_index } = await lab.attest(claim('gpt-5', 0.9))
  await Promise.all([runRelay(home, file(), env), runRelay(home, file(), env)])

  const copy = await vi.waitFor(() => home.admin.getAttestation({ id }), 10_000)
  const mirrored_from = { origin: (await status()).origin, log_index, signed_delegate_id: 'gpt-5' }
  expect(copy).toMatchObject({ jws, delegate_id: 'openai/gpt-5', issuer: 'their-lab', status: 'counts', mirrored_from })
  const ranking = await home.admin.rank({ skill: 'code' })
  expect(order(ranking)[0]).toBe('openai/gpt-5')
  expect(ranking.delegates[0].lineage.attestations).toMatchObject([{ jws, mirrored_from }])
  expect(await home.admin.verify({ jws })).toMatchObject({ valid: true, status: 'counts', mirrored_from })

  await lab.revoke({ id, reason: 'leaked' })
  await vi.waitFor(async () => expect(await statuses(home)).toEqual({ [id]: 'revoked' }), 10_000)
  expect((await home.admin.listEvents({})).events).toMatchObject([
    { type: 'attestation.revoked', data: { attestation_id: id, delegate_id: 'openai/gpt-5', issuer: 'their-lab' } },
  ])
  expect(await audited(home)).toMatchObject({ attestation: 1, revocation: 1, alias: 2 })
  expect(await status()).toMatchObject({
    issuers: [{ name: 'lab', id: 'their-lab', synced_at: expect.any(String) }],
    job: { running: true, error: null },
    conflict: null,
    problems: [],
  })
})

test('a source stays listed when two relays record it at the same moment', async () => {
  const { home, round, status } = await twoRegistries()
  await round()
  const { url, log_key, issuers, aliases } = await status()
  // The second relay looked just before the first had saved.
  const { store } = home.server().registry
  const read = store.relayRecords.bind(store)
  let isFirstLook = true
  vi.spyOn(store, 'relayRecords').mockImplementation(async (topic, key) => {
    if (topic !== 'sources' || !isFirstLook) return read(topic, key)
    isFirstLook = false
    return []
  })
  await home.admin.followSource({ url, log_key, issuers: issuers.map(({ name, id }) => ({ name, id })), aliases })
  expect(await status()).toMatchObject({ url, log_key })
})

test('a public registry is followed with no key, and shows only what its rankings rest on', async () => {
  const { source, home, lab, round } = await twoRegistries({ source: { public: true } })
  await source.delegate('vault', { trust_domain: { name: 'bank' } })
  await home.delegate('vault')
  const shared = await lab.attest(claim('a', 0.9, { ...results('shared'), publish_results: true }))
  const kept = await lab.attest(claim('a', 0.9, { ...results('kept'), benchmark: 'other' }))
  await source.admin.attest(claim('vault', 0.9, { issuer: 'lab' }))
  expect(await round()).toEqual([expect.stringContaining('does not show all')])
  expect(Object.keys(await statuses(home))).toEqual([shared.id, kept.id])
  expect((await home.admin.getTaskResults({ id: shared.id })).task_results).toEqual(results('shared').task_results)
  await expect(home.admin.getTaskResults({ id: kept.id })).rejects.toThrow('never sent')
  await audited(home)
})

test('a closed registry with no key says what it takes', async () => {
  const { round } = await twoRegistries()
  await expect(round({ api_key_env: undefined })).rejects.toThrow("it takes a valid reader's key")
})

test('what is already revoked or void never counts, at any size of the log', async () => {
  const clock = manualClock()
  const { source, home, lab, round } = await twoRegistries({ clock })
  const revoked = await lab.attest(claim('a', 0.9))
  clock.advance(1000)
  const forged = await lab.attest(claim('a', 1, { benchmark: 'forged' }))
  // These put the revocation and the compromise beyond the first page.
  await source.delegate('b')
  await lab.attestBatch({ claims: Array.from({ length: 1000 }, () => claim('b', 0.5)) })
  await lab.revoke({ id: revoked.id, reason: 'wrong' })
  await lab.declareCompromise({ id: 'lab', since: clock.iso() })
  clock.advance(60_000)
  const before = await home.size()
  await round()
  expect(await statuses(home)).toEqual({ [revoked.id]: 'revoked', [forged.id]: 'key_compromised' })
  for (let log_size = before; log_size <= (await home.size()); log_size++) {
    expect((await home.admin.rank({ skill: 'code', log_size })).delegates[0].trust_score).toBeNull()
  }
  const proof = await home.admin.getProof({ index: (await home.admin.getAttestation({ id: revoked.id })).log_index })
  const offline = await verifyOffline(revoked.jws, { proof, logKey: await home.admin.logKey(), now: clock() })
  expect(offline.error.code).toBe('CREDENTIAL_REVOKED')
  for (const { jws } of [revoked, forged]) expect((await home.admin.verify({ jws })).valid).toBe(false)
})

test('whatever happens at the source, and whenever it is read or placed, each credential has the same status here', async () => {
  const step = fc.record({
    action: fc.constantFrom('attest', 'attest', 'attest', 'expiring', 'revoke', 'rotate', 'compromise', 'round'),
    pick: fc.nat(99),
    pause: fc.constantFrom(0, 0, 1000),
  })
  const property = fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 25 }), async (steps) => {
    const clock = manualClock()
    const { source, home, lab, round } = await twoRegistries({ clock })
    await source.delegate('late')
    const ids = []
    for (const { action, pick, pause } of steps) {
      clock.advance(pause)
      const made = claim(pick % 2 ? 'a' : 'late', pick / 100, {
        valid_from: pick % 3 ? undefined : '2027-01-01T00:00:00Z',
      })
      if (action === 'attest') ids.push((await lab.attest(made)).id)
      if (action === 'expiring') ids.push((await lab.attest({ ...made, valid_until: clock.iso(500) })).id)
      if (action === 'revoke' && ids.length > 0) await lab.revoke({ id: ids[pick % ids.length], reason: 'wrong' })
      if (action === 'rotate') await lab.rotateKey({ id: 'lab' })
      if (action === 'round') await round()
      if (action === 'compromise') {
        const { keys } = await lab.whoami()
        const asked = { id: 'lab', did: keys[pick % keys.length].did, since: clock.iso(-1000 * (pick % 3)) }
        await lab.declareCompromise(asked).catch((error) => expect(error.code).toBe('CONFLICT'))
      }
    }
    await round()
    clock.advance(5000)
    await home.delegate('late')
    await round()
    const [theirs, ours] = await Promise.all([statuses(source), statuses(home)])
    // One that was revoked before it could be placed may be left out.
    for (const id of ids) expect(ours[id] ?? 'revoked').toBe(theirs[id])
    expect((await home.admin.getPrincipal({ id: 'their-lab' })).did).toBe((await lab.whoami()).did)
    await audited(home)
    await Promise.all([source.stop(), home.stop()])
  })
  await fc.assert(property, { seed: 19, numRuns: 5, endOnFailure: true })
})

test('an issuer enrolled with its latest key gets its earlier ones, and its own name in a credential is kept', async () => {
  const [source, home] = await Promise.all([startRegistry({ public: true }), startRegistry()])
  await Promise.all([source.delegate('a'), home.delegate('a')])
  const lab = await outsideIssuer(source, 'lab', { alg: 'ES256' })
  const jws = await lab.key.sign(credential('lab'))
  const { id } = await lab.submit({ jws })
  await lab.rotateKey({ id: 'lab', hosted: true })
  await home.issuer('their-lab', { public_jwk: await keyOf(source, 'lab') })
  await home.issuer('lab')
  await (await follower(source, home)).round()
  expect(await home.admin.verify({ jws })).toMatchObject({
    id,
    valid: true,
    issuer: 'their-lab',
    key_status: 'retired',
  })
  expect((await home.admin.getPrincipal({ id: 'their-lab' })).keys.map(({ hosted }) => hosted)).toEqual([false, false])
  await home.restart()
  expect((await home.admin.getAttestation({ id })).status).toBe('counts')
  expect(await audited(home)).toMatchObject({ earlier_key: 1 })
})

test('an older credential that is placed later does not supersede a newer one', async () => {
  const { source, home, lab, round } = await twoRegistries({ clock: manualClock() })
  await source.delegate('old-name')
  const older = await lab.attest(claim('old-name', 0.9))
  const newer = await lab.attest(claim('a', 0.2))
  expect(await round()).toEqual([expect.stringContaining('no delegate here has the id "old-name"')])
  expect(await round({ aliases: { 'old-name': 'a' } })).toEqual([])
  expect(await statuses(home)).toEqual({ [newer.id]: 'counts', [older.id]: 'superseded' })
})

test('the source has no say over tiers, owners, trust domains or other issuers', async () => {
  const { source, home, lab, round, status } = await twoRegistries()
  const other = await source.issuer('other')
  await home.issuer('other', { public_jwk: await keyOf(source, 'other') })
  const direct = await other.attest(claim('a', 0.5))
  await home.admin.submit({ jws: direct.jws })
  await other.revoke({ id: direct.id, reason: 'not followed' })
  await other.rotateKey({ id: 'other' })
  await home.admin.amend({ id: 'their-lab', accreditation: { claim_types: ['issuer_attested'], skills: '*' } })
  await Promise.all([source.delegate('own'), source.delegate('vault'), home.delegate('own')])
  await home.delegate('vault', { trust_domain: { name: 'bank' } })
  await source.admin.amend({ id: 'own', owner: 'lab' })
  await lab.attest(claim('a', 0.9))
  for (const id of ['own', 'vault']) await lab.attest(claim(id, 1, { claim_type: 'issuer_attested' }))

  await round()
  await round()
  expect(await statuses(home)).toEqual({ [direct.id]: 'counts' })
  expect((await home.admin.getPrincipal({ id: 'other' })).keys).toHaveLength(1)
  const { problems, unplaced } = await status()
  expect([unplaced, ...problems.map(({ reason }) => reason)]).toEqual([
    3,
    'not_accredited',
    'self_claimed',
    'trust_domain',
  ])

  await expect(round({ issuers: { other: 'their-lab' } })).rejects.toThrow('has never had the key of "their-lab"')
  await home.issuer('hosted')
  expect(await round({ issuers: { lab: 'hosted', other: 'nobody' } })).toEqual([
    expect.stringContaining('signs for that issuer itself'),
    expect.stringContaining('--issuer other=nobody'),
  ])
})

test("one issuer's trouble does not hold up another, and a suspension there is reported", async () => {
  const { source, home, lab, round, status } = await twoRegistries()
  await home.issuer('gone', { public_jwk: await source.issuer('x').then(() => keyOf(source, 'x')) })
  const { id } = await lab.attest(claim('a', 0.9))
  await source.admin.setStatus({ id: 'lab', status: 'suspended' })
  await expect(round({ issuers: { gone: 'gone', lab: 'their-lab' } })).rejects.toThrow('no issuer has the id "gone"')
  expect(await statuses(home)).toEqual({ [id]: 'counts' })
  expect(await status()).toMatchObject({
    issuers: [{ synced_at: null }, { synced_at: expect.any(String) }],
    problems: [{ reason: 'inactive_at_source', command: 'vouchlog suspend their-lab' }],
  })
})

test('a delegate cannot hide a revocation by closing itself to the reader, and what is opened later arrives', async () => {
  const { source, home, lab, round } = await twoRegistries()
  await source.admin.amend({ id: 'partner', trust_domain: 'guest' })
  await source.admin.setTrustedPeers({ name: 'guest', trusted_peers: ['default'] })
  const openTo = (trusted_peers) =>
    source.delegate('a', { trust_domain: { name: 'default', allow_cross_domain: true, trusted_peers } })
  const { id } = await lab.attest(claim('a', 0.9))
  await round()
  expect(await statuses(home)).toEqual({})
  await openTo(['guest'])
  await round()
  expect(await round()).toEqual([])
  expect(await statuses(home)).toEqual({ [id]: 'counts' })
  await openTo([])
  await lab.revoke({ id, reason: 'wrong' })
  await round()
  expect(await statuses(home)).toEqual({ [id]: 'revoked' })
})

test('a crash at any request, and rounds at the same time, count nothing twice', async () => {
  const { home, lab, round } = await twoRegistries()
  for (let crashAt = 0; crashAt < 5; crashAt++) {
    const { id } = await lab.attest(claim('a', 0.5))
    await lab.rotateKey({ id: 'lab' })
    let requests = 0
    const crashing = new Proxy(home.admin, {
      get: (client, name) => async (input) => {
        const reply = requests > crashAt ? undefined : await client[name](input)
        return requests++ < crashAt ? reply : Promise.reject(new Error('killed'))
      },
    })
    await expect(round({}, crashing)).rejects.toThrow('killed')
    await lab.revoke({ id, reason: 'wrong' })
    await Promise.allSettled([round(), round(), round()])
    expect((await statuses(home))[id]).toBe('revoked')
  }
  expect(await audited(home)).toMatchObject({ attestation: 5, rotation: 5, alias: 1 })
})

test('registries that follow each other come to rest, and a third voids what the first does', async () => {
  const clock = manualClock()
  const { source, home, lab, round } = await twoRegistries({ clock })
  const third = await startRegistry({ clock })
  await third.delegate('a')
  const sound = await lab.attest(claim('a', 0.9))
  clock.advance(1000)
  const since = clock.iso()
  const forged = await lab.attest(claim('a', 1))
  const own = await outsideIssuer(source, 'own')
  await home.issuer('own', { public_jwk: own.key.jwk })
  const both = await own.submit({ jws: await own.signed() })
  const reader = await home.enrol('partner', 'reader')
  await third.issuer('lab', { public_jwk: await keyOf(home, 'their-lab') })
  const back = await follower(home, source, { reader, issuers: { 'their-lab': 'lab', own: 'own' } })
  const onward = await follower(home, third, { reader, issuers: { 'their-lab': 'lab' } })
  const rounds = async () => {
    clock.advance(60_000)
    await round({ issuers: { lab: 'their-lab', own: 'own' } })
    await Promise.all([back.round(), onward.round()])
    return Promise.all([source.size(), home.size(), third.size()])
  }
  await rounds()
  await lab.declareCompromise({ id: 'lab', since })
  await home.admin.revoke({ id: both.id, reason: 'wrong' })
  expect(await rounds()).toEqual(await rounds())
  expect(await statuses(third)).toEqual({ [sound.id]: 'counts', [forged.id]: 'key_compromised' })
  expect(await statuses(source)).toEqual(await statuses(home))
  await Promise.all([source, home, third].map(audited))
})

test("a source's clock that is ahead delays its credentials, and not its compromises", async () => {
  const [theirs, ours] = [manualClock(), manualClock()]
  const { home, lab, round, status } = await twoRegistries({ clock: ours, source: { clock: theirs } })
  const sound = await lab.attest(claim('a', 0.9))
  theirs.advance(3_600_000)
  const early = await lab.attest(claim('a', 0.8))
  theirs.advance(1000)
  await lab.declareCompromise({ id: 'lab', since: theirs.iso() })
  await round()
  expect((await status()).problems).toMatchObject([{ reason: 'clock', credentials: 1 }])
  expect((await home.admin.getPrincipal({ id: 'their-lab' })).keys[0].status).toBe('compromised')
  ours.advance(3_600_000)
  await round()
  expect(await statuses(home)).toEqual({ [sound.id]: 'superseded', [early.id]: 'counts' })
})

test("a mirrored summary of another registry's routers is not taken for one of ours with the same names", async () => {
  const { source, home, lab, round } = await twoRegistries()
  for (const registry of [source, home])
    await (await registry.enrol('router', 'router')).observe({ observations: reports('a', 50, 0.8) })
  await lab.attest({ delegate_id: 'a', skill: 'code', claim_type: 'issuer_attested', from_observations: {} })
  await round()
  const [{ lineage }] = (await home.admin.rank({ skill: 'code' })).delegates
  expect(lineage.attestations[0].discounts).not.toContain('counted_as_observations')
  await audited(home)
})

test("a credential that the source dated under a wrong clock is mirrored at the source's corrected time", async () => {
  const [theirs, ours] = [manualClock(), manualClock()]
  const { source, home, lab, round } = await twoRegistries({ clock: ours, source: { clock: theirs } })
  theirs.advance(86_400_000)
  const { id } = await lab.attest(claim('a', 0.9))
  theirs.advance(-86_400_000)
  await source.admin.correctClock({ now: theirs.iso() })
  await round()
  expect(await home.admin.getAttestation({ id })).toMatchObject({
    status: 'counts',
    mirrored_from: { logged_at: ours.iso() },
  })
})

test('when more is unplaced than can be listed, the rest is still tried again', async () => {
  const clock = manualClock()
  const { source, home, lab, round, status } = await twoRegistries({ clock })
  const long = (n) => String(n).padEnd(256, '.')
  await Promise.all([source.delegate(long('b'), { skill: long('skill') }), source.delegate('last')])
  const claims = Array.from({ length: 700 }, (_, n) =>
    claim(long('b'), 0.5, { skill: long('skill'), model_version: long(n) }),
  )
  await lab.attestBatch({ claims })
  const { id } = await lab.attest(claim('last', 0.9))
  await round()
  const { problems, unplaced } = await status()
  expect(problems.map(({ reason }) => reason)).toEqual(['overflow', 'unknown_delegate'])
  await home.delegate('last')
  clock.advance(600_000)
  await round()
  expect(await statuses(home)).toEqual({ [id]: 'counts' })
  expect((await status()).unplaced).toBe(unplaced)
})
