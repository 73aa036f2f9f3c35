import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { statuses, twoRegistries } from '../relay/following.ts'
import { cliPath, commandLine } from '../support/cli.ts'
import { claim, scratchFolder } from '../support/registry.ts'
import { runWitness } from '../witness/support.ts'
import { seeded, wholeLog } from './checks.ts'

// The long run: KILLS=50 npx vitest run test/durability/relay-crash.test.ts
const KILLS = Number(process.env.KILLS ?? 5)
const PATIENCE = { timeout: 60_000, interval: 10 }

/** Keeps each delivery by its id. `onDelivery` runs before the answer, so a kill there leaves it unacknowledged. */
async function receiver() {
  const hook = { events: new Map(), deliveries: 0, onDelivery() {} }
  const server = createServer(async (request, response) => {
    const event = await json(request).catch(() => undefined)
    if (event) {
      hook.events.set(request.headers['webhook-id'], event)
      hook.deliveries++
      hook.onDelivery()
    }
    response.end()
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return Object.assign(hook, { url: `http://127.0.0.1:${server.address().port}` })
}

async function allEvents({ admin }) {
  const events = []
  for (let page = { has_more: true }; page.has_more; events.push(...page.events))
    page = await admin.listEvents({ cursor: page.next_cursor })
  return events
}

/** Attests without pause, and revokes every third credential some time later. */
function load(lab, random) {
  const made = { ids: [], revoked: [], isStopped: false }
  const open = []
  const done = (async () => {
    for (let n = 0; !made.isStopped; n++) {
      const { id } = await lab.attest(claim('a', random(), { benchmark: `bench-${n % 7}` }))
      made.ids.push(id)
      open.push(id)
      if (n % 3 === 2) {
        const [id] = open.splice(Math.floor(random() * open.length), 1)
        await lab.revoke({ id, reason: 'wrong' })
        made.revoked.push(id)
      }
      await sleep(15)
    }
  })()
  const stop = () => Object.assign(made, { isStopped: true }) && done
  onTestFinished(stop)
  return Object.assign(made, { stop })
}

test(`a relay that is killed ${KILLS} times under load loses and repeats nothing`, {
  timeout: 120_000 + KILLS * 20_000,
}, async () => {
  const { source, home, lab, file, env } = await twoRegistries()
  const [hook, witness] = await Promise.all([receiver(), home.admin.logKey().then((key) => runWitness([key]))])
  const config = join(scratchFolder(), 'relay.json')
  const jobs = {
    ...file(),
    lease_seconds: 0.5,
    status_lists: { refresh_seconds: 1 },
    witnesses: [{ url: witness.url, key: witness.key }],
    webhooks: [{ url: hook.url, secret_env: 'HOOK_SECRET' }],
  }
  writeFileSync(config, JSON.stringify(jobs))
  const asAdmin = { VOUCHLOG_URL: home.url(), VOUCHLOG_API_KEY: home.admin.apiKey }
  const secrets = { ...env, ...asAdmin, HOOK_SECRET: `whsec_${Buffer.alloc(32, 1).toString('base64')}` }
  const relays = []
  async function start() {
    const child = spawn(process.execPath, [cliPath(), 'relay', '--config', config], {
      env: secrets,
      stdio: ['ignore', 'pipe', 'ignore'],
    })
    const exited = once(child, 'exit')
    const kill = () => child.kill('SIGKILL')
    onTestFinished(kill)
    relays.push({ kill, exited })
    await Promise.race([once(child.stdout, 'data'), exited.then(() => expect.unreachable('the relay did not start'))])
  }

  // A webhook starts with the events that follow its first round.
  await start()
  await vi.waitFor(async () => {
    const { jobs } = await home.admin.listRelayJobs()
    expect(jobs.filter(({ succeeded_at }) => succeeded_at)).toHaveLength(5)
  }, PATIENCE)

  const random = seeded(19)
  const made = load(lab, seeded(2027))
  const { state } = home.server().registry
  for (let kill = 0; kill < KILLS; kill++) {
    // In the second half, another relay is already waiting for the leases.
    while (relays.length < (kill < KILLS / 2 ? 1 : 2)) await start()
    const relay = relays.shift()
    // The kills take turns: just after the relay has logged something, and in the middle of a delivery.
    if (kill % 2 === 0) {
      const { size } = state
      await vi.waitUntil(() => state.size > size, { ...PATIENCE, interval: 1 })
      await sleep(random() ** 3 * 100)
      relay.kill()
    } else hook.onDelivery = relay.kill
    expect(await relay.exited).toEqual([null, 'SIGKILL'])
    hook.onDelivery = () => {}
  }
  await made.stop()
  await start()

  const idsOf = (log, kind) => log.flatMap((entry) => (entry.kind === kind ? entry.attestation_id : [])).sort()
  const slowly = { ...PATIENCE, interval: 500 }
  await vi.waitFor(async () => {
    const [{ checkpoint, issuers }] = (await home.admin.listSources()).sources
    expect(checkpoint.size).toBe(await source.size())
    expect(issuers[0].synced_at).not.toBeNull()
    expect(await statuses(home)).toEqual(await statuses(source))
  }, slowly)
  const log = await wholeLog(home.admin)
  const leaves = log.map(({ leaf }) => JSON.parse(leaf))
  const mirrored = leaves.filter(({ kind }) => kind === 'attestation')
  expect(mirrored.map(({ claim }) => claim.id).sort()).toEqual(made.ids.toSorted())
  const arrivedRevoked = mirrored.flatMap(({ claim, revoked }) => (revoked ? claim.id : []))
  const revokedHere = idsOf(leaves, 'revocation')
  expect([...arrivedRevoked, ...revokedHere].sort()).toEqual(made.revoked.toSorted())

  const events = await allEvents(home)
  await vi.waitFor(() => expect([...hook.events.keys()]).toEqual(events.map(({ id }) => id)), slowly)
  const told = [...hook.events.values()].flatMap(({ type, data }) =>
    type === 'attestation.revoked' ? data.attestation_id : [],
  )
  expect(told.filter((id) => !arrivedRevoked.includes(id)).sort()).toEqual(revokedHere)
  expect(hook.deliveries).toBeGreaterThan(events.length)

  const { code, stderr } = await commandLine().run(['audit', '--witness', witness.key], { env: asAdmin })
  expect(code, stderr).toBe(0)
  if (process.env.KILLS)
    console.log({
      credentials: made.ids.length,
      revocations: made.revoked.length,
      events: events.length,
      deliveries: hook.deliveries,
    })
})
