// What a scenario may do to a registry. A driver can be a rule in memory, or a server over HTTP.

export const SKILL = 'simulated'

type Eventually<T> = T | Promise<T>

/** A second report of the same task corrects the first. Without a score, it is a retryable error. */
export interface SimulatedReport {
  task_id: string
  delegate_id: string
  score?: number
}

/** An externally benchmarked claim about a delegate's current model. */
export interface Benchmarked {
  delegate_id: string
  benchmark: string
  quality_score: number
  sample_size: number
}

/** Everything is about `SKILL`. Each party is its own owner, and each issuer is accredited for everything. */
export interface Driver {
  enrol(id: string, role: 'issuer' | 'router' | 'delegate'): Eventually<void>
  card(delegateId: string, modelVersion: string, claimedQuality: number): Eventually<void>
  attest(issuer: string, claim: Benchmarked): Eventually<void>
  observe(reporter: string, reports: SimulatedReport[]): Eventually<void>
  /** The id of the delegate that the router should use. */
  decide(router: string): Eventually<string>
  advanceClock(ms: number): Eventually<void>
}
