// What an audit needs from this machine: a scratch index, and every core for signatures.
import { type Audited, type AuditOptions, auditLog } from '../../audit/audit.ts'
import { signatureCheckWith } from '../../credentials/jws.ts'
import { startVerifierPool } from '../../platform/sodium.ts'
import { yieldToEventLoop } from '../../registry/scheduling/slices.ts'
import { SqliteScratch } from './scratch.ts'

export type AuditResources = Pick<AuditOptions, 'scratch' | 'checkSignature' | 'onProgress'>
export type ShowProgress = (done: number, total: number) => void

export async function withAuditResources<T>(
  show: ShowProgress,
  work: (resources: AuditResources) => Promise<T>,
): Promise<T> {
  const scratch = new SqliteScratch()
  const verifiers = startVerifierPool()
  try {
    return await work({
      scratch,
      checkSignature: signatureCheckWith(verifiers.check),
      onProgress(done, total) {
        show(done, total)
        return yieldToEventLoop()
      },
    })
  } finally {
    scratch.close()
    await verifiers.close()
  }
}

export const runAudit = (show: ShowProgress, options: Omit<AuditOptions, keyof AuditResources>): Promise<Audited> =>
  withAuditResources(show, (resources) => auditLog({ ...resources, ...options }))
