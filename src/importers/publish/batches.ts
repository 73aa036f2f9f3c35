import { LIMITS } from '../../protocol/limits.ts'

/** Few enough that other parties' writes do not wait long behind one batch. */
const BATCH_ITEMS = 250
/** Well within a request's limits on bytes and on JSON values. */
const BATCH_LENGTH = LIMITS.bodyBytes / 8

/** The items in order, as many at a time as suit one request. */
export function* batchesOf<T>(items: T[]): Generator<T[]> {
  let batch: T[] = []
  let length = 0
  for (const item of items) {
    const added = JSON.stringify(item).length
    if (batch.length === BATCH_ITEMS || (batch.length > 0 && length + added > BATCH_LENGTH)) {
      yield batch
      batch = []
      length = 0
    }
    batch.push(item)
    length += added
  }
  if (batch.length > 0) yield batch
}
