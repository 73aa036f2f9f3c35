import { expect } from 'vitest'
import { auditFolder, exported } from '../audit/support.ts'
import { startRegistry } from '../support/registry.ts'

export async function withRouter(registry) {
  for (const id of ['a', 'b', 'c']) await registry.delegate(id)
  const router = await registry.enrol('router', 'router')
  const call = (task_id, delegate_id, more = {}) => ({ task_id, delegate_id, skill: 'code', ...more })
  const entries = async (kind) => (await registry.admin.history({ kind, proofs: false, limit: 1000 })).entries
  /** Each call's latest report, by task and delegate. */
  const latest = async () =>
    Object.fromEntries((await entries('observation')).map((entry) => [`${entry.task_id} ${entry.delegate_id}`, entry]))
  return {
    ...registry,
    router,
    call,
    entries,
    latest,
    report: (...observations) => router.observe({ observations }),
    scores: async () =>
      Object.fromEntries(Object.entries(await latest()).map(([key, { score }]) => [key, score ?? null])),
    async expectSound() {
      const { state } = await auditFolder(await exported(registry))
      expect(state.size).toBe(await registry.size())
    },
  }
}

export const scene = async (options) => withRouter(await startRegistry(options))
