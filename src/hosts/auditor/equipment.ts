// What an audit needs from this machine: a scratch index, and every core for signatures.
import type { AuditOptions } from '../../audit/audit.ts'
import { signatureCheckWith } from '../../credentials/jws.ts'
import { startVerifierPool } from '../../platform/sodium.ts'
import { breathe } from '../../registry/ledger/slices.ts'
import { SqliteScratch } from './scratch.ts'

export type Equipment = Pick<AuditOptions, 'scratch' | 'checkSignature' | 'onProgress'>
export type ShowProgress = (done: number, total: number) => void

export async function withEquipment<T>(show: ShowProgress, work: (equipment: Equipment) => Promise<T>): Promise<T> {
  const scratch = new SqliteScratch()
  const verifiers = startVerifierPool()
  try {
    return await work({
      scratch,
      checkSignature: signatureCheckWith(verifiers.check),
      onProgress(done, total) {
        show(done, total)
        return breathe()
      },
    })
  } finally {
    scratch.close()
    await verifiers.close()
  }
}
