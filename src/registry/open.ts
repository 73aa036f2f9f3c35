// Starting a registry: load its log, check that it belongs to these keys, and log what a first start must.

import { verifierKey } from '../log/note.ts'
import { statedSize } from '../log/succession.ts'
import { fail, ldpError } from '../protocol/errors.ts'
import { FIRST_ADMIN } from '../protocol/stored/entries.ts'
import { DEFAULT_POLICY } from '../protocol/stored/policy.ts'
import { DEFAULT_TRUST_DOMAIN } from '../protocol/values.ts'
import { isUnderRule1 } from '../ranking/rule-in-force.ts'
import type { State } from '../state/state.ts'
import { type Keyring, newKeyId } from './access/keyring.ts'
import { loadFrontier } from './archive/tree.ts'
import { checkAgainstRecord } from './ledger/checkpoints.ts'
import { Ledger } from './ledger/ledger.ts'
import type { Transaction } from './ledger/transaction.ts'
import { loadState } from './past/past.ts'
import { Registry, type RegistryOptions } from './registry.ts'
import { upgradeRule } from './upgrade.ts'

const SNAPSHOT_EVERY = 20_000

export async function openRegistry(options: RegistryOptions): Promise<Registry> {
  const registry = await load(options)
  const { ledger } = registry
  const released = await options.record.read()
  // Another replica may have released that checkpoint while this one was loading.
  await ledger.readHead()
  await checkAgainstRecord(released, ledger.state, registry.prover)
  const upgrade = await upgradeRule(ledger, options.store)
  if (upgrade) options.onUpgrade?.(upgrade)
  await ledger.write({ by: FIRST_ADMIN, apply: (transaction) => bootstrap(transaction, options) })
  await registry.checkpoints.covering()
  registry.startMaintenance()
  return registry
}

/**
 * Opens a copy of a log, such as a backup, beside the registry that goes on with it. It logs and records nothing. Its
 * clock stands at its last entry, so whatever it signs was true at the date that it bears.
 */
export async function openReadOnly(options: RegistryOptions): Promise<Registry> {
  const record = { read: async () => undefined, write: async () => {} }
  const clock = (): number => registry.state.at
  const registry: Registry = await load({ ...options, record, clock, snapshotEvery: Number.POSITIVE_INFINITY })
  const { state, ledger, prover } = registry
  if (state.size === 0) fail('NOT_FOUND', 'the database is empty, so there is nothing to read')
  if (isUnderRule1(state)) fail('CONFLICT', 'the log is of an earlier release, and cannot move on without a write')
  const released = await options.record.read()
  if (released && statedSize(released) <= state.size) await checkAgainstRecord(released, state, prover)
  await ledger.close(ldpError('FORBIDDEN', 'this server is read-only: send writes and decisions to the live one'))
  return registry
}

async function load(options: RegistryOptions): Promise<Registry> {
  const { store, clock, snapshotEvery = SNAPSHOT_EVERY } = options
  const { size, last } = await store.head()
  const state = await loadState(store, size, snapshotEvery, options.onError)
  const frontier = await loadFrontier(store, size)
  requireOwnLog(state, options.keyring)
  options.keyring.state = state
  return new Registry(options, new Ledger(store, clock, { state, frontier, last }), snapshotEvery)
}

function requireOwnLog({ size, settings }: State, keyring: Keyring): void {
  if (size === 0 || keyring.find(settings.log_key)) return
  keyring.reread()
  if (keyring.find(settings.log_key)) return
  const retirement = settings.successions?.findLast(({ previous }) => keyring.find(previous))
  fail(
    'LOG_INCONSISTENT',
    retirement
      ? `this secret was retired by entry ${retirement.log_index} of the log: add the current one to the keys folder or VOUCHLOG_SECRET`
      : "this secret is not the one that the database's log was made with: use that registry's keys folder or VOUCHLOG_SECRET. To rotate it, list the new secret and then the old",
  )
}

/** Gives an empty log its genesis and first admin, and any log the admin key that its operator has chosen. */
function bootstrap(transaction: Transaction, options: RegistryOptions): void {
  const { keyring, adminKey, origin = `vouchlog/${newKeyId()}` } = options
  // Another replica may have created the log since this one found it empty.
  requireOwnLog(transaction.state, keyring)
  const presetId = adminKey === undefined ? undefined : keyring.current.keyIdOf(adminKey)
  if (transaction.state.size === 0) {
    const log_key = verifierKey(origin, keyring.log.publicKey)
    transaction.append({ kind: 'genesis', origin, log_key, policy: DEFAULT_POLICY })
    const admin = { id: FIRST_ADMIN, role: 'admin', owner: FIRST_ADMIN, trust_domain: DEFAULT_TRUST_DOMAIN } as const
    transaction.append({ kind: 'enrolment', ...admin, key_id: presetId ?? newKeyId() })
  } else if (presetId !== undefined && mayAdopt(transaction.state, keyring, adminKey as string)) {
    transaction.append({ kind: 'api_key', id: FIRST_ADMIN, key_id: presetId })
  }
}

/**
 * Only a key that the log has never held is adopted, so the environment cannot revive one that was replaced. A
 * suspended admin adopts none, since the server must start for a leaked secret to be rotated.
 */
function mayAdopt(state: State, keyring: Keyring, adminKey: string): boolean {
  const isNew = keyring.held.every((secret) => state.keyHolders.get(secret.keyIdOf(adminKey)) === undefined)
  return isNew && state.parties.get(FIRST_ADMIN)?.status === 'active'
}
