// The ranking's views and a delegate's page. Each figure on a page is compared with the API's.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import OpenAI from 'openai'
import { expect, onTestFinished, test } from 'vitest'
import { startProvider } from '../proxy/provider.ts'
import { cliPath, commandLine } from '../support/cli.ts'
import { claim, manualClock, order, reports, startRegistry } from '../support/registry.ts'
import { describeInChromium, PHONE } from './chromium.ts'

const DAY = 86_400_000
const RANKED = '.ranking .who a'
const EXCLUDED = 'table[aria-label="Evidence that does not count"] tbody tr'
const longName = (n) => `20250720_mini-v1.0.0_a-long-name-of-a-model-${n}`

/** The most trusted has no cost, and `lucky` has the highest estimate of those that have one, on very few tasks. */
async function startMarket() {
  const registry = await startRegistry()
  const lab = await registry.issuer('lab')
  const crowd = Array.from({ length: 40 }, (_, n) => [longName(n), 0.3 + n / 200, 0.01 + n / 1000])
  const market = [
    ['unpriced', 0.9],
    ['solid', 0.84, 1],
    ['thrifty', 0.77, 0.1],
    ['wasteful', 0.6, 2],
    ['lucky', 1, 0.5, 8],
    ...crowd,
  ]
  await Promise.all(
    market.map(async ([id, score, cost_per_call_usd, sample_size = 500]) => {
      await registry.delegate(id)
      await lab.attest(claim(id, score, { cost_per_call_usd, sample_size }))
    }),
  )
  await registry.delegate('apart')
  await (await registry.issuer('guild')).attest(claim('apart', 0.5, { benchmark: 'other' }))
  return registry
}

/** Three months, in which `a` loses an attestation, an issuer and a router's reports. */
async function startDecline() {
  const clock = manualClock('2026-03-01T10:00:00Z')
  const registry = await startRegistry({ clock, public: true })
  const { admin, issuer, enrol, delegate } = registry
  const [lab, guild, router] = [await issuer('lab'), await issuer('guild'), await enrol('router', 'router')]
  await delegate('a')
  await delegate('b', { skill: 'prose' })
  for (let run = 0; run < 13; run++) await lab.attest(claim('a', 0.5 + run / 100))
  await lab.attest(claim('a', 0.9, { valid_until: clock.iso(10 * DAY) }))
  await guild.attest(claim('a', 0.9))
  await (await issuer('old')).attest(claim('a', 0.9, { sample_size: 20 }))
  await router.observe({ observations: reports('a', 100, 0.9) })
  clock.advance(20 * DAY)
  await admin.setStatus({ id: 'guild', status: 'suspended' })
  clock.advance(10 * DAY)
  await admin.voidObservations({ id: 'router', since: clock.iso(-40 * DAY), reason: 'a broken grader' })
  clock.advance(60 * DAY)

  return { ...registry, clock }
}

const boxesOf = (tab, selector) =>
  tab.page.locator(selector).evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()))

describeInChromium('rankings in the console', (open) => {
  async function signedIn(start, path, options) {
    const { admin, url } = await start()
    const tab = await open(url(), options)
    await tab.signIn(admin.apiKey)
    await tab.visit(path)
    return { admin, url, tab }
  }

  test('the cost view has the pick and the bar of the ranking', async () => {
    const { admin, tab } = await signedIn(startMarket, '/?strategy=cost')
    const ranking = await admin.rank({ skill: 'code', strategy: 'cost' })
    const best = (await admin.rank({ skill: 'code' })).delegates[0].trust_score
    const bar = `Good enough is a trust of ${(best - 0.1).toFixed(3)} or more.`
    expect([(await tab.texts(RANKED))[0], order(ranking)[0]]).toEqual(['solid', 'solid'])
    expect(await tab.text()).toContain(bar)

    await tab.page.getByRole('link', { name: 'Cost and plans' }).press('Enter')
    await tab.page.locator('.chart .pick circle').first().waitFor()
    expect(await tab.text(':focus')).toBe('Cost and plans')
    expect((await tab.texts('.lede'))[0]).toContain(`${bar} The cheapest that is good enough is solid,`)
    expect(await tab.text('.ranking tbody tr:first-child')).toMatch(/^1\s+solid\s*Cheapest good enough/)
    expect(await tab.page.locator('.chart .bar line').count()).toBe(1)
    await tab.expectSound()
  })

  test("the cost view keeps the ranking's notes, and refreshes", async () => {
    const { admin, tab } = await signedIn(startMarket, '/')
    await tab.page.clock.install()
    await tab.visit('/?view=cost')
    const ranking = await admin.rank({ skill: 'code' })
    expect(ranking.notes.length).toBeGreaterThan(0)
    expect(await tab.texts('.notice')).toEqual(expect.arrayContaining(ranking.notes))
    await admin.setStatus({ id: 'solid', status: 'suspended' })
    await tab.page.clock.fastForward(15_000)
    await tab.page.getByText('No delegate that is good enough has a known cost.').waitFor()
  })

  test('the cost view stays true under a search, and when nobody matches', async () => {
    const { tab } = await signedIn(startMarket, '/?view=cost&search=+waste')
    expect(await tab.text('.ranking tbody')).toMatch(/wasteful\s*Beaten by/)
    expect(await tab.text()).not.toContain('best for their cost')
    await tab.visit('/?view=cost&min_trust=0.99')
    expect(await tab.text('.empty')).toContain('No delegate matches')
  })

  test('issuers and benchmarks are chosen from lists', async () => {
    const { tab } = await signedIn(startMarket, '/')
    await tab.press('Filters')
    const options = (name) => tab.page.getByLabel(name).locator('option').allInnerTexts()
    await expect.poll(() => options('Issuer')).toEqual(['Any', 'guild', 'lab'])
    expect(await options('Benchmark')).toEqual(['Any', 'bench', 'other'])
    await tab.page.getByLabel('Issuer').selectOption('guild')
    await expect.poll(() => tab.texts(RANKED)).toEqual(['apart'])
  })

  test('the address of the landing page names its skill', async () => {
    const { tab } = await signedIn(startDecline, '/')
    await tab.fill({ Search: 'a' })
    await expect.poll(() => new URL(tab.page.url()).search).toBe('?skill=code&search=a')
  })

  test('on a phone, names stay apart and the tip stays on the screen', async () => {
    const { admin, tab } = await signedIn(startMarket, '/?view=cost', PHONE)
    await tab.page.locator('.chart .names text').first().waitFor()
    const names = await boxesOf(tab, '.chart .names text')
    const isApart = (a, b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top
    expect(names.length).toBeGreaterThan(3)
    expect(names.filter((a) => a.left < 0 || a.right > 390 || names.some((b) => a !== b && !isApart(a, b)))).toEqual([])
    for (const id of [longName(0), 'solid']) {
      const { delegates } = await admin.costs({ skill: 'code' })
      const place = [
        ...delegates.filter((row) => row.beaten_by),
        ...delegates.filter((row) => !row.beaten_by),
      ].findIndex((row) => row.delegate_id === id)
      await tab.page.locator('.chart circle').nth(place).hover({ force: true })
      await tab.page.locator('.tip', { hasText: id }).waitFor()
      const [tip] = await boxesOf(tab, '.tip:visible')
      expect([tip.left >= 0, tip.right <= 390]).toEqual([true, true])
    }
    await tab.expectSound()
  })

  test('the next page starts from its top, and Back returns to your place', async () => {
    const { tab } = await signedIn(startMarket, '/', PHONE)
    const top = () => tab.page.evaluate(() => Math.round(scrollY))
    const focused = () => tab.page.evaluate(() => document.activeElement.textContent)
    await tab.page.getByRole('link', { name: 'Next' }).focus()
    const bottom = await top()
    await tab.page.keyboard.press('Enter')
    await tab.page.getByText('26 to 46 of').waitFor()
    await expect.poll(async () => (await boxesOf(tab, RANKED))[0].top).toSatisfy((at) => at > 0 && at < 844)
    await tab.page.goBack()
    await expect.poll(top).toBe(bottom)

    await tab.page.getByRole('link', { name: 'Skip to content' }).press('Enter')
    const row = tab.page.locator(RANKED).nth(15)
    await row.focus()
    const [id, middle] = [await row.innerText(), await top()]
    await tab.page.keyboard.press('Enter')
    await tab.ready(id)
    await tab.page.goBack()
    await expect.poll(async () => [await top(), await focused()]).toEqual([middle, id])
  })

  test('trust over time falls on the date of each event, and fades between them', async () => {
    const { tab } = await signedIn(startDecline, '/console/delegates/a')
    await tab.page.getByText('Show as a table').click()
    const rows = (await tab.texts('table[aria-label="Trust over time"] tbody tr')).map((row) => row.split('\t'))
    const trustIn = (row) => Number(row.at(-2))
    for (const [date, event] of [
      ['11 Mar 2026', 'An attestation from lab expired'],
      ['21 Mar 2026', 'guild was suspended'],
      ['31 Mar 2026', 'Reports from router were voided'],
    ]) {
      const place = rows.findIndex((row) => row[1].includes(event))
      expect(rows[place]?.[0], event).toContain(date)
      expect(trustIn(rows[place - 1]) - trustIn(rows[place]), event).toBeGreaterThan(0.005)
    }
    expect(await tab.page.locator('.chart .names text').allTextContents()).toEqual(['Voiding', 'guild', 'Expiry'])
    const fading = rows.filter(([when]) => /Apr|May/.test(when)).map(trustIn)
    expect(new Set(fading).size).toBeGreaterThan(5)
  })

  test('trust over time lists every event, and draws no score where it has no sample', async () => {
    const clock = manualClock()
    const { admin, delegate, issuer, url } = await startRegistry({ clock })
    const lab = await issuer('lab')
    await delegate('a')
    for (let run = 0; run < 40; run++) {
      await lab.attest(claim('a', run % 2 ? 0.9 : 0.2))
      clock.advance(DAY)
    }
    const tab = await open(url())
    await tab.signIn(admin.apiKey, '/console/delegates/a')
    await tab.page.getByText('Show as a table').click()
    const rows = await tab.texts('table[aria-label="Trust over time"] tbody tr:has-text("lab attested it")')
    expect([rows.length, rows.filter((row) => row.includes('Not sampled')).length]).toEqual([40, 8])
    expect(await tab.text()).toContain('The score was not sampled at 8 events')
    const line = await tab.page.locator('.chart g[stroke-width="2.5"] path').getAttribute('d')
    expect(line.match(/M/g).length).toBeGreaterThan(1)
  })

  test('all the evidence that does not count is listed, with its source, score and date', async () => {
    const { tab } = await signedIn(startDecline, '/console/delegates/a')
    expect(await tab.text()).toContain('10 of 15, latest first')
    expect((await tab.texts(EXCLUDED))[0]).toMatch(/guild\s+bench\s+0\.900.*1 Mar 2026/s)
    await tab.expectSound()
    await tab.follow('Next page')
    await expect.poll(async () => (await tab.texts(EXCLUDED)).at(-1)).toMatch(/lab\s+bench\s+0\.500\s+Superseded/)
  })

  test("a row of a dated ranking opens that date's figures", async () => {
    const { admin, tab } = await signedIn(startDecline, '/?skill=code&as_of=2026-03-05')
    const then = await admin.rank({ skill: 'code', as_of: '2026-03-05T23:59:59.999Z' })
    await tab.follow('a', 'a')
    expect(await tab.text('.figures div:first-child dd')).toBe(then.delegates[0].trust_score.toFixed(3))
    expect(await tab.text('.notice')).toContain('These figures are as of 5 Mar 2026')
    expect(await tab.text()).toContain('10 of 13')
    expect(await tab.text()).not.toContain('Revoked, voided or expired')
  })

  test("a decision's candidate opens the figures of that time", async () => {
    const { admin, clock, issuer, url } = await startDecline()
    const { id } = await admin.decide({ skill: 'code' })
    clock.advance(DAY)
    await (await issuer('later')).attest(claim('a', 0.1))
    const tab = await open(url())
    await tab.signIn(admin.apiKey, `/console/decisions/${id}`)
    const then = await tab.text('td.trust')
    await tab.follow('a', 'a')
    expect(await tab.text('.figures div:first-child dd')).toBe(then)
    expect(await tab.text('.notice')).toContain('These figures are as of 30 May 2026')
  })

  test('says why a list is empty, and rounds no share to all or nothing', async () => {
    const { admin, delegate, enrol, issuer, url } = await startRegistry()
    const [lab, router] = [await issuer('lab'), await enrol('router', 'router')]
    for (const id of ['revoked', 'busy']) await delegate(id)
    await lab.revoke({ id: (await lab.attest(claim('revoked', 0.9))).id, reason: 'a bad run' })
    await lab.attest(claim('busy', 0.9))
    await router.observe({ observations: reports('busy', 1, 1) })
    const tab = await open(url())
    await tab.signIn(admin.apiKey, '/?skill=code&page=3')
    expect(await tab.text('.empty')).toMatch(/^No such page\s+First page$/)
    await tab.go('/console/delegates/revoked')
    expect(await tab.text('.card:has(h2:text-is("Sources")) .empty')).toBe('No evidence counts for this model')
    await tab.go('/console/alerts?type=attestation.revoked')
    expect(await tab.texts('.empty')).toEqual(['No open alert is of this type.'])
    await tab.go('/console/delegates/busy')
    expect(await tab.texts('.weight')).toEqual(['>99%', '<1%'])
  })

  test('a delegate that is not ranked is told why in plain words', async () => {
    const { admin, url, tab } = await signedIn(startDecline, '/console/delegates/b?skill=code')
    expect((await tab.texts('.empty p'))[0]).toContain('Its card does not name this skill')
    await admin.setStatus({ id: 'a', status: 'suspended' })
    const visitor = await open(url())
    await visitor.visit('/console/delegates/a')
    expect(await visitor.text('.empty')).toContain('An admin has suspended it')
    expect((await visitor.texts(EXCLUDED))[0]).not.toContain('guild')
    await visitor.expectSound()
  })

  test("a first visit's steps import a file, and route and score a call from an OpenAI client", async () => {
    const [{ admin, url }, provider, command] = [await startRegistry(), await startProvider('mock'), commandLine()]
    const tab = await open(url())
    await tab.signIn(admin.apiKey, '/')
    await tab.expectSound()
    const [settings, csv, importing, yaml, starting, python, scoring] = await tab.texts('pre')
    const pairs = settings.replace('your-admin-key', admin.apiKey).split(' ').slice(1)
    const env = { ...Object.fromEntries(pairs.map((pair) => pair.split('='))), VOUCHLOG_HOME: command.home }
    const [cwd, argsOf] = [command.home, (line) => line.split(' ').slice(1)]
    writeFileSync(join(cwd, 'results.csv'), csv)
    writeFileSync(join(cwd, 'proxy.yaml'), yaml.replaceAll('https://api.openai.com', provider.url))
    await command.json(argsOf(importing), { env, cwd })

    const [enrolling, serving] = starting.split('\n')
    const { api_key } = await command.json(argsOf(enrolling), { env })
    const options = { cwd, env: { ...env, OPENAI_API_KEY: 'a-key' } }
    const child = spawn(process.execPath, [cliPath(), ...argsOf(serving), '--port', '0'], options)
    onTestFinished(() => child.kill('SIGKILL'))
    const [proxy] = /http:\S+/.exec(await once(child.stdout, 'data'))
    const here = (text) => text.replaceAll('http://127.0.0.1:8789', proxy)
    const [, baseURL, model, headers] = /base_url="(.*?)".*model="(.*?)".*extra_headers=(\{.*\})/s.exec(here(python))
    const { completions } = new OpenAI({ baseURL, apiKey: api_key }).chat
    await completions.create(
      { model, messages: [{ role: 'user', content: 'Hello' }] },
      { headers: JSON.parse(headers) },
    )
    await promisify(execFile)('bash', ['-c', here(scoring)], { env: { PATH: process.env.PATH, ROUTER_KEY: api_key } })
    expect((await admin.lineage({ id: 'first-call' })).hops).toMatchObject([{ skill: 'summarise', score: 0.9 }])
    await tab.visit('/?skill=code')
    expect(await tab.texts(RANKED)).toEqual(['fixer', 'quick'])
  })
})
