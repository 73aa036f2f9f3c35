// What moved a delegate's trust at a stroke: entries about it or about its sources, and expiries, which have no entry.
import type { TrustEvent } from '../../../protocol/routes/console.ts'
import type { Entry } from '../../../protocol/stored/entries.ts'
import { toTime, UNDISCLOSED } from '../../../protocol/values.ts'
import { evidenceOn } from '../../../ranking/rule2/evidence/sources.ts'
import { inLogOrder } from '../../../read-models/trust-timeline.ts'
import { annulment, walkSeries } from '../../../state/attestations/attestations.ts'
import { clockCorrections, timeAsRead } from '../../../state/log-time.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import type { Attestation } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { mayKnowReporter, mayReadAttestation, mayReadEntry } from '../../access/access.ts'
import { readEntries, type Stored, sizeAtTime } from '../../archive/entries.ts'
import { pageOfEntries } from '../../archive/paging.ts'
import type { Call } from '../../call.ts'
import type { AsOf } from '../../past/as-of.ts'
import { topicKey } from '../../search/index-keys.ts'

const MAX_EVENTS = 100
/** Each is a query of its own. */
const MAX_SOURCES = 200

export interface Subject {
  id: string
  skill: string
  /** Those who have attested it or reported on it in the skill. */
  sources: Set<string>
  /** Attestations that were still standing when they expired. */
  expired: Attestation[]
  policy_index: number
}

/** `state` is that of `time`. */
export function subjectIn(state: State, id: string, skill: string, time: number): Subject {
  const isKnown = state.skills.get(skill) && state.evidence(skill).get(id)
  const { evidence, records } = isKnown ? evidenceOn(state, skill, id) : { evidence: { series: [] }, records: [] }
  const expired: Attestation[] = []
  for (const series of evidence.series) {
    let supersededAt = Number.POSITIVE_INFINITY
    for (const attestation of walkSeries(state, skill, series)) {
      const { at, valid_until: until = Number.POSITIVE_INFINITY } = attestation
      if (at < until && until <= Math.min(time, supersededAt)) expired.push(attestation)
      if (!annulment(state, attestation)) supersededAt = Math.min(supersededAt, at)
    }
  }
  const sources = new Set([...evidence.series.map(({ issuer }) => issuer), ...records.map(({ reporter }) => reporter)])
  return { id, skill, sources, expired, policy_index: state.settings.policy_index }
}

type Told = Pick<TrustEvent, 'kind' | 'detail' | 'summary'>

const BECAME = { active: 'was reinstated', suspended: 'was suspended', withdrawn: 'withdrew', removed: 'was removed' }

function tell(entry: Entry, { id, skill, sources }: Subject, nameOf: (party: string) => string): Told | undefined {
  const told = (kind: Told['kind'], detail: string, summary: string): Told => ({ kind, detail, summary })
  const ofParty = (party: string, what: string, kind: Told['kind'] = 'source'): Told | undefined =>
    party === id || sources.has(party) ? told(kind, nameOf(party), `${nameOf(party)} ${what}`) : undefined
  if ('delegate_id' in entry && entry.delegate_id !== id) return undefined
  if ('skill' in entry && entry.skill !== skill) return undefined
  switch (entry.kind) {
    case 'card':
      return told('version', entry.card.model_version, `It declared version ${entry.card.model_version}`)
    case 'attestation':
      return told('attestation', entry.issuer, `${entry.issuer} attested it`)
    case 'revocation':
      return told('revocation', entry.issuer, `An attestation from ${entry.issuer} was revoked`)
    case 'retraction':
      return told('voiding', nameOf(entry.id), `Reports from ${nameOf(entry.id)} were voided`)
    case 'compromise':
      return ofParty(entry.id, 'had a key declared compromised', 'voiding')
    case 'status':
      return entry.id === id
        ? told('status', entry.status, `It ${BECAME[entry.status]}`)
        : ofParty(entry.id, BECAME[entry.status])
    case 'amendment':
      if (entry.id === id) return told('status', id, 'Its owner, trust domain or skills were set')
      if (entry.owner !== undefined) return ofParty(entry.id, 'had its owner set')
      return entry.accreditation && ofParty(entry.id, 'had its accreditation set')
    case 'policy':
      return told('policy', entry.by, 'The ranking policy changed')
    default:
      return undefined
  }
}

/** Oldest first. A card that repeats its version is no event, and one voiding may take several entries. */
function withoutRepeats(entries: Stored[]): Stored[] {
  const versions = entries.flatMap(({ entry }) => (entry.kind === 'card' ? entry.card.model_version : []))
  let cards = 0
  return entries.filter(({ entry }, place) => {
    if (entry.kind === 'card') return ++cards > 1 && versions[cards - 2] !== entry.card.model_version
    const next = entries[place + 1]?.entry
    return !(entry.kind === 'retraction' && next?.kind === 'retraction' && next.voiding === entry.voiding)
  })
}

async function loggedEvents({ registry, caller }: Call, subject: Subject, size: number): Promise<TrustEvent[]> {
  const { store, state } = registry
  const nameOf = (id: string): string => {
    const party = requireParty(state, id)
    return id === subject.id || party.role === 'issuer' || mayKnowReporter(caller, party) ? id : UNDISCLOSED
  }
  const wasStopped = (id: string): number => Number(requireParty(state, id).stopped_index !== undefined)
  const sources = [...subject.sources].sort((a, b) => wasStopped(b) - wasStopped(a)).slice(0, MAX_SOURCES)
  const parties = [...new Set([subject.id, ...sources])]
  const keys = [topicKey('attestation', subject.id), ...parties.map((id) => topicKey('other', id))]
  const range = { from: requireParty(state, subject.id).log_index, to: size, newestFirst: true }
  const { page } = await pageOfEntries(store, keys, range, { limit: 2 * MAX_EVENTS }, (entry) =>
    Boolean(tell(entry, subject, nameOf)),
  )
  // An entry that names both the delegate and a source is found under each.
  const found = new Map(
    [...page, ...(await readEntries(store, subject.policy_index > range.from ? [subject.policy_index] : []))].map(
      (one) => [one.index, one],
    ),
  )
  const corrections = clockCorrections(state, size)
  return withoutRepeats([...found.values()].sort((a, b) => a.index - b.index)).flatMap(({ index, entry }) => {
    const told = tell(entry, subject, nameOf)
    const at = toTime(timeAsRead(corrections, entry.at, index))
    return told
      ? { at, log_index: index, log_size: index + 1, is_readable: mayReadEntry(state, caller, entry), ...told }
      : []
  })
}

async function expiries({ registry, caller }: Call, { expired }: Subject, size: number): Promise<TrustEvent[]> {
  const { store, state } = registry
  const events: TrustEvent[] = []
  for (const attestation of expired.toSorted((a, b) => b.log_index - a.log_index).slice(0, MAX_EVENTS)) {
    const { issuer, log_index, revoked, valid_until = 0 } = attestation
    const log_size = await sizeAtTime(store, state, valid_until, size)
    if (revoked !== undefined && revoked < log_size) continue
    events.push({
      at: toTime(valid_until),
      log_index,
      log_size,
      is_readable: mayReadAttestation(state, caller, attestation),
      kind: 'expiry',
      detail: issuer,
      summary: `An attestation from ${issuer} expired`,
    })
  }
  return events
}

/** The latest, oldest first. */
export async function trustEvents(call: Call, subject: Subject, { size }: AsOf): Promise<TrustEvent[]> {
  const events = [...(await loggedEvents(call, subject, size)), ...(await expiries(call, subject, size))]
  return events.sort(inLogOrder).slice(-MAX_EVENTS)
}
