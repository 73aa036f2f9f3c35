// The kinds of entry that give evidence about a delegate, or take it back.
import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { decisionIndex, type EntryOf } from '../../protocol/stored/entries.ts'
import { addAttestation, findAttestation, revokeAttestation } from '../attestations/attestations.ts'
import { violationsOf } from '../contracts/contracts.ts'
import {
  failSkill,
  requireAccredited,
  requireAttestation,
  requireDelegateSkill,
  requireSigningKey,
  statusAsSaidBy,
} from '../evidence-checks.ts'
import { meanScore } from '../observations/late-scores.ts'
import { linksOf } from '../observations/links.ts'
import { marksReports, outcomeOf } from '../observations/results.ts'
import { addHolding } from '../parties/holdings.ts'
import { fingerprintOf, modelKey } from '../parties/models.ts'
import { requireActive, requireDelegate, requireIssuer } from '../parties/parties.ts'
import type { Kind, Reader } from './kind.ts'

export const observation: Kind<EntryOf<'observation'>> = {
  authors: ['router', 'delegate'],
  actsFor: null,
  admit(state, entry, reporter) {
    const delegate = requireDelegate(state, entry.delegate_id)
    // A skill that the delegate once had will do: it must not dodge reports by dropping the skill from its card.
    if (!state.evidence(entry.skill).get(delegate.id)) failSkill(delegate, entry.skill)
    if (entry.score !== undefined && entry.error) fail('INVALID_REQUEST', 'give a score or else an error, not both')
    // A decision may have picked a model that the delegate has since replaced.
    const mayBePicked =
      entry.decision_id !== undefined && delegate.models.some(({ keys }) => keys.includes(modelKey(entry)))
    if (!entry.corrects && !mayBePicked && entry.weights_fingerprint !== fingerprintOf(delegate, entry.model_version)) {
      fail('LOG_INCONSISTENT', 'its weights fingerprint is not the one that the model version had')
    }
    if (entry.decision_id !== undefined && (decisionIndex(entry.decision_id) ?? state.size) >= state.size) {
      fail('NOT_FOUND', `decision_id: no decision has the id ${quote(entry.decision_id)}`)
    }
    if (entry.violations?.join() !== violationsOf(state, entry, reporter.id, entry.at)?.join()) {
      fail('LOG_INCONSISTENT', 'its violations are not those that its contract finds in the reported usage')
    }
    admitLateScores(entry)
    if (marksReports(state)) admitMarks(entry)
    else admitUnmarked(entry)
    for (const { delegate_id, verification_status: said } of entry.hops ? [entry, ...entry.hops] : [entry]) {
      if (said && statusAsSaidBy(state, reporter, delegate_id, said) !== said) {
        fail('FORBIDDEN', `${quote(reporter.id)} may not mark its own work ${said}`)
      }
    }
  },
  // Each ranking rule sums observations in tables of its own.
  fold: null,
  parties: ['delegate_id'],
  isReadableBy: (reader, { by, delegate_id }) => mayReadResults(reader, by, delegate_id),
  hasPrivateAnnex: true,
  partition: 'observation',
  addIndexKeys(keys, keyOf, entry) {
    if (entry.contract_id !== undefined) keys.push(keyOf.contract('observation', entry.contract_id))
    keys.push(keyOf.report(entry.by, entry))
    if (entry.parent_task_id !== undefined) keys.push(keyOf.task(entry.parent_task_id, entry.by)[0])
    if (entry.decision_id !== undefined) keys.push(keyOf.decision(entry.decision_id))
    for (const link of linksOf(entry)) keys.push(keyOf.link(link))
  },
}

export const score: Kind<EntryOf<'score'>> = {
  authors: ['router', 'delegate'],
  actsFor: null,
  admit(state, { task_id, aliases }) {
    if (!marksReports(state)) fail('INVALID_REQUEST', 'under rule 1, there are no late scores')
    if (!task_id === !aliases) fail('LOG_INCONSISTENT', 'a score names either a task or aliases')
  },
  // The count spares a reporter that has never scored late the search for waiting scores.
  fold: (state, { by }) => addHolding(state, by, 'scores'),
  parties: [],
  isReadableBy: () => false,
  hasPrivateAnnex: false,
  partition: 'observation',
  addIndexKeys(keys, keyOf, entry) {
    for (const link of linksOf(entry)) keys.push(keyOf.link(link))
  },
}

export const retraction: Kind<EntryOf<'retraction'>> = {
  authors: [],
  actsFor: null,
  // An audit checks that it repeats the voided results truthfully, since the state does not hold them.
  admit: null,
  fold: null,
  parties: ['delegate_id', 'id'],
  isReadableBy: (reader, { id, delegate_id }) => mayReadResults(reader, id, delegate_id),
  hasPrivateAnnex: false,
  partition: 'other',
  addIndexKeys: null,
}

export const attestation: Kind<EntryOf<'attestation'>> = {
  authors: ['issuer'],
  actsFor: ({ issuer }) => issuer,
  admit(state, entry) {
    const { claim, skill } = entry
    const issuer = requireIssuer(state, entry.issuer)
    const key = issuer.keys.find(({ did }) => did === entry.did)
    if (!key) fail('UNKNOWN_KEY', `${quote(entry.did)} is not a key of ${quote(issuer.id)}`)
    // A mirrored credential was logged earlier, while its key was current.
    if (!entry.mirrored_from) requireSigningKey(key)
    requireActive(issuer)
    requireAccredited(issuer, claim.claim_type, skill)
    const delegate = requireDelegate(state, entry.delegate_id)
    requireDelegateSkill(delegate, skill)
    if (claim.task_set !== undefined && state.settings.policy.rule === 1) {
      fail('INVALID_REQUEST', 'under rule 1, a claim has no task_set')
    }
    if (findAttestation(state, claim.id)) {
      fail('CONFLICT', `the id ${quote(claim.id)} is already used by another credential: give this one its own`)
    }
    if (entry.status_index !== undefined && entry.status_index !== state.settings.status_indexes) {
      fail('LOG_INCONSISTENT', 'its status list index is not the next one')
    }
    if ((state.evidence(skill).get(delegate.id)?.series.length ?? 0) >= LIMITS.seriesPerDelegate) {
      fail('TOO_LARGE', `a delegate's skill holds at most ${LIMITS.seriesPerDelegate} pairs of issuer and benchmark`)
    }
  },
  fold(state, entry, index) {
    addAttestation(state, entry, index)
    if (entry.status_index !== undefined) state.settings = { ...state.settings, status_indexes: entry.status_index + 1 }
  },
  parties: ['delegate_id', 'issuer'],
  isReadableBy: (reader, { issuer, delegate_id, claim }) =>
    reader.mayReadAttestation({ issuer, delegate_id, observed: claim.observed }),
  hasPrivateAnnex: true,
  partition: 'attestation',
  addIndexKeys: null,
}

export const revocation: Kind<EntryOf<'revocation'>> = {
  authors: ['issuer'],
  actsFor: ({ attestation_id }, state) => findAttestation(state, attestation_id)?.issuer,
  admit(state, entry) {
    const { issuer, delegate_id, skill, revoked } = requireAttestation(state, entry.attestation_id)
    if (revoked !== undefined) fail('CONFLICT', `entry ${revoked} has already revoked it`)
    if (issuer !== entry.issuer || delegate_id !== entry.delegate_id || skill !== entry.skill) {
      fail('LOG_INCONSISTENT', 'it names another issuer, delegate or skill than the attestation that it revokes')
    }
  },
  fold: revokeAttestation,
  parties: ['delegate_id', 'issuer'],
  isReadableBy: (reader, entry) => reader.mayReadAttestation(entry),
  hasPrivateAnnex: false,
  partition: 'other',
  addIndexKeys: null,
}

function mayReadResults(reader: Reader, reporter: string, delegateId: string): boolean {
  if (reader.id === delegateId || reader.id === reporter) return true
  return reader.mayReadHistory(delegateId) && reader.mayReadReportsBy(reporter)
}

/** An audit checks that the late scores are those in the log, since that takes the task's earlier entries. */
function admitLateScores({ score, reported_score, late_scores }: EntryOf<'observation'>): void {
  if (late_scores ? score === meanScore(reported_score, late_scores) : reported_score === undefined) return
  fail('LOG_INCONSISTENT', 'its score is not the mean of its reported and late scores')
}

/** An audit checks a first report's fallback mark with `isFallback`, since that takes the task's earlier entries. */
function admitMarks(entry: EntryOf<'observation'>): void {
  const outcome = outcomeOf(entry)
  if (entry.outcome !== outcome) {
    fail(
      'LOG_INCONSISTENT',
      `its outcome is ${quote(entry.outcome ?? null)}, but what it reports gives ${quote(outcome ?? null)}`,
    )
  }
  if (entry.replaces?.fallback && !entry.fallback) {
    fail('LOG_INCONSISTENT', 'it drops the fallback mark of the report that it corrects')
  }
}

function admitUnmarked(entry: EntryOf<'observation'>): void {
  if (entry.score === undefined && !entry.error) fail('INVALID_REQUEST', 'under rule 1, give a score, success or error')
  if (entry.attempt !== undefined) fail('INVALID_REQUEST', 'under rule 1, a report has no attempt')
  if (entry.outcome || entry.fallback)
    fail('LOG_INCONSISTENT', 'under rule 1, a report has no outcome or fallback mark')
}
