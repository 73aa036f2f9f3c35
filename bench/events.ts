// What it costs to notice changes, among few delegates and among many.
import { reportAmount } from './report.ts'
import { medianTime, startVouchlog, timed } from './stage.ts'

export async function events(): Promise<void> {
  for (const count of [20, 20_000]) {
    const { admin, stop } = await startVouchlog()
    const ids = Array.from({ length: count }, (_, n) => `agent-${n}`)
    const report = (delegate_id: string): Parameters<typeof admin.observe>[0]['observations'][number] => ({
      task_id: crypto.randomUUID(),
      delegate_id,
      skill: 'code',
      score: 1,
    })
    for (let start = 0; start < count; start += 1000) {
      const some = ids.slice(start, start + 1000)
      for (let next = 0; next < some.length; next += 100)
        await Promise.all(
          some.slice(next, next + 100).map((id) => admin.enrol({ id, role: 'delegate', skills: ['code'] })),
        )
      await admin.observe({ observations: some.map(report) })
    }
    const measure = (work: string, seconds: number): void =>
      reportAmount(`${work}, ${count} delegates`, seconds * 1000, 'ms')
    measure('The first read of the feed', await timed(() => admin.listEvents({})))
    const reportAndRead = (): Promise<unknown> =>
      admin.observe({ observations: [report('agent-0')] }).then(() => admin.listEvents({ cursor: 'now' }))
    measure('A report, then a read of the feed', await medianTime(reportAndRead))
    measure('Open alerts', await medianTime(() => admin.listAlerts({})))
    measure('Metrics', await medianTime(() => admin.metrics()))
    await stop()
  }
}
