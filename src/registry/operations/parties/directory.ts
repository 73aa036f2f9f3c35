// Looking parties and skills up.

import { quote } from '../../../protocol/errors.ts'
import type { Principal } from '../../../protocol/routes/parties.ts'
import { optionalTime } from '../../../protocol/values.ts'
import { IncrementalRanker } from '../../../ranking/incremental/ranker.ts'
import { keepsSkillListed } from '../../../read-models/skills.ts'
import { trackRecordInWords } from '../../../read-models/track-record-words.ts'
import { currentModel } from '../../../state/parties/models.ts'
import { hasSkill, isListed, keyStatus, requireParty, skillsOf } from '../../../state/parties/parties.ts'
import { Reinstated } from '../../../state/parties/reinstated.ts'
import { requireSkill } from '../../../state/parties/skills.ts'
import type { Delegate, Party } from '../../../state/rows.ts'
import { findApiKey } from '../../../state/secrets.ts'
import type { State } from '../../../state/state.ts'
import { forbid, maySeeDelegate, maySeeParty, oversees, VISITOR, visibleDelegate } from '../../access/access.ts'
import { disclosedEndpoint } from '../../access/disclosure.ts'
import { pageOf } from '../../archive/paging.ts'
import type { Call, Handlers } from '../../call.ts'
import { inSlices } from '../../scheduling/slices.ts'
import { endTime } from './api-keys.ts'

function describeParty(state: State, party: Party): Principal {
  const { id, role, owner, trust_domain, status, log_index, accreditation, keys } = party
  const api_key_expires_at = endTime(state, findApiKey(party, party.key_ids.at(-1)))
  const common = {
    id,
    role,
    owner,
    trust_domain,
    status,
    has_api_key: party.key_ids.length > 0,
    api_key_expires_at,
    log_index,
  }
  if (role === 'delegate') {
    const delegate = party as Delegate
    return {
      ...common,
      skills: skillsOf(delegate),
      assigned_skills: [...delegate.assigned_skills],
      model_version: currentModel(delegate).version,
      model_versions: delegate.models.slice(-100).map(({ version }) => version),
      endpoint: delegate.card?.endpoint,
    }
  }
  return {
    ...common,
    did: keys?.at(-1)?.did,
    accreditation,
    keys: keys?.map((key) => ({
      did: key.did,
      public_jwk: key.jwk,
      hosted: key.key_id !== undefined,
      status: keyStatus(key),
      log_index: key.log_index,
      retired_at: optionalTime(key.retired_at),
      compromised_since: optionalTime(key.compromised_since),
    })),
  }
}

function visibleParty({ registry, caller }: Call, id: string): Party {
  const party = requireParty(registry.state, id)
  if (party.role === 'delegate') return visibleDelegate(registry.state, caller, id)
  return maySeeParty(registry.state, caller, party) ? party : forbid(caller, `look up ${quote(id)}`)
}

function matcher({ status, search }: { status?: string; search?: string }): (party: Party) => boolean {
  const text = search?.toLowerCase()
  return (party) =>
    (status ? party.status === status : isListed(party)) && (!text || party.id.toLowerCase().includes(text))
}

function countActive(state: State, caller: Party, skill: string): number {
  let count = 0
  for (const id of state.evidence(skill).keys) {
    const delegate = state.parties.get(id) as Delegate
    if (delegate.status === 'active' && hasSkill(delegate, skill) && maySeeDelegate(state, caller, delegate)) count++
  }
  return count
}

export const directoryHandlers = {
  whoami: ({ registry, caller }) => describeParty(registry.state, caller),

  getPrincipal: (call, { id }) =>
    disclosedEndpoint(call.caller, describeParty(call.registry.state, visibleParty(call, id))),

  async trackRecord(call, { id }) {
    const { state, live, ledger } = call.registry
    const isShown = (delegateId: string): boolean => maySeeParty(state, call.caller, requireParty(state, delegateId))
    const party = visibleParty(call, id)
    // A suspension is judged by the record that led to it, which the live ranking no longer reads.
    const ranker = party.status === 'active' ? live.ranker : new IncrementalRanker(new Reinstated(state, id))
    const record = await inSlices(ranker.trackRecord(id, ledger.now(), isShown))
    return { ...record, summary: trackRecordInWords(party, record) }
  },

  listPrincipals({ registry, caller }, query) {
    const matches = matcher(query)
    const keep = (party: Party): boolean =>
      (!query.role || party.role === query.role) && maySeeParty(registry.state, caller, party) && matches(party)
    const { page, next_cursor } = pageOf(registry.state.parties.values, keep, query)
    return {
      principals: page.map((party) => disclosedEndpoint(caller, describeParty(registry.state, party))),
      next_cursor,
    }
  },

  listDelegates({ registry: { state }, caller }, query) {
    const { skill } = query
    if (skill !== undefined) requireSkill(state, skill)
    const matches = matcher(query)
    const keep = (party: Party): boolean =>
      party.role === 'delegate' &&
      maySeeParty(state, caller, party) &&
      matches(party) &&
      (!skill || hasSkill(party as Delegate, skill))
    const { page, next_cursor } = pageOf(state.parties.values, keep, query)
    return { delegates: page.map((party) => disclosedEndpoint(caller, describeParty(state, party))), next_cursor }
  },

  listSkills({ registry, caller }, query) {
    const { state } = registry
    const reader = oversees(caller) || (caller !== VISITOR && caller.trust_domain)
    const isShown = (skill: string): boolean =>
      state
        .evidence(skill)
        .keys.some((id) => maySeeParty(state, caller, requireParty(state, id)) && keepsSkillListed(state, skill, id))
    const version = `${state.parties.revision} ${state.peerings.revision}`
    const { page, next_cursor } = pageOf(state.skills.keys, isShown, query)
    // A revocation or a report can change which skills are shown, but only a change of parties changes a count.
    const counts = registry.memo(`skills ${JSON.stringify([reader, query])}`, `${version} ${page.join('\n')}`, () =>
      page.map((skill) => ({ skill, delegates: countActive(state, caller, skill) })),
    )
    return { skills: counts, next_cursor }
  },
} satisfies Partial<Handlers>
