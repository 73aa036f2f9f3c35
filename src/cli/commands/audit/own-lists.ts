// The part of `verify` that checks a credential against its own status lists.
import type { OfflineVerdict } from '../../../audit/offline.ts'
import type { Verification } from '../../../protocol/routes/evidence.ts'
import { listSourceOf, type StatusOptions, uncheckedError } from '../../status-options.ts'

type Verdict = Verification | OfflineVerdict

/** With a proof, revocation is among the things that the verdict says it cannot know, so a missing list is no refusal. */
export async function withOwnLists(given: Verdict, options: StatusOptions & { asOf?: string }): Promise<Verdict> {
  if (!given.status_signers) return given
  const { checkStatusLists, isUnchecked } = await import('../../../read-models/own-status.ts')
  const when = { now: Date.now(), asOf: options.asOf === undefined ? undefined : Date.parse(options.asOf) }
  const verdict = await checkStatusLists(given, { ...(await listSourceOf(options)), ...when })
  if (!verdict.valid || !isUnchecked(verdict) || options.allowUnchecked || 'cannot_know' in verdict) return verdict
  return { ...verdict, valid: false, error: uncheckedError('it may have been revoked').toJSON() }
}
