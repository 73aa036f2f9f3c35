// Reads history a page at a time, and passes on no entry until its proof is checked.

import { type Client, pages } from '../../../client/client.ts'
import { isExtension, readSuccessions, verifyHistory } from '../../../client/history.ts'
import type { Checkpoint } from '../../../log/checkpoint.ts'
import { currentLogKey } from '../../../log/succession.ts'
import { fail } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { EntryView, HistoryPage, HistoryQuery } from '../../../protocol/routes/log.ts'

export interface VerifiedHistory {
  entries: number
  log_key: string
  /** The size of the latest checkpoint, which extends those of all the pages. */
  log_size: number
}

/** The later of two checkpoints, once it is shown to extend the other. */
async function laterOf(client: Client, one: Checkpoint, other: Checkpoint): Promise<Checkpoint> {
  const [old, next] = one.size <= other.size ? [one, other] : [other, one]
  if (await isExtension(client, old, next)) return next
  return fail(
    'LOG_INCONSISTENT',
    `the registry signed two different logs, at sizes ${old.size} and ${next.size}: run \`vouchlog audit\``,
  )
}

/** Without an `id`, the whole registry's. `limit` is for all the pages together. */
export async function readVerifiedHistory(
  client: Client,
  { id, limit = Number.POSITIVE_INFINITY, ...query }: HistoryQuery & { id?: string },
  pinnedKey: string | undefined,
  onPage: (entries: EntryView[]) => unknown,
): Promise<VerifiedHistory> {
  const log_key =
    pinnedKey === undefined ? (await client.logKey()).trim() : currentLogKey(pinnedKey, await readSuccessions(client))
  // On a busy registry, the pages would otherwise never end.
  const { log_size: end } = await client.health()
  const list = (input: HistoryQuery): Promise<HistoryPage> =>
    id === undefined ? client.history(input) : client.principalHistory({ ...input, id })
  let latest: Checkpoint | undefined
  let entries = 0
  for await (const page of pages(list, { ...query, limit: Math.min(limit, LIMITS.pageItems) })) {
    const checkpoint = verifyHistory(page, log_key)
    latest = latest ? await laterOf(client, latest, checkpoint) : checkpoint
    const wanted = page.entries.slice(0, limit - entries)
    entries += wanted.length
    if (wanted.length > 0) await onPage(wanted)
    if (entries === limit || (query.order !== 'newest' && (wanted.at(-1)?.log_index ?? 0) >= end)) break
  }
  return { entries, log_key, log_size: (latest as Checkpoint).size }
}
