import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { openCheckpoint } from '../../src/log/checkpoint.ts'
import { expectAuditToPass, wholeLog } from '../durability/checks.ts'
import { PASSWORD } from '../support/postgres.ts'
import { claim, reports } from '../support/registry.ts'
import { adminKey, describePostgres, outcome, replicaProcess } from './support.ts'

// Left to these defaults, PostgreSQL would lose the last ten seconds of commits in a crash.
const FORGETFUL = { synchronous_commit: 'off', wal_writer_delay: '10s' }

/** RFC 6962's tree hash, written apart from ours. */
function treeHash(leaves) {
  const hash = async (...parts) => Buffer.from(await crypto.subtle.digest('SHA-256', Buffer.concat(parts)))
  const known = new Map()
  const node = (from, to) => {
    const middle = from + 2 ** Math.ceil(Math.log2(to - from) - 1)
    const compute = async () =>
      to - from === 1
        ? hash(Buffer.of(0), Buffer.from(leaves[from]))
        : hash(Buffer.of(1), await node(from, middle), await node(middle, to))
    if (!known.has(`${from} ${to}`)) known.set(`${from} ${to}`, compute())
    return known.get(`${from} ${to}`)
  }
  return (size) => node(0, size)
}

describePostgres(
  'three replicas',
  (postgres) => {
    test('keep one log while one is killed and PostgreSQL crashes and restarts', { timeout: 180_000 }, async () => {
      const url = await postgres.createDatabase()
      const replicas = await Promise.all([0, 1, 2].map(() => replicaProcess(url)))
      await replicas[0].issuer('lab')
      await replicas[1].delegate('a')

      const [writes, checkpoints, failures] = [[], new Set(), new Set()]
      const served = [0, 0, 0]
      let running = true
      // Attestations have no natural key, so only the Idempotency-Key keeps a retry from being logged twice.
      const send = ({ admin }, mark, n) =>
        n % 2
          ? admin.attest(claim('a', 0.8, { issuer: 'lab', benchmark: mark }), { idempotencyKey: mark })
          : admin.observe({ observations: reports('a', 1, 1, { task_id: mark }) }, { idempotencyKey: mark })

      async function writer(home) {
        while (running) {
          const n = writes.length
          const write = { mark: `write-${n}` }
          writes.push(write)
          for (let at = home; write.index === undefined; at = (at + 1) % 3) {
            const reply = await outcome(send(replicas[at], write.mark, n))
            if (reply instanceof Error) await sleep(20, failures.add(reply.code))
            else served[at]++
            write.index = reply.log_index
          }
          if (n % 5 === 0)
            await replicas[home].admin.checkpoint().then(
              (note) => checkpoints.add(note),
              () => {},
            )
        }
      }
      async function untilEachServes(...places) {
        const before = [...served]
        await expect.poll(() => places.filter((at) => served[at] < before[at] + 40), { timeout: 40_000 }).toEqual([])
      }

      // The first replica has six times the writers of the last, which must not starve.
      const writers = [0, 0, 0, 0, 0, 0, 1, 1, 1, 2].map(writer)
      try {
        await untilEachServes(0, 1, 2)
        await replicas[1].stop('SIGKILL')
        await untilEachServes(0, 2)
        await postgres.stop('immediate')
        await expect(replicas[0].admin.rank({ skill: 'code' })).rejects.toMatchObject({ status: 503 })
        await postgres.start()
        await untilEachServes(0, 2)
        replicas[1] = await replicaProcess(url)
        await postgres.stop('fast')
        await postgres.start()
        await untilEachServes(0, 1, 2)
      } finally {
        running = false
      }
      await Promise.all(writers)
      expect([...failures].sort()).toEqual(['UNAVAILABLE', 'UNREACHABLE'])

      const log = await wholeLog(replicas[0].admin)
      expect(log.map(({ log_index }) => log_index)).toEqual([...Array(5 + writes.length).keys()])
      for (const { mark, index } of writes) expect(log[index].leaf).toContain(`"${mark}"`)

      const last = await Promise.all(replicas.map(({ admin }) => admin.checkpoint()))
      expect(new Set(last).size).toBe(1)
      const [key, rootAt] = [await replicas[0].admin.logKey(), treeHash(log.map(({ leaf }) => leaf))]
      expect(checkpoints.size).toBeGreaterThan(10)
      for (const note of [...checkpoints, last[0]]) {
        const { size, root } = openCheckpoint(note, key)
        expect(Buffer.from(root)).toEqual(await rootAt(size))
      }
      await expectAuditToPass(replicas[2].url, adminKey)
      expect(replicas[0].output()).toContain('"status":503')
      for (const { output } of replicas) expect(output()).not.toContain(PASSWORD)
    })
  },
  FORGETFUL,
)
