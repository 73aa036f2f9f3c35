// The console as a whole: its main path, its roles, hostile text, and its size.
import { writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { commandLine } from '../support/cli.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'
import { stageTroubles } from '../support/troubles.ts'
import { describeInChromium, PHONE } from './chromium.ts'
import { startScene } from './scene.ts'

const RANKED = '.ranking .who a'
const SECTIONS = 'nav[aria-label=Sections] a'

describeInChromium('the console', (open) => {
  test('signs in, ranks, opens the lineage, revokes, sees the rank change and proves the entry', async () => {
    const scene = await startScene()
    const tab = await open(scene.url())
    await tab.visit('/')
    await tab.expectSound()
    await tab.signIn(scene.admin.apiKey, '/')
    expect(await tab.page.evaluate(() => [document.cookie, localStorage.length])).toEqual(['', 0])
    expect(await tab.texts(RANKED)).toEqual(['leader', 'steady', 'boaster'])
    expect(await tab.text('tbody tr:last-child')).toContain('Overclaims')
    await tab.expectSound()

    await tab.follow('leader', 'leader')
    await tab.page.locator('.chart svg').waitFor()
    expect(await tab.page.locator('.chart svg').textContent()).toContain('v2')
    expect(await tab.text()).toContain('It is about another version of the model')
    await tab.expectSound()

    await tab.follow('task-1', 'task-1')
    expect(await tab.text('.lineage > li > ul > li > .hop')).toMatch(/leader.*Tool verified.*deadline_exceeded/s)
    expect(await tab.text('.lineage li li li > .hop')).toMatch(/steady.*TIMEOUT/s)
    await tab.expectSound()
    await tab.follow(scene.decision.id, 'Decision')
    expect(await tab.text('.ranking tbody tr:first-child')).toMatch(/leader\s*Picked/)
    await tab.expectSound()

    await tab.follow('leader', 'leader')
    await tab.follow('bench', 'lab on leader')
    await tab.press('Revoke')
    await tab.page.locator('dialog').getByText('will no longer verify').waitFor()
    await tab.expectSound()
    await tab.fill({ Reason: 'the test set leaked' }, 'dialog')
    await tab.press('Confirm')
    await tab.press('Done')
    await tab.page.getByText('CREDENTIAL_REVOKED').waitFor()
    await tab.expectSound()

    await tab.follow('Rankings', 'code')
    expect((await tab.texts(RANKED))[0]).toBe('steady')

    const index = (await scene.size()) - 1
    await tab.follow('Log', 'The log')
    await tab.expectSound()
    await tab.follow(`#${index}`, `Entry ${index}`)
    await tab.press('Check the proof')
    expect(await tab.text('.outcome')).toContain('Proved in this browser')
    await tab.expectSound()

    await tab.press('Sign out')
    await tab.ready('Sign in')
    expect(await tab.text()).not.toContain('leaked')
  })

  test("does not prove an entry that was altered on the way, or under another log's key", async () => {
    const [scene, other] = [await startScene(), await startRegistry()]
    const tab = await open(scene.url())
    const index = scene.top.log_index
    await tab.signIn(scene.lab.apiKey, `/console/log/${index}`)
    await tab.fill({ "The log's key": await other.admin.logKey() })
    await tab.press('Check the proof')
    expect(await tab.text('.outcome')).toContain('Not proved')

    const entry = await scene.admin.getEntry({ index })
    const leaf = entry.leaf.replace('"quality_score":0.9', '"quality_score":1')
    await tab.page.route(`**/v1/entries/${index}`, (route) =>
      route.fulfill({ json: { ...entry, leaf, quality_score: 1 } }),
    )
    await tab.visit(`/console/log/${index}`)
    await tab.press('Check the proof')
    expect(await tab.text('.outcome')).toContain(`entry ${index} is not in the log that the checkpoint signs`)
  })

  test('shows script and javascript: payloads as text on every page, on a dark phone', async () => {
    const markup = `"'></title></pre><script>alert(1)</script><img src=x onerror=alert(2)>`
    const scene = await startScene({
      public: true,
      name: (id) => `javascript:alert(3)//${id}${markup}%/?#`,
      text: () => `javascript:alert(4)//${markup}`,
    })
    const tab = await open(scene.url(), PHONE)
    await tab.signIn(scene.admin.apiKey)
    for (const path of [...scene.pages, `/?search=${encodeURIComponent(markup)}`]) {
      await tab.go(path)
      if (path.endsWith('/verify')) {
        await tab.fill({ 'Credential or receipt': scene.top.jws })
        await tab.press('Verify')
        await tab.page.locator('.outcome').waitFor()
      }
      if (path.endsWith('=cost')) {
        await tab.page.locator('.chart circle').first().hover({ force: true })
        await tab.page.locator('.chart .tip', { hasText: 'javascript:' }).waitFor({ state: 'attached' })
      }
      expect(await tab.text(), path).toContain(markup)
      const foreign =
        'body script, [onerror], [href]:not([href^="/"], [href^="#"]), [src]:not([src^="/"]), [role=alert]'
      expect(await tab.page.locator(foreign).count(), path).toBe(0)
      await tab.expectSound()
    }
  })

  test("names the scale, and shows an auditor each router's alarm and what gives no score", async () => {
    const registry = await startRegistry()
    const { asia } = await stageTroubles(registry)
    const { id } = await asia.decide({ skill: 'code' })
    const scale = 'Scores are on the scale of the benchmark bench.'
    const fall = 'Alarm on falling: a fall in quality, in the results of eu.'
    const outage = 'Alarm on down: an outage, in the results of us.'
    const tab = await open(registry.url())
    await tab.signIn((await registry.enrol('eye', 'auditor')).apiKey, '/')
    expect(await tab.text('.pager')).toContain(scale)

    for (const [path, alarms] of [
      ['delegates/falling', [fall]],
      [`decisions/${id}`, [outage, fall]],
      ['delegates/quiet', []],
    ]) {
      await tab.go(`/console/${path}`)
      expect(await tab.text(), path).toContain(scale)
      expect((await tab.texts('.notice p')).sort(), path).toEqual(alarms)
      await tab.expectSound()
    }
    const text = await tab.text()
    expect(text).toMatch(/lone.*No other delegate took this benchmark/s)
    expect(text).toMatch(/asia\s+Observations\s+Observed\s+0\s+\D+0%\s+None of its calls is graded/)
    expect(text).toContain('Fallbacks get the tasks that others failed')
  })

  test('gives the verdict that the API and the command give', async () => {
    const scene = await startScene()
    const lapsed = await scene.lab.attest(claim('steady', 0.8, { valid_until: scene.clock.iso(1000) }))
    scene.clock.advance(2000)
    const [header, , signature] = scene.top.jws.split('.')
    const cases = [
      [scene.top.jws, undefined],
      [scene.decision.receipt, undefined],
      ['not.a.credential', 'INVALID_CREDENTIAL'],
      [[header, lapsed.jws.split('.')[1], signature].join('.'), 'BAD_SIGNATURE'],
      [lapsed.jws, 'CREDENTIAL_EXPIRED'],
      [scene.mistake.jws, 'CREDENTIAL_REVOKED'],
    ]
    const command = commandLine()
    const env = { VOUCHLOG_URL: scene.url(), VOUCHLOG_API_KEY: scene.router.apiKey }
    const tab = await open(scene.url())
    await tab.signIn(scene.router.apiKey, '/console/verify')
    for (const [jws, code] of cases) {
      const { valid, error, checks } = await scene.router.verify({ jws })
      expect([valid, error?.code]).toEqual([!code, code])

      const file = join(command.home, 'credential.jwt')
      writeFileSync(file, jws)
      const run = await command.run(['verify', file, '--json'], { env })
      const printed = JSON.parse(run.stdout)
      expect([run.code, printed.error, printed.checks]).toEqual([valid ? 0 : 1, error, checks])

      await tab.fill({ 'Credential or receipt': ` ${jws.replace(/.{76}/g, '$&\r\n')}\n` })
      await tab.press('Verify')
      expect(await tab.text('.outcome')).toBe(error ? `Not valid\n\n${code} ${error.message}` : 'Valid')
      const results = (await tab.texts('.checks small')).map((text) => text.toLowerCase().replace(' ', '_'))
      expect(results).toEqual(checks.map(({ result }) => result))
    }
    await tab.expectSound()
  })

  test('gives an empty registry commands that work, then enrols, issues, rotates and suspends', async () => {
    const registry = await startRegistry()
    const tab = await open(registry.url())
    const confirm = async (action, values = {}) => {
      await tab.press(action)
      await tab.fill(values, 'dialog')
      expect(await tab.text('dialog')).toContain('What will change')
      await tab.press('Confirm')
      await tab.page.locator('dialog .outcome').waitFor()
      await tab.press('Done')
    }
    await tab.signIn(registry.admin.apiKey)
    await tab.expectSound()
    const command = commandLine()
    const env = { VOUCHLOG_URL: registry.url(), VOUCHLOG_API_KEY: registry.admin.apiKey }
    writeFileSync(join(command.home, 'results.csv'), 'agent,task,score\na,t1,1\na,t2,0\n')
    const [, line] = await tab.texts('.steps pre')
    expect(await command.run(line.split(' ').slice(1), { env, cwd: command.home })).toMatchObject({ code: 0 })
    await tab.visit('/')
    expect(await tab.texts(RANKED)).toEqual(['a'])

    await tab.follow('Admin', 'Administration')
    await tab.press('Enrol a party')
    await tab.page.locator('dialog').getByLabel('Role').selectOption('issuer')
    await tab.fill({ Id: 'lab', Skills: 'code, prose' }, 'dialog')
    await tab.press('Confirm')
    const key = await tab.text('dialog pre')
    await tab.expectSound()
    await tab.press('Done')
    await tab.page.getByRole('link', { name: 'lab', exact: true }).waitFor()
    expect(await tab.page.content()).not.toContain(key)
    const enrolled = await registry.as(key).whoami()
    expect(enrolled.accreditation.skills).toEqual(['code', 'prose'])

    await tab.follow('lab', 'lab')
    await confirm('Issue attestation', { Delegate: 'a', Skill: 'code', Score: '0.8', 'Tasks behind it': '200' })
    const { attestations } = await registry.admin.listAttestations({ issuer: 'lab' })
    expect(attestations).toMatchObject([{ claim_type: 'issuer_attested', quality_score: 0.8, status: 'counts' }])
    await confirm('Rotate signing key')
    expect((await registry.as(key).whoami()).did).not.toBe(enrolled.did)

    const size = await registry.size()
    await tab.press('Suspend')
    await tab.page.keyboard.press('Escape')
    expect(await registry.size()).toBe(size)
    await confirm('Suspend', { Reason: 'under review' })
    await tab.page.getByRole('button', { name: 'Reinstate' }).waitFor()
    await expect(registry.as(key).whoami()).rejects.toMatchObject({ code: 'PARTY_INACTIVE' })
    await tab.expectSound()
  })

  test('offers each role, and a visitor, only what it may have', async () => {
    const scene = await startScene({ public: true })
    const auditor = await scene.enrol('auditor', 'auditor')
    const cases = [
      [undefined, 'Rankings Verify', [], false],
      [scene.boaster, 'Rankings Alerts Parties Log Verify', [], false],
      [scene.router, 'Rankings Alerts Decisions Parties Log Verify', [], true],
      [auditor, 'Rankings Alerts Decisions Parties Log Verify', [], true],
      [await scene.enrol('partner', 'reader'), 'Rankings Alerts Parties Log Verify', [], true],
      [scene.lab, 'Rankings Alerts Parties Log Verify Admin', ['Issue attestation'], true],
    ]
    for (const [party, sections, actions, seesHistory] of cases) {
      const tab = await open(scene.url())
      await (party ? tab.signIn(party.apiKey) : tab.visit('/'))
      await tab.ready('code')
      expect(await tab.texts(SECTIONS)).toEqual(sections.split(' '))
      await tab.follow('leader', 'leader')
      expect(await tab.texts('main > .heading button')).toEqual(actions)
      expect((await tab.texts('h2')).includes('Trust over time')).toBe(seesHistory)
      expect(await tab.text()).toContain(`${scene.url()}/console/badge.svg?delegate=leader&skill=code`)

      // One link of each kind that it is offered must lead to something that it may read.
      const links = await tab.page.locator('a[href^="/console/"]').evaluateAll((all) => all.map((a) => a.pathname))
      for (const path of new Map(links.map((link) => [dirname(link), link])).values()) {
        await tab.go(path)
        expect(await tab.texts('[role=alert]'), `${party?.id} at ${path}`).toEqual([])
      }
      expect(tab.errors).toEqual([])
      await tab.page.close()
    }
  })

  test('keeps filters in the address, and explains refusals, outages and a session that has ended', async () => {
    const scene = await startScene()
    const tab = await open(scene.url())
    await tab.visit('/')
    await tab.fill({ 'API key': 'vl_wrong' })
    await tab.press('Sign in')
    expect(await tab.text('[role=alert]')).toContain("not one of this registry's API keys")

    await tab.signIn(scene.router.apiKey, '/')
    await tab.fill({ Search: 'BOAST' })
    await tab.page.waitForURL('/?skill=code&search=BOAST')
    await tab.page.reload()
    await tab.ready()
    expect([await tab.texts(RANKED), await tab.texts('td.place')]).toEqual([['boaster'], ['3']])
    await tab.visit('/?as_of=2026-03-02')
    expect(await tab.texts(RANKED)).toEqual(['leader', 'boaster', 'steady'])
    await tab.visit('/?min_trust=85')
    expect(await tab.text('[role=alert]')).toContain('divide a percentage by 100')
    await tab.visit('/console/nowhere')
    expect(await tab.text('h1')).toBe('No such page')

    await tab.page.route('**/v1/skills*', (route) => route.abort())
    await tab.page.getByRole('link', { name: 'Rankings', exact: true }).click()
    expect(await tab.text('[role=alert]')).toContain('The registry did not answer')
    await tab.page.unrouteAll()
    await tab.press('Try again')
    await tab.ready('code')

    await scene.admin.replaceApiKey({ id: 'router' })
    await tab.follow('Parties', 'Sign in')
  })

  test('works by keyboard, and remembers a theme', async () => {
    const scene = await startScene({ public: true })
    const tab = await open(scene.url())
    const focused = () => tab.page.evaluate(() => document.activeElement.id || document.activeElement.textContent)
    await tab.visit('/')
    await tab.page.keyboard.press('Tab')
    expect(await focused()).toBe('Skip to content')
    for (let presses = 0; presses < 30 && (await focused()) !== 'leader'; presses++)
      await tab.page.keyboard.press('Tab')
    await tab.page.keyboard.press('Enter')
    await tab.ready('leader')
    expect([await focused(), await tab.page.title()]).toEqual(['main', 'leader · Vouchlog'])

    const background = () => tab.page.evaluate(() => getComputedStyle(document.body).backgroundColor)
    const light = await background()
    await tab.press('Use the dark theme')
    await tab.visit('/')
    expect(await background()).not.toBe(light)
    await tab.expectSound()
  })

  test('stays small with 10,000 delegates in a skill', async () => {
    const registry = await startRegistry()
    const router = await registry.enrol('router', 'router')
    const ids = Array.from({ length: 10_000 }, (_, n) => `agent-${n}`)
    await registry.server().registry.ledger.write({
      by: 'admin',
      apply(transaction) {
        const party = { kind: 'enrolment', role: 'delegate', trust_domain: 'default', skills: ['code'] }
        for (const id of ids) transaction.append({ ...party, id, owner: id })
      },
    })
    const all = ids.flatMap((id, n) => reports(id, 1, 1, { score: 0.5 + n / 20_000, cost_usd: 0.01 + (n % 97) / 100 }))
    for (let from = 0; from < all.length; from += 1000)
      await router.observe({ observations: all.slice(from, from + 1000) })

    const tab = await open(registry.url())
    const downloads = []
    tab.page.on('requestfinished', (request) => downloads.push(request.sizes()))
    const kilobytes = async () =>
      (await Promise.all(downloads.splice(0))).reduce((sum, { responseBodySize }) => sum + responseBodySize, 0) / 1000
    await tab.signIn(registry.admin.apiKey, '/')
    expect(await kilobytes()).toBeLessThan(180)
    expect(await tab.text('.pager')).toContain('1 to 25 of 10,000 delegates')

    await tab.visit('/?search=agent-0')
    expect(await tab.texts('td.place')).toEqual(['10,000'])
    for (const path of ['/?page=400', '/?view=cost', '/console/delegates/agent-7', '/console/admin', '/console/log']) {
      await tab.visit(path)
      expect(await tab.page.locator('*').count(), path).toBeLessThan(2000)
      expect(await kilobytes(), path).toBeLessThan(250)
    }

    const statuses = Array.from({ length: 8 }, (_, n) => (n % 2 ? 'active' : 'suspended'))
    for (const status of statuses) await registry.admin.setStatus({ id: 'agent-7', status })
    const { events, points } = await registry.admin.trustHistory({ id: 'agent-7', skill: 'code' })
    const hasScore = events.map((event) => points.find(({ log_size }) => log_size === event.log_size).quality !== null)
    expect(hasScore).toEqual(statuses.map((status) => status === 'active'))
    expect(tab.errors).toEqual([])
  })
})
