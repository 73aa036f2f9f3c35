// The evidence that an entry takes away, and how long it had counted.

import type { Placing } from '../protocol/rankings.ts'
import type { Impact } from '../protocol/routes/audit.ts'
import type { EntryOf } from '../protocol/stored/entries.ts'
import { copiedFrom } from '../protocol/text/copied.ts'
import { plural } from '../protocol/text/words.ts'
import { annulment, countingAttestations, walkSeries } from '../state/attestations/attestations.ts'
import { currentModel } from '../state/parties/models.ts'
import { ownerOf, requireDelegate, requireParty, sharesOwner } from '../state/parties/parties.ts'
import type { Attestation, Issuer, Party } from '../state/rows.ts'
import type { State } from '../state/state.ts'
import { type Move, movesIn } from './rank-moves.ts'

export type Invalidation = EntryOf<Impact['kind']>

/** The evidence counted for decisions made before the time `until`, on a log of more than `from` and up to `to` entries. */
export interface CountedSpan {
  skill: string
  delegate_id: string
  from: number
  to?: number
  until?: number
  /** The delegate's own owner gave it, so it counted only in that owner's decisions. */
  owner?: string
}

export const partyOf = (entry: Invalidation): string => (entry.kind === 'revocation' ? entry.issuer : entry.id)

function concerns(before: State, entry: Invalidation, attestation: Attestation): boolean {
  if (entry.kind === 'revocation') return attestation.id === entry.attestation_id
  if (entry.kind !== 'compromise') return entry.kind === 'status' && !annulment(before, attestation)
  const { keys } = requireParty(before, entry.id) as Issuer
  const alreadyFrom = keys.find(({ did }) => did === entry.did)?.compromised_since ?? Infinity
  return attestation.did === entry.did && entry.since <= attestation.at && attestation.at < alreadyFrom
}

/** The attestations in one skill that `entry` casts doubt on, and whether each counted in the state just `before` it. */
export function* attestationsDoubted(
  before: State,
  entry: Invalidation,
  skill: string,
): Generator<[Attestation, counted: boolean]> {
  for (const [delegateId, evidence] of before.evidence(skill)) {
    const series = evidence.series.filter(({ issuer }) => issuer === partyOf(entry))
    if (series.length === 0) continue
    const model = currentModel(requireDelegate(before, delegateId))
    const counting = new Set(countingAttestations(before, skill, { series }, model, entry.at))
    for (const attestation of series.flatMap((one) => [...walkSeries(before, skill, one)])) {
      if (concerns(before, entry, attestation)) yield [attestation, counting.has(attestation)]
    }
  }
}

/** The owner that `source` shares with the delegate, if it does. */
export const insiderOf = (state: State, source: string, delegateId: string): string | undefined => {
  const [party, delegate] = [requireParty(state, source), requireParty(state, delegateId)]
  return sharesOwner(state, party, delegate) ? ownerOf(state, party) : undefined
}

export function reliedOn(state: State, { log_size, at, by }: EntryOf<'decision'>, span: CountedSpan): boolean {
  const { from, to = Infinity, until = Infinity, owner } = span
  if (owner !== undefined && owner !== ownerOf(state, requireParty(state, by))) return false
  return from < log_size && log_size <= to && at < until
}

/** Delegates whose place changed, and those of `touched` whose score did, in their earlier order. */
export function ranksMoved(
  skill: string,
  rankings: { before: Placing[]; after: Placing[] },
  touched: (delegateId: string) => boolean,
): Impact['ranks'] {
  const earlierRank = ({ before }: Move): number => before?.rank ?? Number.MAX_SAFE_INTEGER
  return [...movesIn(skill, rankings.before, rankings.after)]
    .filter((move) => move !== undefined)
    .filter(({ delegate_id, before, after }) => before?.rank !== after?.rank || touched(delegate_id))
    .sort((a, b) => earlierRank(a) - earlierRank(b))
}

/** `party` is the entry's subject as it was just before. */
export function impactInWords(entry: Invalidation, party: Pick<Party, 'role' | 'status'>, impact: Impact): string[] {
  const { by, party: id, attestations } = impact
  const [attested, observed] = [
    plural(impact.attestations_voided, 'attestation'),
    plural(impact.observations_voided, 'observation'),
  ]
  if (entry.kind === 'voiding') return [`${by} voided ${observed} by ${id}.`]
  if (entry.kind === 'status') {
    const verb = entry.status === 'withdrawn' ? 'withdrew' : entry.status
    const changed = `${by} ${verb} ${by === id ? 'itself' : id}.`
    if (party.status !== 'active') return [changed, `It was ${party.status} already, so nothing more stopped counting.`]
    const lost = `That set aside ${party.role === 'issuer' ? `${attested} that counted until then` : `${observed} that it had reported`}.`
    return party.role === 'delegate'
      ? [changed, 'It left every ranking.', ...(impact.observations_voided > 0 ? [lost] : [])]
      : [changed, lost]
  }
  const idle = attestations.filter(({ counted }) => !counted).length
  const who = copiedFrom(entry)?.replace(/^t/, 'T') ?? by
  if (entry.kind === 'revocation') {
    const revoked = `${who} revoked ${who === id ? 'its own attestation' : `an attestation by ${id}`}.`
    return idle > 0 ? [revoked, 'It was not counting at the time.'] : [revoked]
  }
  return [
    `${who} declared a key of ${id} compromised, which voided ${attested}.`,
    ...(idle > 0 ? [`${plural(idle, 'of those listed was', 'of those listed were')} not counting at the time.`] : []),
  ]
}
