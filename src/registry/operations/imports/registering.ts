// Adds what an import lacks, and marks each addition so that an undo can find it.
import type { Input } from '../../../protocol/routes/index.ts'
import type { EntryBody } from '../../../protocol/stored/entries.ts'
import { DEFAULT_TRUST_DOMAIN, UNSPECIFIED_VERSION } from '../../../protocol/values.ts'
import { widened } from '../../../state/parties/accreditation.ts'
import { coversSkill, hasSkill, isEnrolled, requireDelegate, requireIssuer } from '../../../state/parties/parties.ts'
import type { State } from '../../../state/state.ts'
import { type Keyring, newKeyId } from '../../access/keyring.ts'
import type { Handler } from '../../call.ts'
import { enrolmentEntries } from '../parties/enrolment.ts'
import { newSigningKey } from '../parties/keys.ts'
import type { Mark, Part } from './marks.ts'

type Request = Input<'registerImport'>

interface Change {
  added: Part[]
  entries: EntryBody[]
}

const newParty = (id: string) => ({ kind: 'enrolment', id, owner: id, trust_domain: DEFAULT_TRUST_DOMAIN }) as const

function issuerChange(state: State, keyring: Keyring, request: Request): Change | undefined {
  const { issuer: id, skill, claim_type, public_jwk } = request
  if (!isEnrolled(state, id)) {
    const keys = { key_id: newKeyId(), signing_key: newSigningKey(keyring, public_jwk) }
    const accreditation = widened(undefined, request)
    const entries = enrolmentEntries(state, { ...newParty(id), role: 'issuer', accreditation, ...keys })
    return { added: ['party', 'skill', 'tier'], entries }
  }
  const held = requireIssuer(state, id).accreditation
  const accreditation = widened(held, request)
  const added: Part[] = []
  if (!coversSkill(held.skills, skill)) added.push('skill')
  if (!held.claim_types.includes(claim_type)) added.push('tier')
  return accreditation && { added, entries: [{ kind: 'amendment', id, accreditation }] }
}

/** The skill is assigned, and not put on the card, so that it outlasts the card that the delegate publishes later. */
function delegateChange(state: State, asked: Request['delegates'][number], skill: string): Change | undefined {
  const { id, model_version = UNSPECIFIED_VERSION } = asked
  if (!isEnrolled(state, id)) {
    const entries = enrolmentEntries(state, { ...newParty(id), role: 'delegate', skills: [skill] })
    if (model_version !== UNSPECIFIED_VERSION) {
      entries.push({ kind: 'card', delegate_id: id, card: { model_version, capabilities: [] } })
    }
    return { added: ['party', 'skill'], entries }
  }
  const delegate = requireDelegate(state, id)
  if (hasSkill(delegate, skill)) return undefined
  return { added: ['skill'], entries: [{ kind: 'amendment', id, skills: [...delegate.assigned_skills, skill] }] }
}

export const registerImport: Handler<'registerImport'> = (call, request) => {
  const { id, issuer, skill, claim_type, delegates } = request
  return call.write(
    (transaction) => {
      const log = (change: Change | undefined): void => {
        if (!change) return
        const mark: Mark = { id, issuer, skill, claim_type, added: change.added, entries: change.entries.length }
        for (const [at, entry] of change.entries.entries()) transaction.append(entry, at ? undefined : { import: mark })
      }
      log(issuerChange(transaction.state, call.registry.keyring, request))
      for (const delegate of delegates) log(delegateChange(transaction.state, delegate, skill))
      return { entries: transaction.staged.length }
    },
    { weight: delegates.length + 1 },
  )
}
