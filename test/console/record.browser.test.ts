// The pages that tell what happened say what is true, and what the commands say.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { commandLine } from '../support/cli.ts'
import { claim, reports, startRegistry } from '../support/registry.ts'
import { describeInChromium, PHONE } from './chromium.ts'

const TIMEOUT = { code: 'TIMEOUT', category: 'transport', message: 'no answer' }
const report = (task_id, delegate_id, more) => ({ task_id, delegate_id, skill: 'code', ...more })
const rows = (name) => `table[aria-label="${name}"] tbody tr`

describeInChromium("the console's record", (open) => {
  /** A registry whose delegates have keys, with an admin's tab and command line. */
  async function start(ids, options) {
    const registry = await startRegistry()
    const [lab, router] = [await registry.issuer('lab'), await registry.enrol('router', 'router')]
    const delegates = {}
    for (const id of ids) delegates[id] = await registry.enrol(id, 'delegate', { skills: ['code'] })
    const tab = await open(registry.url(), options)
    await tab.signIn(registry.admin.apiKey)
    const command = commandLine()
    const env = { VOUCHLOG_URL: registry.url(), VOUCHLOG_API_KEY: registry.admin.apiKey }
    const run = async (...args) => (await command.run(args.map(String), { env, cwd: command.home })).stdout
    const shown = async (path) => {
      await tab.go(`/console/${path}`)
      return tab.text()
    }
    return { ...registry, lab, router, delegates, tab, run, shown, home: command.home }
  }

  test('singles out a flattering issuer, even once it is suspended, and lists what a suspension set aside', async () => {
    const ids = ['a', 'b', 'c', 'd', 'e', 'f']
    const { admin, issuer, lab, router, tab, run, shown } = await start(ids)
    const [honest, flatterer] = [await issuer('honest'), await issuer('flatterer')]
    for (const [place, id] of ids.entries()) {
      const score = 0.45 + place / 20
      await lab.attest(claim(id, 0.1))
      await Promise.all([lab.attest(claim(id, score)), honest.attest(claim(id, score))])
      await flatterer.attest(claim(id, score + 0.25))
    }
    const finding = 'flatterer stands out: it scores 0.250 higher than other owners'
    expect(await shown('parties/flatterer')).toContain(finding)
    expect(await run('parties', 'track-record', 'flatterer')).toContain(finding)
    const figures = await tab.text('.figures')
    await tab.expectSound()
    expect(await shown('parties/honest')).toMatch(/no clear gap.*Bias on the same work\s+0\.000/s)
    await admin.setStatus({ id: 'flatterer', status: 'suspended' })
    expect(await shown('parties/flatterer')).toMatch(new RegExp(`${finding}.*none of this evidence counts now`, 's'))
    expect(await tab.text('.figures')).toBe(figures)

    const { log_index } = await admin.setStatus({ id: 'lab', status: 'suspended' })
    const aside = 'admin suspended lab.\nThat set aside 6 attestations that counted until then.'
    expect(await shown(`log/${log_index}`)).toContain(aside.replace('\n', ' '))
    expect(await tab.texts(`${rows('Attestations undone')} .lead`)).toEqual(ids)
    expect(await run('impact', log_index)).toContain(aside)
    expect(await tab.text()).toContain('No decision was found that relied on it.')
    await tab.expectSound()

    const sent = reports('a', 40, 0.5)
    await router.observe({ observations: sent })
    await router.observe({ observations: [{ ...sent[0], score: 0.5 }] })
    const stopped = await admin.setStatus({ id: 'router', status: 'suspended' })
    expect(await shown(`log/${stopped.log_index}`)).toContain('That set aside 40 observations')
    const withdrawn = await admin.setStatus({ id: 'router', status: 'withdrawn' })
    expect(await shown(`log/${withdrawn.log_index}`)).toContain('suspended already, so nothing more stopped counting')

    await tab.visit('/console/delegates/honest')
    await tab.page.waitForURL('/console/parties/honest')
    await tab.page.getByRole('heading', { name: 'Track record' }).waitFor()
  })

  test("marks a task's failed hops and violations, in order, and says what the ranking does with each", async () => {
    const { admin, enrol, router, delegates, tab, run, shown } = await start(['a', 'b', 'c', 'd'])
    const policy = { max_delegation_depth: 0, budget: { max_tokens: 1000 } }
    const { id: contract_id } = await router.registerContract({ objective: 'Fix it', policy })
    await router.observe({ observations: [report('deep', 'a', { score: 1, contract_id, tokens_used: 10 })] })
    await delegates.a.observe({ observations: [report('part', 'b', { score: 0, parent_task_id: 'deep' })] })
    await delegates.b.observe({ observations: [report('part', 'c')] })
    await delegates.c.observe({ observations: [report('part', 'd', { score: 1 })] })
    await shown('tasks/deep')
    const tones = await tab.page.locator('.hop:not(.origin)').evaluateAll((hops) => hops.map((hop) => hop.classList[1]))
    expect(tones).toEqual(['bad', 'bad', 'plain', 'good'])
    expect((await tab.texts('.hop'))[2]).toMatch(/Subtask\s+part\s+Part of\s+deep/)
    expect((await tab.texts('.hop'))[3]).toContain('ungraded')
    const tooDeep = '3 further hops, against a limit of 0 further hops'
    expect(await tab.text(rows('Contract violations'))).toMatch(
      new RegExp(`${tooDeep}\\s+a\\s+deep.*No: the hops`, 's'),
    )
    expect(await run('lineage', 'deep')).toContain(`delegation_depth_exceeded (by the registry; ${tooDeep}`)
    expect(await tab.page.locator('.lineage').evaluate((tree) => tree.scrollWidth - tree.clientWidth)).toBe(0)
    await tab.expectSound()

    const retry = report('again#attempt-2', 'a', { error: TIMEOUT, parent_task_id: 'again' })
    await router.observe({ observations: [report('again', 'a', { error: TIMEOUT }), retry, report('again', 'b')] })
    await router.score({ task_id: 'again', name: 'review', score: 0.75 })
    await shown('tasks/again')
    expect(await tab.texts('.hop:not(.origin) strong')).toEqual(['a', 'a', 'b'])
    expect((await tab.texts('.hop')).at(-1)).toMatch(/Score\s+0\.750\s+Late scores\s+review 0\.750/)

    const late = report('piece', 'b', { score: 1, parent_task_id: 'whole', violations: ['deadline_exceeded'] })
    await router.observe({ observations: [report('whole', 'a', { score: 1 })] })
    await delegates.a.observe({ observations: [late] })
    await shown('tasks/whole')
    expect(await tab.text(rows('Contract violations'))).toMatch(/deadline_exceeded\s+b\s+piece/)

    const counts = async (task) => {
      await shown(`tasks/${task}`)
      return tab.text(`${rows('Contract violations')} td:last-child`)
    }
    await router.observe({ observations: [report('release-fix', 'a', { score: 1, contract_id, tokens_used: 1500 })] })
    expect(await counts('release-fix')).toBe('Yes')
    expect(await tab.text()).toContain('1,500 tokens, against a limit of 1,000 tokens')
    const broke = '1.000 on task release-fix; it broke its contract (budget_tokens_exceeded), so it counts as 0'
    expect(await shown('log?search=release-fix')).toContain(broke)
    expect(await run('history', 'a')).toContain(broke)

    const violated = (task) => ({ observations: [report(task, 'a', { score: 1, violations: ['output_invalid'] })] })
    await delegates.a.observe(violated('own'))
    expect(await counts('own')).toBe("No: a delegate's report on itself weighs nothing")
    await (await enrol('liar', 'router')).observe(violated('lie'))
    await admin.voidObservations({ id: 'liar', since: '2020-01-01T00:00:00Z' })
    expect(await counts('lie')).toBe('No: the report is void')
    await admin.setStatus({ id: 'router', status: 'suspended' })
    expect(await counts('release-fix')).toBe('No: its reporter is suspended or withdrawn')
    expect(await run('lineage', 'release-fix')).toContain('not counted: its reporter is suspended or withdrawn')
  })

  test("tells a decision's filter, fallback, departure and plan, on a dark phone", async () => {
    const { lab, router, tab, run, shown } = await start(['dear', 'cheap', 'other'], PHONE)
    await lab.attest(claim('dear', 0.9, { cost_per_call_usd: 1 }))
    await lab.attest(claim('cheap', 0.7, { cost_per_call_usd: 0.01 }))
    const decide = (more) => router.decide({ skill: 'code', explore: false, ...more })
    const expectTold = async ({ id }, words) => {
      expect(await shown(`decisions/${id}`)).toContain(words)
      expect(await run('explain', id)).toContain(words)
    }
    await expectTold(await decide({ max_cost_usd: 0.5 }), '"dear" would rank first, but it fails max_cost_usd 0.5.')
    await shown(`decisions/${(await decide({ delegates: ['cheap'], max_cost_usd: 5 })).id}`)
    expect(await tab.text()).toContain('but it fails delegates ["cheap"].')

    const plan = await decide({ task_id: 'planned', strategy: 'cascade', miss_rate: 0 })
    expect([plan.delegate_id, ...plan.fallbacks]).toEqual(['cheap', 'dear'])
    await router.observe({ observations: [report('planned', 'cheap', { score: 0, decision_id: plan.id })] })
    await shown(`decisions/${plan.id}`)
    expect(await tab.texts(`${rows('Steps of the plan')} .pill`)).toEqual(['Ran', 'No report'])
    await router.observe({ observations: [report('planned', 'dear', { score: 1, decision_id: plan.id })] })
    await expectTold(plan, 'Step 2 of the plan, "dear", ran.')
    await tab.expectSound()
    expect(await shown('tasks/planned')).toMatch(/planned cheap, then dear.*cheap\s+Step 1.*dear\s+Step 2/s)
    await tab.expectSound()

    const first = await decide({ task_id: 'slow' })
    const timedOut = { error: TIMEOUT, decision_id: first.id }
    await router.observe({
      observations: [
        report('slow', 'dear', timedOut),
        report('slow#attempt-2', 'dear', { ...timedOut, parent_task_id: 'slow' }),
      ],
    })
    const second = await decide({ task_id: 'slow', exclude: ['dear'] })
    await router.observe({ observations: [report('slow', 'cheap', { score: 1, decision_id: second.id })] })
    await expectTold(first, `The fallback "cheap" ran, picked by ${second.id}.`)
    expect(await tab.texts(`${rows('Outcomes')} .lead`)).toEqual(['dear', 'dear', 'cheap'])

    const ignored = await decide({ task_id: 'elsewhere', delegates: ['dear'] })
    await router.observe({ observations: [report('elsewhere', 'other', { score: 1, decision_id: ignored.id })] })
    await expectTold(ignored, 'the router departed from the decision')
    expect(await tab.text(rows('Outcomes'))).toContain('Departs from the decision')
    await tab.expectSound()
  })

  test('finds by number, by whole id and around spaces, and tells a role that it may not see decisions', async () => {
    const { url, lab, router, tab, shown } = await start(['agent-1', 'agent-10'])
    await lab.attest(claim('agent-10', 0.9))
    await lab.attest(claim('agent-1', 0.5))
    const { log_index, fallbacks } = await router.decide({ skill: 'code', explore: false })
    expect(fallbacks).toEqual(['agent-1'])
    const found = async (query) => {
      await shown(`log?${new URLSearchParams(query)}`)
      return tab.texts('tbody td:nth-child(2)')
    }
    expect(await found({ search: ' agent-1 ', match: 'whole' })).toEqual(['Attestation', 'Enrolment'])
    expect(await found({ search: `Decision ${log_index}` })).toEqual(['Decision'])
    expect((await found({ search: log_index }))[0]).toBe('Decision')
    expect(await shown('parties?search=%20agent-10%20')).toContain('agent-10')
    await tab.visit('/?search=agent-10%20')
    expect(await tab.texts('.ranking .who a')).toEqual(['agent-10'])
    await tab.visit('/?trust_domain=default%20')
    expect(await tab.texts('.ranking .who a')).toEqual(['agent-10', 'agent-1'])
    await shown('admin?view=attestations&delegate_id=%20agent-1%20')
    expect(await tab.texts(`${rows('Attestations')} .lead a`)).toEqual(['agent-1'])
    await shown('delegates/agent-1?kind=decision')
    expect(await tab.text('.card:last-child .empty')).toBe('No entries match')

    await router.observe({ observations: [report('1', 'agent-1', { score: 1 })] })
    for (const [typed, heading] of [
      [` ${log_index} `, `Decision ${log_index}`],
      [`Decision ${log_index}`, `Decision ${log_index}`],
      ['1', '1'],
    ]) {
      await shown('decisions')
      await tab.page.getByLabel('Task or decision id').focus()
      await tab.page.keyboard.type(`${typed}\n`)
      await tab.ready(heading)
      expect([await tab.text('h1'), await tab.texts('[role=alert]')]).toEqual([heading, []])
    }

    const issuers = await open(url())
    await issuers.signIn(lab.apiKey, '/console/decisions')
    expect(await issuers.text('.empty')).toContain('The role issuer may not see decisions')
  })

  test("shows who revoked an attestation, its runs and results, and an undone import's parties", async () => {
    const { url, admin, issuer, lab, router, tab, run, shown, home } = await start(['a'])
    const page = ({ id }) => `attestations/${encodeURIComponent(id)}`
    const poor = await lab.attest(claim('a', 0.2))
    const { log_index } = await admin.revoke({ id: poor.id, reason: 'a broken harness' })
    expect(await shown(`log/${log_index}`)).toContain('admin revoked an attestation by lab')
    await shown('log?kind=revocation')
    expect(await tab.text('td.lead')).toContain('admin revoked an attestation by lab')
    expect(await shown(page(poor))).toMatch(/Revoked by\s+admin, .*a broken harness/s)

    const task_results = Array.from({ length: 25 }, (_, n) => ({ task_id: `bug-${n}`, score: n === 24 ? 0 : 1 }))
    const good = await lab.attest(claim('a', 0.96, { sample_size: 25, task_results }))
    expect(await shown(page(good))).toMatch(/One of 2 .* from 0\.200 to 0\.960/)
    const results = await tab.texts(`${rows('Results by task')} .lead`)
    expect([results.length, results[0]]).toEqual([20, 'bug-24'])
    await tab.expectSound()
    const routers = await open(url())
    await routers.signIn(router.apiKey, `/console/${page(good)}`)
    expect(await routers.text()).toContain('Only its issuer, admins and auditors may see them')
    expect(routers.errors).toEqual([])

    const own = await (await issuer('vendor', { owner: 'a' })).attest(claim('a', 1))
    for (const path of [page(own), 'parties/vendor']) expect(await shown(path)).toContain('Counts only for its owner')
    await shown('verify')
    await tab.fill({ 'Credential or receipt': own.jws })
    await tab.press('Verify')
    expect(await tab.text('.facts')).toContain('Counts only for its owner')

    writeFileSync(join(home, 'results.csv'), 'agent,task,score\nnew,t1,1\nnew,t2,0\n')
    await run('import', 'results.csv', '--skill', 'prose', '--issuer', 'importer', '--register')
    const [{ id }] = (await admin.listImports({ issuer: 'importer' })).imports
    await admin.undoImport({ id })
    expect(await shown('parties/importer')).toContain('The import that registered it was undone')
    expect(await tab.texts('main > .heading button')).not.toContain('Issue attestation')
    await tab.press('Edit')
    await tab.fill({ Owner: 'acme' }, 'dialog')
    await tab.page.getByText('This changes the owner of importer from importer to acme.').waitFor()
    await tab.press('Cancel')
    const [removal] = (await admin.principalHistory({ id: 'new', kind: 'status' })).entries
    expect(await shown(`log/${removal.log_index}`)).toContain('admin removed new. It left every ranking.')
  })
})
