import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { commandLine } from '../support/cli.ts'
import { claim, reports } from '../support/registry.ts'
import { expectAuditToPass, seeded, wholeLog } from './checks.ts'

// The long run: KILLS=200 npx vitest run test/durability/crash.test.ts
const KILLS = Number(process.env.KILLS ?? 4)

/** Writes of each sort, each with a mark that shows in the log exactly as often as it has entries. */
function nextWrite(n) {
  const mark = `write-${n}`
  const delegate = `d${n % 3}`
  const writes = [
    { operation: 'observe', entries: 3, input: { observations: reports(delegate, 3, 0.7, { parent_task_id: mark }) } },
    { operation: 'attest', entries: 1, input: claim(delegate, (n % 100) / 100, { issuer: 'i', evidence: { mark } }) },
    { operation: 'decide', entries: 1, input: { skill: 'code', task_id: mark } },
  ]
  return { mark, ...writes[Math.floor(n / 3) % 3] }
}

const send = (server, { operation, input, mark }) => server.admin[operation](input, { idempotencyKey: mark })

function markOf(entry) {
  if (entry.jws) return JSON.parse(Buffer.from(entry.jws.split('.')[1], 'base64url')).evidence[0].mark
  return entry.parent_task_id ?? entry.query?.task_id
}

async function populated(cli) {
  const server = await cli.serve()
  await server.issuer('i')
  for (const id of ['d0', 'd1', 'd2']) await server.delegate(id)
  return server
}

async function expectEachOnce(server, writes) {
  const log = await wholeLog(server.admin)
  const counts = new Map()
  for (const mark of log.map(markOf)) if (mark) counts.set(mark, (counts.get(mark) ?? 0) + 1)
  expect(counts.size).toBe(writes.length)
  for (const { mark, entries, reply } of writes) {
    expect([counts.get(mark), markOf(log[reply.log_index])]).toEqual([entries, mark])
  }
}

test(`killed ${KILLS} times under concurrent writes, it loses nothing acknowledged and repeats nothing`, {
  timeout: KILLS * 30_000,
}, async () => {
  const cli = commandLine()
  const random = seeded(2027)
  const writes = []
  let server = await populated(cli)

  for (let kill = 0; kill < KILLS; kill++) {
    const start = writes.length
    const writers = Array.from({ length: 16 }, async () => {
      for (let alive = true; alive; ) {
        const write = nextWrite(writes.length)
        writes.push(write)
        write.reply = await send(server, write).catch((error) => void expect(error.code).toBe('UNREACHABLE'))
        alive = write.reply !== undefined
      }
    })
    while (writes.length < start + 50) await sleep(5)
    await sleep(random() * 100)
    await server.stop('SIGKILL')
    await Promise.all(writers)

    server = await cli.serve()
    const round = writes.slice(start)
    const acknowledged = round.filter(({ reply }) => reply)
    for (const { mark, reply } of acknowledged.slice(-20)) {
      expect(markOf(await server.admin.getEntry({ index: reply.log_index }))).toBe(mark)
    }
    const retried = await Promise.all(round.map((write) => send(server, write)))
    for (const [place, write] of round.entries()) {
      if (acknowledged.includes(write)) expect(retried[place]).toEqual(write.reply)
      write.reply = retried[place]
    }
    if (process.env.KILLS || kill === KILLS - 1) await expectAuditToPass(server.url, server.admin.apiKey, cli)
  }

  await expectEachOnce(server, writes)
  const ranking = await server.admin.rank({ skill: 'code' })
  await server.stop('SIGKILL')
  server = await cli.serve()
  expect(await server.admin.rank({ skill: 'code', as_of: ranking.as_of })).toEqual(ranking)
})

test.runIf(process.platform === 'linux')(
  'with no room on disk it refuses writes, answers reads, and recovers by itself',
  async () => {
    const cli = commandLine()
    const server = await populated(cli)
    const limitFiles = (bytes) => execFileSync('prlimit', [`--pid=${server.child.pid}`, `--fsize=${bytes}:unlimited`])
    limitFiles(1_000_000)

    const writes = []
    let refusal = null
    while (!refusal && writes.length < 2000) {
      const write = nextWrite(writes.length)
      writes.push(write)
      write.reply = await send(server, write).catch((error) => {
        refusal = error
      })
    }
    expect(refusal).toMatchObject({ status: 503, retryable: true })
    expect((await server.admin.rank({ skill: 'code' })).delegates).toHaveLength(3)
    await expectEachOnce(server, writes.slice(0, -1))

    limitFiles('unlimited')
    writes.at(-1).reply = await send(server, writes.at(-1))
    await expectEachOnce(server, writes)
    await expectAuditToPass(server.url, server.admin.apiKey)
  },
)

test('a second server cannot open the same folder', async () => {
  const cli = commandLine()
  await cli.serve()
  await expect(cli.serve()).rejects.toThrow(/another vouchlog is using/)
})
