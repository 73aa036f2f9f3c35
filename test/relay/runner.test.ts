// How relays share a job, and what they say of it.
import { expect, it, vi } from 'vitest'
import { startRegistry } from '../support/registry.ts'
import { runJobs } from './support.ts'

const counting = (seen, who) => ({
  name: 'count up',
  everyMs: 5,
  async run({ progress, save }) {
    const count = (progress?.count ?? 0) + 1
    await save({ count })
    seen.push([who, count])
    return []
  },
})

it('gives a job to one relay at a time, and the next goes on from its progress', async () => {
  const registry = await startRegistry()
  const seen = []
  const first = await runJobs(registry, [counting(seen, 'first')])
  await vi.waitFor(() => expect(seen.length).toBeGreaterThan(2))
  await runJobs(registry, [counting(seen, 'second')])
  await vi.waitFor(() => expect(seen.length).toBeGreaterThan(10))
  expect(seen.filter(([who]) => who === 'second')).toEqual([])
  await first.close()
  await vi.waitFor(() => expect(seen.at(-1)[0]).toBe('second'), 5000)
  const counts = seen.map(([, count]) => count)
  expect(counts).toEqual([...new Set(counts)].sort((a, b) => a - b))
})

it('refuses the progress of a relay that has lost its lease', async () => {
  const { admin } = await startRegistry()
  const [slow, next] = [crypto.randomUUID(), crypto.randomUUID()]
  const lease = (holder, more) => admin.leaseRelayJob({ name: 'count up', holder, lease_ms: 0, ...more })
  await lease(slow, { progress: { count: 1 } })
  expect(await lease(next, { lease_ms: 60_000 })).toEqual({ held: true, progress: { count: 1 } })
  expect(await lease(slow, { lease_ms: 60_000 })).toEqual({ held: false })
  await lease(next, { progress: { count: 5 } })
  expect(await lease(slow, { lease_ms: 60_000, progress: { count: 2 } })).toEqual({ held: false })
  expect(await lease(slow, { lease_ms: 60_000 })).toEqual({ held: true, progress: { count: 5 } })
})

it('reports a failure, tries again, and gives each warning once', async () => {
  const registry = await startRegistry()
  let [isBroken, rounds] = [true, 0]
  const run = async () => (isBroken ? Promise.reject(new Error('it broke')) : ++rounds && ['one was left out'])
  const { lines } = await runJobs(registry, [{ name: 'flaky job', everyMs: 5, run }])
  const state = async () => (await registry.admin.listRelayJobs()).jobs[0]
  await vi.waitFor(async () => expect(await state()).toMatchObject({ error: 'it broke', succeeded_at: null }))
  isBroken = false
  await vi.waitFor(() => expect(rounds).toBeGreaterThan(2), 5000)
  expect(await state()).toMatchObject({ running: true, error: null, warnings: ['one was left out'] })
  expect(lines.filter(({ level }) => level === 'warn')).toHaveLength(1)
})

it("does not start with a key that is not an admin's", async () => {
  const registry = await startRegistry()
  await expect(runJobs({ admin: await registry.enrol('eye', 'auditor') }, [])).rejects.toThrow(/needs an admin's key/)
})
