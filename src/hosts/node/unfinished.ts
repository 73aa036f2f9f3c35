// A database that `copy` or `restore` is filling says so itself. The first part of a log looks like a whole one, and a
// server with a fresh keys folder has no checkpoint to tell them apart by: it would go on from there, and fork the log.
import { fail } from '../../protocol/errors.ts'
import type { Store } from '../../registry/ports.ts'

interface Fill {
  command: 'copy' | 'restore'
  /** The size that the log is to reach. */
  size: number
}

/** The mark is among the relay's records, which are the store's one place for what is not logged. */
const MARK = { topic: 'fill', key: 'unfinished' }

async function readMark(store: Store): Promise<{ revision: number; fill: Fill | null }> {
  const [record] = await store.relayRecords(MARK.topic, MARK.key)
  return { revision: record?.revision ?? 0, fill: record ? JSON.parse(record.value) : null }
}

async function refuse(store: Store, { command, size }: Fill): Promise<never> {
  const held = (await store.head()).size
  fail(
    'LOG_INCONSISTENT',
    `\`vouchlog ${command}\` did not finish filling this database, which holds ${held} of ${size} entries: run it again, from the same source`,
  )
}

/** Call this before the first write. A shorter source cannot take over from a longer one. */
export async function markUnfinished(store: Store, next: Fill): Promise<void> {
  const { revision, fill } = await readMark(store)
  if (fill && fill.size > next.size) await refuse(store, fill)
  // A database that is already whole may be in service, and must stay able to restart.
  if ((await store.head()).size === next.size) return
  await store.saveRelayRecord({ ...MARK, revision: revision + 1, value: JSON.stringify(next) })
}

/** Call this once the database's root has been checked. */
export async function markFinished(store: Store): Promise<void> {
  const { revision, fill } = await readMark(store)
  if (fill) await store.saveRelayRecord({ ...MARK, revision: revision + 1, value: 'null' })
}

export async function requireFinished(store: Store): Promise<void> {
  const { fill } = await readMark(store)
  if (fill) await refuse(store, fill)
}
