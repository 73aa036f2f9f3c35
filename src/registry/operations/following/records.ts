// What is kept about each followed registry, outside the log. Without it the relay reads from the start, and logs nothing twice.
import { parseVerifierKey } from '../../../log/note.ts'
import { fail } from '../../../protocol/errors.ts'
import type { FollowedSource, SourceStatus } from '../../../protocol/routes/following.ts'
import type { FeedPosition } from '../../../protocol/routes/issuer-feeds.ts'
import type { PartyStatus } from '../../../protocol/stored/entries.ts'
import type { Registry } from '../../registry.ts'
import { RelayRecords } from '../../relay-records.ts'
import type { Following, Placement } from './placement.ts'

export interface SourceRecord extends FollowedSource, Pick<SourceStatus, 'checkpoint' | 'conflict'> {
  /** When a relay last worked on it, to the day. */
  seen_at: number
  synced: [issuer: string, at: number][]
  /** The pin under which its feeds are kept, if the relay's file has since moved to a successor. */
  first_key?: string
}

/** Credentials that need the same of this registry, between two indexes of the source's log. */
export interface Unplaced extends Placement {
  first: number
  last: number
  count: number
}

/** A credential that no command here can mend. */
export interface Refused {
  log_index: number
  message: string
}

export interface FeedRecord {
  position: FeedPosition
  status: PartyStatus
  unplaced: Unplaced[]
  /** The first unplaced credential that there was no room to list, and when to read from it again. */
  overflow?: { first: number; retry_at: number }
  refused: Refused[]
  /** The first credential that the source did not show, under this view. */
  withheld?: { first: number; view: string }
}

export const NEW_FEED: FeedRecord = {
  position: { from: 0, revocations_from: 0 },
  status: 'active',
  unplaced: [],
  refused: [],
}

export const sourceRecords = ({ store }: Registry): RelayRecords<SourceRecord> => new RelayRecords(store, 'sources')
export const feedRecords = ({ store }: Registry): RelayRecords<FeedRecord> => new RelayRecords(store, 'feeds')

export const feedKey = ({ log_key, name, issuer }: Following): string => [log_key, name, issuer].join('\n')

export const failUnknownSource = (): never => fail('NOT_FOUND', 'log_key: no source with this key is followed')

export function followingsOf({ url, log_key, first_key, issuers, aliases }: SourceRecord): Following[] {
  const common = {
    url,
    log_key: first_key ?? log_key,
    origin: parseVerifierKey(log_key).name,
    aliases: new Map(aliases.map(({ name, id }) => [name, id])),
  }
  return issuers.map(({ name, id }) => ({ ...common, name, issuer: id }))
}
