// The score that an attestation will state: given by the issuer, or computed from its results or the log's observations.

import { meanScore, packResults, requireAddingUp, unpackResults } from '../../../credentials/task-results.ts'
import { fail } from '../../../protocol/errors.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import type { ObservationSummary } from '../../../protocol/stored/claims.ts'
import { TASK_RESULT_LIMITS, taskSetDigest } from '../../../protocol/stored/task-results.ts'
import { optionalInstant } from '../../../protocol/values.ts'
import { summariseObservations } from '../../../ranking/rule2/scores/summary.ts'
import { ObservationSums } from '../../../read-models/observation-sums.ts'
import { requireDelegateSkill } from '../../../state/evidence-checks.ts'
import { clockCorrections } from '../../../state/log-time.ts'
import { isReport } from '../../../state/observations/logged.ts'
import { currentModel, fingerprintOf } from '../../../state/parties/models.ts'
import { requireDelegate, requireParty } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import { search, sizeAtTime } from '../../archive/entries.ts'
import { asOfNow } from '../../past/as-of.ts'
import type { Registry } from '../../registry.ts'
import { topicKey } from '../../search/index-keys.ts'

export interface Figures {
  quality_score: number
  sample_size: number
  model_version?: string
  weights_fingerprint?: string
  observed?: ObservationSummary
  task_set?: string
  /** Packed. */
  task_results?: string
}

export function figuresFor(registry: Registry, request: Input<'attest'>): Figures | Promise<Figures> {
  const { quality_score, sample_size, model_version, claim_type, task_set, task_results } = request
  if (request.publish_results && task_results === undefined)
    fail('INVALID_REQUEST', 'publish_results needs task_results')
  if (request.from_observations) {
    if (task_results !== undefined || task_set !== undefined) {
      fail('INVALID_REQUEST', 'task_results and task_set do not go with from_observations')
    }
    if (quality_score !== undefined || sample_size !== undefined) {
      fail('INVALID_REQUEST', 'give from_observations, or else quality_score and sample_size, not both')
    }
    if (claim_type !== 'issuer_attested') {
      fail(
        'INVALID_REQUEST',
        'claim_type: from_observations yields issuer_attested only, since observations are not a benchmark',
      )
    }
    return fromObservations(registry, request)
  }
  if (claim_type === 'externally_benchmarked' && request.benchmark === undefined) {
    fail('INVALID_REQUEST', 'benchmark is required when claim_type is externally_benchmarked')
  }
  if (task_results !== undefined) return fromResults(request, task_results)
  if (quality_score === undefined || sample_size === undefined) {
    fail(
      'INVALID_REQUEST',
      `${quality_score === undefined ? 'quality_score' : 'sample_size'} is required, unless you give from_observations`,
    )
  }
  return { quality_score, sample_size, model_version, task_set }
}

function fromResults(request: Input<'attest'>, given: NonNullable<Input<'attest'>['task_results']>): Figures {
  const results = typeof given === 'string' ? unpackResults(given) : given
  if (results.length === 0) fail('INVALID_REQUEST', 'task_results: there are none')
  const { quality_score = meanScore(results), sample_size = results.length, model_version } = request
  requireAddingUp(results, { quality_score, sample_size })
  const task_results =
    (typeof given === 'string' ? given : packResults(given)) ??
    fail(
      'TOO_LARGE',
      `task_results: packed, they are over the limit of ${TASK_RESULT_LIMITS.packedLength} characters: leave out their costs and latencies, or send only the figures and task_set`,
    )
  const task_set = request.task_set ?? taskSetDigest(results.map(({ task_id }) => task_id))
  return { quality_score, sample_size, model_version, task_set, task_results }
}

async function fromObservations(registry: Registry, request: Input<'attest'>): Promise<Figures> {
  const { store, state } = registry
  const { size } = asOfNow(registry)
  const delegate = requireDelegate(state, request.delegate_id)
  requireDelegateSkill(delegate, request.skill)
  const model_version = request.model_version ?? currentModel(delegate).version
  const weights_fingerprint = fingerprintOf(delegate, model_version)
  const since = optionalInstant(request.from_observations?.since)

  const sums = new ObservationSums(state, {
    delegate,
    skill: request.skill,
    model_version,
    since,
    corrections: clockCorrections(state, size),
  })
  const voidings = new Map<string, Party['voidings']>()
  const from = since === undefined ? 0 : await sizeAtTime(store, state, since - 1, size)
  const range = { from, to: size, newestFirst: true }
  for await (const found of search(store, [topicKey('observation', delegate.id)], range)) {
    for (const report of found.filter(isReport)) {
      const { by } = report.entry
      if (!voidings.has(by)) voidings.set(by, requireParty(state, by).voidings)
      sums.add(report)
    }
  }
  // A voiding that arrived during the search leaves sums that no state of the log gives, so no audit could repeat them.
  if ([...voidings].some(([id, seen]) => requireParty(state, id).voidings?.length !== seen?.length)) {
    return fromObservations(registry, request)
  }

  const includeSelfReported = request.from_observations?.include_self_reported ?? false
  const { quality_score, sample_size, ...summary } = summariseObservations(state, {
    delegate: requireDelegate(state, delegate.id),
    sources: sums.sources,
    includeSelfReported,
  })
  const observed = { log_size: size, since: request.from_observations?.since, ...summary }
  return { quality_score, sample_size, model_version, weights_fingerprint, observed }
}
