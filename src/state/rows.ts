// The rows of the state's tables. A snapshot stores them as they are, so a change of shape needs a new SNAPSHOT_VERSION.
import type { Reserved } from '../contracts/rules/exposure.ts'
import type { Claim } from '../protocol/stored/claims.ts'
import type { ContractTerms } from '../protocol/stored/contracts.ts'
import type { Accreditation, CardFacts, PartyStatus, SigningKey } from '../protocol/stored/entries.ts'
import type { Role } from '../protocol/values.ts'

/** The entries from `first_index` up to `log_index` were dated after `at`, and are read at `at`. */
export interface ClockCorrection {
  first_index: number
  log_index: number
  at: number
}

export type ClockCorrections = readonly ClockCorrection[]

export interface Model {
  version: string
  fingerprint?: string
  /** The evidence that counts as this model's: its own key, and those it took over when it was first declared. */
  keys: readonly string[]
}

export interface IssuerKey extends SigningKey {
  log_index: number
  retired_at?: number
  /** What this key put in the log from this time on is void. */
  compromised_since?: number
  /** The entry that said so. */
  compromise_index?: number
}

/** A trust domain that a delegate's card no longer names, and whose reports it must take until this time. */
export interface DroppedPeer {
  name: string
  until: number
}

export interface ApiKey {
  id: string
  log_index: number
  lifetime_ms?: number
  expires_at?: number
  /** When the overlap with its replacement ends. */
  replaced_at?: number
}

/** A secret that the succession at `log_index` retired. */
export interface RetiredSecret {
  /** Its log key. */
  previous: string
  log_index: number
  /** When its overlap ends. */
  until: number
  statement: string
  leaked_since?: number
}

export interface Party {
  id: string
  role: Role
  owner: string
  trust_domain: string
  status: PartyStatus
  log_index: number
  /** The entry that last suspended or withdrew it. */
  stopped_index?: number
  /** Every API key it has had. */
  key_ids: readonly string[]
  /** The newest, after any whose overlap had not ended when that was logged. */
  api_keys?: readonly ApiKey[]
  /** Periods whose observations are void, each with the entry that said so. */
  voidings?: readonly { since: number; until: number; log_index: number; clock_corrections?: ClockCorrections }[]
  accreditation?: Accreditation
  /** An issuer's keys. Only the last one signs. */
  keys?: readonly IssuerKey[]
  assigned_skills?: readonly string[]
  card?: CardFacts & { log_index: number }
  dropped_peers?: readonly DroppedPeer[]
  /** A delegate's models, in the order in which they were last declared. The last is current. */
  models?: readonly Model[]
}

export type Issuer = Party & Required<Pick<Party, 'accreditation' | 'keys'>>
export type Delegate = Party & Required<Pick<Party, 'assigned_skills' | 'models'>>

export interface Attestation extends Omit<Claim, 'model_version' | 'weights_fingerprint'> {
  issuer: string
  did: string
  model: string
  log_index: number
  /** When it entered the log: for a mirrored one, the log that it came from. A compromise goes by this time. */
  at: number
  /** Its entry in that log, and when it was logged here. */
  mirrored?: { origin: string; log_index: number; copied_at: number; signed_delegate_id?: string }
  /** The end of its signature, which tells a resent credential from another with the same id. */
  seal: string
  status_index?: number
  /** The log index of its revocation. */
  revoked?: number
  /** The log indexes of its owner's replies. */
  replies?: readonly number[]
  /** The place of the one before it in its series. */
  older?: number
}

/** How many attestations were logged, and their lowest and highest scores. */
export interface Runs {
  count: number
  low: number
  high: number
}

/** One issuer's attestations of one model on one benchmark and set of tasks, as a list from the latest: a new one costs no copying. */
export interface Series {
  issuer: string
  model: string
  benchmark?: string
  task_set?: string
  /** Its place among the skill's attestations. */
  latest: number
  /** Absent while there is only one. */
  runs?: Runs
}

/** What has been attested of one delegate in one skill. */
export interface Evidence {
  series: readonly Series[]
}

export interface RegisteredContract {
  id: string
  registered_by: string
  log_index: number
  digest: string
  terms: ContractTerms
}

/** By id. */
export interface Contracts {
  get(id: string): RegisteredContract | undefined
  set(id: string, contract: RegisteredContract): void
  delete?(id: string): void
}

export interface Reservation {
  contract_id: string
  /** Who decided last. */
  by: string
  until: number
  reserved: Reserved
}
