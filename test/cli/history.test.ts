import { once } from 'node:events'
import { createServer } from 'node:http'
import { parse } from 'csv-parse/sync'
import { expect, it, onTestFinished } from 'vitest'
import { reports, startRegistry } from '../support/registry.ts'
import { session } from './support.ts'

/** Passes requests on to the registry, and lets `change` rewrite each page of history. */
async function behindProxy(s, change) {
  const proxy = createServer(async ({ url }, response) => {
    const { body } = await s.raw('GET', url)
    response.end(typeof body === 'string' ? body : JSON.stringify((await change(body, url)) ?? body))
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => proxy.close())
  return { env: { VOUCHLOG_URL: `http://127.0.0.1:${proxy.address().port}` } }
}

async function withHistory(count, options) {
  const s = await session(options)
  await s.delegate('fixer')
  await s.admin.observe({ observations: reports('fixer', count, 0.5) })
  return s
}

it('pages through a growing log, and refuses checkpoints that are not shown to be consistent', async () => {
  const s = await withHistory(1000)
  const grow = async (body) => void (body.entries && (await s.admin.observe({ observations: reports('fixer', 1, 1) })))
  const { entries, verified } = await s.json('history', await behindProxy(s, grow))
  expect(entries.map((entry) => entry.log_index)).toEqual([...Array(1005).keys()])
  expect(verified).toBe(true)

  const forking = await behindProxy(s, (body) => (body.old_size ? { ...body, proof: body.proof.slice(1) } : grow(body)))
  expect(await s.refusal('history', forking)).toContain('two different logs')
})

it('prints nothing of a page that was changed, or signed by another key than the pinned one', async () => {
  const s = await withHistory(3)
  const lying = await behindProxy(
    s,
    (body) => void (body.entries && Object.assign(body.entries.at(-1), { score: 0.99 })),
  )
  expect(await s.run('history fixer', lying)).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('not shown as it was logged'),
  })

  s.write('log.key', await s.admin.logKey())
  expect(await s.text('history fixer --log-key log.key')).toContain('the key that you pinned')
  const otherKey = (await (await startRegistry()).admin.logKey()).trim()
  expect(await s.run(`history fixer --log-key ${otherKey}`)).toMatchObject({ code: 1, stdout: '' })
})

it('filters, and keeps text as text in a spreadsheet and a terminal', async () => {
  const s = await withHistory(3)
  await s.admin.observe({
    observations: [{ task_id: '=1+1', delegate_id: 'fixer', skill: 'code', error: 'a\x1b[2J\nb' }],
  })
  const rows = parse(await s.text('history fixer --kind observation --format csv'), { columns: true, bom: true })
  expect(rows.map((row) => row.score)).toEqual(['0', '1', '0', ''])
  expect(rows[3].task_id).toBe("'=1+1")
  expect(await s.text('history fixer')).toContain('a\\u001b[2J\\u000ab')
  expect(JSON.parse(await s.text('history --newest --limit 1 --format jsonl')).annex.message).toBe('a\x1b[2J\nb')
  expect((await s.json('history fixer --until 2020-01-01')).entries).toEqual([])
})
