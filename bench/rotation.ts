// What a rotation takes by the number of hosted issuers, and what an overlap adds to a request. Run: npx tsx bench/rotation.ts
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createClient } from '../src/client/index.ts'
import { rotateSecret } from '../src/hosts/node/rotate-secret.ts'
import { startServer } from '../src/hosts/node/server.ts'

const CHECKS = 200_000

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

async function measure(issuers: number): Promise<Record<string, number>> {
  const folder = await mkdtemp(join(tmpdir(), 'vouchlog-bench-'))
  const keys = join(folder, 'keys')
  const { url, registry, close } = await startServer({ host: '127.0.0.1', port: 0, data: join(folder, 'data'), keys })
  try {
    const admin = createClient({ url, apiKey: registry.adminKey })
    const accreditation = { claim_types: '*', skills: '*' } as const
    for (let from = 0; from < issuers; from += 10) {
      await Promise.all(
        Array.from({ length: 10 }, (_, n) => admin.enrol({ id: `lab-${from + n}`, role: 'issuer', accreditation })),
      )
    }
    const { api_key } = await admin.enrol({ id: 'router', role: 'router' })
    const authenticate = (): void => {
      for (let n = 0; n < CHECKS; n++) registry.authenticate(api_key)
    }
    const before = await timed(authenticate)
    const planned = await timed(() => rotateSecret(admin, { terms: { overlap_seconds: 3600 }, keys }))
    const during = await timed(authenticate)
    const leak = await timed(() => rotateSecret(admin, { terms: { leaked_since: new Date(0).toISOString() }, keys }))
    const ns = (ms: number): number => Math.round((ms * 1e6) / CHECKS)
    return {
      issuers,
      'planned, ms': Math.round(planned),
      'leak, ms': Math.round(leak),
      'key check, ns': ns(before),
      'in an overlap, ns': ns(during),
    }
  } finally {
    await close()
    await rm(folder, { recursive: true })
  }
}

console.table([await measure(10), await measure(200), await measure(2000)])
