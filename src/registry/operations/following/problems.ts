// What keeps a followed issuer's credentials from counting here, each with the command that mends it.
import { quote } from '../../../protocol/errors.ts'
import type { FollowProblem } from '../../../protocol/routes/following.ts'
import { shellWord as word } from '../../../protocol/text/shell.ts'
import { plural } from '../../../protocol/text/words.ts'
import { groupsOf, sumOf } from '../../../ranking/collections.ts'
import { annulment, compareAge } from '../../../state/attestations/attestations.ts'
import { currentModel, namesOf } from '../../../state/parties/models.ts'
import { coversSkill, requireDelegate, requireIssuer } from '../../../state/parties/parties.ts'
import type { Attestation } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { delegateHere, type Following, issuerObstacle, type Obstacle, obstacleTo } from './placement.ts'
import type { FeedRecord, Unplaced } from './records.ts'

type Advice = Pick<FollowProblem, 'message' | 'command'>

const SLICE = 5000

const distinct = (names: string[]): string[] => [...new Set(names)]
const flags = (flag: string, values: string[]): string => values.map((value) => ` ${flag} ${word(value)}`).join('')

/** An id that begins with a dash would be taken for an option. */
const commandOn = (command: string, id: string, options = ''): string =>
  id.startsWith('-') ? `vouchlog ${command}${options} -- ${word(id)}` : `vouchlog ${command} ${word(id)}${options}`

const registering = (card: object): string => `printf %s ${word(JSON.stringify(card))} | vouchlog register -`

function adviceOn(state: State, following: Following, obstacle: Obstacle, groups: Unplaced[]): Advice {
  const issuer = requireIssuer(state, following.issuer)
  const latest = groups.reduce((a, b) => (b.last > a.last ? b : a))
  const id = delegateHere(following, latest)
  const skills = distinct(groups.map(({ skill }) => skill))
  switch (obstacle) {
    case 'issuer_inactive':
      return { message: `the issuer is ${issuer.status} here`, command: commandOn('reinstate', issuer.id) }
    case 'not_accredited': {
      const tiers = distinct(groups.map(({ claim_type }) => claim_type))
      const { claim_types, skills: held } = issuer.accreditation
      const newTiers = tiers.filter((tier) => !claim_types.some((type) => type === tier))
      const newSkills = skills.filter((skill) => !coversSkill(held, skill))
      return {
        message: `the issuer is not accredited here for ${tiers.join(' and ')} claims on ${quote(latest.skill)}`,
        command: commandOn('parties amend', issuer.id, flags('--add-tier', newTiers) + flags('--add-skill', newSkills)),
      }
    }
    case 'unknown_delegate': {
      const { model_version, weights_fingerprint } = latest
      const capabilities = skills.map((name) => ({ name }))
      return {
        message: `no delegate here has the id ${quote(id)}. If it goes by another, add that to aliases in the relay's file`,
        command: registering({ delegate_id: id, model_version, weights_fingerprint, capabilities }),
      }
    }
    case 'unknown_skill':
      return {
        message: `${quote(id)} does not have the skill ${skills.map(quote).join(' or ')} here`,
        command: commandOn('parties amend', id, flags('--add-skill', skills)),
      }
    case 'trust_domain':
      return {
        message: `${quote(id)} is not open to the issuer's trust domain, ${quote(issuer.trust_domain)}`,
        command: commandOn(
          'parties amend',
          issuer.id,
          flags('--trust-domain', [requireDelegate(state, id).trust_domain]),
        ),
      }
    case 'self_claimed':
      return {
        message: `the issuer and ${quote(id)} have one owner there, but would count as independent here`,
        command: commandOn('parties amend', id, flags('--owner', [issuer.id])),
      }
    case 'clock':
      return {
        message: "the source's clock was ahead of this registry's: check both. They are placed when their time comes",
      }
  }
}

function unplacedProblems(state: State, following: Following, unplaced: Unplaced[], now: number): FollowProblem[] {
  const waiting = unplaced.flatMap((group) => {
    const reason = obstacleTo(state, following, group, now)
    const isOfIssuer = reason === 'issuer_inactive' || reason === 'not_accredited' || reason === 'clock'
    const delegate_id = isOfIssuer ? undefined : delegateHere(following, group)
    return reason ? { reason, group, delegate_id, about: reason === 'not_accredited' ? group.skill : delegate_id } : []
  })
  return groupsOf(waiting, ({ reason, about }) => `${reason}\n${about}`).map((same) => {
    const { reason, delegate_id } = same[0] as (typeof same)[number]
    const groups = same.map(({ group }) => group)
    const credentials = sumOf(groups, ({ count }) => count)
    const { message, command } = adviceOn(state, following, reason, groups)
    const what = `${plural(credentials, 'credential')} cannot be placed`
    return { reason, issuer: following.issuer, delegate_id, credentials, message: `${what}: ${message}`, command }
  })
}

/** For each delegate, the latest mirrored attestation in a skill where the issuer has none on the current model. */
function* onOtherModels(state: State, { issuer, origin }: Following): Generator<void, Attestation[]> {
  const latest = new Map<string, Attestation>()
  let read = 0
  for (const skill of state.skills.keys) {
    for (const [id, { series }] of state.evidence(skill)) {
      if (++read % SLICE === 0) yield
      const own = series.filter((one) => one.issuer === issuer)
      if (own.some(({ model }) => currentModel(requireDelegate(state, id)).keys.includes(model))) continue
      for (const attestation of own.map((one) => state.attestations(skill).at(one.latest))) {
        const rival = latest.get(id)
        if (attestation.mirrored?.origin !== origin || annulment(state, attestation)) continue
        if (!rival || compareAge(attestation, rival) > 0) latest.set(id, attestation)
      }
    }
  }
  return [...latest.values()]
}

function modelProblem(state: State, { issuer, delegate_id, model }: Attestation): FollowProblem {
  const delegate = requireDelegate(state, delegate_id)
  const names = namesOf(model)
  const { model_version, weights_fingerprint } = names
  const weights = weights_fingerprint === undefined ? '' : ` with the weights_fingerprint ${quote(weights_fingerprint)}`
  const message = `the credentials about ${quote(delegate_id)} are logged but do not count: they are on the model ${quote(model_version)}${weights}, and its version here is ${quote(currentModel(delegate).version)}`
  const { card } = delegate
  return {
    reason: 'other_model',
    issuer,
    delegate_id,
    message: card ? `${message}. If that is the same model, register its card again` : message,
    command: card
      ? `vouchlog register CARD${flags('--id', [delegate_id])}${flags('--model-version', [model_version])}`
      : registering({ delegate_id, ...names, capabilities: [] }),
  }
}

export function* problemsOf(
  state: State,
  following: Following,
  record: FeedRecord,
  now: number,
): Generator<void, FollowProblem[]> {
  const { url, name, issuer } = following
  const obstacle = issuerObstacle(state, following)
  if (obstacle === 'hosted_issuer')
    return [
      {
        reason: obstacle,
        issuer,
        message:
          "nothing is mirrored, because this registry signs for that issuer itself: map one that is enrolled with the source's key",
      },
    ]
  if (obstacle) {
    const command = `vouchlog follow ${word(url)}${flags('--issuer', [`${name}=${issuer}`])}`
    return [{ reason: obstacle, issuer, message: 'nothing is mirrored, because no issuer here has that id', command }]
  }
  const problems: FollowProblem[] = []
  if (record.status !== 'active' && requireIssuer(state, issuer).status === 'active') {
    const message = `it is ${record.status} at the source, and its credentials still count here`
    problems.push({ reason: 'inactive_at_source', issuer, message, command: commandOn('suspend', issuer) })
  }
  for (const { log_index, message } of record.refused)
    problems.push({
      reason: 'refused',
      issuer,
      message: `the credential in the source's entry ${log_index} is refused: ${message}`,
    })
  if (record.withheld) {
    const message =
      "the source does not show all of its credentials to the relay: ask for a reader's key in the right trust domain"
    problems.push({ reason: 'withheld', issuer, message })
  }
  if (record.overflow) {
    const message =
      'more credentials cannot be placed than there is room to list. They are tried again every ten minutes'
    problems.push({ reason: 'overflow', issuer, message })
  }
  const otherModels = yield* onOtherModels(state, following)
  return [
    ...problems,
    ...otherModels.map((one) => modelProblem(state, one)),
    ...unplacedProblems(state, following, record.unplaced, now),
  ]
}
