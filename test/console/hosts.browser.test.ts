// Signing in and one audit, on the hosts other than a single Node server.
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { adminKey, describePostgres, replica, secret } from '../hosts/support.ts'
import { builtWorker } from '../support/built-worker.ts'
import { claim, scratchFolder, users } from '../support/registry.ts'
import { startWorker } from '../support/workerd.ts'
import { describeInChromium } from './chromium.ts'

/** Hands each request to the next of `ports`. */
async function startBalancer() {
  const balancer = { ports: [], requests: 0 }
  const server = createServer((asked, answer) => {
    const port = balancer.ports[balancer.requests++ % balancer.ports.length]
    const { method, url: path, headers } = asked
    const onward = request({ host: '127.0.0.1', port, method, path, headers }, (reply) =>
      reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
    )
    asked.pipe(onward.on('error', () => answer.destroy()))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return Object.assign(balancer, { url: `http://127.0.0.1:${server.address().port}` })
}

describeInChromium('the console on other hosts', (open) => {
  async function audit(url) {
    const registry = users(() => url, adminKey)
    const lab = await registry.issuer('lab')
    for (const id of ['leader', 'steady']) await registry.delegate(id)
    await lab.attest(claim('leader', 0.9))
    await lab.attest(claim('steady', 0.7))

    const tab = await open(url)
    await tab.signIn(adminKey, '/?skill=code')
    expect(await tab.texts('.ranking .who a')).toEqual(['leader', 'steady'])
    await tab.follow('leader', 'leader')
    await tab.follow('bench', 'lab on leader')
    await tab.press('Revoke')
    await tab.fill({ Reason: 'the test set leaked' }, 'dialog')
    await tab.press('Confirm')
    await tab.press('Done')
    const index = (await registry.size()) - 1
    await tab.follow(`#${index}`, `Entry ${index}`)
    expect(await tab.text('.lede')).toBe((await registry.admin.impact({ index })).summary.join(' '))
    await tab.fill({ "The log's key": await registry.admin.logKey() })
    await tab.press('Check the proof')
    expect(await tab.text('.outcome')).toContain('Proved in this browser')
    await tab.follow('Alerts', 'Alerts')
    expect(await tab.text()).toContain('the test set leaked')
    await tab.press('Sign out')
    await tab.ready('Sign in')
    expect(tab.errors).toEqual([])
  }

  describePostgres('PostgreSQL', (postgres) => {
    test('signs in, revokes and proves it, while two replicas take turns to answer', async () => {
      const [databaseUrl, balancer] = [await postgres.createDatabase(), await startBalancer()]
      for (let n = 0; n < 2; n++)
        balancer.ports.push(new URL((await replica(databaseUrl, { publicUrl: balancer.url })).url()).port)
      await audit(balancer.url)
    })
  })

  test('signs in, revokes and proves it on workerd', async () => {
    const [build, balancer] = [await builtWorker(), await startBalancer()]
    const secrets = { VOUCHLOG_SECRET: secret, VOUCHLOG_ADMIN_KEY: adminKey, VOUCHLOG_PUBLIC_URL: balancer.url }
    const worker = await startWorker(build, { data: scratchFolder(), secrets })
    onTestFinished(worker.close)
    balancer.ports.push(new URL(worker.url).port)
    await audit(balancer.url)
  })
})
