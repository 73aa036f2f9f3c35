// Forms: what they foretell, what they keep, and how they refuse.
import { generateKeyPairSync } from 'node:crypto'
import { expect, test } from 'vitest'
import { claim, manualClock, order, startRegistry } from '../support/registry.ts'
import { describeInChromium, PHONE } from './chromium.ts'

const CLAIM = { Delegate: 'a', Skill: 'code', Score: '0.9', 'Tasks behind it': '200' }

async function world(options) {
  const clock = manualClock()
  const registry = await startRegistry({ clock, ...options })
  const lab = await registry.issuer('lab')
  for (const [id, score] of Object.entries({ a: 0.95, b: 0.6, c: 0.5 })) {
    await registry.delegate(id)
    await lab.attest(claim(id, score))
  }
  return { ...registry, clock, lab }
}

/** Waits until the element says `expected`. */
const says = (tab, selector, expected) => tab.page.locator(selector).filter({ hasText: expected }).first().waitFor()
const field = (tab, name) => tab.page.locator('dialog').getByLabel(name, { exact: true })

async function begin(tab, action, values = {}) {
  await tab.press(action)
  const { Role, ...typed } = values
  if (Role) await field(tab, 'Role').selectOption(Role)
  await tab.fill(typed, 'dialog')
}

async function finish(tab) {
  await tab.press('Confirm')
  await tab.press('Done')
}

describeInChromium('forms', (open) => {
  async function signedIn(registry, party, path, options) {
    const tab = await open(registry.url(), options)
    await tab.signIn(party.apiKey, path)
    return tab
  }

  test('foretells that revoking an expired attestation brings an earlier one back', async () => {
    const registry = await world()
    const low = await registry.lab.attest(claim('a', 0.3, { valid_until: registry.clock.iso(1000) }))
    registry.clock.advance(2000)
    const tab = await signedIn(registry, registry.lab, `/console/attestations/${low.id}`)
    const size = await registry.size()
    await begin(tab, 'Revoke')
    await says(tab, 'dialog tr', /lab on a: 0.950.*superseded.*counts/)
    const row = await tab.text('dialog table:first-of-type tbody tr:first-child')
    expect(await registry.size()).toBe(size)
    await tab.expectSound()
    await tab.fill({ Reason: 'a bad run' }, 'dialog')
    await finish(tab)
    const ranking = await registry.lab.rank({ skill: 'code' })
    expect(order(ranking)[0]).toBe('a')
    expect(row).toMatch(new RegExp(`^a\\s+code\\s+#3.*#1, trust ${ranking.delegates[0].trust_score.toFixed(3)}$`))
  })

  test("foretells that enrolling over a card changes the delegate's owner, and takes its score", async () => {
    const registry = await world()
    const tab = await signedIn(registry, registry.admin, '/console/admin')
    await begin(tab, 'Enrol a party', { Role: 'delegate', Id: 'a', Owner: 'lab' })
    await says(
      tab,
      'dialog',
      /owner of a from a to lab.*already registered.*#3, trust unknown.*counts only for its owner/,
    )
  })

  test('foretells that an attestation will not count, and that the console will not be able to issue', async () => {
    const registry = await world()
    await registry.admin.amend({ id: 'a', owner: 'lab' })
    await registry.admin.setStatus({ id: 'b', status: 'suspended' })
    const tab = await signedIn(registry, registry.admin, '/console/parties/lab')
    await begin(tab, 'Issue attestation', CLAIM)
    await says(tab, 'dialog', /No rank or trust score.*weighs nothing for other owners/)
    await tab.fill({ Delegate: 'b' }, 'dialog')
    await says(tab, 'dialog', /No rank or trust score.*b is suspended, so this is in no ranking/)
    await tab.press('Cancel')
    const jwk = generateKeyPairSync('ed25519').publicKey.export({ format: 'jwk' })
    await begin(tab, 'Rotate signing key')
    await tab.page.locator('[name=public_jwk]').fill(JSON.stringify(jwk))
    await says(tab, 'dialog', 'the console, will no longer be able to issue')
  })

  test("promises that a reinstated party's API key works only if it has not expired", async () => {
    const registry = await world()
    await registry.admin.enrol({ id: 'brief', role: 'router', expires_in_seconds: 60 })
    for (const id of ['brief', 'lab']) await registry.admin.setStatus({ id, status: 'suspended' })
    registry.clock.advance(61_000)
    const tab = await signedIn(registry, registry.admin, '/console/parties/brief')
    await begin(tab, 'Reinstate')
    await says(tab, 'dialog', 'brief becomes active again, but its API key has expired.')
    await tab.visit('/console/parties/lab')
    await begin(tab, 'Reinstate')
    await says(tab, 'dialog', 'lab becomes active again, and its API key works.')
  })

  test('clears a proof when the key changes, and does not call an outage a forgery', async () => {
    const registry = await world()
    const tab = await signedIn(registry, registry.admin, '/console/log/3')
    await tab.press('Check the proof')
    await says(tab, '.outcome', 'Proved in this browser')
    await tab.fill({ "The log's key": 'another key' })
    expect(await tab.texts('.outcome')).toEqual([])
    await tab.press('Check the proof')
    await says(tab, '[role=alert]', 'the log key must be written')
    await tab.page.route('**/proof*', (route) => route.abort())
    await tab.press('Check the proof')
    await says(tab, '[role=alert]', 'The registry did not answer')
    expect(await tab.texts('.outcome')).toEqual([])
  })

  test('notices a sign-in in another tab, and never writes under a name that it does not show', async () => {
    const registry = await world()
    const second = await registry.enrol('second é', 'admin')
    const tab = await signedIn(registry, registry.admin, '/console/parties/lab')
    const other = await tab.page.context().newPage()
    async function signInElsewhere({ apiKey }) {
      await other.goto('/console/sign-in')
      await other.getByLabel('API key').fill(apiKey)
      await other.keyboard.press('Enter')
      await other.waitForURL('/')
    }
    await signInElsewhere(second)
    await says(tab, '.account', 'second é')
    await says(tab, 'main', 'now signed in as second é')

    await begin(tab, 'Suspend', { Reason: 'under review' })
    await says(tab, 'dialog', 'lab will be suspended')
    await signInElsewhere(registry.admin)
    const size = await registry.size()
    await tab.press('Confirm')
    await says(tab, 'dialog [role=alert]', 'has since signed in as "admin"')
    expect(await registry.size()).toBe(size)
    await tab.press('Cancel')
    await says(tab, '.account', 'admin')
  })

  test('keeps a new API key in view through a second Enter, Escape and the end of its session', async () => {
    const registry = await world()
    const tab = await signedIn(registry, registry.lab, '/console/parties/lab')
    await begin(tab, 'Replace API key')
    await says(tab, 'dialog', 'gets a new API key')
    await tab.page.getByRole('button', { name: 'Confirm' }).press('Enter')
    const key = await tab.text('dialog pre')
    for (const name of ['Enter', 'Enter', 'Escape', 'Escape', 'Escape']) await tab.page.keyboard.press(name)
    expect(await tab.texts('dialog[open] pre')).toEqual([key])
    await tab.page.keyboard.press('Enter')
    await tab.ready('Sign in')
    expect((await registry.as(key).whoami()).id).toBe('lab')
  })

  test('keeps a filled form through Escape and the end of a session, and then saves it', async () => {
    const registry = await world()
    const tab = await signedIn(registry, registry.lab, '/console/admin')
    await begin(tab, 'Issue attestation', CLAIM)
    await says(tab, 'dialog', 'starts counting')
    for (let presses = 0; presses < 3; presses++) await tab.page.keyboard.press('Escape')
    await says(tab, 'dialog[open]', 'Cancel discards what you typed')
    registry.clock.advance(13 * 3_600_000)
    await tab.press('Confirm')
    await says(tab, 'dialog [role=alert]', 'your session has ended')
    await field(tab, 'API key').fill(registry.lab.apiKey)
    await tab.page.keyboard.press('Enter')
    await tab.page.locator('dialog [role=alert]').waitFor({ state: 'detached' })
    await finish(tab)
    expect((await registry.lab.listAttestations()).attestations.at(-1)).toMatchObject({ sample_size: 200 })
  })

  test('logs a save once, though its answer was lost', async () => {
    const registry = await world()
    const tab = await signedIn(registry, registry.lab, '/console/admin')
    const size = await registry.size()
    await tab.page.route('**/v1/attestations', async (route) => {
      await route.fetch()
      await route.abort()
    })
    await begin(tab, 'Issue attestation', CLAIM)
    await tab.press('Confirm')
    await tab.page.locator('dialog [role=alert]').waitFor()
    expect(await registry.size()).toBe(size + 1)
    await tab.page.unrouteAll()
    await finish(tab)
    expect(await registry.size()).toBe(size + 1)
  })

  test.each([
    ['the network', (route) => route.abort()],
    ['a proxy', (route) => route.fulfill({ status: 403, contentType: 'text/html', body: '<h1>Blocked</h1>' })],
  ])('keeps the page through a refresh that %s fails', async (_, answer) => {
    const registry = await world()
    const tab = await open(registry.url())
    await tab.page.clock.install()
    await tab.signIn(registry.admin.apiKey, '/')
    await tab.page.route('**/v1/**', answer)
    await tab.page.clock.fastForward(15_000)
    await says(tab, '.notice', /out of date.*did not answer/)
    expect(await tab.texts('.ranking .who a')).toEqual(['a', 'b', 'c'])
    await tab.page.unrouteAll()
    await tab.page.getByRole('button', { name: 'Try again' }).first().click()
    await tab.page.waitForFunction(() => !document.querySelector('.stale'))
  })

  test('names a field as it is labelled, says what to do, and shows that on a phone', async () => {
    const registry = await world()
    const tab = await open(registry.url(), { ...PHONE, viewport: { width: 390, height: 600 } })
    await tab.visit('/')
    await tab.fill({ 'API key': '  ' })
    await tab.press('Sign in')
    await says(tab, '[role=alert]', 'API key: must not be empty')
    await tab.page.route('**/sign-in', (route) => route.abort(), { times: 1 })
    await tab.press('Sign in')
    await says(tab, '[role=alert]', 'Check your connection')

    await tab.signIn(registry.lab.apiKey, '/console/admin?issued=nonsense')
    await says(tab, '[role=alert]', /No such page.*First page/)
    await begin(tab, 'Issue attestation', { ...CLAIM, 'Last valid day (UTC)': '2020-01-01' })
    await field(tab, 'Delegate').press('Enter')
    await says(tab, 'dialog [role=alert]', /Last valid day \(UTC\): .* has passed: give a later one/)
    const { y, height } = await tab.page.locator('dialog [role=alert]').boundingBox()
    expect([y > 0, y + height < 600]).toEqual([true, true])
  })

  test('enrols with a PEM key, and refuses blank skills, a skill named *, null and a private key', async () => {
    const registry = await world()
    const tab = await signedIn(registry, registry.admin, '/console/admin')
    const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
    const bodies = []
    tab.page.on('request', (request) => bodies.push(request.postData()))
    const size = await registry.size()
    async function expectRefusal(values, message) {
      await tab.fill(values, 'dialog')
      await tab.press('Confirm')
      await says(tab, 'dialog [role=alert]', message)
    }
    await begin(tab, 'Enrol a party', { Role: 'delegate', Id: 'new' })
    await expectRefusal({ Skills: '*' }, 'Skills: "*" means any skill only')
    await field(tab, 'Role').selectOption('issuer')
    await expectRefusal({ Skills: ' , ' }, 'Skills: name those')
    await expectRefusal({ Skills: 'code', 'Public key': 'null' }, 'Public key: this is not a JWK')
    const secret = privateKey.export({ format: 'jwk' })
    await expectRefusal({ 'Public key': JSON.stringify(secret) }, 'Public key: the key is private')
    expect([await registry.size(), bodies.join().includes(secret.d)]).toEqual([size, false])
    await tab.fill({ 'Public key': publicKey.export({ type: 'spki', format: 'pem' }) }, 'dialog')
    await finish(tab)
    const { keys } = await registry.admin.getPrincipal({ id: 'new' })
    expect(keys).toMatchObject([{ hosted: false, public_jwk: publicKey.export({ format: 'jwk' }) }])
  })

  test('changes an owner, skills and an accreditation, and nothing that was not edited', async () => {
    const registry = await world()
    await registry.admin.amend({ id: 'a', skills: ['one, with a comma'] })
    const tab = await signedIn(registry, registry.admin, '/console/delegates/a')
    await begin(tab, 'Edit', { Owner: 'acme' })
    await finish(tab)
    const party = (id) => registry.admin.getPrincipal({ id })
    expect(await party('a')).toMatchObject({ owner: 'acme', assigned_skills: ['one, with a comma'] })
    await says(tab, 'main', 'acme')
    await begin(tab, 'Edit', { Skills: 'prose, maths' })
    await finish(tab)
    expect(await party('a')).toMatchObject({ owner: 'acme', assigned_skills: ['prose', 'maths'] })
    await begin(tab, 'Edit', { Owner: '', Skills: 'prose' })
    await finish(tab)
    await says(tab, 'td.lead', /^a: owner a; skills prose$/)

    await tab.visit('/console/parties/lab')
    await begin(tab, 'Edit')
    await field(tab, 'May sign').selectOption('issuer_attested')
    await says(tab, 'dialog', '3 attestations stop counting')
    await tab.expectSound()
    await finish(tab)
    expect((await party('lab')).accreditation).toEqual({ claim_types: ['issuer_attested'], skills: '*' })
    await begin(tab, 'Edit')
    await field(tab, 'May sign').selectOption('nothing')
    await finish(tab)
    await says(tab, 'td.lead', /^lab: may sign nothing$/)
  })

  test('verifies JSON and quoted text, and says why, when and where something was revoked', async () => {
    const registry = await world({ public: true })
    const decision = await registry.admin.decide({ skill: 'code' })
    const { id, jws } = await registry.lab.attest(claim('a', 0.2))
    const { log_index } = await registry.admin.revoke({ id, reason: 'the test set leaked' })
    const tab = await signedIn(registry, registry.lab)
    await tab.visit('/console/verify')
    async function verify(text) {
      await tab.fill({ 'Credential or receipt': text })
      await tab.press('Verify')
      return tab.text('.outcome')
    }
    for (const text of [JSON.stringify(decision, null, 2), `"${decision.receipt}"`, `'${decision.receipt}'`])
      expect(await verify(text)).toBe('Valid')
    await verify(jws)
    await tab.page.route('**/v1/verif*', (route) => route.abort())
    await tab.press('Verify')
    await says(tab, '[role=alert]', 'The registry did not answer')
    await tab.page.unrouteAll()
    await tab.fill({ 'Credential or receipt': 'another' })
    expect(await tab.texts('[role=alert], .outcome')).toEqual([])
    await verify(jws)
    await says(tab, 'main', /revoked at 2027-03-01.* by admin.*the test set leaked/)
    await tab.follow(`#${log_index}`, `Entry ${log_index}`)
    const { revocation, notes } = await registry.as(undefined).verify({ jws })
    expect([Object.keys(revocation), notes.join()]).toEqual([
      ['log_index', 'at'],
      expect.not.stringMatching(/leak|admin/),
    ])
  })
})
