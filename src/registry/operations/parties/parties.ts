// Enrolling parties, and changing them.

import { fail, quote } from '../../../protocol/errors.ts'
import type { AskedAccreditation } from '../../../protocol/routes/parties.ts'
import type { Accreditation } from '../../../protocol/stored/entries.ts'
import { ATTESTED_CLAIM_TYPES, DEFAULT_TRUST_DOMAIN } from '../../../protocol/values.ts'
import { isListed } from '../../../state/parties/parties.ts'
import { newKeyId } from '../../access/keyring.ts'
import type { Call, Handlers } from '../../call.ts'
import { annexOf } from '../../ledger/transaction.ts'
import { endTime, inMs } from './api-keys.ts'
import { enrolmentEntries } from './enrolment.ts'
import { newSigningKey } from './keys.ts'

/** Expands `*`, since the log lists each claim type that was granted. */
function granted(asked: AskedAccreditation | undefined): Accreditation | undefined {
  if (!asked) return undefined
  const named = [asked.claim_types].flat()
  const claim_types = named.flatMap((type) => (type === '*' ? ATTESTED_CLAIM_TYPES : [type]))
  return { claim_types: [...new Set(claim_types)], skills: asked.skills }
}

/** Not a rule of `admit`, since logs from release 0.1.0 may hold such a skill. */
function requireNamedSkills({ registry }: Call, id: string, skills: string[] | undefined): void {
  if (!skills?.includes('*') || registry.state.parties.get(id)?.assigned_skills?.includes('*')) return
  fail('INVALID_REQUEST', `skills: "*" means any skill only in an issuer's accreditation: name each of a delegate's`)
}

export const partyHandlers = {
  async enrol(call, { id, role, public_jwk, expires_in_seconds, ...settings }) {
    const { keyring } = call.registry
    requireNamedSkills(call, id, settings.skills)
    const accreditation = granted(settings.accreditation)
    const lifetime_ms = inMs(expires_in_seconds)
    const { key_id, ...enrolled } = await call.write((transaction) => {
      const signing_key = role === 'issuer' || public_jwk ? newSigningKey(keyring, public_jwk) : undefined
      const key_id = newKeyId()
      const expiry = (): string | undefined =>
        endTime(transaction.state, transaction.state.parties.get(id)?.api_keys?.at(-1))
      const known = transaction.state.parties.get(id)
      // A delegate that an admin registered by its card has no key yet.
      if (
        role === 'delegate' &&
        known?.role === role &&
        isListed(known) &&
        known.key_ids.length === 0 &&
        !signing_key
      ) {
        if (Object.keys(settings).length > 0) {
          const skills = settings.skills && [...new Set([...(known.assigned_skills ?? []), ...settings.skills])]
          transaction.append({ kind: 'amendment', id, ...settings, skills, accreditation })
        }
        return {
          key_id,
          log_index: transaction.append({ kind: 'api_key', id, key_id, lifetime_ms }),
          expires_at: expiry(),
        }
      }
      const { owner = id, trust_domain = DEFAULT_TRUST_DOMAIN, skills } = settings
      const party = { id, role, owner, trust_domain, key_id, lifetime_ms, skills, accreditation, signing_key }
      const log_index = transaction.state.size
      for (const entry of enrolmentEntries(transaction.state, { kind: 'enrolment', ...party }))
        transaction.append(entry)
      return { key_id, did: signing_key?.did, log_index, expires_at: expiry() }
    })
    return { id, role, api_key: keyring.apiKey(key_id, enrolled.log_index), ...enrolled }
  },

  amend(call, { id, ...settings }) {
    if (Object.keys(settings).length === 0) {
      fail('INVALID_REQUEST', `nothing to change in ${quote(id)}: give owner, trust_domain, skills or accreditation`)
    }
    requireNamedSkills(call, id, settings.skills)
    const accreditation = granted(settings.accreditation)
    return call.write((transaction) => ({
      id,
      log_index: transaction.append({ kind: 'amendment', id, ...settings, accreditation }),
    }))
  },

  setStatus(call, { id, status, reason }) {
    return call.write((transaction) => ({
      id,
      status,
      log_index: transaction.append({ kind: 'status', id, status }, annexOf(reason)),
    }))
  },
} satisfies Partial<Handlers>
