// Late scores and OpenTelemetry on the hosts that test/scores leaves out.
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { chat, result, telemetry } from '../scores/exporters.ts'
import { withRouter } from '../scores/support.ts'
import { builtWorker } from '../support/built-worker.ts'
import { scratchFolder, users } from '../support/registry.ts'
import { startWorker } from '../support/workerd.ts'
import { adminKey, describePostgres, replica, SETTINGS } from './support.ts'

describePostgres('late scores', (postgres) => {
  test('scores and reports that race on two replicas all meet', async () => {
    const url = await postgres.createDatabase()
    const [s, other] = [await withRouter(await replica(url)), await replica(url)]
    const tasks = Array.from({ length: 30 }, (_, n) => `t${n}`)
    await Promise.all(tasks.map((task_id) => s.router.decide({ skill: 'code', task_id, delegates: ['a'] })))
    const scorer = other.as(s.router.apiKey)
    await Promise.all(
      tasks.flatMap((task_id) => [scorer.score({ task_id, score: 0.5 }), s.report(s.call(task_id, 'a'))]),
    )
    expect(Object.values(await s.scores())).toEqual(Array(30).fill(0.5))
    await s.expectSound()
  })
})

test('the Worker takes scores, and OTLP in both encodings, zipped or not', async () => {
  const build = await builtWorker()
  const worker = await startWorker(build, { data: scratchFolder(), secrets: SETTINGS })
  onTestFinished(worker.close)
  const s = await withRouter(users(() => worker.url, adminKey))
  for (const encoding of ['protobuf', 'json']) {
    for (const compression of ['none', 'gzip']) {
      const sdk = telemetry(worker.url, s.router.apiKey, { encoding, compression })
      const span = sdk.span(chat('a'))
      sdk.evaluate(span, result('review', 0.5))
      await sdk.sendLogs()
      await sdk.sendSpans()
      await s.router.score({ task_id: span.task, name: 'tests', score: 1 })
    }
  }
  expect(Object.values(await s.scores())).toEqual(Array(4).fill(0.75))
  const headers = { 'content-type': 'application/json', 'content-encoding': 'gzip' }
  expect(await s.raw('POST', '/otlp/v1/logs', 'plain', headers)).toMatchObject({ status: 400 })
  expect(await s.raw('POST', '/otlp/v1/logs', gzipSync(Buffer.alloc(50e6), { level: 1 }), headers)).toMatchObject({
    status: 413,
  })
  await s.expectSound()
})
