// Evidence that a score alone would hide, for each place that must show it.
import { claim, reports } from './registry.ts'

const OUTAGE = { score: undefined, error: { code: 'TIMEOUT', category: 'transport' } }

/** Of three routers, one sees `falling` fall and one sees `down` go down. `quiet` has evidence that gives no score. */
export async function stageTroubles(registry) {
  const lab = await registry.issuer('lab')
  const routers = []
  for (const id of ['eu', 'us', 'asia']) routers.push(await registry.enrol(id, 'router'))
  for (const id of ['falling', 'down', 'quiet']) {
    await registry.delegate(id)
    await lab.attest(claim(id, 0.9))
  }
  for (const router of routers)
    await router.observe({ observations: [...reports('falling', 100, 0.9), ...reports('down', 100, 0.9)] })
  const [eu, us, asia] = routers
  await eu.observe({ observations: reports('falling', 20, 0) })
  await us.observe({ observations: reports('down', 20, 0, OUTAGE) })
  await lab.attest(claim('quiet', 0.2, { benchmark: 'lone' }))
  await asia.observe({
    observations: [...reports('quiet', 10, 0, { score: undefined }), ...reports('quiet', 1, 0, { attempt: 2 })],
  })
  return { eu, us, asia }
}
