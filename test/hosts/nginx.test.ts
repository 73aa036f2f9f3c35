// The set-up of docs/deployment.md, read from there. Only its addresses and certificate are replaced.
import { readFileSync, rmSync } from 'node:fs'
import { request } from 'node:https'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { LIMITS } from '../../src/protocol/limits.ts'
import { describeInChromium } from '../console/chromium.ts'
import { authority } from '../support/certificates.ts'
import { freePort, serverFolder, startListening } from '../support/programs.ts'
import { reports, scratchFolder } from '../support/registry.ts'
import { adminKey, clusterForSuite, describeWith, replica } from './support.ts'

const manual = readFileSync(new URL('../../docs/deployment.md', import.meta.url), 'utf8')
const NAME = 'trust.example.com'
const TEMPORARY = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`)

async function twoBehindNginx(databaseUrl) {
  const replicas = [await replica(databaseUrl), await replica(databaseUrl)]
  const { folder, write, inFolder } = serverFolder('nginx')
  const [port, root] = [await freePort(), authority(scratchFolder(), 'root')]
  const { cert, key } = root.issue(NAME)
  const upstreams = replicas.map(({ url }) => new URL(url()).host)
  const site = /```nginx\n(.*?)```/s
    .exec(manual)[1]
    .replace(/[\d.]+:8787/g, () => upstreams.shift())
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('/etc/ssl/trust.pem', write('trust.pem', cert))
    .replace('/etc/ssl/trust.key', write('trust.key', key))
  expect(upstreams).toEqual([])
  const config = write(
    'nginx.conf',
    `daemon off; pid pid; events {} http { access_log off; ${TEMPORARY.join(' ')} ${site} }`,
  )
  const stop = await startListening('nginx', ['-p', folder, '-e', 'stderr', '-c', config], inFolder, port)
  onTestFinished(async () => {
    await stop()
    rmSync(folder, { recursive: true })
  })

  const send = (method, path, body, more = { authorization: `Bearer ${adminKey}` }) =>
    new Promise((resolve, reject) => {
      const headers = { host: NAME, ...more }
      request({ host: '127.0.0.1', port, servername: NAME, ca: root.cert, method, path, headers }, async (response) => {
        resolve({ status: response.statusCode, headers: response.headers, body: await text(response) })
      })
        .on('error', reject)
        .end(typeof body === 'object' ? JSON.stringify(body) : body)
    })
  return { replicas, send, url: `https://127.0.0.1:${port}` }
}

describeWith(['postgresql', 'nginx', 'openssl'], 'two replicas behind nginx', () => {
  const postgres = clusterForSuite()

  test('take awkward ids and the largest body, and outlast the loss of one', async () => {
    const { replicas, send } = await twoBehindNginx(await postgres.createDatabase())
    const id = 'team/../a b%2F?模型'
    await replicas[0].delegate(id)
    const card = await send('GET', `/v1/delegates/${encodeURIComponent(id)}`)
    expect(JSON.parse(card.body)).toMatchObject({ delegate_id: id })
    expect(card.headers['x-request-id']).toMatch(/^[\da-f]{32}$/)

    const batch = () => JSON.stringify({ observations: reports(id, 10, 1) })
    const largest = Buffer.alloc(LIMITS.bodyBytes, ' ').fill(batch(), 0, Buffer.byteLength(batch()))
    expect((await send('POST', '/v1/observations', largest.toString())).status).toBe(200)

    await replicas[0].stop()
    for (let n = 0; n < 4; n++) expect((await send('POST', '/v1/observations', batch())).status).toBe(200)
  })

  test("take the console's cookie only from its own pages", async () => {
    const { send } = await twoBehindNginx(await postgres.createDatabase())
    const origin = `https://${NAME}`
    const { headers } = await send('POST', '/console/sign-in', { api_key: adminKey }, { origin })
    const [cookie, ...attributes] = headers['set-cookie'][0].split('; ')
    expect(attributes).toContain('Secure')
    const statuses = []
    for (const from of [origin, origin, 'https://other.example.com', `http://${NAME}`]) {
      const party = { id: `router-${statuses.length}`, role: 'router' }
      statuses.push((await send('POST', '/v1/principals', party, { cookie, origin: from })).status)
    }
    expect(statuses).toEqual([201, 201, 403, 403])
  })

  describeInChromium('in a browser', (openTab) => {
    test('a session holds on both, and signing out ends it', async () => {
      const { replicas, url } = await twoBehindNginx(await postgres.createDatabase())
      const tab = await openTab(url, { ignoreHTTPSErrors: true })
      await tab.signIn(adminKey)
      expect(await tab.page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true, sameSite: 'Strict' }])
      const whoami = () => tab.page.evaluate(async () => (await fetch('/v1/me')).status)
      for (let n = 0; n < 4; n++) expect(await whoami()).toBe(200)
      for (const { admin } of replicas) expect(await admin.metrics()).toContain('{operation="whoami",status="200"}')
      expect(tab.errors).toEqual([])
      await tab.press('Sign out')
      await expect.poll(whoami, { timeout: 10_000 }).toBe(401)
    })
  })
})
