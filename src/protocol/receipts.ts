import { decisionId, type EntryOf } from './stored/entries.ts'
import { toTime } from './values.ts'

export const RECEIPT_TYPE = 'vouchlog-receipt+jwt'

/** What a receipt signs: the decision's entry, and its place in which log. It is enough to compute the pick again. */
export function receiptPayload(entry: EntryOf<'decision'>, index: number, origin: string): Record<string, unknown> {
  const { by, at, log_size, policy_index, query, seed, delegate_id, fallbacks, basis, expected, exposure } = entry
  return {
    id: decisionId(index),
    origin,
    log_index: index,
    router: by,
    at: toTime(at),
    log_size,
    policy_index,
    query,
    seed,
    delegate_id,
    fallbacks,
    basis,
    expected,
    exposure,
  }
}
