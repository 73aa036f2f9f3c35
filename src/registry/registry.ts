// A running registry: the parts that handlers work with, and their upkeep between requests. open.ts makes one.
import { checkSignature, type SignatureCheck } from '../credentials/jws.ts'
import { type Checkpoint, signCheckpoint } from '../log/checkpoint.ts'
import { Prover } from '../log/proofs.ts'
import { FIRST_ADMIN } from '../protocol/stored/entries.ts'
import { IncrementalRanker } from '../ranking/incremental/ranker.ts'
import type { Party } from '../state/rows.ts'
import type { State } from '../state/state.ts'
import { authenticate } from './access/api-keys.ts'
import { isPresetKeyId, type Keyring } from './access/keyring.ts'
import { StoredCredentials } from './archive/stored-credentials.ts'
import { readTile } from './archive/tree.ts'
import { CosignedCheckpoints } from './cosigned-checkpoints.ts'
import { Checkpoints } from './ledger/checkpoints.ts'
import type { Ledger } from './ledger/ledger.ts'
import { Memos } from './memos.ts'
import { nextDayPreparer } from './next-day.ts'
import { Past } from './past/past.ts'
import type { CheckpointRecord, Clock, Store } from './ports.ts'
import { RankedState } from './ranked-state.ts'
import { RankingCache } from './ranking-cache.ts'
import { readinessCheck } from './readiness.ts'
import { FairQueue } from './scheduling/fair-queue.ts'
import { Snapshotter } from './snapshots/snapshotter.ts'
import type { Upgrade } from './upgrade.ts'
import { Warmer } from './warming.ts'

export interface RegistryOptions {
  store: Store
  keyring: Keyring
  record: CheckpointRecord
  clock: Clock
  /** The address written into credentials, with no slash at its end. */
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
  /** Called with each failure that no request is waiting on. */
  onError: (error: unknown) => void
  /** Called if this start moves the log to the current ranking rule. */
  onUpgrade?: (upgrade: Upgrade) => void
  /** Called after entries have been added to the state. */
  onGrowth?: (registry: Registry) => void
}

const MAINTENANCE_DELAY_MS = 500

export class Registry {
  readonly store: Store
  readonly keyring: Keyring
  readonly ledger: Ledger
  readonly state: State
  readonly live: RankedState<IncrementalRanker>
  readonly prepareNextDay: (time: number) => void
  readonly prover: Prover
  readonly checkpoints: Checkpoints
  readonly past: Past
  readonly cosigned: CosignedCheckpoints
  readonly requireReady: () => Promise<void>
  readonly checkSignature: SignatureCheck
  readonly credentials: StoredCredentials
  readonly rankingCache: RankingCache
  readonly publicUrl: string
  /** Declarations of a compromise are queued, since each is followed by a pass over all attestations. */
  readonly compromises = new FairQueue('declarations')
  /** Each preview holds a copy of the state and a ranker, so one runs at a time. */
  readonly previews = new FairQueue('previews')
  readonly #options: RegistryOptions
  readonly #snapshotter: Snapshotter
  readonly #memos = new Memos()
  readonly #warmer: Warmer
  #maintenanceTimer: ReturnType<typeof setTimeout> | undefined

  constructor(options: RegistryOptions, ledger: Ledger, snapshotEvery: number) {
    const { store, keyring, caches } = options
    const { state } = ledger
    this.#options = options
    this.store = store
    this.keyring = keyring
    this.publicUrl = options.publicUrl
    this.checkSignature = options.checkSignature ?? checkSignature
    this.ledger = ledger
    this.state = state
    this.live = new RankedState(state, new IncrementalRanker(state))
    this.#warmer = new Warmer(state, this.live.ranker, () => this.time)
    this.prepareNextDay = nextDayPreparer(this.live.ranker, options.onError)
    this.prover = new Prover((level, index) => readTile(store, ledger.frontier, level, index), caches?.tiles)
    // During an overlap the old key signs too, for verifiers and witnesses that have only that one.
    const sign = (checkpoint: Checkpoint): string =>
      signCheckpoint(checkpoint, ...keyring.inForce(this.time).map(({ log }) => log))
    this.checkpoints = new Checkpoints(ledger, sign, options.record, store.shared ? this.prover : undefined)
    this.requireReady = readinessCheck(store, ledger, this.checkpoints, options.clock, keyring)
    this.past = new Past(store, state)
    this.cosigned = new CosignedCheckpoints(store, ledger, this.prover, options.clock)
    this.credentials = new StoredCredentials(store, state, this.checkSignature, caches?.credentialBytes)
    this.rankingCache = new RankingCache(store, state, this.credentials, caches?.answerBytes)
    this.#snapshotter = new Snapshotter(store, state, snapshotEvery)
  }

  authenticate(apiKey: string): Party {
    return authenticate(this.keyring, apiKey, this.time)
  }

  /** VOUCHLOG_ADMIN_KEY, whether or not it still works. */
  get presetAdminKey(): string | undefined {
    return this.#options.adminKey
  }

  /** The first admin's API key, unless it is one that the operator chose for an earlier start. */
  get adminKey(): string | undefined {
    const keyId = this.state.parties.get(FIRST_ADMIN)?.key_ids.at(-1) as string
    if (!isPresetKeyId(keyId)) return this.memo('admin key', keyId, () => this.keyring.apiKey(keyId))
    const { adminKey } = this.#options
    return adminKey !== undefined && this.keyring.current.keyIdOf(adminKey) === keyId ? adminKey : undefined
  }

  /** The time, for work that answers nobody. Unlike `ledger.now()`, reading it does not push later entries past it. */
  get time(): number {
    return Math.max(this.state.at, this.#options.clock())
  }

  /** Keeps `compute`'s value for as long as `version` stays the same. */
  memo<T>(name: string, version: unknown, compute: () => T): T {
    return this.#memos.get(name, version, this.time, compute)
  }

  /** From now on, new entries are followed by snapshots, checkpoints and warm rankings. */
  startMaintenance(): void {
    this.ledger.onGrowth = () => {
      this.#snapshotter.consider()?.catch(this.#options.onError)
      this.#scheduleMaintenance()
      this.#options.onGrowth?.(this)
    }
    this.ledger.onGrowth()
  }

  /** Finishes accepted writes, signs a last checkpoint and closes the store. */
  async close(): Promise<void> {
    this.#warmer.stop()
    await this.ledger.close()
    this.ledger.onGrowth = () => {}
    clearTimeout(this.#maintenanceTimer)
    await this.#snapshotter.stop()
    // If the database is gone there is nothing safe to sign, and the next start signs it instead.
    await this.checkpoints.covering().catch(this.#options.onError)
    await this.store.close()
  }

  #scheduleMaintenance(): void {
    this.#maintenanceTimer ??= setTimeout(() => {
      this.#maintenanceTimer = undefined
      this.checkpoints.covering().catch(this.#options.onError)
      this.#warmer.warm().then((isDone) => isDone || this.#scheduleMaintenance(), this.#options.onError)
    }, MAINTENANCE_DELAY_MS)
  }
}
