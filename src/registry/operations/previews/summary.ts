// A preview in plain words. Each sentence follows from what the tried write did, and none from what was asked for.
import type { Entry } from '../../../protocol/stored/entries.ts'
import { POWERS } from '../../../protocol/text/meanings.ts'
import { plural } from '../../../protocol/text/words.ts'
import { type Role, toTime } from '../../../protocol/values.ts'
import type { Party } from '../../../state/rows.ts'
import { apiKeyEnd, findApiKey } from '../../../state/secrets.ts'
import type { Trial } from '../../ledger/trial.ts'
import { endTime } from '../parties/api-keys.ts'
import type { EvidenceChanges } from './evidence.ts'
import type { PartyChange, SettingChange } from './parties.ts'
import type { RankChanges } from './ranks.ts'

const STOPPED: Partial<Record<Role, string>> = {
  delegate: ' It leaves every ranking.',
  issuer: ' None of its attestations will count or verify.',
  router: ' None of its observations will count.',
}

const valueInWords = (value: SettingChange['after']): string => [value].flat().join(', ') || 'none'

function nameOf({ setting }: SettingChange, { role }: Party): string {
  if (setting === 'skills') return role === 'issuer' ? 'accredited skills' : 'assigned skills'
  return setting === 'claim_types' ? 'accredited tiers' : setting.replace('_', ' ')
}

function statusInWords(party: Party, { after, at }: Trial): string {
  const { id, role, status, key_ids } = party
  const key = findApiKey(party, key_ids.at(-1))
  const works = key && apiKeyEnd(after, key) > at
  if (status === 'active') {
    const access = works ? ', and its API key works' : ', but its API key has expired'
    return `${id} becomes active again${key ? access : ''}.`
  }
  const access = works ? ' Its API key and sessions stop at once.' : ''
  return `${id} will be ${status}.${access}${STOPPED[role] ?? ''} Its history stays, and an admin can reinstate it.`
}

function settingsInWords({ before, after, settings }: PartyChange, trial: Trial): string[] {
  const { id, role } = after
  if (!before) {
    const given = settings.slice(1).map((one) => `${nameOf(one, after)}: ${valueInWords(one.after)}`)
    return [`${id} will be enrolled as ${role} (${given.join('; ')}). Its id stays in the log for good.`]
  }
  return settings.map((one) =>
    one.setting === 'status'
      ? statusInWords(after, trial)
      : `This changes the ${nameOf(one, after)} of ${id} from ${valueInWords(one.before ?? [])} to ${valueInWords(one.after)}.`,
  )
}

function apiKeyInWords({ before, after: party }: PartyChange, caller: Party, { after, at }: Trial): string[] {
  const { id, role, key_ids } = party
  if (key_ids.at(-1) === before?.key_ids.at(-1)) return []
  const expiry = endTime(after, findApiKey(party, key_ids.at(-1)))
  const lifetime = expiry === undefined ? [] : [`The new key expires at ${expiry}.`]
  if (!before?.key_ids.length) {
    const known = before ? ' is already registered. It' : ''
    return [`${id}${known} gets an API key, shown once, with which it may ${POWERS[role]}.`, ...lifetime]
  }
  const old = findApiKey(party, before.key_ids.at(-1))
  const end = old ? apiKeyEnd(after, old) : at
  const fate = end > at ? `work until ${toTime(end)}` : 'stop at once'
  const own = id === caller.id ? ' That is the key that you are using.' : ''
  return [`${id} gets a new API key, shown once. Its old key and its sessions ${fate}.${own}`, ...lifetime]
}

function signingKeyInWords({ before, after }: PartyChange): string[] {
  const [was, now] = [before?.keys?.at(-1), after.keys?.at(-1)]
  if (!now || now.did === was?.did) return []
  const longer = was?.key_id === undefined ? 'not' : 'no longer'
  const custody =
    now.key_id === undefined
      ? `${after.id} signs with its own key, ${now.did}. The registry, and so the console, will ${longer} be able to issue for it.`
      : `${after.id} signs with a new key, which the registry holds.`
  const isRetired = was && after.keys?.at(-2)?.compromised_since === undefined
  return isRetired ? [custody, 'The old key is retired, and what it put in the log stays valid.'] : [custody]
}

export const partyInWords = (change: PartyChange, caller: Party, trial: Trial): string[] => [
  ...settingsInWords(change, trial),
  ...apiKeyInWords(change, caller, trial),
  ...signingKeyInWords(change),
]

/** What a comparison of parties and attestations does not show. */
function entryInWords({ before, after }: Trial, entry: Entry): string[] {
  const forGood = 'This cannot be undone.'
  if (entry.kind === 'revocation') {
    const origin = before.attestations(entry.skill).get(entry.attestation_id)?.mirrored?.origin
    const revoked = `The attestation will be revoked, and will no longer verify. ${forGood}`
    return origin ? [revoked, `That holds only here: ${origin}, from which it was mirrored, is not told.`] : [revoked]
  }
  if (entry.kind === 'reply')
    return [`The reply will be shown beside the attestation, and in ${entry.issuer}'s events. It cannot be edited.`]
  if (entry.kind === 'voiding') return [`This voids ${plural(entry.count, 'observation')} by ${entry.id}. ${forGood}`]
  if (entry.kind === 'compromise') {
    const hasNoKey = after.parties.get(entry.id)?.keys?.at(-1)?.compromised_since !== undefined
    const voided = `What ${entry.did} put in the log from ${toTime(entry.since)} on is void. ${forGood}`
    return hasNoKey ? [voided, `${entry.id} cannot sign until it has a new key.`] : [voided]
  }
  if (entry.kind !== 'policy') return []
  const old: Record<string, unknown> = before.settings.policy
  return Object.entries(entry.policy).flatMap(([name, value]) => {
    const [was, now] = [JSON.stringify(old[name]), JSON.stringify(value)]
    return was === now ? [] : `This changes ${name} from ${was} to ${now}.`
  })
}

export function* entriesInWords(trial: Trial): Generator<void, string[]> {
  const sentences: string[] = []
  for (const entry of trial.entries()) {
    sentences.push(...entryInWords(trial, entry))
    yield
  }
  return sentences
}

export function evidenceInWords({ started, stopped }: EvidenceChanges, { changed, isWhole }: RankChanges): string[] {
  return [
    started > 0 && `${plural(started, 'attestation starts', 'attestations start')} counting.`,
    stopped > 0 && `${plural(stopped, 'attestation stops', 'attestations stop')} counting.`,
    changed > 0 && `${plural(changed, 'rank or trust score changes', 'ranks or trust scores change')}.`,
    changed === 0 && isWhole && 'No rank or trust score that you can see changes.',
  ].filter((sentence) => sentence !== false)
}
