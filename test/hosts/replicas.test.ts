import { readdirSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { checkpointFile } from '../../src/hosts/node/keys-folder.ts'
import { openStore } from '../../src/hosts/node/open-store.ts'
import { wholeLog } from '../durability/checks.ts'
import { commandLine } from '../support/cli.ts'
import { PASSWORD, query } from '../support/postgres.ts'
import { claim, manualClock, reports, scratchFolder } from '../support/registry.ts'
import { describePostgres, faultyLink, firstTime, outcome, replica, UNAVAILABLE } from './support.ts'

const inconsistent = (cause) => ({ code: 'LOG_INCONSISTENT', message: expect.stringMatching(cause) })

const rollBack = (url, size) =>
  query(
    url,
    ['entries', 'postings', 'annexes']
      .map((table) => `delete from vouchlog.${table} where log_index >= ${size}`)
      .join(';'),
  )

// A server's defaults must not weaken a commit, or hide another replica's from the lock's next holder.
const HOSTILE_DEFAULTS = { synchronous_commit: 'off', default_transaction_isolation: 'serializable' }

describePostgres(
  'replicas',
  (postgres) => {
    test('several that start together on an empty database and one keys folder found one log', async () => {
      const [url, keys] = [await postgres.createDatabase(), scratchFolder()]
      const all = await Promise.all(Array.from({ length: 4 }, () => replica(url, { keys, secret: undefined })))
      expect(new Set(await Promise.all(all.map(({ admin }) => admin.checkpoint()))).size).toBe(1)
      expect((await wholeLog(all[0].admin)).map(({ kind }) => kind)).toEqual(['genesis', 'enrolment'])
    })

    test('one with another secret, or with none, is refused', async () => {
      const url = await postgres.createDatabase()
      const racing = await Promise.all(['11', '22'].map((byte) => outcome(replica(url, { secret: byte.repeat(32) }))))
      expect(racing.filter((started) => started instanceof Error)).toMatchObject([
        inconsistent(/secret is not the one/),
      ])
      await expect(replica(url, { secret: undefined })).rejects.toMatchObject(inconsistent(/set VOUCHLOG_SECRET/))
    })

    test("one marks a fallback by another's decisions and reports", async () => {
      const url = await postgres.createDatabase()
      const [one, two] = [await replica(url), await replica(url)]
      for (const id of ['a', 'b']) await one.delegate(id)
      const tasks = Array.from({ length: 20 }, (_, n) => ({ task_id: `t${n}`, skill: 'code' }))
      const decisions = await Promise.all(tasks.map((task) => one.admin.decide(task)))
      const errors = [{ category: 'transport' }, { category: 'runtime' }]
      await one.admin.observe({
        observations: tasks.map((task, n) => ({
          ...task,
          delegate_id: decisions[n].delegate_id,
          error: errors[n % 2],
        })),
      })
      await two.admin.observe({
        observations: tasks.map((task, n) => ({ ...task, delegate_id: decisions[n].fallbacks[0], score: 1 })),
      })
      const marks = (await wholeLog(one.admin)).slice(-tasks.length).map(({ fallback }) => fallback)
      expect(marks).toEqual(tasks.map((_, n) => (n % 2 ? true : undefined)))
    })

    test('what one acknowledges shows in the next answer of another', async () => {
      const url = await postgres.createDatabase()
      const [one, two] = [await replica(url), await replica(url)]
      let { apiKey } = await one.issuer('lab')
      await two.delegate('a')
      for (let round = 0; round < 10; round++) {
        const [here, there] = round % 2 ? [one, two] : [two, one]
        const attest = ({ as }) => as(apiKey).attest(claim('a', 0.8), { idempotencyKey: `round ${round}` })
        const [{ id, jws }, retried] = await Promise.all([attest(here), attest(there)])
        expect(retried.id).toBe(id)
        expect((await there.admin.rank({ skill: 'code' })).delegates[0].trust_score).toBeGreaterThan(0)
        await here.as(apiKey).revoke({ id, reason: 'mistaken' })
        expect((await there.admin.rank({ skill: 'code' })).delegates[0].trust_score).toBeNull()
        expect((await there.admin.verify({ jws })).error.code).toBe('CREDENTIAL_REVOKED')
        const replaced = await here.admin.replaceApiKey({ id: 'lab' })
        await expect(there.as(apiKey).whoami()).rejects.toMatchObject({ code: 'UNAUTHENTICATED' })
        apiKey = replaced.api_key
      }
    })

    test('the head goes to those who wait in order of arrival, and reads do not wait for it', async () => {
      const url = await postgres.createDatabase()
      const all = [await replica(url), await replica(url), await replica(url)]
      await all[0].delegate('a')
      const holders = [await openStore({ databaseUrl: url }), await openStore({ databaseUrl: url })]
      onTestFinished(() => Promise.all(holders.map((holder) => holder.close())))
      const waiting = () => query(url, "select from pg_locks where locktype = 'advisory' and not granted")
      const untilWaiting = (count) => expect.poll(waiting, { timeout: 8000 }).toHaveLength(count)
      const observe = ({ admin }) => admin.observe({ observations: reports('a', 1, 1) })
      const [writes, sizesRead] = [[], []]

      await holders[0].append(async () => {
        writes.push(observe(all[0]))
        await untilWaiting(1)
        // By its turn the first replica has committed, and the others are behind and still in the queue.
        holders[1].append(async () => {
          for (const { size } of all) sizesRead.push(await size())
        })
        for (const place of [1, 2]) {
          await untilWaiting(place + 1)
          writes.push(observe(all[place]))
        }
        await untilWaiting(4)
      })
      // The first wants the head again at once, and must go to the back.
      writes.push(writes[0].then(() => observe(all[0])))
      expect((await Promise.all(writes)).map(({ log_index }) => log_index)).toEqual([4, 5, 6, 7])
      expect(sizesRead).toEqual([5, 5, 5])
    })

    test('a commit whose reply was lost is found, and one that never arrived is not', async () => {
      const link = await faultyLink(await postgres.createDatabase())
      const registry = await replica(link.url)
      await registry.issuer('lab')
      await registry.delegate('a')
      const attest = (mark) =>
        registry.raw('POST', '/v1/attestations', claim('a', 0.8, { issuer: 'lab', benchmark: mark }))
      const size = await registry.size()

      link.fault = firstTime('lost-reply', 'mute')
      expect(await attest('lost-reply')).toMatchObject({ status: 201, body: { log_index: size } })
      expect(link.fault('lost-reply')).toBeUndefined()
      link.fault = firstTime('lost-request', 'drop')
      expect(await attest('lost-request')).toMatchObject({ status: 503 })
      expect(await registry.size()).toBe(size + 1)

      // The reply is lost and the database stays away, so only a retry can learn what happened.
      const mute = firstTime('lost-both', 'mute')
      let away = false
      link.fault = (sent) => {
        const fault = away ? 'drop' : mute(sent)
        away = fault !== undefined
        return fault
      }
      const retry = () =>
        registry.admin.attest(claim('a', 0.8, { issuer: 'lab', benchmark: 'lost-both' }), { idempotencyKey: 'k' })
      await expect(retry()).rejects.toMatchObject(UNAVAILABLE)
      link.fault = () => undefined
      await expect.poll(registry.size).toBe(size + 2)
      expect(await retry()).toMatchObject({ log_index: size + 1 })
      expect(await registry.size()).toBe(size + 2)
    })

    test('a database that hangs, or fails in the middle of a read, gives 503 until it is back', async () => {
      const link = await faultyLink(await postgres.createDatabase())
      const { admin, delegate } = await replica(link.url)
      await delegate('a')
      await admin.checkpoint()
      link.fault = firstTime('postings', 'drop')
      await expect(admin.delegateHistory({ id: 'a' })).rejects.toMatchObject(UNAVAILABLE)

      link.fault = () => 'stall'
      const answers = await Promise.all([admin.rank({ skill: 'code' }), admin.health(), delegate('b')].map(outcome))
      expect(answers).toMatchObject([UNAVAILABLE, UNAVAILABLE, UNAVAILABLE])
      expect(await admin.live()).toEqual({ status: 'alive' })
      link.fault = () => undefined
      await expect.poll(() => outcome(admin.health()), { timeout: 20_000 }).toMatchObject({ status: 'ready' })
      await delegate('b')
      expect((await admin.rank({ skill: 'code' })).delegates).toHaveLength(2)
    })

    test('a database that was rolled back is noticed, even once it has grown again', async () => {
      const url = await postgres.createDatabase()
      const [shorter, regrown] = [await replica(url), await replica(url)]
      await shorter.delegate('a')
      await regrown.admin.checkpoint()
      await rollBack(url, 2)
      await expect(shorter.admin.health()).rejects.toMatchObject(inconsistent(/rolled back/))
      const unaware = await replica(url)
      for (const id of ['b', 'c']) await unaware.delegate(id)
      await expect(regrown.admin.rank({ skill: 'code' })).rejects.toMatchObject(inconsistent(/rolled back/))
      await expect(regrown.restart()).rejects.toMatchObject(inconsistent(/not those of the checkpoint/))
    })

    test('a shared record never moves backwards, and stops a replica that missed the rollback', async () => {
      const [url, keys] = [await postgres.createDatabase(), scratchFolder()]
      const [ahead, behind] = [await replica(url, { keys }), await replica(url, { keys })]
      const early = await behind.admin.checkpoint()
      await ahead.delegate('a')
      const late = await ahead.admin.checkpoint()
      const record = checkpointFile(keys, ahead.server().registry.keyring)
      await record.write(early)
      expect(await record.read()).toBe(late)
      await record.write(late)
      expect(readdirSync(keys).filter((name) => /^checkpoint-\w+-\d+$/.test(name))).toHaveLength(1)

      await rollBack(url, 2)
      await outcome(behind.delegate('b'))
      await expect(behind.admin.checkpoint()).rejects.toMatchObject(inconsistent(/fork the log/))
      await expect(behind.admin.health()).rejects.toMatchObject(inconsistent(/fork the log/))
    })

    test('an Idempotency-Key can be used again after a day', async () => {
      const clock = manualClock()
      const { admin } = await replica(await postgres.createDatabase(), { clock })
      const enrol = (id) => admin.enrol({ id, role: 'router' }, { idempotencyKey: 'k' })
      await enrol('first')
      clock.advance(25 * 3_600_000)
      expect(await enrol('second')).toMatchObject({ id: 'second' })
    })

    test('an unfit database is explained, and no output has the password', async () => {
      const cli = commandLine()
      const url = await postgres.createDatabase()
      const unfit = [
        [url.replace(PASSWORD, `${PASSWORD}x`), /password authentication failed/],
        [`${url}_missing`, /does not exist/],
        [url.replace(PASSWORD, `/${PASSWORD}`), /percent-encoded/],
        [url.replace(PASSWORD, `#${PASSWORD}`), /percent-encoded/],
        [url.replace('postgres:', 'mysql:'), /must be like postgres:/],
        [await postgres.createDatabase("encoding 'LATIN1' template template0"), /ENCODING 'UTF8'/],
      ]
      for (const [VOUCHLOG_DATABASE_URL, cause] of unfit) {
        const { code, stdout, stderr } = await cli.run(['serve', '--port', '0'], { env: { VOUCHLOG_DATABASE_URL } })
        expect([code, stderr]).toEqual([1, expect.stringMatching(cause)])
        expect(stdout + stderr).not.toContain(PASSWORD)
      }
    })
  },
  HOSTILE_DEFAULTS,
)
