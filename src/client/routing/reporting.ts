// What the registry is told of an attempt: figures, codes and ids. Messages are left out, since they may quote the
// task.
import { depthOf } from '../../contracts/rules/blame.ts'
import type { Usage } from '../../contracts/rules/usage.ts'
import { ERROR_CATEGORIES, type LdpError } from '../../protocol/errors.ts'
import { fitLineage, LineageHop, type Provenance } from '../../protocol/ldp/documents.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { Observation } from '../../protocol/routes/evidence.ts'
import { isOverload } from '../../protocol/stored/outages.ts'
import type { VerificationStatus } from '../../protocol/values.ts'
import { isRefusal } from './call-errors.ts'
import type { Work } from './task.ts'

type Figure = 'tokens_used' | 'cost_usd' | 'memory_mb' | 'compute_flops'

/** An invalid figure is dropped. Otherwise a delegate could send one to make the registry refuse a bad report on it. */
function figure(name: Figure, { usage, provenance }: Work): number | undefined {
  const value = usage?.[name] ?? provenance?.[name] ?? undefined
  return value === undefined ? undefined : Observation.shape[name].safeParse(value).data
}

function lineageOf({ provenance }: Work): Provenance['lineage'] {
  if (!Array.isArray(provenance?.lineage)) return undefined
  const { delegate_id: Id, model_version: Version } = LineageHop.shape
  return provenance.lineage
    .filter((hop) => Id.safeParse(hop?.delegate_id).success)
    .slice(0, LIMITS.lineageHops)
    .map(({ delegate_id, model_version, verification_status }) => ({
      delegate_id,
      model_version: Version.safeParse(model_version).data,
      verification_status,
    }))
}

export function usageOf(work: Work, delegateId: string, latency_ms: number): Usage {
  const lineage = lineageOf(work)
  return {
    finished_at: Date.now(),
    latency_ms: Observation.shape.latency_ms.safeParse(work.usage?.latency_ms).data ?? latency_ms,
    tokens_used: figure('tokens_used', work),
    cost_usd: figure('cost_usd', work),
    memory_mb: figure('memory_mb', work),
    compute_flops: figure('compute_flops', work),
    depth: lineage && depthOf(delegateId, lineage),
  }
}

/**
 * The registry credits a status to the reporter, so whatever the delegate claims is passed on as `self_verified` at
 * most.
 */
export function selfReportedStatus({ provenance }: Work): VerificationStatus {
  return (provenance?.verification_status ?? 'unverified') !== 'unverified' || provenance?.verified
    ? 'self_verified'
    : 'unverified'
}

export function provenanceOf(work: Work, delegateId: string, verification_status: VerificationStatus): Provenance {
  const lineage = lineageOf(work)?.map((hop) => {
    const said = hop.verification_status ?? 'unverified'
    const isOwn = said === 'self_verified' || (hop.delegate_id === delegateId && said !== 'unverified')
    return { ...hop, verification_status: isOwn ? ('self_verified' as const) : ('unverified' as const) }
  })
  return { verification_status, lineage: lineage && fitLineage(lineage) }
}

/** `call` may have built the error from a delegate's reply, so no member is taken on trust. */
export function errorReportOf(error: LdpError): Pick<LdpError, 'code' | 'category' | 'retryable'> {
  if (isRefusal(error)) return { code: 'REFUSED', category: 'transport', retryable: true }
  const { code, category, retryable } = error
  // With no session, or no such delegate at the endpoint, the task was not delivered, and there is no work to judge.
  const isUndelivered = ['transport', 'session', 'identity'].includes(category) || code === 'SESSION_REJECTED'
  const isPlain = typeof code === 'string' && code.length <= 64 && (/^[A-Za-z_]+$/.test(code) || isOverload(code))
  return {
    code: isPlain ? code : 'TASK_FAILED',
    category: isUndelivered ? 'transport' : ERROR_CATEGORIES.includes(category) ? category : 'runtime',
    retryable: retryable === true || isUndelivered,
  }
}
