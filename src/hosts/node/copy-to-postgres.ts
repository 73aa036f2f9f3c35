// Moves a registry from SQLite to PostgreSQL. API keys and checkpoints follow from the log and the secret.
import { existsSync } from 'node:fs'
import { toBase64 } from '#platform'
import { fail, type LdpError } from '../../protocol/errors.ts'
import { leavesOf } from '../../registry/archive/entries.ts'
import { loadFrontier } from '../../registry/archive/tree.ts'
import { emptyPlan } from '../../registry/ledger/plan.ts'
import { type Run, refill } from '../../registry/ledger/refill.ts'
import type { Store } from '../../registry/ports.ts'
import { describeDatabase, openPostgresStore } from '../../store/postgres/open.ts'
import { databasePath, openSqliteStore } from '../../store/sqlite/file.ts'
import type { SqliteStore } from '../../store/sqlite/store.ts'
import { markMoved, requireNotMoved } from './moved.ts'
import { markFinished, markUnfinished, requireFinished } from './unfinished.ts'

export interface Copied {
  database: string
  copied: number
  log_size: number
  root: string
}

const ANSWERS_PER_COMMIT = 1000

type OnProgress = (done: number, total: number) => void

export async function copyToPostgres(data: string, databaseUrl: string, onProgress: OnProgress): Promise<Copied> {
  const database = describeDatabase(databaseUrl)
  if (!existsSync(databasePath(data))) fail('NOT_FOUND', `there is no registry in ${data}: name its folder with --data`)
  const source = openSource(data)
  try {
    await requireFinished(source)
    const target = await openPostgresStore(databaseUrl)
    try {
      const { size } = await source.head()
      const held = await sizeHeld(source, target, size)
      // A copy that has begun may be resumed by another address.
      if (held === 0) await requireNotMoved(data, database)
      await markUnfinished(target, { command: 'copy', size }).catch(failResumably)
      await markMoved(data, database)
      await copyAnswers(source, target)
      await copyRelayRecords(source, target)
      await refill(target, runsOf(source, held, size, onProgress)).catch(failResumably)
      const root = await requireSameRoot(source, target, size)
      await markFinished(target).catch(failResumably)
      return { database, copied: size - held, log_size: size, root }
    } finally {
      await target.close()
    }
  } finally {
    await source.close()
  }
}

/** Opening takes the server's own lock, so nothing is written there until the copy ends. */
function openSource(data: string): SqliteStore {
  try {
    return openSqliteStore(data)
  } catch (error) {
    if ((error as { code?: string }).code !== 'CONFLICT') throw error
    return fail('CONFLICT', `${data} is being served: stop that server first, or its later writes would be left behind`)
  }
}

/** How many of the source's entries the target has. It may have no others. */
async function sizeHeld(source: Store, target: Store, size: number): Promise<number> {
  const held = (await target.head()).size
  const shared = Math.min(size, held)
  if ((await rootAt(source, shared)) !== (await rootAt(target, shared))) {
    fail('CONFLICT', 'the PostgreSQL database holds another log, or a fork of this one: copy into an empty database')
  }
  if (held > size) fail('CONFLICT', `the PostgreSQL database already has all ${size} entries, and ${held - size} more`)
  return held
}

function failResumably(error: LdpError): never {
  if (error.code !== 'UNAVAILABLE') throw error
  const { message } = error.cause as Error
  fail('UNAVAILABLE', `PostgreSQL failed during the copy (${message}): run the command again to resume`)
}

/** Idempotent answers are copied before the entries, so that any copy that can be served has them all. */
async function copyAnswers(source: SqliteStore, target: Store, after = ''): Promise<void> {
  const answers = source.answersAfter(after, ANSWERS_PER_COMMIT)
  const last = answers.at(-1)
  if (!last) return
  await target.append(async ({ size }) => ({ ...emptyPlan(size), answers })).catch(failResumably)
  return copyAnswers(source, target, last.key)
}

/** Without them, webhooks would skip events and a follower would forget its pins. A first revision overwrites nothing. */
async function copyRelayRecords(source: SqliteStore, target: Store): Promise<void> {
  for (const { topic, key } of source.relayKeys()) {
    for (const record of await source.relayRecords(topic, key))
      await target.saveRelayRecord({ ...record, revision: 1 }).catch(failResumably)
  }
}

async function* runsOf(source: Store, start: number, size: number, onProgress: OnProgress): AsyncGenerator<Run> {
  let from = start
  for await (const leaves of leavesOf(source, start, size)) {
    yield { from, leaves, annexes: new Map(await source.annexes(from, from + leaves.length, leaves.length)) }
    from += leaves.length
    onProgress(from, size)
  }
}

/** The target's tree was built from the entries as they were read, and the source's when they were written. */
async function requireSameRoot(source: Store, target: Store, size: number): Promise<string> {
  const root = await rootAt(target, size)
  if (root === (await rootAt(source, size))) return root
  fail('LOG_INCONSISTENT', 'the SQLite entries do not match their own tree: drop the copy, and restore a backup')
}

const rootAt = async (store: Store, size: number): Promise<string> => toBase64((await loadFrontier(store, size)).root())
