import { LIMITS } from '../../protocol/limits.ts'

/** Few enough that other parties' writes do not wait long behind one batch. */
const BATCH_ITEMS = 250
/** Well within a request's limits on bytes and on JSON values. */
const BATCH_LENGTH = LIMITS.bodyBytes / 8

/** The items in order, each with the body that is sent for it, as many at a time as suit one request. */
export function* batchesOf<T, B>(all: T[], bodyOf: (item: T) => B): Generator<{ items: T[]; bodies: B[] }> {
  let batch: { items: T[]; bodies: B[] } = { items: [], bodies: [] }
  let length = 0
  for (const item of all) {
    const body = bodyOf(item)
    const added = JSON.stringify(body).length
    if (batch.items.length === BATCH_ITEMS || (length > 0 && length + added > BATCH_LENGTH)) {
      yield batch
      batch = { items: [], bodies: [] }
      length = 0
    }
    batch.items.push(item)
    batch.bodies.push(body)
    length += added
  }
  if (length > 0) yield batch
}
