// Looking parties and skills up.
import { quote } from '../../protocol/errors.ts'
import type { Principal } from '../../protocol/routes/parties.ts'
import { optionalTime } from '../../protocol/values.ts'
import { currentModel } from '../../state/models.ts'
import { type Delegate, hasSkill, keyStatus, type Party, requireParty, skillsOf } from '../../state/parties.ts'
import { requireSkill } from '../../state/skills.ts'
import type { State } from '../../state/state.ts'
import { forbid, maySeeParty } from '../access.ts'
import type { Call, Handlers } from '../call.ts'
import { inSlices } from '../ledger/slices.ts'
import { pageOf } from '../paging.ts'

function describeParty(party: Party): Principal {
  const { id, role, owner, trust_domain, status, log_index, accreditation, keys } = party
  const common = { id, role, owner, trust_domain, status, has_api_key: party.key_ids.length > 0, log_index }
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
  return maySeeParty(caller, party) ? party : forbid(caller, `look up ${quote(id)}`)
}

function matcher({ status, search }: { status?: string; search?: string }): (party: Party) => boolean {
  const text = search?.toLowerCase()
  return (party) => (!status || party.status === status) && (!text || party.id.toLowerCase().includes(text))
}

function countActive(state: State, skill: string): number {
  let count = 0
  for (const id of state.evidence(skill).keys) {
    const delegate = state.parties.get(id) as Delegate
    if (delegate.status === 'active' && hasSkill(delegate, skill)) count++
  }
  return count
}

export const directoryHandlers = {
  whoami: ({ caller }) => describeParty(caller),

  getPrincipal: (call, { id }) => describeParty(visibleParty(call, id)),

  trackRecord: (call, { id }) =>
    inSlices(call.registry.live.ranker.trackRecord(visibleParty(call, id).id, call.registry.ledger.now())),

  listPrincipals({ registry, caller }, query) {
    const matches = matcher(query)
    const keep = (party: Party): boolean =>
      (!query.role || party.role === query.role) && maySeeParty(caller, party) && matches(party)
    const { page, next_cursor } = pageOf(registry.state.parties.values, keep, query)
    return { principals: page.map(describeParty), next_cursor }
  },

  listDelegates({ registry: { state } }, query) {
    const { skill } = query
    if (skill !== undefined) requireSkill(state, skill)
    const matches = matcher(query)
    const keep = (party: Party): boolean =>
      party.role === 'delegate' && matches(party) && (!skill || hasSkill(party as Delegate, skill))
    const { page, next_cursor } = pageOf(state.parties.values, keep, query)
    return { delegates: page.map(describeParty), next_cursor }
  },

  listSkills({ registry }, query) {
    const { state } = registry
    return registry.memo(`skills ${JSON.stringify(query)}`, state.parties.revision, () => {
      const { page, next_cursor } = pageOf(state.skills.keys, () => true, query)
      return { skills: page.map((skill) => ({ skill, delegates: countActive(state, skill) })), next_cursor }
    })
  },
} satisfies Partial<Handlers>
