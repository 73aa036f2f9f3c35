// The demo's pages, held to the API's answers. The tests share one demo, and those that write come last.
import { expect, test } from 'vitest'
import { witnessKey } from '../../src/log/cosignature.ts'
import { eventInWords } from '../../src/protocol/text/events.ts'
import { describeInChromium, PHONE } from './chromium.ts'
import { demoForSuite } from './demo.ts'

const skill = 'code-repair'
const rows = (name) => `table[aria-label="${name}"] tbody tr`
const three = (value) => value?.toFixed(3) ?? '–'
const pageOf = ({ id }) => `/console/attestations/${encodeURIComponent(id)}`
const day = (time) => new Date(time).toLocaleDateString('en-GB', { dateStyle: 'medium', timeZone: 'UTC' })
const fact = (tab, name) => tab.text(`dt:text-is("${name}") + dd`)

describeInChromium('the demo', (open) => {
  const demo = demoForSuite()
  const first = async (filters) => (await demo.client.listAttestations(filters)).attestations[0]
  async function signedIn(path, apiKey = demo.api_key, options = {}) {
    const tab = await open(demo.url, options)
    await tab.signIn(apiKey, path)
    return tab
  }

  test("shows the API's figures and verdicts on every kind of page", async () => {
    const { client } = demo
    const tab = await signedIn('/')
    for (const { skill } of (await client.listSkills()).skills) {
      await tab.go(`/?skill=${skill}`)
      const { delegates } = await client.rank({ skill })
      expect(await tab.texts('.ranking .who a')).toEqual(delegates.map(({ delegate_id }) => delegate_id))
      expect(await tab.texts('td.trust')).toEqual(delegates.map(({ trust_score }) => three(trust_score)))
      expect(await tab.texts('.who .pill')).toHaveLength(delegates.flatMap(({ flags }) => flags).length)
    }

    const [, latest] = /and entry (\S+)\./.exec(await tab.text('.pager'))
    await tab.go(`/console/log?search=${latest}`)
    expect((await tab.texts('tbody td:first-child'))[0]).toBe(`#${latest}`)

    const placing = (await client.rank({ skill })).delegates.at(-1)
    await tab.go(`/console/delegates/${placing.delegate_id}?skill=${skill}`)
    expect([await fact(tab, 'Trust'), await fact(tab, 'Quality'), await fact(tab, 'Rank')]).toEqual([
      three(placing.trust_score),
      three(placing.quality.estimate),
      `${placing.rank} of ${placing.rank}`,
    ])
    const { attestations, observations } = placing.lineage
    expect(await tab.texts(rows('Sources'))).toHaveLength(attestations.length + observations.length)
    expect(await tab.text(`${rows('Sources')}:has-text("bench-lab")`)).toContain('1 reply')

    for (const status of ['counts', 'revoked', 'expired']) {
      const attestation = await first({ status })
      const { valid, error } = await client.verify({ jws: attestation.jws })
      await tab.go(pageOf(attestation))
      expect(await fact(tab, 'Score')).toBe(three(attestation.quality_score))
      expect((await fact(tab, 'Status')).toLowerCase()).toContain(status)
      expect(await tab.text('.outcome')).toBe(valid ? 'Valid' : `Not valid\n\n${error.code} ${error.message}`)
    }

    const index = (await first({ status: 'revoked' })).revocation_index
    await tab.go(`/console/log/${index}`)
    expect(await tab.text('.lede')).toBe((await client.impact({ index })).summary.join(' '))

    await tab.go('/console/parties/eval-guild')
    const record = await client.trackRecord({ id: 'eval-guild' })
    expect(await tab.text('.lede')).toBe(record.summary.join(' '))
    expect(Number((await fact(tab, 'Bias on all work')).replace('−', '-'))).toBeCloseTo(record.raw_bias, 3)

    const [decision] = (await client.history({ kind: 'decision', order: 'newest', limit: 1 })).entries
    await tab.go(`/console/decisions/${decision.log_index}`)
    expect(await tab.text('.who:has-text("Picked") a')).toBe(decision.delegate_id)
    await tab.follow('release-fix', 'release-fix')
    expect(await tab.text(rows('Contract violations'))).toMatch(/deadline_exceeded.*digest/s)

    await tab.follow('Alerts', 'Alerts')
    const { alerts } = await client.listAlerts()
    const { events } = await client.listEvents({ limit: 1000 })
    const opening = ({ data: { text, ...data }, ...event }) =>
      expect.stringContaining(eventInWords({ ...event, data }).split(' at ')[0])
    expect(alerts.map(({ type }) => type)).toEqual(['delegate.degraded', 'attestation.expiring'])
    expect(await tab.texts(`${rows('Open alerts')} a`)).toEqual(alerts.map(opening))
    expect(await tab.texts(`${rows('Events, newest first')} a`)).toEqual(events.toReversed().slice(0, 20).map(opening))
    const paged = []
    for (let page = { has_more: true }; page.has_more; paged.push(...page.events))
      page = await client.listEvents({ order: 'newest', limit: 2, cursor: page.next_cursor })
    expect(paged).toEqual(events.toReversed())
    await tab.expectSound()

    await tab.follow('Log', 'The log')
    expect(await fact(tab, 'Entries')).toBe((await client.health()).log_size.toLocaleString('en'))
    expect(await fact(tab, 'Witnesses')).toMatch(/auditor\.example cosigned entries 0 to \d+ at/)
    expect(await fact(tab, 'Witnesses')).toContain('customer.example cosigned')
    await tab.go('/console/log?view=following')
    const [source] = (await client.listSources()).sources
    expect(await tab.text(`.card:has-text("${source.origin}") .pill`)).toBe('Following')
    expect(await tab.text(rows(`Issuers of ${source.origin}`))).toContain(day(source.issuers[0].synced_at))
    expect(await tab.texts('main pre')).toEqual(source.problems.map(({ command }) => command))
    const { jobs } = await client.listRelayJobs()
    expect(await tab.texts(`${rows("The relay's jobs")} .pill`)).toEqual(jobs.map(() => 'Running'))
    await tab.expectSound()
  })

  test('shows plans and a comparison, with the figures of the API', async () => {
    const { url, api_key, client } = demo
    const tab = await open(url)
    await tab.signIn(api_key, `/?skill=${skill}&view=cost`)
    for (const miss_rate of [undefined, 0]) {
      if (miss_rate === 0) await tab.fill({ 'Wrong outputs that your check passes': '0' })
      const { chosen, leader } = await client.plans({ skill, miss_rate })
      const saving = (100 * (1 - chosen.cost_usd / leader.cost_usd)).toFixed(1)
      await tab.page.getByText(`The chosen plan costs ${saving}% less than ${leader.steps[0]} alone`).waitFor()
      expect(await tab.text('tr:has(.pill:text-is("Chosen"))')).toContain(chosen.steps.join(' → '))
    }
    await tab.fill({ 'Budget for a task ($)': '0.001' })
    await tab.page.getByText('No plan is within the budget.').waitFor()
    await tab.expectSound()

    await tab.follow('patchwright', 'patchwright')
    await tab.follow('Compare', skill)
    await tab.follow('patchwright@1.1-rc')
    const worse = await client.compare({ skill, old: 'patchwright', new: 'patchwright@1.1-rc' })
    const [difference, low, high] = [worse.difference, worse.low, worse.high].map((value) => value.toFixed(3))
    expect(await tab.text('.verdict')).toBe(
      `patchwright@1.1-rc is worse than patchwright@1.0\n\nThe difference is ${difference} on 500 shared tasks, with a 90% interval from ${low} to ${high}. It lost ${worse.lost.count} tasks and gained ${worse.gained.count}.`,
    )
    for (const side of ['lost', 'gained']) {
      const listed = await tab.page.locator(`table[aria-label="Tasks ${side}"] td.lead`).allTextContents()
      expect(listed).toEqual(worse[side].tasks.map(({ task_id }) => task_id))
    }
    await tab.expectSound()

    await tab.fill({ Old: ' crammer ', New: 'steady-hand' })
    await tab.page.keyboard.press('Enter')
    await tab.page.getByText('steady-hand@2.0 is better than crammer@1.0').waitFor()
    expect(await tab.page.evaluate(() => document.activeElement.name)).toBe('new')
    await tab.fill({ New: 'nobody' })
    await tab.page.keyboard.press('Enter')
    expect(await tab.text('[role=alert]')).toContain('"nobody"')
    await tab.follow('Add your own data', 'Add your own data')
  })

  test('proves an entry from an earlier log key, and requires a quorum of named witnesses', async () => {
    const tab = await signedIn('/console/log')
    const earlier = await fact(tab, 'Key before')
    await tab.go('/console/log/5')
    await tab.page.getByText('Require witnesses').click()
    const check = async (values, where = '.outcome') => {
      await tab.fill(values)
      await tab.press('Check the proof')
      return tab.text(where)
    }
    expect(await check({ "The log's key": earlier })).toContain('Proved in this browser')
    expect(await fact(tab, 'From your key')).toBe('Through 1 signed succession')
    expect(await fact(tab, 'Key')).toBe((await demo.client.logKey()).trim())

    const stranger = witnessKey('stranger.example', new Uint8Array(32).fill(9))
    const keys = [...demo.witness_keys, stranger].join('\r\n')
    expect(await check({ "Witnesses' keys": keys })).toMatch(/not witnessed.*no quorum has cosigned any entry/s)
    expect(await fact(tab, 'Witnesses')).toContain('stranger.example has no cosignature here')
    expect(await check({ 'How many are enough': '2' })).toMatch(/Proved.*a quorum cosigned entries 0 to/s)
    await tab.expectSound()
    expect(await check({ 'How many are enough': '4' }, '[role=alert]')).toContain('a number from 1 to 3')
    expect(await check({ "Witnesses' keys": '' }, '[role=alert]')).toContain("Witnesses' keys: paste the keys")
  })

  test("shows a reader a mirrored attestation's source and its key's end, and offers it nothing else", async () => {
    const tab = await signedIn('/console/delegates/phrasebook', demo.reader_key, PHONE)
    expect(await tab.texts('nav[aria-label=Sections] a')).toEqual(['Rankings', 'Alerts', 'Parties', 'Log', 'Verify'])
    expect(await tab.text(`${rows('Sources')}:has-text("lingua-lab")`)).toContain('Mirrored')
    const mirrored = await first({ issuer: 'lingua-lab', delegate_id: 'phrasebook' })
    const { origin, log_index } = mirrored.mirrored_from
    await tab.go(pageOf(mirrored))
    expect(await fact(tab, 'Mirrored from')).toBe(`${origin}, entry ${log_index}`)
    expect(await fact(tab, 'Signed about')).toBe('litware/phrasebook')
    expect(await tab.texts('main > .heading button')).toEqual([])
    await tab.go('/console/parties/partner')
    const { api_key_expires_at } = await demo.client.getPrincipal({ id: 'partner' })
    expect(await fact(tab, 'API key valid until')).toContain(day(api_key_expires_at))
    expect(await tab.texts('main > .heading button')).toEqual([])
    for (const path of ['alerts', 'log', 'parties/lingua-lab']) await tab.go(`/console/${path}`)
    await tab.expectSound()
  })

  test('lets an owner reply by keyboard, and shows the reply as text until it is erased', async () => {
    const { client } = demo
    const { api_key } = await client.enrol({ id: 'fabrikam-ops', role: 'router', owner: 'fabrikam' })
    const [own, other] = [await first({ delegate_id: 'crammer' }), await first({ delegate_id: 'digest' })]
    const tab = await signedIn(pageOf(other), api_key)
    expect(await tab.texts('main > .heading button')).toEqual([])
    await tab.go(pageOf(own))
    const text = '<img src=x onerror=alert(1)>\nWe asked for a rerun.'
    await tab.page.getByRole('button', { name: 'Reply' }).press('Enter')
    await tab.page.keyboard.type(text)
    await tab.page.getByText("in bench-lab's events. It cannot be edited.").waitFor()
    for (const key of ['Tab', 'Tab', 'Enter']) await tab.page.keyboard.press(key)
    await tab.page.getByText('The reply is filed').waitFor()
    await tab.page.keyboard.press('Escape')
    expect(await tab.text('.reply blockquote')).toBe(text)
    await tab.expectSound()

    const [reply] = (await client.getAttestation({ id: own.id })).replies
    expect(reply).toMatchObject({ by: 'fabrikam-ops', text })
    await client.erase({ index: reply.log_index })
    await tab.visit(pageOf(own))
    expect(await tab.text('.reply blockquote')).toBe('Its text was erased.')
  })
})
