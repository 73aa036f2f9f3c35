// One log's keys sign for one database at a time. A second database, such as a backup, would fork the log.

import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { Database } from 'better-sqlite3'
import { fail } from '../../protocol/errors.ts'
import type { Keyring } from '../../registry/access/keyring.ts'
import type { Secret } from '../../registry/access/secret.ts'
import { logTag } from './keys-folder.ts'

/** The lock is retried, since a server that is stopping releases its database just before its keys. */
const TRIES = 20
const PAUSE_MS = 50

interface Holder {
  database: string
  /** Empty for a database that replicas share. Otherwise unique, since two containers may use one path. */
  server: string
}

/** Undefined if another process holds the lock that `work` needs. */
function unlessBusy<T>(work: () => T): T | undefined {
  try {
    return work()
  } catch (error) {
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error
    return undefined
  }
}

/** Begins to read, and so holds a shared lock, under which nobody can name another holder. */
function hold(lock: Database): Holder | undefined {
  lock.exec('BEGIN')
  const isNew = lock.prepare('select 1 from sqlite_schema').get() === undefined
  return isNew ? undefined : lock.prepare<[], Holder>('select database, server from holder').get()
}

function claim(lock: Database, holder: Holder): boolean {
  lock.exec('create table if not exists holder (database text, server text); delete from holder')
  return lock.prepare('insert into holder values (:database, :server)').run(holder).changes === 1
}

export interface KeysLock {
  /** Locks each secret in the keyring that is not locked yet. */
  extend(): Promise<void>
  release(): Promise<void>
}

/** Every secret is locked, since a backup from before a rotation would sign with an earlier one. */
export function keysLock(folder: string, keyring: Keyring, database: string, isShared: boolean): KeysLock {
  const locks = new Map<Secret, Promise<() => void>>()
  return {
    async extend() {
      for (const secret of keyring.held) {
        if (locks.has(secret)) continue
        locks.set(secret, lockSecret(folder, secret, database, isShared))
        await locks.get(secret)
      }
    },
    async release() {
      for (const lock of await Promise.allSettled(locks.values())) if (lock.status === 'fulfilled') lock.value()
    },
  }
}

/**
 * Holds a secret for `database` until the returned function is called. The lock is SQLite's, which the system releases
 * however the process ends.
 */
async function lockSecret(folder: string, secret: Secret, database: string, isShared: boolean): Promise<() => void> {
  const { default: Sqlite } = await import('better-sqlite3')
  const path = join(folder, `serving-${logTag(secret)}.lock`)
  await mkdir(folder, { recursive: true, mode: 0o700 })
  // An existing file is not opened here, because closing a file drops every lock that this process has on it.
  await writeFile(path, '', { flag: 'wx', mode: 0o600 }).catch((error) => {
    if (error.code !== 'EEXIST') throw error
  })
  const lock = new Sqlite(path, { timeout: 0 })
  const own = { database, server: isShared ? '' : crypto.randomUUID() }
  try {
    let holder: Holder | undefined
    for (let tries = 0; tries < TRIES; tries++) {
      holder = unlessBusy(() => hold(lock)) ?? holder
      if (lock.inTransaction && holder?.database === own.database && holder.server === own.server) {
        return () => lock.close()
      }
      if (lock.inTransaction) lock.exec('ROLLBACK')
      const isClaimed = unlessBusy(() => lock.transaction(claim).exclusive(lock, own))
      if (!isClaimed) await setTimeout(PAUSE_MS * (0.5 + Math.random()))
    }
    return fail(
      'CONFLICT',
      `the keys in ${folder} are in use by a server of ${holder?.database ?? 'another database'}, and serving ${database} beside it would fork the log. ` +
        'To try a backup, add --read-only. To replace that server, stop it first',
    )
  } catch (error) {
    lock.close()
    throw error
  }
}
