// Reading an attestation's per-task results back from its annex.
import { openResults } from '../../credentials/task-results.ts'
import { fail, LdpError } from '../../protocol/errors.ts'
import type { TaskResult } from '../../protocol/stored/task-results.ts'
import type { Attestation } from '../../state/rows.ts'
import type { Store } from '../ports.ts'

/** Undefined if it came without them, or they were erased. They are checked against the credential's hash. */
export async function readTaskResults(store: Store, attestation: Attestation): Promise<TaskResult[] | undefined> {
  const { log_index, results_digest } = attestation
  const annex = results_digest && (await store.annexesAt([log_index])).get(log_index)
  if (!annex) return undefined
  try {
    return openResults(JSON.parse(annex).task_results, attestation)
  } catch (cause) {
    if (!(cause instanceof LdpError || cause instanceof SyntaxError)) throw cause
    return fail(
      'LOG_INCONSISTENT',
      `the results of entry ${log_index} have been altered in storage: run \`vouchlog audit\`, and restore a backup`,
      { cause },
    )
  }
}
