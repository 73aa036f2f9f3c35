import type { EntryBody } from '../../../protocol/stored/entries.ts'
import { requireFieldsFit } from '../../../state/kinds/parties.ts'
import type { State } from '../../../state/state.ts'

/** The entries that enrol a party. The id of a removed party is free for its role, and goes on with the same history. */
export function enrolmentEntries(state: State, enrolment: EntryBody<'enrolment'>): EntryBody[] {
  const { id, role, owner, trust_domain, skills, accreditation, key_id, lifetime_ms, signing_key } = enrolment
  const known = state.parties.get(id)
  if (known?.status !== 'removed' || known.role !== role) return [enrolment]
  requireFieldsFit(role, enrolment)
  const entries: EntryBody[] = [
    { kind: 'status', id, status: 'active' },
    { kind: 'amendment', id, owner, trust_domain, skills, accreditation },
  ]
  if (key_id !== undefined) entries.push({ kind: 'api_key', id, key_id, lifetime_ms })
  if (signing_key && signing_key.did !== known.keys?.at(-1)?.did) entries.push({ kind: 'rotation', id, signing_key })
  return entries
}
