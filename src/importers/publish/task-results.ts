// Sending a claim's per-task results with it, and telling whether the registry has those results already.
import type { Client } from '../../client/client.ts'
import { packResults } from '../../credentials/task-results.ts'
import { LdpError } from '../../protocol/errors.ts'
import type { AttestationView } from '../../protocol/routes/evidence.ts'
import type { Input } from '../../protocol/routes/index.ts'
import type { Subject } from '../../protocol/stored/claims.ts'
import { digestOf, TASK_RESULT_LIMITS, type TaskResult } from '../../protocol/stored/task-results.ts'
import type { ImportedClaim } from '../claims/build.ts'
import { listed } from '../errors.ts'

export interface ResultOptions {
  /** Let whoever may read an attestation read its per-task results. */
  publishResults?: boolean
  reissue?: boolean
}

/** A claim as it is sent. */
type Packed<C extends ImportedClaim> = Omit<C, 'task_results'> & {
  task_results?: string
  publish_results?: true
}

const LIMIT = `an attestation keeps at most ${TASK_RESULT_LIMITS.tasks.toLocaleString('en')} results, in ${TASK_RESULT_LIMITS.packedLength / 1000} kB once compressed`

/** Packs each claim's results, keeping as much as fits, and says what did not. */
export class ResultPacker {
  readonly #options: ResultOptions
  readonly #scoresOnly = new Set<string>()
  readonly #dropped = new Set<string>()

  constructor(options: ResultOptions) {
    this.#options = options
  }

  pack<C extends ImportedClaim>({ task_results: results, ...claim }: C): Packed<C> {
    if (!results) return claim
    const whole = packResults(results)
    const task_results = whole ?? packResults(results.map(({ task_id, score }) => ({ task_id, score })))
    if (!whole) (task_results ? this.#scoresOnly : this.#dropped).add(claim.delegate_id)
    if (!task_results) return claim
    return { ...claim, task_results, publish_results: this.#options.publishResults || undefined }
  }

  get notes(): string[] {
    return [
      this.#scoresOnly.size > 0 &&
        `${listed(this.#scoresOnly)}: Each task's score is kept, but not its cost and latency: ${LIMIT}.`,
      this.#dropped.size > 0 &&
        `${listed(this.#dropped)}: The per-task results are not kept, so comparisons will use means: ${LIMIT}.`,
    ].filter((note) => note !== false)
  }
}

export const withoutResults = <C extends ImportedClaim>({ task_results: _, ...claim }: C): Omit<C, 'task_results'> =>
  claim

/** The members by which a credential that is signed on this machine binds its packed results. */
export function bindingOf(claim: Input<'attest'>): Pick<Subject, 'results_digest' | 'results_published'> {
  if (typeof claim.task_results !== 'string') return {}
  return { results_digest: digestOf(claim.task_results), results_published: claim.publish_results || undefined }
}

export type Submission = NonNullable<Input<'submit'>['credentials']>[number]

async function hasSameScores(client: Client, { id }: AttestationView, results: TaskResult[]): Promise<boolean> {
  const scores = new Map(results.map(({ task_id, score }) => [task_id, score]))
  try {
    const { task_results } = await client.getTaskResults({ id })
    return task_results.every(({ task_id, score }) => Math.abs((scores.get(task_id) ?? Number.NaN) - score) < 1e-9)
  } catch (error) {
    // Erased results must not come back with the next run of a job.
    if (error instanceof LdpError && error.code === 'NOT_FOUND') return true
    throw error
  }
}

/**
 * Of the earlier attestations with a claim's figures, those that it would repeat. The same mean from other tasks, or
 * from other passes and failures, is another run. Hashes are salted, so the results themselves are compared.
 */
export async function withSameResults(
  client: Client,
  earlier: AttestationView[],
  { task_set, task_results }: ImportedClaim,
  isFromSameFiles: (logged: AttestationView) => boolean | undefined,
  { publishResults, reissue }: ResultOptions,
): Promise<AttestationView[]> {
  const isRepeated = async (logged: AttestationView): Promise<boolean> => {
    if (logged.task_set && task_set && logged.task_set !== task_set) return false
    if (!task_results) return true
    const isLacking = publishResults ? !logged.results_published : reissue && !logged.results_digest
    if (isLacking && logged.status !== 'revoked') return false
    return !logged.results_digest || isFromSameFiles(logged) || hasSameScores(client, logged, task_results)
  }
  const repeated = await Promise.all(earlier.map(isRepeated))
  return earlier.filter((_, place) => repeated[place])
}
