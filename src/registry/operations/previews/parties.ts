// The parties that a tried write changed.
import { isSameJson } from '../../../protocol/parse.ts'
import type { Preview } from '../../../protocol/routes/previews.ts'
import { isListed, ownerOf } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import { maySeeParty } from '../../access/access.ts'
import type { Trial } from '../../ledger/trial.ts'

const SLICE = 4096

export type SettingChange = Preview['parties'][number]

export interface PartyChange {
  /** Undefined if the id was free. */
  before: Party | undefined
  after: Party
  settings: SettingChange[]
}

const SETTINGS: Record<SettingChange['setting'], (party: Party) => string | readonly string[] | undefined> = {
  status: ({ status }) => status,
  owner: ({ owner }) => owner,
  trust_domain: ({ trust_domain }) => trust_domain,
  skills: ({ assigned_skills, accreditation }) => assigned_skills ?? (accreditation && [accreditation.skills].flat()),
  claim_types: ({ accreditation }) => accreditation?.claim_types,
}

function changeOf(known: Party | undefined, after: Party): PartyChange {
  // Enrolling a removed party's id makes it active again. Any other write changes it as it is.
  const before = known && !isListed(known) && after.status === 'active' ? undefined : known
  const settings = Object.entries(SETTINGS)
    .map(([setting, read]) => ({ id: after.id, setting, before: before ? read(before) : null, after: read(after) }))
    .filter((one) => one.after !== undefined && !isSameJson(one.before, one.after))
  return { before, after, settings: settings as SettingChange[] }
}

/** All of a party but its new keys, which change no score. */
const withoutNewKeys = (party: Party): object => ({
  ...party,
  key_ids: undefined,
  api_keys: undefined,
  keys: party.keys?.flatMap(({ did, compromised_since }) => (compromised_since ? [did, compromised_since] : [])),
})

/** `bearing` holds those whose evidence may now count differently. That includes any whose owner has a new owner. */
export function* compareParties(
  { before, after }: Trial,
  caller: Party,
): Generator<void, { changed: PartyChange[]; bearing: Set<string> }> {
  const changed: PartyChange[] = []
  const bearing = new Set<string>()
  for (let place = 0; place < after.parties.size; place++) {
    if (place % SLICE === SLICE - 1) yield
    const now = after.parties.at(place)
    const was: Party | undefined = before.parties.values[place]
    if (was && ownerOf(before, was) !== ownerOf(after, now)) bearing.add(now.id)
    if (was === now) continue
    if (!was || !isSameJson(withoutNewKeys(was), withoutNewKeys(now))) bearing.add(now.id)
    if (maySeeParty(after, caller, now)) changed.push(changeOf(was, now))
  }
  return { changed, bearing }
}
