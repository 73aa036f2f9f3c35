import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { expect, it, onTestFinished } from 'vitest'
import { order, scratchFolder } from '../support/registry.ts'
import { blocksOf, follow, guideNamed, readersFolder } from './follow.ts'

const observations = async (admin) => (await admin.history({ kind: 'observation' })).entries

it('the set-up gives an empty registry each time, whatever an earlier guide left in the shell', async () => {
  const [start, , stop] = blocksOf(guideNamed('setup')).map(({ code }) => code)
  const round = `${start}
    vouchlog import examples/results.csv --issuer lab --skill code-repair --benchmark bugs-20 --register
    vouchlog audit
    ${stop}
    cd "$clone"
  `
  const script = `trap 'kill $(jobs -p) 2> /dev/null || true' EXIT; ${round} ${round} wait`
  const { stdout } = await readersFolder().run(script, { TMPDIR: scratchFolder() })
  expect(stdout.match(/3 claims attested by lab|The audit passed: 9 entries/g)).toHaveLength(4)
})

it('a benchmark operator publishes from CI, with its own key, and its gate fails a worse version', async () => {
  const { admin, stdout, read } = await follow('publish-from-ci')
  const { attestations } = await admin.listAttestations()
  expect(attestations.map(({ delegate_id, quality_score, status }) => [delegate_id, quality_score, status])).toEqual([
    ['patchwright', 0.85, 'counts'],
    ['bugsweeper', 0.65, 'counts'],
    ['quickfix', 0.4, 'revoked'],
    ['patchwright', 0.85, 'other_model'],
    ['patchwright', 0.55, 'other_model'],
  ])
  expect(stdout).toContain('The gate failed with status 2.')
  expect(read('comparison.md')).toMatch(/^### worse: .*It lost 6 tasks and gained 0\..*`http-retry-loop`/s)
  expect((await admin.getPrincipal({ id: 'lab' })).keys).toMatchObject([{ hosted: false, did: attestations[0].did }])
})

async function blockingUrllib(url) {
  const proxy = createServer((asked, answer) => {
    const { method, headers } = asked
    if (headers['user-agent']?.startsWith('Python-urllib')) return answer.writeHead(403).end()
    asked.pipe(
      request(url + asked.url, { method, headers }, (got) => got.pipe(answer.writeHead(got.statusCode, got.headers))),
    )
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => proxy.close())
  return `http://127.0.0.1:${proxy.address().port}`
}

it("a router in Python falls back, and reports both calls, through a proxy that blocks urllib's User-Agent", async () => {
  const { admin, stdout } = await follow('router-python', blockingUrllib)
  expect(await observations(admin)).toMatchObject([
    { by: 'py-router', outcome: 'unavailable' },
    { by: 'py-router', delegate_id: /^(\w+) gave a patch for bug 17$/m.exec(stdout)[1], score: 1 },
  ])
})

it("a delegate's owner sees and shows its record", async () => {
  const { admin, read } = await follow('delegate-owner')
  const { params } = JSON.parse(read('agent-card.json')).capabilities.extensions[0]
  expect(params).toMatchObject({ model_version: '2027.01', attestations: [{ jws: read('patchwright.jwt').trim() }] })
  expect(order(await admin.rank({ skill: 'code-repair' }))[0]).toBe('patchwright')
})

it('an auditor checks a registry', async () => {
  const { stdout, read } = await follow('auditor')
  expect(stdout).toMatch(/task-981/)
  expect(read('lab.csv').trim().split('\n')).toHaveLength(4)
})

it('a router in TypeScript falls back, and reports every call', async () => {
  const { admin, stdout } = await follow('router-typescript')
  const reported = await observations(admin)
  const delegate_id = /^(\w+) gave a patch for bug 17$/m.exec(stdout)[1]
  expect(reported[0]).toMatchObject({ by: 'ts-router', task_id: 'bug-17', outcome: 'unavailable' })
  expect(reported.at(-1)).toMatchObject({ delegate_id, score: 1, cost_usd: 0.12 })
  expect(stdout).toContain(`The fallback "${delegate_id}" ran`)
  expect(stdout).not.toMatch(/No fallback ran|It ranks first\.\nIt ranked [^1]/)
})

it('a cascade goes on to its second step', async () => {
  const { stdout, guide } = await follow('cascade')
  expect(stdout).toContain(/^SOLVES.*?leader +patchwright$/ms.exec(guide)[0])
  expect(stdout).toContain('bugsweeper answered at step 2; accepted: true')
  expect(stdout).toContain('Step 2 of the plan, "bugsweeper", ran.')
})
