// A piece of the relay's work, such as following one registry or delivering to one webhook.
import type { Client } from '../client/client.ts'

export type Progress = Record<string, unknown>

export interface Round<P extends Progress = Progress> {
  /** The relay's own registry, as an admin. */
  registry: Client
  /** What the job last saved, at this relay or another. */
  progress: P | undefined
  /** Durable when it resolves. It throws if another relay has taken the job. */
  save(progress: P): Promise<void>
  /** Aborted when the relay stops, or loses the job. */
  signal: AbortSignal
}

export interface Job<P extends Progress = Progress> {
  /** Its kind, a space, and what it calls. Progress is kept under this name, and auditors read it, so it holds no secret. */
  name: string
  /** The pause between rounds. */
  everyMs: number
  /** The progress of a new job that starts from the present. It is saved before the relay says that it is running. */
  begin?(registry: Client, signal: AbortSignal): Promise<P>
  /**
   * Does all the work that is due, and returns what it could not do. If it throws, it is run again after a back-off. A
   * crash can come at any point, so whatever follows the last `save` must be safe to do twice.
   */
  run(round: Round<P>): Promise<string[]>
}
