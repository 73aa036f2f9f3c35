// An owner's reply to an attestation. Its text is the entry's annex.
import { fail } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { requireAttestation } from '../evidence-checks.ts'
import { marksReports } from '../observations/results.ts'
import { requireDelegate, sharesOwner } from '../parties/parties.ts'
import type { Attestation, Evidence, Party } from '../rows.ts'
import type { State } from '../state.ts'
import type { Kind } from './kind.ts'

const AUTHORS = ['delegate', 'router', 'issuer'] as const

export const speaksFor = (state: State, author: Party, delegate_id: string): boolean =>
  author.role === 'admin' ||
  (AUTHORS.some((role) => role === author.role) && sharesOwner(state, author, requireDelegate(state, delegate_id)))

export const reply: Kind<EntryOf<'reply'>> = {
  authors: AUTHORS,
  actsFor: null,
  admit(state, entry, author) {
    if (!marksReports(state)) fail('INVALID_REQUEST', 'under rule 1, there are no replies')
    const { issuer, delegate_id, skill, replies = [] } = requireAttestation(state, entry.attestation_id)
    if (issuer !== entry.issuer || delegate_id !== entry.delegate_id || skill !== entry.skill)
      fail('LOG_INCONSISTENT', 'it names another issuer, delegate or skill than the attestation that it answers')
    if (!speaksFor(state, author, delegate_id))
      fail('FORBIDDEN', "only an attestation's delegate, or a party with the same owner, may reply to it")
    if (replies.length >= LIMITS.repliesPerAttestation)
      fail('TOO_LARGE', `an attestation takes at most ${LIMITS.repliesPerAttestation} replies`)
  },
  fold(state, { attestation_id, delegate_id, skill }, index) {
    const attestation = state.attestations(skill).get(attestation_id) as Attestation
    state.attestations(skill).set(attestation_id, { ...attestation, replies: [...(attestation.replies ?? []), index] })
    // A new row tells caches to write this delegate's lineage again.
    const evidence = state.evidence(skill)
    evidence.set(delegate_id, { ...(evidence.get(delegate_id) as Evidence) })
  },
  parties: ['delegate_id', 'issuer'],
  // The entry names its author, and a router's name stays in its trust domain.
  isReadableBy: (reader, entry) =>
    reader.id === entry.delegate_id ||
    (reader.mayReadAttestation(entry) && (entry.by === entry.delegate_id || reader.mayReadReportsBy(entry.by))),
  hasPrivateAnnex: false,
  partition: 'other',
  addIndexKeys: null,
}
