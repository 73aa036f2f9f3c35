// An open registry: the parts that use cases work with, and how they start and stop.
import { checkSignature, type SignatureCheck } from '../credentials/jws.ts'
import { verifierKey } from '../log/note.ts'
import { Prover } from '../log/proofs.ts'
import { fail, ldpError } from '../protocol/errors.ts'
import { FIRST_ADMIN } from '../protocol/stored/entries.ts'
import { DEFAULT_POLICY } from '../protocol/stored/policy.ts'
import { DEFAULT_TRUST_DOMAIN } from '../protocol/values.ts'
import { IncrementalRanker } from '../ranking/incremental/ranker.ts'
import { isUnderRule1 } from '../ranking/rule-in-force.ts'
import { requireActive } from '../state/parties/parties.ts'
import type { Party } from '../state/rows.ts'
import type { State } from '../state/state.ts'
import { isPresetKeyId, type Keyring, newKeyId } from './access/keyring.ts'
import { StoredCredentials } from './archive/stored-credentials.ts'
import { loadFrontier, readTile } from './archive/tree.ts'
import { Checkpoints, checkAgainstRecord, statedSize } from './ledger/checkpoints.ts'
import { Ledger } from './ledger/ledger.ts'
import type { Transaction } from './ledger/transaction.ts'
import { Memos } from './memos.ts'
import { RankingAnswers } from './operations/routing/ranking-answers.ts'
import { loadState, Past } from './past/past.ts'
import type { CheckpointRecord, Clock, Store } from './ports.ts'
import { RankedState } from './ranked-state.ts'
import { Readiness } from './readiness.ts'
import { FairQueue } from './scheduling/fair-queue.ts'
import { yieldToEventLoop } from './scheduling/slices.ts'
import { Snapshotter } from './snapshots/snapshotter.ts'
import { type Upgrade, upgradeRule } from './upgrade.ts'

export interface RegistryOptions {
  store: Store
  keyring: Keyring
  record: CheckpointRecord
  clock: Clock
  /** The address written into credentials. */
  publicUrl: string
  /** The log's name, if this start creates it. */
  origin?: string
  /** The first admin's API key, where the operator chose it. */
  adminKey?: string
  checkSignature?: SignatureCheck
  /** The fewest entries between snapshots. */
  snapshotEvery?: number
  /** Smaller caches, for a host with little memory. */
  caches?: { tiles: number; credentialBytes: number; answerBytes: number }
  /** Hears of failures that no request is waiting on. */
  onError?: (error: unknown) => void
  /** Hears that this start has moved the log to the current ranking rule. */
  onUpgrade?: (upgrade: Upgrade) => void
  /** Hears that the state has grown. */
  onGrowth?: (registry: Registry) => void
}

type WithDefaults = RegistryOptions & Required<Pick<RegistryOptions, 'snapshotEvery' | 'onError'>>

const SNAPSHOT_EVERY = 20_000
const TENDING_DELAY_MS = 500
/** More entries than this in that time are a bulk load, which rankings catch up with once it is over. */
const BULK_ENTRIES = 2000

export class Registry {
  readonly store: Store
  readonly keyring: Keyring
  readonly ledger: Ledger
  readonly state: State
  readonly live: RankedState<IncrementalRanker>
  readonly prover: Prover
  readonly checkpoints: Checkpoints
  readonly past: Past
  readonly readiness: Readiness
  readonly checkSignature: SignatureCheck
  readonly credentials: StoredCredentials
  readonly rankings: RankingAnswers
  readonly publicUrl: string
  /** For declarations of a compromise, each of which is followed by a pass over the attestations. */
  readonly compromises = new FairQueue({ what: 'declarations', perParty: 64, inAll: 1024 })
  readonly #options: WithDefaults
  readonly #snapshotter: Snapshotter
  readonly #memos = new Memos()
  #isClosed = false
  #sizeWhenTended = 0
  #tendingTimer: ReturnType<typeof setTimeout> | undefined

  /** Loads the log, refuses one that does not fit these keys, moves it to the current rule, or founds one. */
  static async open(options: RegistryOptions): Promise<Registry> {
    const registry = await Registry.#load(options)
    const { ledger } = registry
    const released = await options.record.read()
    // Another replica may have released that checkpoint while this one was loading.
    await ledger.readHead()
    await checkAgainstRecord(released, ledger.state, registry.prover)
    const upgrade = await upgradeRule(ledger, options.store)
    if (upgrade) options.onUpgrade?.(upgrade)
    await ledger.write({ by: FIRST_ADMIN, apply: (transaction) => registry.#found(transaction) })
    await registry.checkpoints.covering()
    ledger.onGrowth = () => registry.#grown()
    registry.#grown()
    return registry
  }

  /**
   * Opens a copy of a log, such as a backup, beside the registry that goes on with it. It logs and records nothing. Its
   * clock stands at its last entry, so whatever it signs was true at the date that it bears.
   */
  static async openReadOnly(options: RegistryOptions): Promise<Registry> {
    const record = { read: async () => undefined, write: async () => {} }
    const registry: Registry = await Registry.#load({
      ...options,
      record,
      clock: () => registry.state.at,
      snapshotEvery: Number.POSITIVE_INFINITY,
    })
    const { state, ledger, prover } = registry
    if (state.size === 0) fail('NOT_FOUND', 'the database is empty, so there is nothing to read')
    if (isUnderRule1(state)) fail('CONFLICT', 'the log is of an earlier release, and cannot move on without a write')
    const released = await options.record.read()
    if (released && statedSize(released) <= state.size) await checkAgainstRecord(released, state, prover)
    await ledger.close(ldpError('FORBIDDEN', 'this server is read-only: send writes and decisions to the live one'))
    return registry
  }

  static async #load(options: RegistryOptions): Promise<Registry> {
    const { store, clock, snapshotEvery = SNAPSHOT_EVERY, onError = () => {} } = options
    const { size, last } = await store.head()
    const ledger = new Ledger(store, clock, {
      state: await loadState(store, size, snapshotEvery, onError),
      frontier: await loadFrontier(store, size),
      last,
    })
    const registry = new Registry({ ...options, snapshotEvery, onError }, ledger)
    registry.#requireOwnLog()
    return registry
  }

  private constructor(options: WithDefaults, ledger: Ledger) {
    this.#options = options
    this.store = options.store
    this.keyring = options.keyring
    this.publicUrl = options.publicUrl.replace(/\/+$/, '')
    this.checkSignature = options.checkSignature ?? checkSignature
    this.ledger = ledger
    this.state = ledger.state
    this.live = new RankedState(this.state, new IncrementalRanker(this.state))
    this.prover = new Prover(
      (level, index) => readTile(this.store, ledger.frontier, level, index),
      options.caches?.tiles,
    )
    this.checkpoints = new Checkpoints(
      ledger,
      this.keyring.log,
      options.record,
      this.store.shared ? this.prover : undefined,
    )
    this.readiness = new Readiness(this.store, ledger, this.checkpoints, options.clock)
    this.past = new Past(this.store, this.state)
    this.credentials = new StoredCredentials(
      this.store,
      this.state,
      this.checkSignature,
      options.caches?.credentialBytes,
    )
    this.rankings = new RankingAnswers(this.store, this.state, this.credentials, options.caches?.answerBytes)
    this.#snapshotter = new Snapshotter(this.store, this.state, options.snapshotEvery)
  }

  authenticate(apiKey: string): Party {
    const keyId = this.keyring.keyIdOf(apiKey)
    const party = this.state.parties.get(this.state.keyHolders.get(keyId) ?? '')
    if (!party)
      fail(
        'UNAUTHENTICATED',
        "this is not one of this registry's API keys: an admin can enrol you, or replace a lost key",
      )
    if (party.key_ids.at(-1) !== keyId) fail('UNAUTHENTICATED', 'this API key has been replaced: use the new one')
    requireActive(party)
    return party
  }

  /** The first admin's API key, unless it is one that the operator chose for an earlier start. */
  get adminKey(): string | undefined {
    const keyId = this.state.parties.get(FIRST_ADMIN)?.key_ids.at(-1) as string
    if (!isPresetKeyId(keyId)) return this.memo('admin key', keyId, () => this.keyring.apiKey(keyId))
    const { adminKey } = this.#options
    return adminKey !== undefined && this.keyring.keyIdOf(adminKey) === keyId ? adminKey : undefined
  }

  /** Brings a skill's live ranking up to date, and unlike an answer holds no entry's time back. */
  warm(skill: string, asker: Party): Promise<void> | undefined {
    return this.live.warm(skill, this.#time, asker)
  }

  /** Keeps `compute`'s value for as long as `version` stays the same. */
  memo<T>(name: string, version: unknown, compute: () => T): T {
    return this.#memos.get(name, version, this.#time, compute)
  }

  /** Finishes accepted writes, signs a last checkpoint and closes the store. */
  async close(): Promise<void> {
    this.#isClosed = true
    await this.ledger.close()
    this.ledger.onGrowth = () => {}
    clearTimeout(this.#tendingTimer)
    await this.#snapshotter.stop()
    // With the database gone there is nothing safe to sign, and the next start signs it instead.
    await this.checkpoints.covering().catch(this.#options.onError)
    await this.store.close()
  }

  get #time(): number {
    return Math.max(this.state.at, this.#options.clock())
  }

  #requireOwnLog(): void {
    const { size, settings } = this.state
    if (size > 0 && settings.log_key !== verifierKey(settings.origin, this.keyring.log.publicKey)) {
      fail(
        'LOG_INCONSISTENT',
        "this secret is not the one that the database's log was made with: use that registry's keys folder or VOUCHLOG_SECRET",
      )
    }
  }

  #found(transaction: Transaction): void {
    const { adminKey, origin = `vouchlog/${newKeyId()}` } = this.#options
    const presetId = adminKey === undefined ? undefined : this.keyring.keyIdOf(adminKey)
    this.#requireOwnLog()
    if (transaction.state.size === 0) {
      const log_key = verifierKey(origin, this.keyring.log.publicKey)
      transaction.append({ kind: 'genesis', origin, log_key, policy: DEFAULT_POLICY })
      const admin = { id: FIRST_ADMIN, role: 'admin', owner: FIRST_ADMIN, trust_domain: DEFAULT_TRUST_DOMAIN } as const
      transaction.append({ kind: 'enrolment', ...admin, key_id: presetId ?? newKeyId() })
    } else if (presetId !== undefined && transaction.state.keyHolders.get(presetId) === undefined) {
      // A new preset replaces the admin's key. One that was replaced stays stopped, whatever the environment says.
      transaction.append({ kind: 'api_key', id: FIRST_ADMIN, key_id: presetId })
    }
  }

  #grown(): void {
    this.#snapshotter.consider()?.catch(this.#options.onError)
    this.#tendSoon()
    this.#options.onGrowth?.(this)
  }

  #tendSoon(): void {
    this.#tendingTimer ??= setTimeout(() => {
      this.#tendingTimer = undefined
      const isBulk = this.state.size - this.#sizeWhenTended > BULK_ENTRIES
      this.#sizeWhenTended = this.state.size
      this.checkpoints.covering().catch(this.#options.onError)
      if (isBulk) this.#tendSoon()
      else this.#warmRankings().catch(this.#options.onError)
    }, TENDING_DELAY_MS)
  }

  /** So that the next router to ask does not wait for the work that writes have left. */
  async #warmRankings(): Promise<void> {
    for (const { skill, asker } of this.live.ranker.asked)
      if (!this.#isClosed) await (this.warm(skill, asker) ?? yieldToEventLoop())
  }
}
