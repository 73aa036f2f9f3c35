// The evidence that an entry takes away, and how long it had counted.

import type { Placing } from '../protocol/rankings.ts'
import type { Impact } from '../protocol/routes/audit.ts'
import type { EntryOf } from '../protocol/stored/entries.ts'
import { walkSeries } from '../state/attestations/attestations.ts'
import { requireParty } from '../state/parties/parties.ts'
import type { Attestation, Issuer } from '../state/rows.ts'
import type { State } from '../state/state.ts'

export type Invalidation = EntryOf<Impact['kind']>

/** The evidence counted for decisions made before the time `until`, on a log of more than `from` and up to `to` entries. */
export interface CountedSpan {
  delegate_id: string
  from: number
  to?: number
  until?: number
}

export const partyOf = (entry: Invalidation): string => (entry.kind === 'revocation' ? entry.issuer : entry.id)

function undoes(before: State, entry: Invalidation, attestation: Attestation): boolean {
  if (entry.kind === 'revocation') return attestation.id === entry.attestation_id
  if (entry.kind !== 'compromise') return entry.kind === 'status' && attestation.revoked === undefined
  const { keys } = requireParty(before, entry.id) as Issuer
  const alreadyFrom = keys.find(({ did }) => did === entry.did)?.compromised_since ?? Infinity
  return attestation.did === entry.did && entry.since <= attestation.at && attestation.at < alreadyFrom
}

/** The attestations in one skill that `entry` takes away. `before` is the state just before it. */
export function* attestationsUndone(
  before: State,
  entry: Invalidation,
  skill: string,
): Generator<[Attestation, CountedSpan]> {
  for (const [delegate_id, { series }] of before.evidence(skill)) {
    for (const one of series.filter(({ issuer }) => issuer === partyOf(entry))) {
      let superseded = Infinity
      for (const attestation of walkSeries(before, skill, one)) {
        const { log_index: from, revoked, valid_until: until } = attestation
        const span = { delegate_id, from, to: Math.min(superseded, revoked ?? Infinity), until }
        if (undoes(before, entry, attestation)) yield [attestation, span]
        if (revoked === undefined) superseded = Math.min(superseded, from)
      }
    }
  }
}

export const reliedOn = (
  { log_size, at }: EntryOf<'decision'>,
  { from, to = Infinity, until = Infinity }: CountedSpan,
): boolean => from < log_size && log_size <= to && at < until

/** Delegates whose place changed, and those of `touched` whose score did. */
export function ranksMoved(
  skill: string,
  rankings: { before: Placing[]; after: Placing[] },
  touched: (delegateId: string) => boolean,
): Impact['ranks'] {
  const moves = new Map<string, Impact['ranks'][number]>()
  for (const side of ['before', 'after'] as const) {
    for (const { delegate_id, rank, trust_score } of rankings[side]) {
      const move = moves.get(delegate_id) ?? { skill, delegate_id, before: null, after: null }
      moves.set(delegate_id, { ...move, [side]: { rank, trust_score } })
    }
  }
  return [...moves.values()].filter(
    ({ delegate_id, before, after }) =>
      before?.rank !== after?.rank || (touched(delegate_id) && before?.trust_score !== after?.trust_score),
  )
}
