// How far an issuer's feed has been read, and when to go back for what was passed over.
import { isSameJson } from '../../../protocol/parse.ts'
import type { MirroredPage } from '../../../protocol/routes/following.ts'
import type { Placement } from './placement.ts'
import type { FeedRecord, Refused, Unplaced } from './records.ts'

/** Keeps a record within the largest row of every host. */
const UNPLACED_LENGTH = 600_000
const OVERFLOW_RETRY_MS = 10 * 60_000
const REFUSED_LISTED = 20

export interface Outcome {
  unplaced: { log_index: number; needs: Placement }[]
  refused: Refused[]
  /** A key that is new here may be the one that a refused credential lacked. */
  hasNewKey: boolean
}

const groupKey = (needs: Placement): string =>
  [
    needs.delegate_id,
    needs.skill,
    needs.claim_type,
    needs.model_version,
    needs.weights_fingerprint,
    needs.self_claimed,
  ].join('\n')

const rewound = (record: FeedRecord, from: number): FeedRecord => ({
  ...record,
  position: { ...record.position, from: Math.min(record.position.from, from) },
})

/** Goes back to the first credential that can now be placed. Undefined if there is none. */
export function afterMending(
  record: FeedRecord,
  isMended: (group: Unplaced) => boolean,
  now: number,
): FeedRecord | undefined {
  const mended = new Set(record.unplaced.filter(isMended))
  const { overflow } = record
  const isDue = overflow && (mended.size > 0 || overflow.retry_at <= now)
  if (mended.size === 0 && !isDue) return undefined
  const from = [...mended].reduce((least, { first }) => Math.min(least, first), overflow?.first ?? Infinity)
  return rewound({ ...record, overflow: undefined, unplaced: record.unplaced.filter((one) => !mended.has(one)) }, from)
}

function withUnplaced(record: FeedRecord, unplaced: Outcome['unplaced'], now: number): FeedRecord {
  if (unplaced.length === 0) return record
  const groups = new Map(record.unplaced.map((group) => [groupKey(group), { ...group }]))
  let length = JSON.stringify(record.unplaced).length
  let { overflow } = record
  for (const { log_index, needs } of unplaced) {
    const group = groups.get(groupKey(needs))
    if (!group && length >= UNPLACED_LENGTH) {
      overflow ??= { first: log_index, retry_at: now + OVERFLOW_RETRY_MS }
      overflow = { ...overflow, first: Math.min(overflow.first, log_index) }
    } else if (!group) {
      const added = { ...needs, first: log_index, last: log_index, count: 1 }
      groups.set(groupKey(needs), added)
      length += JSON.stringify(added).length
    } else if (log_index < group.first || group.last < log_index) {
      // Those in between were counted when the feed was first read.
      group.first = Math.min(group.first, log_index)
      group.last = Math.max(group.last, log_index)
      group.count++
    }
  }
  return { ...record, unplaced: [...groups.values()], overflow }
}

/** The record once `page` is logged. Undefined if it is as it was, or another relay has moved it meanwhile. */
export function afterPage(
  record: FeedRecord,
  page: MirroredPage,
  outcome: Outcome,
  now: number,
): FeedRecord | undefined {
  if (!isSameJson(record.position, page.asked)) return undefined
  const isElsewhere = ({ log_index }: Refused): boolean => log_index < page.asked.from || log_index >= page.next.from
  const refused = [...record.refused.filter(isElsewhere), ...outcome.refused].sort((a, b) => a.log_index - b.log_index)
  const firstWithheld = Math.min(record.withheld?.first ?? Infinity, page.first_withheld ?? Infinity)
  let next: FeedRecord = {
    ...withUnplaced(record, outcome.unplaced, now),
    position: page.next,
    status: page.status,
    refused: refused.slice(0, REFUSED_LISTED),
    withheld: firstWithheld === Infinity ? undefined : { first: firstWithheld, view: (record.withheld ?? page).view },
  }
  // Only from the end, or a view that kept changing would keep new credentials from ever being reached.
  if (!page.more && next.withheld && next.withheld.view !== page.view)
    next = rewound({ ...next, withheld: undefined }, firstWithheld)
  if (outcome.hasNewKey && record.refused[0]) next = rewound(next, record.refused[0].log_index)
  return JSON.stringify(next) === JSON.stringify(record) ? undefined : next
}
